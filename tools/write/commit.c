#include "tools/write/commit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/state/ownership.h"
#include "tools/write/audit_lines.h"
#include "tools/write/confirm.h"
#include "tools/write/restore.h"
#include "tools/write/steps.h"

/* More than one, since two clusters that add one user at the same moment can collide. */
enum { TRIES_FOR_ONE_USER = 3 };

struct batch {
	struct writer *writer;
	const struct commit_options *options;
	struct commit_result *result;
	struct audit_lines audit;
	struct changes to_confirm;
	struct error *err;
};

/* The steps of one try: a batch's, or those of them that are tried again. */
struct attempt {
	struct step **steps;
	size_t count;
	struct error *complaints; /* slurmdbd's, for each step */
};

static struct site *read_rows(const struct batch *batch, const struct attempt *attempt)
{
	uint32_t *ids = must_alloc(attempt->count, sizeof(*ids));
	const char **users = must_alloc(attempt->count, sizeof(*users));
	struct scope scope = {.users = users};
	size_t id_count = 0;

	for (size_t i = 0; i < attempt->count; i++) {
		const struct step *step = attempt->steps[i];

		scope.with_coordinators |= step_sets(step, FIELD_COORDINATORS);
		if (step_is_for_user(step))
			users[scope.user_count++] = step->changes->holder.assoc->user;
		if (step_is_for_user(step) && !step_adds_user(step))
			ids[id_count++] = step->changes->holder.assoc->id;
	}

	/* By id is much the quicker for slurmdbd. */
	struct site *site =
		id_count == attempt->count
			? database_load_ids(batch->writer->db, ids, id_count, batch->err)
			: database_load(batch->writer->db, &scope, batch->err);

	free(users);
	free(ids);
	return site;
}

static bool is_recorded(const struct batch *batch, const struct change *change)
{
	return !batch->options->keeps_no_record && change_has_record(change);
}

static bool is_as_planned(const struct batch *batch, const struct step *step,
                          const struct site *fresh)
{
	const struct holder planned = step->changes->holder, holder = holder_find(fresh, planned);

	if (step->changes->kind == CHANGE_ADD || !holder_exists(holder))
		return step->changes->kind == CHANGE_ADD && !holder_exists(holder);
	if (holder.assoc && holder.assoc->id != planned.assoc->id)
		return false;
	for (const struct change *change = step->changes;
	     change < step->changes + step->count && change->kind != CHANGE_REMOVE; change++) {
		const struct setting now =
			value_read(holder, change->before.field, change->before.tres_id);
		const bool may_overwrite = !value_is_set(&now) || batch->options->adopt ||
		                           change->kind == CHANGE_REPEAT || change->is_for_access ||
		                           !is_recorded(batch, change) ||
		                           ownership_covers(batch->writer->owned, holder, &now);

		if (!value_same(&now, &change->before) || !may_overwrite)
			return false;
	}
	return true;
}

/* A row that is to go is noted as seen, or a crash could leave a removal that the next job undoes.
 */
static bool record_intent(const struct batch *batch, const struct step *step)
{
	struct writer *writer = batch->writer;
	char mark[32];

	if (step->changes->kind == CHANGE_REMOVE)
		return !step_is_for_user(step) ||
		       writer_note_seen(writer, step->changes->holder.assoc, 1, batch->err);
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++) {
		if (is_recorded(batch, change) &&
		    (change->kind == CHANGE_SET ||
		     (change->kind == CHANGE_ADD && change->origin && change->after.text)))
			ownership_intend(writer->owned, change->holder, &change->before,
			                 &change->after, change->original);
		if (!step_adds_user(step) && change_spreads(change)) {
			snprintf(mark, sizeof(mark), "%" PRId64, clock_ms());
			store_set(writer->owned, OWNERSHIP_SPREADING, mark);
		}
	}
	return true;
}

static void write_steps(const struct batch *batch, struct attempt *attempt)
{
	for (size_t first = 0, end; first < attempt->count; first = end) {
		for (end = first + 1; end < attempt->count &&
		                      steps_share_call(attempt->steps[first], attempt->steps[end]);)
			end++;

		const enum step_outcome outcome =
			steps_write(batch->writer, &attempt->steps[first], end - first,
		                    &attempt->complaints[first]);

		for (size_t i = first; i < end; i++) {
			attempt->steps[i]->outcome = outcome;
			attempt->complaints[i] = attempt->complaints[first];
		}
	}
}

