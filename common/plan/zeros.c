/* The limits of 0 by which Slurm itself closes or blocks an association. They alone replace a value
 * that was set by hand: the record of ownership keeps it, and it comes back when they go. */
#include <stdlib.h>

#include "common/access/blocked.h"
#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/state/ownership.h"

/* A QOS that sets one of these makes Slurm ignore the association's, so there are several for each
 * purpose. None ends a running job, and the two on submitting leave queued jobs alone. */
static const struct zero {
	enum field field;
	uint32_t tres_id;
	bool stops_starts, is_for_users;
} zeros[ZERO_COUNT] = {
	{FIELD_GRP_SUBMIT_JOBS, 0, false, false},
	{FIELD_MAX_SUBMIT_JOBS, 0, false, true},
	{FIELD_GRP_JOBS, 0, true, false},
	{FIELD_GRP_TRES_RUN_MINS, TRES_ID_NODE, true, false},
	{FIELD_MAX_TRES_PER_NODE, TRES_ID_CPU, true, false},
};

/* Under UsageFactorSafe, a small UsageFactor rounds a job's minutes down to 0. */
static bool some_qos_cancels_run_minutes(const struct site *site)
{
	for (size_t i = 0; i < site->qos_count; i++) {
		const struct holder qos = {.qos = &site->qos[i]};

		if (text_list_has(qos.qos->flags, "UsageFactorSafe") ||
		    value_read(qos, FIELD_GRP_TRES_RUN_MINS, TRES_ID_NODE).number != AMOUNT_UNSET)
			return true;
	}
	return false;
}

/* A limit on size makes slurmctld test pending jobs anew (see enum turn), so that one is set only
 * where GrpTRESRunMins cannot be relied on. */
static bool is_needed(const struct planner *planner, const struct site_assoc *assoc,
                      const struct zero *zero)
{
	return (assoc->user || !zero->is_for_users) &&
	       (zero->field != FIELD_MAX_TRES_PER_NODE ||
	        some_qos_cancels_run_minutes(planner->site));
}

static void add_change(struct planner *planner, struct site_assoc *assoc, struct setting after,
                       const char *cause, const char *original)
{
	struct change change = change_for_access(assoc, after, cause, original);

	if (after.field == FIELD_MAX_TRES_PER_NODE)
		change.turn = after.number ? TURN_LATE : TURN_EARLY;
	changes_add(&planner->plan->changes, change);
	value_put_assoc(planner->site, assoc, &after);
}

static void record_as(struct planner *planner, const struct site_assoc *assoc,
                      const struct setting *value, const char *original)
{
	char *key = ownership_key((struct holder){.assoc = assoc}, value);
	char *entry = ownership_entry_make(value, original);

	decide_record(planner, key, entry);
	free(entry);
	free(key);
}

static const char *original_of(struct planner *planner, uint64_t by_hand)
{
	return site_intern(planner->site, ownership_zero_original(by_hand).text);
}

static void set_zero(struct planner *planner, struct site_assoc *assoc, struct setting value,
                     const char *cause)
{
	const struct store *owned = planner->input->owned;
	const struct holder holder = {.assoc = assoc};
	const bool is_ours = ownership_covers(owned, holder, &value);
	const char *original = original_of(planner, is_ours ? AMOUNT_UNSET : value.number);

	if (value.number == 0 && !ownership_zero(owned, holder, &value).closes) {
		/* A 0 that an admin has set stays theirs. */
		if (is_ours || planner->rebuilding || ownership_is_unsure(owned, holder, &value))
			record_as(planner, assoc, &value,
			          original_of(planner,
			                      ownership_zero(owned, holder, &value).by_hand));
		return;
	}
	decide_hold(planner, holder, value.field, value.tres_id);
	if (value.number != 0)
		add_change(planner, assoc,
		           (struct setting){value.field, value.tres_id, .number = 0}, cause,
		           original);
}

static enum zero_state lift_zero(struct planner *planner, struct site_assoc *assoc,
                                 struct setting value)
{
	const struct holder holder = {.assoc = assoc};
	const struct zero_record record = ownership_zero(planner->input->owned, holder, &value);

	if (!record.closes)
		return ZERO_NONE;
	decide_hold(planner, holder, value.field, value.tres_id);
	value.number = record.by_hand;
	add_change(planner, assoc, value, "open again", original_of(planner, record.by_hand));
	return record.by_hand == AMOUNT_UNSET ? ZERO_LIFTED : ZERO_RESTORED;
}

static void plan_assoc(struct planner *planner, struct site_assoc *assoc,
                       const struct text_rule *block)
{
	struct assoc_notes *notes = planner_notes(planner, assoc);
	const char *blocked_for = NULL;

	if (block) {
		char *cause = must_format("%s (%s:%u)", blocked_text(block).text,
		                          block->origin.file, block->origin.line);

		blocked_for = site_intern(planner->site, cause);
		free(cause);
	}
	for (size_t i = 0; i < ZERO_COUNT; i++) {
		const struct setting value = value_read((struct holder){.assoc = assoc},
		                                        zeros[i].field, zeros[i].tres_id);
		const char *cause =
			block || zeros[i].stops_starts ? blocked_for : notes->closed_for;

		notes->liftings[i] = planner->plan->changes.count;
		if (cause && is_needed(planner, assoc, &zeros[i])) {
			set_zero(planner, assoc, value, cause);
			notes->zeros[i] = ZERO_STANDS;
		} else {
			notes->zeros[i] = lift_zero(planner, assoc, value);
		}
	}
}

void plan_zeros(struct planner *planner)
{
	struct site *site = planner->site;
	const size_t first = planner->input->options.has_some_users ? site->account_count : 0;

	for (size_t i = first; i < site->assoc_count; i++)
		plan_assoc(planner, &site->assocs[i],
		           blocked_itself(planner->input->view, &site->assocs[i]));
}

/* The policy's own value takes the place of a 0 in one write, so that the association is never
 * without. */
bool zeros_decide(struct planner *planner, struct site_assoc *assoc, const struct setting *desired,
                  bool *is_ours)
{
	for (size_t i = 0; i < ZERO_COUNT; i++) {
		if (zeros[i].field != desired->field || zeros[i].tres_id != desired->tres_id)
			continue;

		const struct assoc_notes *notes = planner_notes(planner, assoc);

		*is_ours = notes->zeros[i] == ZERO_LIFTED;
		if (*is_ours) {
			planner->plan->changes.items[notes->liftings[i]].after = *desired;
			value_put_assoc(planner->site, assoc, desired);
		}
		return notes->zeros[i] != ZERO_NONE;
	}
	return false;
}

/* Where the policy's own value is 0 too, nothing is left to write, and only the record changes. */
void plan_zeros_end(struct planner *planner)
{
	struct changes *changes = &planner->plan->changes;
	size_t kept = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct change change = changes->items[i];

		if (change.is_for_access && value_same(&change.before, &change.after))
			record_as(planner, change.holder.assoc, &change.after, NULL);
		else
			changes->items[kept++] = change;
	}
	changes->count = kept;
}
