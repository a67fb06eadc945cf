/* All that the main loop knows. No worker ever sees it: they get a task (task.h). */
#ifndef STEWARD_AGENT_H
#define STEWARD_AGENT_H

#include "tools/agent/audit_writer.h"
#include "tools/agent/budget_watch.h"
#include "tools/agent/controller_state.h"
#include "tools/agent/database_state.h"
#include "tools/agent/federation.h"
#include "tools/agent/member_watch.h"
#include "tools/agent/pending_enrollments.h"
#include "tools/agent/recheck.h"
#include "tools/agent/scheduler.h"
#include "tools/agent/server.h"
#include "tools/agent/stranded_watch.h"
#include "tools/agent/uid_watch.h"

struct agent {
	const struct local_config *config;
	struct policy_ref *policy; /* NULL before the first is read */
	struct scheduler scheduler;
	struct health health;
	uint64_t tallies[TALLY_COUNT];

	struct plugin_link link;
	struct server server;

	struct controller_state controller;
	struct database_state database;
	struct pending_enrollments enrollments;
	struct rechecks rechecks;
	struct audit_backlog audit;
	struct follow_ups follow_ups;
	struct budget_watch budgets;
	struct uid_watch uid_watch;
	struct stranded_jobs stranded;
	struct member_watch member_watch;
	struct member_progress member_progress;
};

extern const struct schedule agent_schedule;

#endif
