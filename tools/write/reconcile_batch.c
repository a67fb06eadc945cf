/* One batch, under the lock: read the rows again, record the intent, write, read back, settle.
 * Wherever this is cut short, the record covers each value that steward may have written. */
#include "tools/write/reconcile_batch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/plan/ownership.h"

struct batch {
	struct writer *writer;
	const struct plan *plan;
	struct batch_tally *tally;
	struct step *steps; /* those that still hold */
	size_t count;
	struct changes made;
	struct changes witnesses; /* those of made that slurmctld is asked about */
};

int step_compare_values(const struct step *a, const struct step *b)
{
	int order = COMPARE(a->count, b->count);

	for (size_t i = 0; !order && i < a->count; i++) {
		const struct setting *left = &a->changes[i].after, *right = &b->changes[i].after;

		order = COMPARE(left->field, right->field);
		order = order ? order : COMPARE(left->tres_id, right->tres_id);
		order = order ? order : value_compare(left, right);
	}
	return order;
}

bool step_is_for_user(const struct step *step)
{
	return step->changes->holder.assoc && step->changes->holder.assoc->user;
}

/* A change of QOS can take commits for each row, too many for a long batch. */
bool steps_can_pair(const struct step *steps, size_t count)
{
	for (size_t i = 0; i < steps->count; i++)
		if (field_is_text(steps->changes[i].after.field))
			return false;
	return step_is_for_user(steps) && step_compare_values(steps, &steps[count - 1]) == 0;
}

struct holder holder_find(const struct site *site, struct holder holder)
{
	const struct site_assoc *assoc = holder.assoc;

	if (!assoc)
		return (struct holder){.qos = site_find_qos(site, holder.qos->name)};
	return (struct holder){
		.assoc = site_find_assoc(site, assoc->user, assoc->account, assoc->partition)};
}

static struct site *read_rows(struct database *db, const struct step *steps, size_t count,
                              struct error *err)
{
	if (!step_is_for_user(steps))
		return database_load(db, &(struct scope){0}, err);

	uint32_t *ids = must_alloc(count, sizeof(*ids));

	for (size_t i = 0; i < count; i++)
		ids[i] = steps[i].changes->holder.assoc->id;

	struct site *site = database_load_ids(db, ids, count, err);

	free(ids);
	return site;
}

/* Whether the row is still as the plan found it. */
static bool change_holds(const struct change *change, const struct site *fresh,
                         const struct store *owned, bool adopt)
{
	const struct holder holder = holder_find(fresh, change->holder);
	const bool exists = holder.assoc || holder.qos;

	if (change->kind == CHANGE_ADD)
		return !exists;
	if (!exists || (holder.assoc && holder.assoc->id != change->holder.assoc->id))
		return false;

	const struct setting now = value_read(holder, change->before.field, change->before.tres_id);

	return value_same(&now, &change->before) &&
	       (!value_is_set(&now) || adopt || change->kind == CHANGE_REPEAT ||
	        !change_has_record(change) || ownership_covers(owned, holder, &now));
}

static void record_intent(struct store *owned, const struct change *change)
{
	char mark[32];

	if (change_has_record(change) &&
	    (change->kind == CHANGE_SET || (change->kind == CHANGE_ADD && change->holder.assoc)))
		ownership_intend(owned, change->holder, &change->before, &change->after,
		                 change->original);
	if (change_spreads(change)) {
		snprintf(mark, sizeof(mark), "%" PRId64, clock_ms());
		store_set(owned, OWNERSHIP_SPREADING, mark);
	}
}

static void take_step(struct batch *batch, const struct step *step, const struct site *fresh,
                      bool adopt)
{
	struct store *owned = batch->writer->owned;

	for (size_t i = 0; i < step->count; i++) {
		if (!change_holds(&step->changes[i], fresh, owned, adopt)) {
			batch->tally->outdated += step->count;
			return;
		}
	}
	for (size_t i = 0; i < step->count; i++)
		record_intent(owned, &step->changes[i]);
	batch->steps[batch->count++] = *step;
}

