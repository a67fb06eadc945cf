/* Checks of the policy against slurm.conf and the database. */
#include "common/limits/holders.h"
#include "tools/command/doctor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/advice.h"
#include "common/plan/plan.h"
#include "common/plan/stale.h"
#include "common/policy/inheritance.h"
#include "common/site/account_tree.h"
#include "common/state/ownership.h"
#include "tools/command/context.h"
#include "tools/command/idle_lines.h"

enum { NOTICE_DAYS = 90, SECONDS_PER_DAY = 24 * 60 * 60 };

static const struct scope everyone = {.all_users = true};

void check_policy(struct checked_site *checked, struct findings *found)
{
	const struct local_config *config = checked->config;
	struct error why;

	if (context_policy_vanished(config, &why)) {
		names_add(&found->problems, why.text);
		return;
	}
	if (context_never_had_policy(config))
		names_add_line(&found->warnings,
		               "there is no %s, so steward only chooses accounts. \"steward "
		               "import\" prints one to start from.",
		               config->policy_path);
	else if (!(checked->policy = policy_load(config->policy_path, &found->problems, NULL)))
		return;
	checked->view = view_create(checked->policy, config->cluster, minute_of(time(NULL)));
	if (checked->view->settings.mode != MODE_ENFORCE)
		names_add_line(&found->warnings,
		               "with Mode=%s steward changes nothing. Set Mode=enforce to put the "
		               "policy in force.",
		               mode_name(checked->view->settings.mode));
}

void check_controller(struct checked_site *checked, struct findings *found)
{
	const char *next = checked->config->job_submit_plugins;
	struct error err;

	checked->cluster = controller_load_site(&everyone, &err);
	if (!checked->cluster) {
		names_add_line(&found->problems, "%s. Start it, or see its log.", err.text);
		return;
	}

	const char *running = checked->cluster->config.job_submit_plugins;

	if (strcmp(running ? running : "", next ? next : "") != 0)
		names_add_line(&found->warnings,
		               "slurmctld runs with JobSubmitPlugins=%s, but slurm.conf has %s. "
		               "Restart slurmctld.",
		               running ? running : "(none)", next ? next : "none");
}

void check_database(struct checked_site *checked, struct findings *found)
{
	struct database *db = database_create(checked->config->cluster);
	struct error err;

	checked->database = database_load(db, &everyone, &err);
	if (!checked->database)
		names_add_line(
			&found->problems,
			"%s. Until \"sacctmgr show cluster\" lists this cluster, steward can "
			"enroll nobody and change no limit. Start slurmdbd, or see its log.",
			err.text);
	database_destroy(db);
}

void check_enforcement(struct checked_site *checked, struct findings *found)
{
	const struct site_config *config = &checked->cluster->config;
	const bool needs_qos = view_has_qos_lists(checked->view);
	const char *lack = NULL;

	if (!config->enforces_associations)
		lack = "associations and limits, so nobody is enrolled and no cap holds";
	else if (!config->enforces_limits)
		lack = "limits, so no cap holds";
	else if (needs_qos && !config->enforces_qos)
		lack = "qos, so anyone can use any QOS, whatever the policy says";
	if (lack)
		names_add_line(checked->policy ? &found->problems : &found->warnings,
		               "slurmctld does not enforce %s. In slurm.conf set "
		               "AccountingStorageEnforce=associations,limits%s (and keep its other "
		               "values), then restart slurmctld.",
		               lack, needs_qos || config->enforces_qos ? ",qos" : "");
	if (config->enforces_wckeys &&
	    (checked->view->group_count || checked->view->settings.fallback_account.text))
		names_add_line(
			&found->problems,
			"slurmctld takes only jobs with a wckey, and enrollment gives none, so a "
			"first job is refused. Add one for each new user with \"sacctmgr add user "
			"USER wckey=KEY\", or take wckeys out of AccountingStorageEnforce.");
}

void check_tres(struct checked_site *checked, struct findings *found)
{
	struct limits *limits = limits_create(checked->view, checked->cluster, checked->cluster);

	names_add_all(&found->problems, limits_problems(limits), NULL);
	limits_destroy(limits);
}

static void report_plan(const struct checked_site *checked, const struct plan *plan,
                        struct findings *found)
{
	struct findings of_tres = {0};

