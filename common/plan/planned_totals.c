#include "common/plan/planned_totals.h"

#include <stdlib.h>

#include "common/site/account_tree.h"
#include "common/site/own_qos.h"

/* A partition keeps a QOS of the site's own, unless the policy asks for steward's in so many words.
 */
struct label partition_qos_advised(const struct view *view, const struct pools *pools,
                                   const struct site *site, const struct site_partition *partition)
{
	const struct pool *pool = pools_of_partition(pools, partition->name);
	const bool has_own = partition->qos && !own_qos_pool(site->cluster, partition->qos);

	if (pool)
		return own_qos_name(site, pool->name);
	if (totals_need_cluster_qos(view) && (!has_own || view->settings.cap_qos == CAP_QOS_YES))
		return own_qos_name(site, NULL);
	return (struct label){""};
}

void partitions_name_advised_qos(struct site *cluster, const struct view *view,
                                 const struct site *stored, struct site *names)
{
	struct pools pools = pools_resolve(view, cluster);

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct label name =
			partition_qos_advised(view, &pools, stored, &cluster->partitions[i]);

		if (name.text[0])
			cluster->partitions[i].qos = site_intern(names, name.text);
	}
	pools_clear(&pools);
}

void planned_totals_open(struct planned_totals *planned, const struct view *view,
                         const struct site *cluster, struct site *stored,
                         enum partition_names names)
{
	planned->site = *stored;
	planned->site.assocs = site_assocs_in_force(stored);
	planned->site.qos = must_alloc(stored->qos_count, sizeof(*stored->qos));
	for (size_t i = 0; i < stored->qos_count; i++)
		planned->site.qos[i] = stored->qos[i];
	planned->cluster = *cluster;
	planned->cluster.partitions =
		must_alloc(cluster->partition_count, sizeof(*cluster->partitions));
	for (size_t i = 0; i < cluster->partition_count; i++)
		planned->cluster.partitions[i] = cluster->partitions[i];
	if (names == NAMES_AS_ADVISED)
		partitions_name_advised_qos(&planned->cluster, view, stored, stored);
	planned->totals = totals_create(view, &planned->cluster, &planned->site,
	                                totals_hook_is_loaded(cluster));
	planned->totals->is_planned = true;
}

void planned_totals_close(struct planned_totals *planned)
{
	totals_destroy(planned->totals);
	free(planned->site.assocs);
	free(planned->site.qos);
	free(planned->cluster.partitions);
}