/* What did not arrive keeps its intent, for the next plan to settle. */
static bool settle_change(struct batch *batch, const struct step *step, const struct change *change,
                          const struct site *written)
{
	const struct holder holder = holder_find(written, change->holder);
	const struct setting found = value_read(holder, change->after.field, change->after.tres_id);

	if (change->kind == CHANGE_REMOVE
	            ? holder_exists(holder)
	            : !holder_exists(holder) || !value_same(&found, &change->after))
		return false;
	if (change->kind != CHANGE_REMOVE && is_recorded(batch, change) &&
	    (change->kind == CHANGE_SET || (change->origin && change->after.text)))
		ownership_settle(batch->writer->owned, holder, &found);
	if (!step_adds_user(step) || change == step->changes)
		audit_lines_add_change(&batch->audit, batch->options->site, change,
		                       step_adds_user(step) ? holder.assoc : NULL);
	batch->result->written++;
	return true;
}

static void refuse(const struct batch *batch, struct step *step, const struct error *complaint)
{
	step->outcome = STEP_REFUSED;
	if (step->why)
		*step->why = *complaint;
	if (!batch->result->refusal.text[0])
		batch->result->refusal = *complaint;
}

static void settle_step(struct batch *batch, struct step *step, const struct site *written,
                        struct error *complaint)
{
	const struct change *missing = NULL;

	/* A value that a new row lacks is for the next plan to write. */
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++)
		if (!settle_change(batch, step, change, written) && !missing &&
		    (!step_adds_user(step) || change == step->changes))
			missing = change;
	if (!missing)
		step->outcome = STEP_DONE;
	if (!missing || step->outcome == STEP_HAS_JOBS)
		return;
	if (step->outcome == STEP_DONE && missing->kind == CHANGE_SET)
		error_set(complaint, "slurmdbd did not store %s=%s for %s (%s); see its log",
		          value_name(&missing->after, &written->tres).text,
		          value_label(&missing->after).text, holder_label(missing->holder).text,
		          change_cause(missing).text);
	else if (step->outcome == STEP_DONE)
		error_set(complaint, "slurmdbd reported success, but did not %s %s",
		          missing->kind == CHANGE_ADD ? "add" : "remove",
		          holder_label(missing->holder).text);
	refuse(batch, step, complaint);
}

static bool read_back(struct batch *batch, struct attempt *attempt)
{
	struct site *written = read_rows(batch, attempt);
	const struct step *confirmed = NULL;

	if (!written)
		return false;
	for (size_t i = 0; i < attempt->count; i++) {
		struct step *step = attempt->steps[i];

		settle_step(batch, step, written, &attempt->complaints[i]);
		/* slurmctld applies a commit as a whole, so one user's row stands for all of its
		 * call. */
		if (step->outcome != STEP_DONE ||
		    (confirmed && step_is_for_user(step) && steps_share_call(confirmed, step)) ||
		    (step_adds_user(step) && batch->options->confirms_no_rows))
			continue;
		for (size_t j = 0; j < (step_adds_user(step) ? 1 : step->count); j++)
			*ARRAY_ADD(batch->to_confirm.items, batch->to_confirm.count) =
				step->changes[j];
		confirmed = step;
	}
	site_destroy(written);
	audit_lines_write(&batch->audit, batch->writer, &batch->result->audit_failure);
	restore_note_writes(batch->writer);
	return writer_save_records(batch->writer, batch->err);
}

/* Leaves in the attempt the steps that were written. fresh may be NULL. */
static bool make_attempt(struct batch *batch, struct attempt *attempt, const struct site *fresh)
{
	struct site *read = fresh ? NULL : read_rows(batch, attempt);
	const struct site *rows = fresh ? fresh : read;
	bool done = rows != NULL;
	size_t kept = 0;

	for (size_t i = 0; i < attempt->count; i++)
		if (attempt->steps[i]->why)
			attempt->steps[i]->why->text[0] = '\0';
	for (size_t i = 0; done && i < attempt->count; i++) {
		struct step *step = attempt->steps[i];

		if (step_adds_user(step) &&
		    !site_find_account(rows, step->changes->holder.assoc->account)) {
			struct error complaint;

			error_set(&complaint, "cluster %s has no account %s", rows->cluster,
			          step->changes->holder.assoc->account);
			refuse(batch, step, &complaint);
		} else if (is_as_planned(batch, step, rows)) {
			done = record_intent(batch, step);
			attempt->steps[kept++] = step;
		} else {
			step->outcome = STEP_OUTDATED;
		}
	}
	site_destroy(read);
	attempt->count = kept;
	if (!done || !kept)
		return done;
	if (!writer_save_records(batch->writer, batch->err))
		return false;
	attempt->complaints = must_alloc(kept, sizeof(*attempt->complaints));
	write_steps(batch, attempt);
	done = attempt->steps[0]->changes->kind == CHANGE_REPEAT || read_back(batch, attempt);
	free(attempt->complaints);
	return done;
}

