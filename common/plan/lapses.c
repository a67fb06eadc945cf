/* Holds each recorded grant against the policy, and moves default accounts off closed rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/access/closure.h"
#include "common/access/membership.h"
#include "common/plan/closing.h"

static char *closing_key(const struct site_assoc *row)
{
	return must_format("%s\t%s\t%s", row->account, row->partition ? row->partition : "",
	                   row->user ? row->user : "");
}

/* By name, since rows change places when the plan adds one. */
struct row_closing *planner_closing(struct planner *planner, const struct site_assoc *row)
{
	if (planner->closings_by_row && planner->closings_by_row[row - planner->site->assocs])
		return planner->closings_by_row[row - planner->site->assocs];

	char *key = closing_key(row);
	struct map_entry *entry = map_add(&planner->closings, key);

	free(key);
	if (!entry->pointer)
		entry->pointer = arena_alloc(&planner->plan->arena, sizeof(struct row_closing));
	if (planner->closings_by_row)
		planner->closings_by_row[row - planner->site->assocs] = entry->pointer;
	return entry->pointer;
}

static const struct member_answer *answer_for(const struct planner *planner, const char *user)
{
	const struct map *answers = planner->input->answers;
	const struct map_entry *entry = answers ? map_find(answers, user) : NULL;

	return entry ? entry->pointer : NULL;
}

/* Asked once for all members of a group. */
static enum line_support line_of(const struct planner *planner, struct map *known,
                                 const struct grant_record *record)
{
	char *key = must_format("%s\t%s\t%s\t%s", record->account, record->partition, record->group,
	                        record->primary_group);
	struct map_entry *entry = map_add(known, key);

	free(key);
	if (!entry->number)
		entry->number = 1 + membership_line(planner->input->view, record);
	return (enum line_support)(entry->number - 1);
}

static bool adopt(struct planner *planner, const struct site_assoc *row,
                  struct grant_record *record)
{
	const struct view *view = planner->input->view;
	const struct member_answer *answer = answer_for(planner, row->user);

	if (planner->input->options.adopt_keys || !answer || answer->lookup != MEMBER_FOUND ||
	    strcmp(row->user, "root") == 0 ||
	    !decide_may_adopt(planner, (struct holder){.assoc = row}, FIELD_PARENT) ||
	    !membership_begin(view, &answer->identity, row, record))
		return false;
	*ARRAY_ADD(planner->plan->grants, planner->plan->grant_count) = (struct adopted_grant){
		row->user, row->account, row->partition, site_intern(planner->site, record->group)};
	return true;
}

/* An answer comes only from an admin's verb, which is the consent that many closings wait for. */
static enum line_support follow(struct planner *planner, struct map *known,
                                struct grant_record *record)
{
	const struct plan_input *input = planner->input;
	const struct member_answer *answer = answer_for(planner, record->user);

	if (answer)
		membership_follow(record, input->view, answer, input->now);
	if (answer && membership_is_overdue(record, input->view, input->now))
		membership_lapse(record, record->cause, input->now);

	const enum line_support line = line_of(planner, known, record);

	if (line == LINE_IS_MISSING && record->state != GRANT_LAPSED)
		membership_lapse(record, LAPSE_LINE, input->now);
	return line;
}

static void close_for(struct planner *planner, struct row_closing *closing, const char *kind,
                      const char *cause)
{
	char *text = must_format("%s: %s", kind, cause);

	closing->closed_for = site_intern(planner->site, text);
	closing->keeping = KEEP_ALL;
	free(text);
}

static void note_lapse(struct planner *planner, const struct site_assoc *row,
                       struct grant_record *record)
{
	const struct view *view = planner->input->view;
	const struct error cause = membership_cause(view, record);
	struct plan *plan = planner->plan;

	if (view->settings.lapsed == LAPSED_CLOSE)
		close_for(planner, planner_closing(planner, row), "lapsed", cause.text);
	*ARRAY_ADD(plan->lapses, plan->lapse_count) =
		(struct lapse){row->user, row->account, row->partition,
	                       site_intern(planner->site, cause.text), record->answers > 0};
	record->answers = 0;
}

