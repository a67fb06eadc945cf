#include "tools/write/commit.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/write/audit_lines.h"
#include "tools/write/confirm.h"
#include "tools/write/restore.h"
#include "tools/write/step_calls.h"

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

/* The steps of one try: a whole batch, or the part that is tried again. */
struct attempt {
	struct step **steps;
	size_t count;
	struct error *complaints; /* slurmdbd's, for each step */
};

static struct site *read_assocs(const struct batch *batch, const struct attempt *attempt)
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

static bool record_intent(const struct batch *batch, const struct step *step)
{
	struct writer *writer = batch->writer;

	/* Or a crash could leave a removal that the user's next job undoes. */
	if (step->changes->kind == CHANGE_REMOVE)
		return !step_is_for_user(step) ||
		       writer_note_seen(writer, step->changes->holder.assoc, 1, batch->err);
	if (!batch->options->keeps_no_record)
		step_intend(step, writer->owned);
	for (size_t i = 0; !step_adds_user(step) && i < step->count; i++)
		confirm_mark_spreading(writer->owned, &step->changes[i]);
	return true;
}

static void write_steps(const struct batch *batch, struct attempt *attempt)
{
	for (size_t first = 0, end; first < attempt->count; first = end) {
		for (end = first + 1; end < attempt->count &&
		                      steps_share_call(attempt->steps[first], attempt->steps[end]);)
			end++;

		const enum step_outcome outcome =
			step_calls_write(batch->writer, &attempt->steps[first], end - first,
		                         &attempt->complaints[first]);

		for (size_t i = first; i < end; i++) {
			attempt->steps[i]->outcome = outcome;
			attempt->complaints[i] = attempt->complaints[first];
		}
	}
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
                        const struct error *complaint)
{
	const struct site *site = batch->options->site;
	struct error omission;

	if (!batch->options->keeps_no_record)
		step_settle(step, written, batch->writer->owned);
	for (size_t i = 0; i < step->count; i++) {
		const struct change *change = &step->changes[i];

		if (!change_was_stored(change, written))
			continue;
		batch->result->written++;
		/* A user's new association gets one line, with all of its values. */
		if (!step_adds_user(step))
			audit_lines_add_change(&batch->audit, site, change, NULL);
		else if (i == 0)
			audit_lines_add_change(&batch->audit, site, change,
			                       holder_find(written, change->holder).assoc);
	}
	if (step_was_stored(step, written, &omission))
		step->outcome = STEP_DONE;
	else if (step->outcome != STEP_HAS_JOBS)
		refuse(batch, step, step->outcome == STEP_DONE ? &omission : complaint);
}

static bool read_back(struct batch *batch, struct attempt *attempt)
{
	struct site *written =
		restore_note_writes(batch->writer, batch->err) ? read_assocs(batch, attempt) : NULL;
	const struct step *confirmed = NULL;

	if (!written)
		return false;
	for (size_t i = 0; i < attempt->count; i++) {
		struct step *step = attempt->steps[i];

		settle_step(batch, step, written, &attempt->complaints[i]);
		/* slurmctld applies a commit as a whole, so one user's association stands for all
		 * of its call. */
		if (step->outcome != STEP_DONE ||
		    (confirmed && step_is_for_user(step) && steps_share_call(confirmed, step)) ||
		    (step_adds_user(step) && batch->options->confirms_no_assocs))
			continue;
		for (size_t j = 0; j < (step_adds_user(step) ? 1 : step->count); j++)
			changes_add(&batch->to_confirm, step->changes[j]);
		confirmed = step;
	}
	site_destroy(written);
	audit_lines_write(&batch->audit, batch->writer, &batch->result->audit_failure);
	return writer_save_records(batch->writer, batch->err);
}

/* Leaves in the attempt the steps that were written. fresh may be NULL. */
static bool make_attempt(struct batch *batch, struct attempt *attempt, const struct site *fresh)
{
	if (!step_calls_await(batch->writer, attempt->steps, attempt->count, batch->err))
		return false;

	struct site *read = fresh ? NULL : read_assocs(batch, attempt);
	const struct site *assocs = fresh ? fresh : read;
	const bool overwrites = batch->options->adopt || batch->options->keeps_no_record;
	const struct store *owned = overwrites ? NULL : batch->writer->owned;
	bool done = assocs != NULL;
	size_t kept = 0;

	for (size_t i = 0; i < attempt->count; i++)
		if (attempt->steps[i]->why)
			attempt->steps[i]->why->text[0] = '\0';
	for (size_t i = 0; done && i < attempt->count; i++) {
		struct step *step = attempt->steps[i];

		if (step_adds_user(step) &&
		    !site_find_account(assocs, step->changes->holder.assoc->account)) {
			struct error complaint;

			error_set(&complaint, "cluster %s has no account %s", assocs->cluster,
			          step->changes->holder.assoc->account);
			refuse(batch, step, &complaint);
		} else if (step_is_as_planned(step, assocs, owned)) {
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

/* slurmdbd refuses a call's associations together. So they are tried in halves, until the user or
 * account at fault stands alone. One user's associations are neighbours, and stay together. */
// NOLINTNEXTLINE(misc-no-recursion): each call halves the steps
static bool retry_in_halves(struct batch *batch, const struct attempt *failed, unsigned tries_left)
{
	struct step **refused = must_alloc(failed->count, sizeof(struct step *));
	size_t count = 0;
	bool done = true;

	for (size_t i = 0; i < failed->count; i++)
		if (failed->steps[i]->outcome == STEP_REFUSED &&
		    step_may_be_refused_for_another(failed->steps[i]))
			refused[count++] = failed->steps[i];

	const size_t half = steps_half(refused, count);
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
