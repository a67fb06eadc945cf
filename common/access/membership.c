#include "common/access/membership.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/access/lines.h"
#include "common/base/text.h"

enum {
	/* Two short faults with a stopped agent between them must not pass for one long one. */
	LEAST_ANSWERS = 3,
	/* More doubts than this are "many", and so are over half of all users, from five on. */
	MOST_DOUBTS = 20,
	LEAST_FOR_HALF = 5,
};

void member_answer_destroy(void *answer)
{
	identity_clear(&((struct member_answer *)answer)->identity);
	free(answer);
}

static const char *partition_of(const struct grant_record *record)
{
	return grant_record_assoc(record).partition;
}

static bool is_by_primary_group(const struct grant_record *record)
{
	return strcasecmp(record->group, record->primary_group) == 0;
}

/* A tab would end the item in the store. */
static void copy_name(char name[RECORD_NAME_SIZE], const char *text)
{
	text_copy(name, RECORD_NAME_SIZE, text);
	for (char *tab = name; (tab = strchr(tab, '\t'));)
		*tab = ' ';
}

static void hold(struct grant_record *record)
{
	record->state = GRANT_HOLDS;
	record->cause = LAPSE_NONE;
	record->since = 0;
	record->answers = 0;
}

/* False, with the record unchanged, if no line grants the association to this user. */
static bool confirm(struct grant_record *record, const struct view *view,
                    const struct identity *who)
{
	const char *group = lines_granting_group(view, who, record->account, partition_of(record));

	if (!group)
		return false;
	copy_name(record->group, group);
	copy_name(record->primary_group, who->primary_group);
	/* Whoever returns to their primary group gets the default that a new member would. */
	record->wants_default |= record->state == GRANT_LAPSED && is_by_primary_group(record);
	hold(record);
	return true;
}

bool membership_begin(const struct view *view, const struct identity *who,
                      const struct site_assoc *assoc, struct grant_record *record)
{
	*record = (struct grant_record){.gid = who->gid};
	copy_name(record->user, who->name);
	copy_name(record->account, assoc->account);
	copy_name(record->partition, assoc->partition);
	return confirm(record, view, who);
}

enum line_support membership_line(const struct view *view, const struct grant_record *record)
{
	struct grant_record copy = *record;
	char *groups[] = {copy.group, copy.primary_group};
	const struct identity as_recorded = {
		.name = copy.user,
		.primary_group = copy.primary_group[0] ? copy.primary_group : NULL,
		.groups = {groups, COUNT_OF(groups)},
	};

	if (lines_granting_group(view, &as_recorded, record->account, partition_of(record)))
		return LINE_GRANTS;
	return lines_find(view->groups, view->group_count, NULL, record->account,
	                  partition_of(record))
	               ? LINE_FOR_ANOTHER
	               : LINE_IS_MISSING;
}

bool membership_needs_look(const struct view *view, const struct grant_record *record)
{
	if (record->state != GRANT_LAPSED)
		return membership_line(view, record) == LINE_FOR_ANOTHER;
	return record->cause == LAPSE_LINE && membership_line(view, record) != LINE_IS_MISSING;
}

void membership_lapse(struct grant_record *record, enum lapse_cause cause, time_t now)
{
	record->state = GRANT_LAPSED;
	record->cause = cause;
	record->since = now;
	record->answers = 1;
	record->wants_default = false;
}

static enum lapse_cause cause_of_doubt(const struct grant_record *record,
                                       const struct member_answer *answer)
{
	const struct identity *who = &answer->identity;

	if (answer->lookup == MEMBER_UNKNOWN)
		return LAPSE_NO_LOGIN;
	if (!who->primary_group)
		return LAPSE_NO_GROUPS;
	return is_by_primary_group(record) || who->groups.count > 1 ? LAPSE_LEFT_GROUP
	                                                            : LAPSE_NO_GROUPS;
}

