#include "tools/agent/uid_watch.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/health.h"
#include "tools/agent/watcher.h"
#include "tools/nss/uid_check.h"
#include "tools/slurm/controller.h"

enum { STEP_MS = 5000, USERS_PER_STEP = 25, SHORTEST_ROUND_MS = 60000, MOST_SUSPECTS = 20 };

static _Atomic(char *) missing; /* the exchange hands it over */

struct watch {
	struct site *site; /* as the round found it */
	size_t next;
	int64_t round_began;
	struct names suspects;
};

char *uid_watch_take_missing(void)
{
	return atomic_exchange(&missing, NULL);
}

/* Gives the users whose uid looks wrong, beside those who were suspect already. */
static void look_at_next(struct watch *watch, struct names *users)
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
static void judge(struct watch *watch, const struct names *users)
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
			free(atomic_exchange(&missing, must_strdup(rows->user)));
		else
			names_add(&problems, finding.text);
	}
	health_set_all(CONCERN_UIDS, &problems);
	names_clear(&problems);
	names_clear(&watch->suspects);
	watch->suspects = suspects;
	site_destroy(now);
}

static void step(struct watch *watch)
{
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
	judge(watch, &users);
	names_clear(&users);
}

void *uid_watch_run(void *unused)
{
	struct watch watch = {0};

	(void)unused;
	for (;;) {
		clock_sleep_ms(STEP_MS);
		if (watcher_state().current_checksum)
			step(&watch);
	}
	return NULL;
}
