/* The policy in force, as it reads today. The watcher publishes; any thread may hold one. */
#ifndef STEWARD_EDITION_H
#define STEWARD_EDITION_H

#include "common/hook/snapshot_build.h"
#include "common/policy/view.h"

struct edition {
	uint64_t number;       /* counts up from 1 */
	struct policy *policy; /* NULL where the site has never had a good one */
	struct view *view;
	size_t holders;
};

/* Takes the policy and its view over. */
void edition_publish(struct policy *policy, struct view *view);

/* NULL before the first is published. */
struct edition *edition_hold(void);
void edition_release(struct edition *edition);
bool edition_is_current(const struct edition *edition);

/* The clerk says when slurmctld has all of an edition's values. */
void edition_mark_applied(const struct edition *edition);
enum policy_progress edition_progress(const struct edition *edition);

#endif