void membership_follow(struct grant_record *record, const struct view *view,
                       const struct member_answer *answer, time_t now)
{
	const struct identity *who = answer->lookup == MEMBER_FOUND ? &answer->identity : NULL;
	const bool has_lapsed = record->state == GRANT_LAPSED;
	struct error unheard;

	if (who && (!has_lapsed || grant_may_enroll(&view->settings, who, &unheard)) &&
	    confirm(record, view, who))
		return;
	if (has_lapsed)
		return;
	if (answer->lookup == MEMBER_NO_ANSWER) {
		hold(record);
	} else if (who && names_has(&who->groups, record->group) &&
	           membership_line(view, record) != LINE_GRANTS) {
		/* The name service shows the group as before, so the policy is the cause. */
		membership_lapse(record, LAPSE_LINE, now);
	} else {
		record->since = record->state == GRANT_DOUBTED ? record->since : now;
		record->state = GRANT_DOUBTED;
		record->cause = cause_of_doubt(record, answer);
		record->answers += record->answers < LEAST_ANSWERS;
	}
}

/* More than LapseAfter, since both times are cut to the second. */
bool membership_is_overdue(const struct grant_record *record, const struct view *view, time_t now)
{
	return record->state == GRANT_DOUBTED && record->answers >= LEAST_ANSWERS &&
	       now - record->since > (time_t)view->settings.lapse_after;
}

/* Adds a user to a count once, however many of their records qualify. Each count has a bit in
 * the user's entry. */
static void count_once(struct map_entry *user, unsigned bit, bool qualifies, size_t *count)
{
	if (qualifies && !(user->number >> bit & 1)) {
		user->number |= (size_t)1 << bit;
		++*count;
	}
}

struct doubts doubts_count(const struct store *owned, const struct view *view, time_t now)
{
	struct doubts doubts = {0};
	struct map users = {0};
	struct grant_record record;

	for (const struct map_entry *entry = NULL;
	     (entry = map_next(store_entries(owned), entry));) {
		if (!grant_record_parse(entry, &record) || record.state == GRANT_LAPSED)
			continue;

		struct map_entry *user = map_add(&users, record.user);
		const bool lacks_groups = record.cause == LAPSE_NO_GROUPS;

		count_once(user, 0, !is_by_primary_group(&record) || lacks_groups,
		           &doubts.by_secondary_group);
		count_once(user, 1, record.state == GRANT_DOUBTED, &doubts.doubted);
		count_once(user, 2, record.cause == LAPSE_NO_LOGIN, &doubts.no_login);
		count_once(user, 3, lacks_groups, &doubts.no_groups);
		count_once(user, 4, membership_is_overdue(&record, view, now), &doubts.overdue);
	}
	doubts.users = users.count;
	map_clear(&users, NULL);
	return doubts;
}

static bool is_most(size_t part, size_t whole)
{
	return (part > 1 && part == whole) || (part >= LEAST_FOR_HALF && 2 * part > whole);
}

bool doubts_are_many(const struct doubts *doubts)
{
	return doubts->doubted > MOST_DOUBTS || is_most(doubts->no_login, doubts->users) ||
	       is_most(doubts->no_groups, doubts->by_secondary_group);
}

struct error membership_cause(const struct view *view, const struct grant_record *record)
{
	const struct group_rule *ended =
		lines_find(view->ended_groups, view->ended_group_count, record->group,
	                   record->account, partition_of(record));
	struct error cause;

	if (record->cause == LAPSE_NO_LOGIN)
		error_set(&cause, "the login is gone");
	else if (record->cause != LAPSE_LINE && is_by_primary_group(record))
		error_set(&cause, "%s is no longer the primary group", record->group);
	else if (record->cause != LAPSE_LINE || membership_line(view, record) == LINE_GRANTS)
		error_set(&cause, "no longer in group %s", record->group);
	else if (ended)
		error_set(&cause, "access for group %s ended on %s (%s:%u)", record->group,
		          day_text(ended->origin.until).text, ended->origin.file,
		          ended->origin.line);
	else
		error_set(&cause, "the policy no longer gives it to group %s", record->group);
	return cause;
}