static bool add_row(struct writer *writer, const struct change *change, struct error *err)
{
	if (change->holder.qos)
		return database_add_qos(writer->db, change->holder.qos, err);

	struct site_assoc row = site_assoc_blank();
	const struct rules *rules =
		rules_find(&writer->view->accounts, change->holder.assoc->account);

	row.account = change->holder.assoc->account;
	row.parent = change->after.text;
	return database_add_account(writer->db, &row, rules->description.text,
	                            rules->organization.text, err);
}

static bool modify(struct writer *writer, const struct step *steps, size_t count,
                   const struct setting *settings, size_t setting_count, struct error *err)
{
	const struct site_qos *qos = steps->changes->holder.qos;

	if (qos)
		return database_modify_qos(writer->db, qos->name, settings, setting_count, err);

	const struct site_assoc **rows = must_alloc(count, sizeof(const struct site_assoc *));

	for (size_t i = 0; i < count; i++)
		rows[i] = steps[i].changes->holder.assoc;

	const bool written = count > CALL_ROWS
	                             ? database_modify_in_pair(writer->db, rows, count, CALL_ROWS,
	                                                       settings, setting_count, err)
	                             : database_modify_assocs(writer->db, rows, count, settings,
	                                                      setting_count, err);

	free(rows);
	return written;
}

/* slurmdbd does not send a list of TRES that is written as it stands, but sends all of it when one
 * item changes. So a limit on pages that no job can reach is set and cleared. That takes two
 * commits, since slurmctld applies the changes of one from last to first. */
static bool repeat_tres(struct writer *writer, const struct step *steps, size_t count,
                        enum field field, struct error *err)
{
	const struct setting cleared = value_unset(field, TRES_ID_PAGES);
	const struct setting beyond_reach = {field, TRES_ID_PAGES, INT64_MAX, NULL};

	for (size_t i = 0; i < count; i++)
		if (value_read(steps[i].changes->holder, field, TRES_ID_PAGES).number < INT64_MAX)
			return true;
	return modify(writer, steps, count, &beyond_reach, 1, err) &&
	       modify(writer, steps, count, &cleared, 1, err);
}

/* The steps write the same values. */
static bool write_steps(struct writer *writer, const struct step *steps, size_t count,
                        struct error *err)
{
	const struct change *first = steps->changes;

	if (first->kind == CHANGE_ADD)
		return add_row(writer, first, err);

	struct setting *settings = must_alloc(steps->count, sizeof(*settings));
	const struct setting *tres = NULL;
	size_t setting_count = 0;

	for (size_t i = 0; i < steps->count; i++)
		if (first->kind == CHANGE_REPEAT && field_is_tres(first[i].after.field))
			tres = &first[i].after;
		else
			settings[setting_count++] = first[i].after;

	const bool written = (!tres || repeat_tres(writer, steps, count, tres->field, err)) &&
	                     modify(writer, steps, count, settings, setting_count, err);

	free(settings);
	return written;
}

static bool share_call(const struct step *a, const struct step *b)
{
	return a->changes->holder.assoc && b->changes->holder.assoc &&
	       !change_is_structural(a->changes) && step_compare_values(a, b) == 0;
}

static void write_all(struct batch *batch)
{
	for (size_t first = 0, end; first < batch->count; first = end) {
		struct error refusal;

		for (end = first + 1; end < batch->count; end++)
			if (!share_call(&batch->steps[first], &batch->steps[end]))
				break;
		if (!write_steps(batch->writer, &batch->steps[first], end - first, &refusal) &&
		    !batch->tally->refusal.text[0])
			batch->tally->refusal = refusal;
	}
}