static void plan_grant(struct planner *planner, struct map *known, const struct site_assoc *row)
{
	struct grant_record record;

	if (!grant_record_find(planner->input->owned, row, &record) &&
	    !adopt(planner, row, &record))
		return;

	const enum line_support line = follow(planner, known, &record);
	struct row_closing *closing = planner_closing(planner, row);

	record.wants_default &= !row->is_default;
	closing->wants_default = record.wants_default;
	closing->is_by_primary_group = strcasecmp(record.group, record.primary_group) == 0;
	if (record.state == GRANT_LAPSED ? record.cause == LAPSE_LINE : line != LINE_GRANTS) {
		closing->keeping = KEEP_ALL;
		map_add(&planner->left_by_lines, row->account)->number++;
	}
	if (record.state == GRANT_LAPSED)
		note_lapse(planner, row, &record);
	planner->plan->closing_count += planner->input->view->settings.lapsed == LAPSED_CLOSE &&
	                                site_assoc_is_open(row) &&
	                                (record.state == GRANT_LAPSED || line != LINE_GRANTS);

	char *key = grant_record_key(row), *entry = grant_record_entry(&record);

	decide_record(planner, key, entry);
	free(entry);
	free(key);
}

static void plan_removal(struct planner *planner, const struct site_assoc *row)
{
	struct removal_record record;

	if (!removal_record_find(planner->input->owned, row, &record))
		return;

	struct row_closing *closing = planner_closing(planner, row);
	char *key = removal_record_key(&record);

	decide_record(planner, key, store_get(planner->input->owned, key));
	free(key);
	closing->wants_default = false;
	closing->is_being_removed = !removal_is_move(&record);
	if (closing->is_being_removed && !closing->closed_for)
		close_for(planner, closing, "closed", CAUSE_OF_REMOVAL);
}

void plan_lapses(struct planner *planner)
{
	const struct site *site = planner->site;
	struct map known = {0};

	for (const struct site_assoc *row = site->assocs; row < site->assocs + site->assoc_count;
	     row++) {
		if (!row->user)
			continue;
		plan_grant(planner, &known, row);
		plan_removal(planner, row);
	}
	map_clear(&known, NULL);
}

enum { MERIT_OF_CLOSED = 1 };

/* 0 for a row that cannot be the default. */
static unsigned merit(struct planner *planner, const struct site_assoc *row)
{
	const struct row_closing *closing = planner_closing(planner, row);

	if (closing->is_being_removed || !row->id)
		return 0;
	if (closing->closed_for)
		return MERIT_OF_CLOSED;
	return MERIT_OF_CLOSED + 1 + !row->partition + 2U * closing->is_by_primary_group +
	       4U * row->is_default + 8U * closing->wants_default;
}

static void plan_default_account(struct planner *planner, struct site_assoc *rows, size_t count)
{
	const struct site_assoc *present = NULL, *best = rows;
	struct changes *changes = &planner->plan->changes;

	for (const struct site_assoc *row = rows; row < rows + count; row++) {
		if (row->is_default && (!present || merit(planner, row) > merit(planner, present)))
			present = row;
		best = merit(planner, row) > merit(planner, best) ? row : best;
	}
	if (!present || merit(planner, best) <= merit(planner, present) ||
	    strcmp(best->account, present->account) == 0)
		return;

	const char *closed_for = planner_closing(planner, present)->closed_for;

	if (!closed_for && !planner_closing(planner, best)->wants_default)
		return;
	*ARRAY_ADD(changes->items, changes->count) = (struct change){
		.kind = CHANGE_SET,
		.holder.assoc = best,
		.before = value_read((struct holder){.assoc = best}, FIELD_IS_DEFAULT, 0),
		.after = {FIELD_IS_DEFAULT, .number = 1},
		.cause = closed_for ? "the default account is closed"
	                            : "the primary group's account",
		.original = present->account,
		.is_for_access = true,
	};
	for (struct site_assoc *row = rows; row < rows + count; row++)
		row->is_default = strcmp(row->account, best->account) == 0;
}

void plan_default_accounts(struct planner *planner)
{
	struct site *site = planner->site;

	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_rows_of_user(site, first);
		if (count > 1)
			plan_default_account(planner, &site->assocs[first], count);
	}
}
