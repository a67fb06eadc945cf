/* Finds the associations that are to be closed, because their grant has lapsed or they are being
 * removed, and gives their users another default account. zeros.c does the closing. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/access/closure.h"
#include "common/access/membership.h"
#include "common/base/text.h"
#include "common/plan/planner.h"

static const struct member_answer *answer_for(const struct planner *planner, const char *user)
{
	const struct map *answers = planner->input->answers;
	const struct map_entry *entry = answers ? map_find(answers, user) : NULL;

	return entry ? entry->pointer : NULL;
}

/* membership_line, which is slow, is asked once for all members of a group: known has its answers.
 */
static enum line_support line_of(const struct planner *planner, struct map *known,
                                 const struct grant_record *record)
{
	struct map_entry *entry =
		map_add_format(known, "%s\t%s\t%s\t%s", record->account, record->partition,
	                       record->group, record->primary_group);

	if (!entry->number)
		entry->number = 1 + membership_line(planner->input->view, record);
	return (enum line_support)(entry->number - 1);
}

/* Under --adopt, an association that an admin made follows the group line that would grant it. */
static bool adopt(struct planner *planner, const struct site_assoc *assoc,
                  struct grant_record *record)
{
	const struct view *view = planner->input->view;
	const struct member_answer *answer = answer_for(planner, assoc->user);

	if (planner->input->options.adopt_keys || !answer || answer->lookup != MEMBER_FOUND ||
	    strcmp(assoc->user, "root") == 0 ||
	    !decide_may_adopt(planner, (struct holder){.assoc = assoc}, FIELD_PARENT) ||
	    !membership_begin(view, &answer->identity, assoc, record))
		return false;
	*ARRAY_ADD(planner->plan->grants, planner->plan->grant_count) =
		(struct adopted_grant){assoc->user, assoc->account, assoc->partition,
	                               site_intern(planner->site, record->group)};
	return true;
}

/* Brings the record up to date. The agent lets no grant lapse while many are in doubt, but answers
 * come only from an admin's verb, so here each overdue doubt counts. */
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

static void close_for(struct planner *planner, struct assoc_notes *notes, const char *kind,
                      const char *cause)
{
	char *text = must_format("%s: %s", kind, cause);

	notes->closed_for = site_intern(planner->site, text);
	notes->keeping = KEEP_ALL;
	free(text);
}

static void note_lapse(struct planner *planner, const struct site_assoc *assoc,
                       struct grant_record *record)
{
	const struct view *view = planner->input->view;
	const struct error cause = membership_cause(view, record);
	struct plan *plan = planner->plan;

	if (view->settings.lapsed == LAPSED_CLOSE)
		close_for(planner, planner_notes(planner, assoc), "lapsed", cause.text);
	*ARRAY_ADD(plan->lapses, plan->lapse_count) =
		(struct lapse){assoc->user, assoc->account, assoc->partition,
	                       site_intern(planner->site, cause.text), record->answers > 0};
	record->answers = 0;
}

static void plan_grant(struct planner *planner, struct map *known, const struct site_assoc *assoc)
{
	struct grant_record record;

	if (!grant_record_find(planner->input->owned, assoc, &record) &&
	    !adopt(planner, assoc, &record))
		return;

	const enum line_support line = follow(planner, known, &record);
	const bool has_lapsed = record.state == GRANT_LAPSED;
	const size_t account = planner_parent(planner, assoc);
	struct assoc_notes *notes = planner_notes(planner, assoc);

	record.wants_default &= !assoc->is_default;
	notes->wants_default = record.wants_default;
	notes->is_by_primary_group = strcasecmp(record.group, record.primary_group) == 0;
	if (has_lapsed ? record.cause == LAPSE_LINE : line != LINE_GRANTS) {
		notes->keeping = KEEP_ALL;
		if (account != SIZE_MAX)
			planner->notes[account].ended_count++;
	}
	if (has_lapsed)
		note_lapse(planner, assoc, &record);
	planner->plan->closing_count += planner->input->view->settings.lapsed == LAPSED_CLOSE &&
	                                site_assoc_is_open(assoc) &&
	                                (has_lapsed || line != LINE_GRANTS);

	char *key = grant_record_key(assoc), *entry = grant_record_entry(&record);

	decide_record(planner, key, entry);
	free(entry);
	free(key);
}

static void plan_removal(struct planner *planner, const struct site_assoc *assoc)
{
	struct removal_record record;

	if (!removal_record_find(planner->input->owned, assoc, &record))
		return;

	struct assoc_notes *notes = planner_notes(planner, assoc);
	char *key = removal_record_key(&record);

	decide_record(planner, key, store_get(planner->input->owned, key));
	free(key);
	notes->wants_default = false;
	notes->is_being_removed = !removal_is_move(&record);
	if (notes->is_being_removed && !notes->closed_for)
		close_for(planner, notes, "closed", CAUSE_OF_REMOVAL);
}

void plan_lapses(struct planner *planner)
{
	const struct site *site = planner->site;
	struct map known = {0};

	for (const struct site_assoc *assoc = site->assocs;
	     assoc < site->assocs + site->assoc_count; assoc++) {
		/* One that this plan adds has no access to lose yet. */
		if (!assoc->user || !site_find_assoc(planner->input->database, assoc->user,
		                                     assoc->account, assoc->partition))
			continue;
		plan_grant(planner, &known, assoc);
		plan_removal(planner, assoc);
	}
	map_clear(&known, NULL);
}

/* How well an association suits as the default. Each reason outweighs all that follow it. */
static unsigned default_rank(const struct planner *planner, const struct site_assoc *assoc)
{
	const struct assoc_notes *notes = planner_notes(planner, assoc);
	const bool stays = assoc->id && !notes->is_being_removed;
	const bool is_open = stays && !notes->closed_for;
	const bool reasons[] = {stays,
	                        is_open,
	                        is_open && notes->wants_default,
	                        is_open && assoc->is_default,
	                        is_open && notes->is_by_primary_group,
	                        is_open && !assoc->partition};
	unsigned rank = 0;

	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		rank = 2 * rank + reasons[i];
	return rank;
}

/* For one user. The default moves only off a closed account, or to one that asks for it. */
static void plan_default_account(struct planner *planner, struct site_assoc *assocs, size_t count)
{
	const struct site_assoc *present = NULL, *best = assocs;

	for (const struct site_assoc *assoc = assocs; assoc < assocs + count; assoc++) {
		const unsigned rank = default_rank(planner, assoc);

		if (assoc->is_default && (!present || rank > default_rank(planner, present)))
			present = assoc;
		if (rank > default_rank(planner, best))
			best = assoc;
	}
	if (!present || default_rank(planner, best) <= default_rank(planner, present) ||
	    strcmp(best->account, present->account) == 0)
		return;

	const bool is_closed = planner_notes(planner, present)->closed_for != NULL;

	if (!is_closed && !planner_notes(planner, best)->wants_default)
		return;
	changes_add(&planner->plan->changes,
	            change_for_access(best, (struct setting){FIELD_IS_DEFAULT, .number = 1},
	                              is_closed ? "the default account is closed"
	                                        : "the primary group's account",
	                              present->account));
	for (struct site_assoc *assoc = assocs; assoc < assocs + count; assoc++)
		assoc->is_default = strcmp(assoc->account, best->account) == 0;
}

void plan_default_accounts(struct planner *planner)
{
	struct site *site = planner->site;

	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_assocs_of_user(site, first);
		if (count > 1)
			plan_default_account(planner, &site->assocs[first], count);
	}
}
