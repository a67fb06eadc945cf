/* Checks that go through every user. */
#include "tools/command/doctor.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/caps/reach_advice.h"
#include "common/plan/exception_advice.h"
#include "common/site/access.h"
#include "common/snapshot/snapshot_build.h"
#include "common/state/audit.h"
#include "plugins/decide/other_options.h"
#include "tools/nss/identity.h"
#include "tools/nss/uid_check.h"

struct user {
	const struct site_assoc *assocs;
	size_t count;
};

typedef bool user_test(const struct user *user, const void *context);

/* "2 users (ada, bob)", for the caller to free. NULL if the test holds for none but root. */
static char *users_with(const struct site *site, user_test *test, const void *context)
{
	struct names named = {0};
	struct user user;
	size_t total = 0;

	for (size_t i = site->account_count; i < site->assoc_count; i += user.count) {
		user.assocs = site_user_assocs(site, site->assocs[i].user, &user.count);
		if (strcmp(user.assocs->user, "root") != 0 && test(&user, context) &&
		    ++total <= MOST_NAMED)
			names_add(&named, user.assocs->user);
	}

	char *list = names_join_first(&named, total);
	char *text = total ? must_format("%zu %s (%s)", total, total == 1 ? "user" : "users", list)
	                   : NULL;

	free(list);
	names_clear(&named);
	return text;
}

/* Who can use more than their cap. Where no cure would lower that, it is only a warning. */
void check_reach(struct checked_site *checked, struct findings *found)
{
	const struct view *view = checked->view;
	const struct site *site = checked->cluster;

	/* Nothing is written yet, so judge what would be. */
	if (view->settings.mode == MODE_SHADOW && checked->plan) {
		plan_advise_reach(checked->plan, view, site, MOST_NAMED, &found->warnings,
		                  &found->warnings);
		return;
	}

	struct totals *totals = totals_create(view, site, site, totals_hook_acts(view, site));

	advise_reach(totals, MOST_NAMED,
	             view->settings.mode == MODE_ENFORCE ? &found->problems : &found->warnings,
	             &found->warnings);
	totals_destroy(totals);
}

struct destination {
	const struct site *site;
	const struct snapshot *snap;
	const struct site_partition *partition;
};

/* As the hook would judge a job that names this partition, and perhaps a QOS. */
static bool can_use(const struct user *user, const void *context)
{
	const struct destination *destination = context;
	const struct job_request request = {.uid = user->assocs->uid,
	                                    .partitions = destination->partition->name};
	struct other_options options;
	struct placement place;

	return request.uid != UID_UNKNOWN &&
	       placement_resolve(&place, destination->snap, &request) && place.user &&
	       other_options_in_place(&place, ROW_NONE, &options);
}

/* A user without a uid, or with a closed or blocked association, is left to other checks. */
static bool is_judged(const struct user *user, const struct destination *destination)
{
	const struct user_row *known = snapshot_find_user(destination->snap, user->assocs->uid);

	for (uint32_t i = 0; known && i < known->assocs.count; i++)
		if (snapshot_user_assoc(destination->snap, known, i)->closure != CLOSURE_NONE)
			return false;
	return user->assocs->uid != UID_UNKNOWN;
}

static bool can_use_none(const struct user *user, const void *context)
{
	struct destination destination = *(const struct destination *)context;

	for (size_t i = 0; i < destination.site->partition_count; i++) {
		destination.partition = &destination.site->partitions[i];
		if (can_use(user, &destination))
			return false;
	}
	return is_judged(user, &destination);
}

/* Whether the partition names one of their accounts, or an association of theirs the partition. */
static bool is_shut_out_by_mistake(const struct user *user, const void *context)
{
	const struct destination *destination = context;
	const struct site_partition *partition = destination->partition;
	bool is_meant = false;

	for (const struct site_assoc *assoc = user->assocs; assoc < user->assocs + user->count;
	     assoc++)
		is_meant |= assoc->partition
		                    ? strcasecmp(assoc->partition, partition->name) == 0
		                    : partition->allow_accounts &&
		                              access_partition_account(destination->site, partition,
		                                                       assoc->account);
	return is_meant && is_judged(user, destination) && !can_use(user, context);
}

/* A partition that only its owners may use is as its admins want it. */
void check_partition_access(struct checked_site *checked, struct findings *found)
{
	const struct site *site = checked->cluster;
	struct snapshot *snap = snapshot_build(site, checked->view, POLICY_APPLIED);
	struct destination destination = {site, snap, NULL};
	char *users = users_with(site, can_use_none, &destination);

	if (users)
		names_add_line(&found->warnings,
		               "no partition has a valid account for %s. Widen a partition's "
		               "AllowAccounts or AllowQos, or grant an account with a GroupName "
		               "line. \"steward explain USER\" gives the cause.",
		               users);
	free(users);
	for (size_t i = 0; i < site->partition_count; i++) {
		const char *name = site->partitions[i].name;

		destination.partition = &site->partitions[i];
		users = destination.partition->takes_jobs
		                ? users_with(site, is_shut_out_by_mistake, &destination)
		                : NULL;
		if (users)
			names_add_line(
				&found->warnings,
				"partition %s has no valid account for %s, though its "
				"AllowAccounts or their association says that it is for them. "
				"Widen its AllowAccounts or AllowQos: \"steward explain USER -p "
				"%s\" gives the cause.",
				name, users, name);
		free(users);
	}
	free(snap);
}