	check_tres(&(struct checked_site){.view = checked->view, .cluster = checked->cluster},
	           &of_tres);
	names_add_all(&found->problems, &plan->problems, &of_tres.problems);
	names_add_all(&found->warnings, &plan->warnings, NULL);
	names_clear(&of_tres.problems);
	if (plan->changes.count)
		names_add_line(&found->warnings,
		               "the database differs from the policy in %zu value%s. See \"steward "
		               "plan\", then run \"steward apply\".",
		               plan->changes.count, text_plural(plan->changes.count));
	if (plan->kept.count)
		names_add_line(
			&found->warnings,
			"values set by hand stand in place of %zu of the policy's. \"steward "
			"plan\" shows them, and \"steward apply --adopt\" replaces them.",
			plan->kept.count);
}

void check_plan(struct checked_site *checked, struct findings *found)
{
	struct store *owned = ownership_create(checked->config->state_folder);
	struct error err;

	if (store_refresh(owned, &err)) {
		checked->plan = plan_create(&(struct plan_input){.view = checked->view,
		                                                 .database = checked->database,
		                                                 .cluster = checked->cluster,
		                                                 .owned = owned});
		report_plan(checked, checked->plan, found);
	} else {
		names_add_line(&found->problems, "%s", err.text);
	}
	store_destroy(owned);
}

void check_lines(struct checked_site *checked, struct findings *found)
{
	idle_lines_find(checked->view, checked->cluster, checked->database, MOST_NAMED,
	                &found->warnings);
	advise_spent_limits(checked->view, checked->cluster, &found->warnings);
	advise_idle_limits(checked->view, checked->cluster,
	                   checked->plan ? checked->plan->after : checked->database,
	                   &found->warnings);
}

void check_in_force(struct checked_site *checked, struct findings *found)
{
	const struct stale stale = stale_find(checked->database, checked->cluster, NULL, NULL);

	if (stale.count)
		names_add_line(&found->problems, "%s, unless steward apply repairs it.",
		               stale_describe(&stale, &checked->cluster->config).text);
}

void check_overriding_qos(struct checked_site *checked, struct findings *found)
{
	const struct site *site = checked->plan ? checked->plan->after : checked->cluster;

	advise_overriding_qos(checked->view, checked->cluster, site, &found->problems);
}

void check_partition_qos(struct checked_site *checked, struct findings *found)
{
	const struct site *site = checked->cluster;

	/* By default the cluster's QOS is a need only for some users, whom check_reach names. */
	if (checked->view->settings.cap_qos == CAP_QOS_YES)
		advise_partition_qos(checked->view, site, site, &found->problems);
	else
		advise_unheld_partitions(checked->view, site, site, &found->problems);
}

void check_investments(struct checked_site *checked, struct findings *found)
{
	const day_t horizon = day_of(time(NULL) + (time_t)NOTICE_DAYS * SECONDS_PER_DAY);

	for (size_t i = 0; i < checked->view->investment_count; i++) {
		const struct investment *investment = &checked->view->investments[i];
		const struct origin *origin = &investment->origin;

		if (day_end(origin->until) <= day_end(horizon))
			names_add_line(&found->warnings,
			               "%s:%u: investment %s of account %s ends on %s, and its "
			               "shares with it. If the hardware serves on, move its Until.",
			               origin->file, origin->line, investment->name,
			               investment->account, day_text(origin->until).text);
	}
}

static bool sets_shares(const struct rules *rules)
{
	return rules->fairshare.kind != QUANTITY_UNSET ||
	       rules_limit(rules, FIELD_FAIRSHARE, NULL)->kind != QUANTITY_UNSET;
}

void check_priority(struct checked_site *checked, struct findings *found)
{
	const struct site_config *config = &checked->cluster->config;
	const char *type = config->priority_type ? config->priority_type : "priority/basic";

	if (!checked->view->has_investments && !view_any_rules(checked->view, sets_shares))
		return;
	if (strstr(type, "basic"))
		names_add_line(&found->problems,
		               "PriorityType=%s ignores fairshare, so shares and investments have "
		               "no effect. In slurm.conf set PriorityType=priority/multifactor and "
		               "PriorityWeightFairshare=100000, then restart slurmctld.",
		               type);
	else if (!config->priority_weight_fairshare)
		names_add_line(&found->problems,
		               "PriorityWeightFairshare is 0, so shares and investments have no "
		               "effect. In slurm.conf set PriorityWeightFairshare=100000, or what "
		               "suits the other weights, then run scontrol reconfigure.");
}

