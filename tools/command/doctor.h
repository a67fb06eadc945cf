/* The checks of "steward doctor". Each adds its findings as sentences that give the fix. */
#ifndef STEWARD_DOCTOR_H
#define STEWARD_DOCTOR_H

#include "common/plan/plan.h"
#include "common/policy/view.h"
#include "common/site/site.h"
#include "tools/slurm/local.h"

/* A finding about many users names this many. */
enum { MOST_NAMED = 10 };

/* The first checks fill this in, and one that fails leaves its part NULL. */
struct checked_site {
	const struct local_config *config;
	struct policy *policy; /* also NULL where the site has none */
	struct view *view;
	struct site *cluster; /* from slurmctld, with all users */
	struct site *database;
	struct plan *plan;
};

struct findings {
	struct names problems; /* the policy does not hold, or slurmctld would not start */
	struct names warnings;
};

typedef void check_function(struct checked_site *checked, struct findings *found);

/* doctor_plugins.c */
check_function check_plugin_releases, check_running_release, check_plugin_order, check_lua_filter;
/* Adds what in this host's files keeps a slurmctld that lists steward from running it. */
void doctor_submit_plugin_problems(const struct local_config *config, struct names *problems);

/* doctor_setup.c */
check_function check_policy, check_controller, check_database, check_enforcement, check_tres,
	check_plan, check_lines, check_in_force, check_overriding_qos, check_partition_qos,
	check_investments, check_priority, check_queue_sizes;

/* doctor_access.c */
check_function check_access, check_unrecorded;

/* doctor_jobs.c */
check_function check_stranded_jobs;

/* doctor_qos.c */
check_function check_pauses, check_exception_entries;

/* doctor_users.c */
check_function check_reach, check_partition_access, check_uids, check_name_service, check_fallback;

#endif
