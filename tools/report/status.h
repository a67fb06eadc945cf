/* "steward status", as text, JSON and Prometheus metrics. */
#ifndef STEWARD_STATUS_H
#define STEWARD_STATUS_H

#include <stdio.h>
#include <sys/types.h>

#include "common/policy/view.h"
#include "common/wire/reports.h"

enum agent_role { ROLE_STARTING, ROLE_ACTIVE, ROLE_STANDBY, ROLE_AWAY };

/* Since the agent started. */
enum agent_tally { TALLY_ENROLLMENTS, TALLY_VALUES_WRITTEN, TALLY_RELOADS, TALLY_COUNT };

/* A pending job that can never start. */
struct stranded {
	uint32_t id;
	uid_t uid;
};

struct status {
	const char *cluster;
	enum agent_role role;
	struct names problems; /* none: healthy */

	/* For ROLE_ACTIVE. */
	enum mode mode;
	const char *policy_path; /* NULL if there is no policy */
	bool policy_applied; /* the last edit was applied or refused, and the hook has caught up */
	int64_t snapshot_age_ms; /* since it was last known to be up to date */
	size_t users, assocs, snapshot_size, waiting;
	struct stranded *stranded; /* those that the asker may know of */
	size_t stranded_count;
	struct counters counters;
	uint64_t tallies[TALLY_COUNT];
};

/* format is "json", "prometheus" or NULL. */
void status_print(const struct status *status, const char *format, FILE *out);

#endif