static bool limits_submissions(const struct job_holders *job, uint32_t bound)
{
	for (enum field field = 0; field < FIELD_COUNT; field++)
		for (struct tested_limit limit = {.field = field};
		     field_counts(field) == COUNTS_SUBMITTED_JOBS && limit_next(job, &limit);)
			if (limit.value < bound)
				return true;
	return false;
}

/* Whether some partition and some QOS of the association's let it submit all of MaxJobCount. */
static bool can_fill_queue(const struct site *cluster, const struct site *site,
                           const struct site_assoc *assoc)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		struct job_holders job = {NULL, assoc,
		                          site_find_qos(site, cluster->partitions[i].qos), NULL};
		const char *rest = assoc->qos ? assoc->qos : "normal";

		for (struct label name; text_next_name(&rest, &name);) {
			job.job_qos = site_find_qos(site, name.text);
			if (!limits_submissions(&job, cluster->config.max_job_count))
				return true;
		}
	}
	return false;
}

/* The strings are interned. Most users are like the one before, and need no second search. */
static bool submits_alike(const struct site_assoc *a, const struct site_assoc *b)
{
	return a->qos == b->qos && a->max_submit_jobs == b->max_submit_jobs &&
	       a->grp_submit_jobs == b->grp_submit_jobs;
}

/* While root is the only user, the accounts are judged in place of their future users. */
static void check_submit_limit(const struct checked_site *checked, struct findings *found)
{
	const struct site *cluster = checked->cluster;
	struct site *site = checked->plan ? checked->plan->after : checked->cluster;
	const uint32_t room = cluster->config.max_job_count;
	struct site_assoc *assocs = site_assocs_in_force(site);
	const struct site_assoc *open = NULL, *tried = NULL;

	for (size_t i = site->assoc_count > site->account_count + 1 ? site->account_count : 0;
	     !open && i < site->assoc_count; i++) {
		if (span_equals(span_of(assocs[i].user), "root") ||
		    (tried && submits_alike(tried, &assocs[i])))
			continue;
		tried = &assocs[i];
		if (can_fill_queue(cluster, site, tried))
			open = tried;
	}
	if (open)
		names_add_line(&found->warnings,
		               "one user%s%s can hold all %" PRIu32
		               " jobs of MaxJobCount, and then nobody "
		               "else can submit. Add to the policy: ClusterName=%s "
		               "MaxSubmitJobsPerUser=%" PRIu32,
		               open->user ? " such as " : "", open->user ? open->user : "", room,
		               cluster->cluster, (room + 3) / 4);
	free(assocs);
}

/* Jobs of one CPU should be able to fill the cluster, with as many again waiting. */
void check_queue_sizes(struct checked_site *checked, struct findings *found)
{
	const struct site *cluster = checked->cluster;
	const struct tres_kind *cpu = tres_by_id(&cluster->tres, TRES_ID_CPU);
	const uint64_t cpus = cpu ? cpu->total : 0;

	advise_queue_sizes(checked->view, cluster, &found->warnings);
	check_submit_limit(checked, found);
	if (cluster->config.max_job_count < 2 * cpus)
		names_add_line(&found->warnings,
		               "slurmctld holds only %" PRIu32
		               " jobs, running and waiting, for %" PRIu64
		               " CPUs: small jobs cannot keep them busy. Set MaxJobCount=%" PRIu64
		               " or more in slurm.conf, and restart slurmctld.",
		               cluster->config.max_job_count, cpus, 2 * cpus);
	if (cluster->config.max_array_size < cpus)
		names_add_line(&found->warnings,
		               "an array has at most %" PRIu32 " tasks, too few to fill %" PRIu64
		               " CPUs. For arrays of that size, set MaxArraySize=%" PRIu64
		               " in slurm.conf, and run scontrol reconfigure.",
		               cluster->config.max_array_size, cpus, cpus + 1);
}
