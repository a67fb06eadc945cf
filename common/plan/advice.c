#include "common/plan/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/limits.h"
#include "common/plan/own_qos.h"

/* The most that slurm.conf accepts. */
enum { LARGEST_ARRAY_SIZE = 4000001 };

/* The policy's largest job counts. */
struct extremes {
	struct limit max_jobs, max_submit_jobs, grp_jobs, grp_submit_jobs;
};

static struct limit larger(struct limit a, struct limit b)
{
	return b.amount != AMOUNT_UNSET && b.amount > a.amount ? b : a;
}

static void widen(struct extremes *most, const struct rules *rules, const struct node_shapes *nodes)
{
	most->max_jobs = larger(most->max_jobs, limits_count(&rules->max_jobs, nodes));
	most->max_submit_jobs =
		larger(most->max_submit_jobs, limits_count(&rules->max_submit_jobs, nodes));
	most->grp_jobs = larger(most->grp_jobs, limits_count(&rules->grp_jobs, nodes));
	most->grp_submit_jobs =
		larger(most->grp_submit_jobs, limits_count(&rules->grp_submit_jobs, nodes));
}

static struct extremes find_extremes(const struct view *view, const struct site *cluster)
{
	struct extremes most = {0};

	widen(&most, &view->cluster, &cluster->nodes);
	for (size_t i = 0; i < view->accounts.count; i++)
		widen(&most, &view->accounts.items[i], &cluster->nodes);
	for (size_t i = 0; i < view->users.count; i++)
		widen(&most, &view->users.items[i], &cluster->nodes);
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const struct rules *rules = rules_find(&view->partitions, partition->name);

		if (rules)
			widen(&most, rules, &partition->nodes);
	}
	return most;
}

void advise_queue_sizes(const struct view *view, const struct site *cluster, struct names *advice)
{
	const struct site_config *config = &cluster->config;
	const struct extremes most = find_extremes(view, cluster);
	const struct limit per_user = larger(most.max_jobs, most.max_submit_jobs);
	const struct limit total = larger(larger(most.grp_jobs, most.grp_submit_jobs), per_user);
	const struct limit array = per_user.origin ? per_user : total;
	const uint64_t array_size =
		array.amount < LARGEST_ARRAY_SIZE ? array.amount + 1 : LARGEST_ARRAY_SIZE;

	if (total.origin && total.amount > config->max_job_count)
		names_add_line(advice,
		               "%s:%u: this allows %" PRIu64
		               " jobs, but slurmctld holds only %" PRIu32
		               " in all. Set MaxJobCount=%" PRIu64 " or more in slurm.conf.",
		               total.origin->file, total.origin->line, total.amount,
		               config->max_job_count, total.amount);
	if (array.origin && array_size - 1 > config->max_array_size)
		names_add_line(
			advice,
			"%s:%u: this allows %" PRIu64 " jobs, but one array holds only %" PRIu32
			". For arrays of that size, set MaxArraySize=%" PRIu64 " in slurm.conf.",
			array.origin->file, array.origin->line, array.amount,
			config->max_array_size, array_size);
}

static bool rules_cap(const struct rules *rules, size_t count, const char *tres)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < rules[i].cap_count; j++)
			if (strcmp(rules[i].caps[j].tres, tres) == 0)
				return true;
	return false;
}

static void advise_override(const struct site_qos *qos, const char *limit, const char *key,
                            const char *cure, struct names *advice)
{
	names_add_line(advice,
	               "QOS %s sets %s, which overrides the policy's %s for its jobs. If that is "
	               "not meant, run: sacctmgr modify qos %s set %s=-1",
	               qos->name, limit, key, qos->name, cure);
}

static void advise_overridden_caps(const struct view *view, const struct site *cluster,
                                   const struct site_qos *qos, struct names *advice)
{
	for (size_t i = 0; i < tres_set_count(qos->grp_tres); i++) {
		const struct tres_kind *kind =
			tres_by_id(&cluster->tres, qos->grp_tres->items[i].id);

		if (kind && (rules_cap(&view->cluster, 1, kind->name) ||
		             rules_cap(view->accounts.items, view->accounts.count, kind->name) ||
		             rules_cap(view->users.items, view->users.count, kind->name))) {
			char *limit = must_format("GrpTRES=%s", kind->name);

			advise_override(qos, limit, "UserCap", limit, advice);
			free(limit);
		}
	}
	if (qos->limit_factor != 1 &&
	    view->cluster.cap_count + view->accounts.count + view->users.count)
		advise_override(qos, "LimitFactor", "UserCap", "LimitFactor", advice);
}

