/* Checks on the end of access. */
#include "tools/command/doctor.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/lines.h"
#include "common/base/text.h"
#include "common/state/ownership.h"
#include "tools/nss/identity.h"
#include "tools/report/access_report.h"

void check_access(struct checked_site *checked, struct findings *found)
{
	struct standings standings = access_report_find(
		checked->view, checked->cluster, checked->config->state_folder, checked->plan);
	bool has_lapsed = false;

	standings_describe(&standings, NULL, MOST_NAMED, &found->warnings);
	for (size_t i = 0; i < standings.count; i++)
		has_lapsed |= standings.items[i].kind == STANDING_CLOSED ||
		              standings.items[i].kind == STANDING_LAPSED;
	if (has_lapsed)
		names_add(&found->warnings,
		          "To delete what has lapsed, run: steward remove --lapsed");
	standings_ending_soon(checked->view, NULL, time(NULL), &found->warnings);
	standings_clear(&standings);
}

enum finding { NO_LOGIN, NOT_GRANTED, NOT_RECORDED, FINDING_COUNT };

struct tally {
	struct names named[FINDING_COUNT];
	size_t counts[FINDING_COUNT];
	struct map
		group_accounts; /* that a line in force, or one that has ended, gives to a group */
};

static void note_account(const char *account, const char *partition, void *accounts)
{
	(void)partition;
	if (account)
		map_add(accounts, account);
}

static void judge_assoc(const struct view *view, const struct site_assoc *assoc,
                        const struct member_answer *answer, struct tally *tally)
{
	enum finding finding = FINDING_COUNT;

	if (answer->lookup == MEMBER_UNKNOWN)
		finding = NO_LOGIN;
	else if (answer->lookup != MEMBER_FOUND ||
	         rules_forbid_adoption(rules_find(&view->users, assoc->user)))
		return;
	else if (lines_granting_group(view, &answer->identity, assoc->account, assoc->partition))
		finding = NOT_RECORDED;
	else if (map_find(&tally->group_accounts, assoc->account) ||
	         lines_find_any(view->ended_groups, view->ended_group_count, assoc->account))
		finding = NOT_GRANTED;
	if (finding != FINDING_COUNT && ++tally->counts[finding] <= MOST_NAMED)
		names_add_line(&tally->named[finding], "%s in %s", assoc->user, assoc->account);
}

static void report(struct tally *tally, struct findings *found)
{
	static const char *const sentences[FINDING_COUNT] = {
		[NO_LOGIN] = "the login is gone. If they have left, run: steward remove USER",
		[NOT_GRANTED] =
			"no group line grants that, and steward never closes it. If it is not "
			"meant, run: steward remove --account ACCOUNT USER",
		[NOT_RECORDED] =
			"a group line grants that, but it would stay open if they left. To "
			"have it follow the group, run: steward apply --adopt",
	};

	for (enum finding finding = 0; finding < FINDING_COUNT; finding++) {
		struct names *named = &tally->named[finding];
		const size_t count = tally->counts[finding];

		char *list = names_join_first(named, count);

		if (count)
			names_add_line(
				&found->warnings,
				"%zu association%s made by hand or by an earlier release (%s): %s",
				count, text_plural(count), list, sentences[finding]);
		free(list);
		names_clear(named);
	}
}

/* The agent watches only recorded grants, so the other users are looked up here. */
void check_unrecorded(struct checked_site *checked, struct findings *found)
{
	const struct site *site = checked->cluster;
	const char *fallback = checked->view->settings.fallback_account.text;
	struct store *owned = ownership_create(checked->config->state_folder);
	struct tally tally = {0};
	struct map group_names = {0};
	struct grant_record record;
	struct error unread;
	const bool is_read = store_refresh(owned, &unread);

	lines_each_possible(checked->view, site, note_account, &tally.group_accounts);
	if (fallback)
		map_remove(&tally.group_accounts, fallback);
	for (size_t first = site->account_count, count; is_read && first < site->assoc_count;
	     first += count) {
		const struct site_assoc *assocs = &site->assocs[first];
		struct member_answer *answer = NULL;

		count = site_assocs_of_user(site, first);
		for (size_t i = 0; i < count && strcmp(assocs->user, "root") != 0; i++) {
			if (grant_record_find(owned, &assocs[i], &record))
				continue;
			answer = answer ? answer : member_look_up(assocs->user, &group_names);
			judge_assoc(checked->view, &assocs[i], answer, &tally);
		}
		if (answer)
			member_answer_destroy(answer);
	}
	report(&tally, found);
	map_clear(&group_names, free);
	map_clear(&tally.group_accounts, NULL);
	store_destroy(owned);
}