static bool lacks_uid(const struct user *user, const void *context)
{
	(void)context;
	for (size_t i = 0; i < user->count; i++)
		if (user->assocs[i].uid == UID_UNKNOWN)
			return true;
	return false;
}

void check_uids(struct checked_site *checked, struct findings *found)
{
	const struct site *site = checked->cluster;
	char *users = site->config.uses_client_ids ? NULL : users_with(site, lacks_uid, NULL);
	struct error finding;

	for (size_t i = site->account_count;
	     i < site->assoc_count && found->problems.count < MOST_NAMED;
	     i += site_assocs_of_user(site, i))
		if (uid_check(&site->assocs[i], &site->config, &finding) != UID_RIGHT)
			names_add(&found->problems, finding.text);
	if (users)
		names_add_line(
			&found->warnings,
			"slurmctld has no uid for %s, and refuses their jobs. If \"getent "
			"passwd USER\" finds them on the controller, run scontrol "
			"reconfigure. A name with capitals needs Parameters=PreserveCaseUser "
			"in slurmdbd.conf. Remove those who have left with steward remove.",
			users);
	free(users);
}

struct unknown_uid {
	time_t since;
	uid_t uid; /* the last that was refused for it, or UID_UNKNOWN */
};

static void note_unknown_uid(const struct audit_record *record, void *context)
{
	struct unknown_uid *unknown = context;
	const char *text = record->what ? strstr(record->what, IDENTITY_UNKNOWN " uid ") : NULL;

	if (text && record->time >= unknown->since)
		unknown->uid = (uid_t)strtoul(text + strlen(IDENTITY_UNKNOWN " uid "), NULL, 10);
}

/* A site without users yet shows the fault only by the first jobs that it has refused. */
static bool has_refused_unknown_uid(const struct checked_site *checked, uid_t *uid)
{
	enum { DAY = 24 * 60 * 60 };
	struct unknown_uid unknown = {time(NULL) - DAY, UID_UNKNOWN};

	audit_read(checked->config->state_folder, note_unknown_uid, &unknown, &(struct error){""});
	*uid = unknown.uid;

	char *name = *uid == UID_UNKNOWN ? NULL : identity_name(*uid);
	const bool is_still_unknown = *uid != UID_UNKNOWN && !name;

	free(name);
	return is_still_unknown;
}

static bool has_uid(const struct user *user, const void *context)
{
	return !lacks_uid(user, context);
}

void check_name_service(struct checked_site *checked, struct findings *found)
{
	const struct view *view = checked->view;
	const struct site *site = checked->cluster;
	const struct origin *line = view->group_count ? &view->groups[0].origin
	                                              : &view->settings.fallback_account.origin;
	const bool takes_ids = site->config.uses_client_ids;
	uid_t uid;

	if (!view->group_count && !view->settings.fallback_account.text)
		return;

	char *users = users_with(site, has_uid, NULL);

	if ((takes_ids || users) && !uid_check_finds_anyone(site))
		names_add_line(
			takes_ids ? &found->warnings : &found->problems,
			"%s:%u: %sthe controller's name service knows none of Slurm's users. "
			"Without "
			"it, GroupName lines and FallbackAccount enroll nobody. Give the "
			"controller "
			"the site's user directory%s",
			line->file, line->line,
			takes_ids ? "slurmctld has use_client_ids, and " : "",
			takes_ids ? ", or add users with: steward enroll --account ACCOUNT USER..."
				  : ".");
	else if (!takes_ids && has_refused_unknown_uid(checked, &uid))
		names_add_line(
			&found->problems,
			"a first job was refused because the controller does not know uid %u. "
			"Give it the site's user directory, so that \"getent passwd %u\" finds "
			"the user there.",
			uid, uid);
	free(users);
}

static bool is_only_in(const struct user *user, const void *account)
{
	for (size_t i = 0; i < user->count; i++)
		if (strcasecmp(user->assocs[i].account, account) != 0)
			return false;
	return true;
}

void check_fallback(struct checked_site *checked, struct findings *found)
{
	const struct text_rule *fallback = &checked->view->settings.fallback_account;

	if (!fallback->text)
		return;

	const struct rules *rules = rules_find(&checked->view->accounts, fallback->text);
	char *users = users_with(checked->cluster, is_only_in, fallback->text);

	if (!site_find_account(checked->cluster, fallback->text) && !(rules && rules->parent.text))
		names_add_line(&found->problems,
		               "%s:%u: the fallback account %s does not exist, so nobody can land "
		               "in it. Add AccountName=%s Parent=root to the policy.",
		               fallback->origin.file, fallback->origin.line, fallback->text,
		               fallback->text);
	if (users)
		names_add_line(&found->warnings,
		               "the fallback account %s is the only account of %s. Give them their "
		               "own with: steward move %s ACCOUNT USER...",
		               fallback->text, users, fallback->text);
	free(users);
}