static void advise_overridden_counts(const struct view *view, const struct extremes *most,
                                     const struct site_qos *qos, struct names *advice)
{
	const struct {
		const char *limit, *key;
		uint32_t value;
		bool in_policy;
	} overrides[] = {
		{"MaxJobsPerUser", "MaxJobsPerUser", qos->max_jobs_per_user, most->max_jobs.origin},
		{"MaxJobsPerAccount", "MaxJobsPerUser", qos->max_jobs_per_account,
	         most->max_jobs.origin},
		{"MaxSubmitJobsPerUser", "MaxSubmitJobsPerUser", qos->max_submit_jobs_per_user,
	         most->max_submit_jobs.origin},
		{"MaxSubmitJobsPerAccount", "MaxSubmitJobsPerUser",
	         qos->max_submit_jobs_per_account, most->max_submit_jobs.origin},
		{"GrpJobs", "GrpJobs", qos->grp_jobs, view->cluster.grp_jobs.origin.file},
		{"GrpSubmitJobs", "GrpSubmitJobs", qos->grp_submit_jobs,
	         view->cluster.grp_submit_jobs.origin.file},
	};

	for (size_t i = 0; i < COUNT_OF(overrides); i++)
		if (overrides[i].in_policy && overrides[i].value != COUNT_UNSET)
			advise_override(qos, overrides[i].limit, overrides[i].key,
			                overrides[i].limit, advice);
}

/* QOS are shared by all clusters: only those that a job here can have are of concern. */
static struct map qos_in_use(const struct site *cluster, const struct site *site)
{
	struct map names = {.ignore_case = true};
	const char *last = NULL;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].qos)
			map_add(&names, cluster->partitions[i].qos);
	for (size_t i = 0; !cluster->config.enforces_qos && i < site->qos_count; i++)
		map_add(&names, site->qos[i].name);
	for (size_t i = 0; i < site->assoc_count; i++) {
		const char *list = site->assocs[i].qos;

		if (list == last)
			continue;
		last = list;
		for (struct span item; text_next_item(&list, &item);) {
			char *name = must_format("%.*s", SPAN_ARGS(item));

			map_add(&names, name + (name[0] == '+'));
			free(name);
		}
	}
	return names;
}

void advise_overriding_qos(const struct view *view, const struct site *cluster,
                           const struct site *site, struct names *advice)
{
	const struct extremes most = find_extremes(view, cluster);
	struct map in_use = qos_in_use(cluster, site);

	for (size_t i = 0; i < site->qos_count; i++) {
		const struct site_qos *qos = &site->qos[i];

		if (!map_find(&in_use, qos->name) || qos->is_cap || qos->original ||
		    own_qos_is(site, qos->name))
			continue;
		advise_overridden_caps(view, cluster, qos, advice);
		advise_overridden_counts(view, &most, qos, advice);
	}
	map_clear(&in_use, NULL);
}

static void advise_partitions(const struct view *view, const struct site *cluster,
                              const struct site *site, bool with_shared, struct names *advice)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const bool has_own = own_qos_cause(view, partition->name);
		const struct label qos = own_qos_name(site, has_own ? partition->name : NULL);

		if (!(has_own || with_shared) || span_matches(span_of(partition->qos), qos.text))
			continue;
		if (!site_find_qos(site, qos.text))
			names_add_line(
				advice,
				"partition %s is not held by steward's QOS, which does not exist "
				"yet. \"steward apply\" makes it, and prints the line for "
				"slurm.conf.",
				partition->name);
		else
			names_add_line(
				advice,
				"partition %s is not held by QOS %s until it names it%s%s. In "
				"slurm.conf, "
				"add to its line, then run scontrol reconfigure: PartitionName=%s "
				"QOS=%s",
				partition->name, qos.text, partition->qos ? " in place of " : "",
				partition->qos ? partition->qos : "", partition->name, qos.text);
	}
}

void advise_partition_qos(const struct view *view, const struct site *cluster,
                          const struct site *site, struct names *advice)
{
	advise_partitions(view, cluster, site, view->settings.cap_qos, advice);
}

void advise_unheld_partitions(const struct view *view, const struct site *cluster,
                              const struct site *site, struct names *advice)
{
	advise_partitions(view, cluster, site, false, advice);
}
