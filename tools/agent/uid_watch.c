#include "tools/agent/uid_watch.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/nss/uid_check.h"

enum { USERS_PER_STEP = 25, SHORTEST_ROUND_MS = 60000, MOST_SUSPECTS = 20 };

/* A round can last for half an hour, so it keeps no more of the site than it needs. */
static bool begin_round(struct uid_watch *watch)
{
	struct error err;
	struct site *site = controller_load_assocs(&(struct scope){.all_users = true}, &err);

	if (!site)
		return false;
	map_clear(&watch->uids, NULL);
	for (size_t i = site->account_count; i < site->assoc_count;
	     i += site_assocs_of_user(site, i))
		map_add(&watch->uids, site->assocs[i].user)->number = site->assocs[i].uid;
	site_destroy(site);
	watch->next = map_next(&watch->uids, NULL);
	watch->round_began = clock_ms();
	return true;
}

/* Gives the users whose uid looks wrong, beside those who were suspect already. */
static void look_at_next(struct uid_watch *watch, struct names *users)
{
	struct error unheard;

	names_add_all(users, &watch->suspects, NULL);
	for (int i = 0; i < USERS_PER_STEP && watch->next; i++) {
		const struct site_assoc assoc = {
			.user = watch->next->key, .account = "", .uid = (uid_t)watch->next->number};

		if (users->count < MOST_SUSPECTS && !names_has(users, assoc.user) &&
		    uid_check(&assoc, &(struct site_config){0}, &unheard) != UID_RIGHT)
			names_add(users, assoc.user);
		watch->next = map_next(&watch->uids, watch->next);
	}
}

/* Reads the users anew, since the round's copy may be old. A missing uid is a problem only if it
 * outlasts its repair. */
static void check_again(struct task *task, struct uid_watch *watch, const struct names *users)
{
	const struct scope scope = {.users = (const char *const *)users->items,
	                            .user_count = users->count};
	struct names problems = {0}, suspects = {0};
	struct error finding;
	struct site *now = users->count ? controller_load_site(&scope, &finding) : NULL;

	if (users->count && !now)
		return;
	for (size_t i = 0, count; i < users->count; i++) {
		const struct site_assoc *assocs = site_user_assocs(now, users->items[i], &count);
		const enum uid_state state =
			count ? uid_check(assocs, &now->config, &finding) : UID_RIGHT;

		if (state == UID_RIGHT)
			continue;
		names_add(&suspects, assocs->user);
		if (state == UID_MISSING && !names_has(&watch->suspects, assocs->user))
			task->uids.missing =
				task->uids.missing ? task->uids.missing : must_strdup(assocs->user);
		else
			names_add(&problems, finding.text);
	}
	task_report_all(task, PROBLEM_UIDS, &problems);
	names_clear(&problems);
	names_clear(&watch->suspects);
	watch->suspects = suspects;
	site_destroy(now);
}

bool check_uids(struct task *task)
{
	struct uid_watch *watch = task->uids.watch;
	struct names users = {0};
	const bool is_due = !watch->round_began ||
	                    (!watch->next && clock_ms() - watch->round_began >= SHORTEST_ROUND_MS);

	if (is_due && !begin_round(watch))
		return false;
	look_at_next(watch, &users);
	check_again(task, watch, &users);
	names_clear(&users);
	return true;
}

bool prepare_check_uids(struct agent *agent, struct task *task)
{
	task->uids.watch = &agent->uid_watch;
	return true;
}

void finish_check_uids(struct agent *agent, struct task *task)
{
	if (!task->uids.missing)
		return;
	free(agent->uid_watch.to_repair);
	agent->uid_watch.to_repair = task->uids.missing;
	scheduler_trigger(agent, TRIGGER_UID_MISSING);
}

bool prepare_repair_uids(struct agent *agent, struct task *task)
{
	task->uids.missing = agent->uid_watch.to_repair;
	agent->uid_watch.to_repair = NULL;
	return true;
}

/* After a failure the uid stays missing, which the next check reports. */
void finish_repair_uids(struct agent *agent, struct task *task)
{
	if (task->ok && !task->stopped)
		controller_expect_change(agent);
	free(task->uids.missing);
}

struct uid_text {
	char text[16];
};

static struct uid_text uid_text(uid_t uid)
{
	struct uid_text result;

	snprintf(result.text, sizeof(result.text), "%u", uid);
	return result;
}

/* The store has "user NAME" to a uid and "uid UID" to a name. A pair counts while both agree, so
 * that a uid which goes to someone else leaves its old owner. */
static void record(struct store *uids, const struct site_assoc *assoc)
{
	char *by_name = must_format("user %s", assoc->user),
	     *by_uid = must_format("uid %u", assoc->uid);

	store_set(uids, by_name, uid_text(assoc->uid).text);
	store_set(uids, by_uid, assoc->user);
	free(by_name);
	free(by_uid);
}

static uid_t recall(const struct store *uids, const char *user)
{
	char *by_name = must_format("user %s", user);
	const char *text = store_get(uids, by_name);
	char *by_uid = must_format("uid %s", text ? text : "");
	const char *owner = store_get(uids, by_uid);
	uint64_t uid;
	const bool holds = text && owner && strcmp(owner, user) == 0 && text_to_number(text, &uid);

	free(by_name);
	free(by_uid);
	return holds ? (uid_t)uid : UID_UNKNOWN;
}

/* Only if none of the user's associations has a uid. Once slurmctld has learned it, some releases
 * do not give it to an association that is added, and the hook must not choose that one. */
static void give_uid(const struct store *uids, struct site_assoc *assocs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (assocs[i].uid != UID_UNKNOWN)
			return;

	const uid_t uid = recall(uids, assocs->user);

	for (size_t i = 0; i < count; i++)
		assocs[i].uid = uid;
}

void client_uids_recall(struct store *uids, struct site *site)
{
	struct error unsaved; /* then each user's first job after a restart passes unchecked */

	store_refresh(uids, &unsaved);
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (site->assocs[i].uid != UID_UNKNOWN)
			record(uids, &site->assocs[i]);
	for (size_t i = site->account_count, count; i < site->assoc_count; i += count) {
		count = site_assocs_of_user(site, i);
		give_uid(uids, &site->assocs[i], count);
	}
	store_commit(uids, &unsaved);
}