static bool is_same_user(const struct step *a, const struct step *b)
{
	return step_is_for_user(a) && step_is_for_user(b) &&
	       strcasecmp(a->changes->holder.assoc->user, b->changes->holder.assoc->user) == 0;
}

/* One bad new row stops its whole call. So does a row whose default QOS is not in its list, if the
 * call changes a list or a default, and has that row's user and account. */
static bool may_be_refused_for_another(const struct step *step)
{
	return step_adds_user(step) || step_adds_account(step) ||
	       (step_is_for_user(step) && step->changes->kind == CHANGE_SET &&
	        (step_sets(step, FIELD_CAP_QOS) || step_sets(step, FIELD_QOS) ||
	         step_sets(step, FIELD_DEFAULT_QOS)));
}

/* slurmdbd refuses a call's rows together. So they are tried in halves, until the user or account
 * at fault stands alone. One user's rows are neighbours, and stay together. */
// NOLINTNEXTLINE(misc-no-recursion): each call halves the steps
static bool retry_in_halves(struct batch *batch, const struct attempt *failed, unsigned tries_left)
{
	struct step **refused = must_alloc(failed->count, sizeof(struct step *));
	size_t count = 0;
	bool done = true;

	for (size_t i = 0; i < failed->count; i++)
		if (failed->steps[i]->outcome == STEP_REFUSED &&
		    may_be_refused_for_another(failed->steps[i]))
			refused[count++] = failed->steps[i];

	/* The second part starts with the first user who begins after the middle, or else with the
	 * last. */
	size_t half = count;

	for (size_t i = 1; i < count && (half == count || half < count / 2); i++)
		if (!is_same_user(refused[i - 1], refused[i]))
			half = i;

	struct attempt parts[] = {{refused, .count = half},
	                          {refused + half, .count = count - half}};

	tries_left -= half == count;
	for (size_t i = 0; done && tries_left && i < 2 && parts[i].count; i++)
		done = make_attempt(batch, &parts[i], NULL) &&
		       retry_in_halves(batch, &parts[i], tries_left);
	free(refused);
	return done;
}

bool commit(struct writer *writer, struct step *steps, size_t count,
            const struct commit_options *options, struct commit_result *result, struct error *err)
{
	struct batch batch = {writer, options, result,
	                      .audit.actor = options->actor ? options->actor : writer->actor,
	                      .err = err};

	if (!count)
		return true;
	if (!writer_lock(writer, err))
		return false;

	struct attempt attempt = {must_alloc(count, sizeof(struct step *)), .count = count};

	for (size_t i = 0; i < count; i++)
		attempt.steps[i] = &steps[i];

	bool done = make_attempt(&batch, &attempt, options->fresh) &&
	            retry_in_halves(&batch, &attempt, TRIES_FOR_ONE_USER);

	writer_unlock(writer);
	for (const struct step *step = steps; step < steps + count; step++) {
		result->outdated += step->outcome == STEP_OUTDATED ? step->count : 0;
		result->refused += step->outcome == STEP_REFUSED ? step->count : 0;
	}

	const int64_t written_at = clock_ms();

	done = done && confirm_changes(writer, &batch.to_confirm, err);
	result->waited_ms = clock_ms() - written_at;
	free(batch.to_confirm.items);
	free(attempt.steps);
	return done;
}

bool commit_each(struct writer *writer, const struct changes *changes,
                 const struct commit_options *options, struct commit_result *result,
                 struct error *err)
{
	struct steps steps = steps_of(changes);
	const bool done = commit(writer, steps.items, steps.count, options, result, err);

	free(steps.items);
	return done;
}

bool commit_was_whole(const struct writer *writer, const struct commit_result *result,
                      struct error *err)
{
	if (result->refused)
		return error_set(err, "%s", result->refusal.text);
	return writer->needs_no_records || !result->audit_failure.text[0] ||
	       error_set(err, "%s", result->audit_failure.text);
}
