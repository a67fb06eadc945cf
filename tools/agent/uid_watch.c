#include "tools/agent/uid_watch.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/nss/uid_check.h"

enum { STEP_MS = 5000, USERS_PER_STEP = 25, SHORTEST_ROUND_MS = 60000, MOST_SUSPECTS = 20 };

/* Gives the users whose uid looks wrong, beside those who were suspect already. */
static void look_at_next(struct uid_watch *watch, struct names *users)
{
	const struct site *site = watch->site;
	struct error finding;

	names_add_all(users, &watch->suspects, NULL);
	for (int i = 0; i < USERS_PER_STEP && watch->next < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[watch->next];

		watch->next += site_rows_of_user(site, watch->next);
		if (users->count < MOST_SUSPECTS && !names_has(users, row->user) &&
		    uid_check(row, &site->config, &finding) != UID_RIGHT)
			names_add(users, row->user);
	}
}

/* By their rows as they are now. A missing uid is a problem only if it outlasts its repair. */
static void check_again(struct task *task, struct uid_watch *watch, const struct names *users)
{
	const struct scope scope = {.users = (const char *const *)users->items,
	                            .user_count = users->count};
	struct names problems = {0}, suspects = {0};
	struct error finding;
	struct site *now = users->count ? controller_load_assocs(&scope, &finding) : NULL;

	if (users->count && !now)
		return;
	for (size_t i = 0, count; i < users->count; i++) {
		const struct site_assoc *rows = site_user_assocs(now, users->items[i], &count);
		const enum uid_state state =
			count ? uid_check(rows, &watch->site->config, &finding) : UID_RIGHT;

		if (state == UID_RIGHT)
			continue;
		names_add(&suspects, rows->user);
		if (state == UID_MISSING && !names_has(&watch->suspects, rows->user))
			task->uids.missing =
				task->uids.missing ? task->uids.missing : must_strdup(rows->user);
		else
			names_add(&problems, finding.text);
	}
	task_report_all(task, PROBLEM_UIDS, &problems);
	names_clear(&problems);
	names_clear(&watch->suspects);
	watch->suspects = suspects;
	site_destroy(now);
}

void check_uids(struct task *task)
{
	struct uid_watch *watch = task->uids.watch;
	struct names users = {0};
	struct error err;

	if (!watch->site || (watch->next == watch->site->assoc_count &&
	                     clock_ms() - watch->round_began >= SHORTEST_ROUND_MS)) {
		site_destroy(watch->site);
		watch->site = controller_load_site(&(struct scope){.all_users = true}, &err);
		watch->next = watch->site ? watch->site->account_count : 0;
		watch->round_began = clock_ms();
	}
	if (!watch->site)
		return;
	look_at_next(watch, &users);
	check_again(task, watch, &users);
	names_clear(&users);
}

bool prepare_check_uids(struct agent *agent, struct task *task)
{
	task->uids.watch = &agent->uid_watch;
	return controller_current_checksum(agent) != 0;
}

void finish_check_uids(struct agent *agent, struct task *task)
{
	if (task->uids.missing) {
		free(agent->database.missing_uid);
		agent->database.missing_uid = task->uids.missing;
		timer_set(agent, TASK_REPAIR_UIDS, 0);
	}
	timer_set(agent, task->kind, STEP_MS);
}
