/* Whether the usual name of a QOS for partitions is another cluster's too: see own_qos.h. */
#include <string.h>

#include "common/base/text.h"
#include "common/caps/totals.h"
#include "common/plan/planner.h"
#include "common/policy/pools.h"
#include "common/site/own_qos.h"
#include "common/state/ownership.h"

struct values {
	size_t ours, others;
};

/* For clusters whose policies differ. After a loss of the record, values tell nothing. */
static struct values count_values(const struct planner *planner, const char *name)
{
	const struct store *owned = planner->input->owned;
	const struct holder holder = {.qos = site_find_qos(planner->site, name)};
	struct values values = {0};

	for (struct setting value = VALUE_START;
	     !store_damage(owned) && value_next(holder, &value);)
		if (fields[value.field].key)
			++*(ownership_covers(owned, holder, &value) ? &values.ours
			                                            : &values.others);
	return values;
}

static bool policy_gives(const struct view *here, const char *cluster, const char *pool)
{
	struct view *view = view_create(here->policy, cluster, here->day);
	const bool gives = *pool ? pool_cause(view, pool) != NULL : totals_need_cluster_qos(view);

	view_destroy(view);
	return gives;
}

/* Where both want it, the cluster with the longer name keeps it. */
static bool gives_way_to(const struct planner *planner, const char *other, const char *name)
{
	const char *pool = own_qos_pool(other, name);

	if (!pool || strcmp(other, planner->site->cluster) == 0)
		return false;

	const bool is_wanted = policy_gives(planner->input->view, other, pool);
	const struct values values = count_values(planner, name);

	if (strlen(other) > strlen(planner->site->cluster))
		return is_wanted || values.others;
	return !is_wanted && values.others && !values.ours;
}

bool planner_name_clashes(const struct planner *planner, const char *name)
{
	const char *rest = planner->site->clusters;

	for (struct label other; text_next_name(&rest, &other);)
		if (gives_way_to(planner, other.text, name))
			return true;
	return false;
}
