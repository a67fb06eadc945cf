/* "steward explain": a user's accounts, caps and use, with the line behind each. It asks slurmctld
 * for that user alone, and puts the hook's own decision code to work on the answer. */
#ifndef STEWARD_EXPLAIN_H
#define STEWARD_EXPLAIN_H

#include <stdio.h>

#include "common/snapshot/snapshot_build.h"
#include "common/wire/query.h"
#include "tools/slurm/local.h"

struct explain_request {
	const struct query *query; /* with no user and no job, it is about the asker */
	uid_t asker;
	bool asker_is_admin; /* root or SlurmUser; slurmctld knows the rights of others */
	const struct view *view;
	enum policy_progress progress;
	const struct local_config *config;
	bool may_ask_database;                /* about a user who has no association yet */
	const struct snapshot *hook_snapshot; /* NULL with no agent */
};

/* May wait for slurmctld and the name service. */
bool explain(const struct explain_request *request, FILE *out, struct error *err);

#endif