/* What did not arrive keeps its intent, for the next plan to settle. */
static void settle(struct batch *batch, const struct change *change, const struct site *written)
{
	const struct holder holder = holder_find(written, change->holder);
	struct batch_tally *tally = batch->tally;

	if (holder.assoc || holder.qos) {
		const struct setting found =
			value_read(holder, change->after.field, change->after.tres_id);

		if (value_same(&found, &change->after)) {
			ownership_settle(batch->writer->owned, holder, &found);
			*ARRAY_ADD(batch->made.items, batch->made.count) = *change;
			tally->written++;
			return;
		}
	}
	tally->refused++;
	if (!tally->refusal.text[0])
		error_set(&tally->refusal, "slurmdbd did not store %s=%s for %s (%s); see its log",
		          value_name(&change->after, &written->tres).text,
		          value_label(&change->after).text, holder_label(change->holder).text,
		          change_cause(change).text);
}

/* slurmctld applies a commit as a whole, and compares each of its rows with each user that it is
 * asked about. So one user's row stands for all that shared its call. */
static void settle_all(struct batch *batch, const struct site *written)
{
	const struct step *witness = NULL;

	for (const struct step *step = batch->steps; step < batch->steps + batch->count; step++) {
		const size_t first = batch->made.count;

		for (size_t i = 0; i < step->count; i++)
			settle(batch, &step->changes[i], written);
		if ((step - batch->steps) % CALL_ROWS == 0)
			witness = NULL;
		if (witness && step_is_for_user(step) && share_call(witness, step))
			continue;
		for (size_t i = first; i < batch->made.count; i++)
			*ARRAY_ADD(batch->witnesses.items, batch->witnesses.count) =
				batch->made.items[i];
		witness = batch->made.count - first == step->count ? step : NULL;
	}
}

static bool read_back(struct batch *batch, struct error *err)
{
	struct site *written = read_rows(batch->writer->db, batch->steps, batch->count, err);

	if (!written)
		return false;
	settle_all(batch, written);
	site_destroy(written);
	changes_audit(batch->writer, batch->plan, &batch->made, &batch->tally->audit_failure);
	return store_commit(batch->writer->owned, err);
}

static bool write_and_read_back(struct batch *batch, struct error *err)
{
	if (!store_commit(batch->writer->owned, err))
		return false;
	write_all(batch);
	return batch->steps->changes->kind == CHANGE_REPEAT || read_back(batch, err);
}

static bool write_under_lock(struct batch *batch, const struct step *steps, size_t count,
                             bool adopt, struct error *err)
{
	struct site *fresh = read_rows(batch->writer->db, steps, count, err);

	batch->steps = must_alloc(count, sizeof(*steps));
	for (size_t i = 0; fresh && i < count; i++)
		take_step(batch, &steps[i], fresh, adopt);

	const bool done = fresh && (!batch->count || write_and_read_back(batch, err));

	site_destroy(fresh);
	return done;
}

static bool finish(struct batch *batch, bool written, void (*meanwhile)(void), struct error *err)
{
	const int64_t start = clock_ms();
	const bool confirmed = written && changes_confirm(&batch->witnesses, meanwhile, err);

	batch->tally->waited_ms = clock_ms() - start;
	free(batch->made.items);
	free(batch->witnesses.items);
	free(batch->steps);
	return confirmed;
}

bool batch_write_locked(struct writer *writer, const struct plan *plan, const struct step *steps,
                        size_t count, bool adopt, struct batch_tally *tally, struct error *err)
{
	struct batch batch = {.writer = writer, .plan = plan, .tally = tally};

	return finish(&batch, write_under_lock(&batch, steps, count, adopt, err), NULL, err);
}

/* The wait for slurmctld is outside the lock, or first jobs would wait too. */
bool batch_write(struct writer *writer, const struct plan *plan, const struct step *steps,
                 size_t count, bool adopt, struct batch_tally *tally, struct error *err)
{
	struct batch batch = {.writer = writer, .plan = plan, .tally = tally};
	const bool written =
		writer_lock(writer, err) && write_under_lock(&batch, steps, count, adopt, err);

	writer_unlock(writer);
	return finish(&batch, written, writer->on_waiting, err);
}
