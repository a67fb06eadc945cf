#include "common/caps/job_qos.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/limits/holders.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"

/* The hook refuses jobs for a pause, so this must be sure. Every job needs a CPU and a node, but
 * its memory or billing can be 0. */
static bool stops_every_job(const struct setting *value)
{
	return field_is_ceiling(value->field) && value->number == 0 &&
	       (!value->tres_id || value->tres_id == TRES_ID_CPU || value->tres_id == TRES_ID_NODE);
}

static bool runs_nothing(const struct site_qos *qos, const struct site_qos *partition_qos)
{
	const struct job_holders job = {.partition_qos = partition_qos, .job_qos = qos};

	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);)
		if (stops_every_job(&value) &&
		    limit_of_qos(&job, value.field, value.tres_id).value == 0)
			return true;
	return false;
}

bool job_qos_is_pause(const struct site_qos *qos)
{
	return runs_nothing(qos, NULL);
}

bool job_qos_pause_is_cancelled(const struct site_qos *qos, const struct site_qos *partition_qos)
{
	return job_qos_is_pause(qos) && !runs_nothing(qos, partition_qos);
}

static bool is_in_use(const struct site *site, const struct site_qos *qos)
{
	const struct label added = label_of("+%s", qos->name);

	for (const struct site_assoc *assoc = site->assocs;
	     assoc < site->assocs + site->assoc_count; assoc++)
		if (text_list_has(assoc->qos, qos->name) || text_list_has(assoc->qos, added.text) ||
		    text_list_has(assoc->default_qos, qos->name))
			return true;
	return false;
}

/* The cluster's values go to each partition that has no QOS but steward's, now or after the admin
 * has named it in slurm.conf. A partition's own QOS is about to be swapped for its pool's. */
static bool meets_partition_qos(const struct site *cluster, const struct pool *pool,
                                const struct site_qos *qos)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const bool is_covered =
			pool ? pool_has(pool, partition->name)
			     : !partition->qos || own_qos_pool(cluster->cluster, partition->qos);

		if (is_covered && access_partition_qos(partition, qos->name) &&
		    !span_matches(span_of(partition->qos), qos->name))
			return true;
	}
	return false;
}

static struct setting own_value(const struct site_qos *qos, enum field field, uint32_t tres_id)
{
	return value_read((struct holder){.qos = qos}, field, tres_id);
}

/* Whether the QOS has the limit, and would lose it on a partition whose QOS has it too. */
static bool gives_way(const struct site_qos *qos, enum field field, uint32_t tres_id)
{
	const struct site_qos alike = *qos;
	const struct job_holders job = {.partition_qos = &alike, .job_qos = qos};

	return limit_of_qos(&job, field, tres_id).holder.qos == &alike;
}

const struct site_qos **job_qos_replaced(const struct site *site, const struct site *cluster,
                                         const struct pool *pool, enum field field,
                                         uint32_t tres_id)
{
	const struct site_qos **found = must_alloc(site->qos_count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < site->qos_count; i++) {
		const struct site_qos *qos = &site->qos[i];

		if (gives_way(qos, field, tres_id) && !qos->original &&
		    !own_qos_is(site, qos->name) && !job_qos_is_pause(qos) &&
		    meets_partition_qos(cluster, pool, qos) && is_in_use(site, qos))
			found[count++] = qos;
	}
	return found;
}

static void add_freed(const struct site *site, const struct site_qos *qos,
                      const struct site_qos *partition_qos, struct names *freed)
{
	const struct job_holders job = {.partition_qos = partition_qos, .job_qos = qos};

	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);) {
		const struct setting other = own_value(partition_qos, value.field, value.tres_id);

		if (limit_of_qos(&job, value.field, value.tres_id).holder.qos != partition_qos ||
		    !field_is_tighter(value.field, other.number, value.number))
			continue;

		char *text = must_format(
			"%s=%s in place of the %s of %s", value_name(&value, &site->tres).text,
			value_label(&value).text, value_label(&other).text, partition_qos->name);

		if (!names_has(freed, text))
			names_add(freed, text);
		free(text);
	}
}

char *job_qos_cure(const struct site *site, const struct site *cluster, const struct site_qos *qos)
{
	struct names freed = {0};

	for (size_t i = 0; i < site->qos_count; i++)
		if (own_qos_is(site, site->qos[i].name) ||
		    site_partition_names_qos(cluster, site->qos[i].name))
			add_freed(site, qos, &site->qos[i], &freed);

	char *list = names_join(&freed, ", ");
	char *cure = must_format(
		"%s%s%sGive QOS %s Flags=OverPartQOS, on its QOSName line if that sets Flags, or "
		"run: sacctmgr modify qos %s set Flags+=OverPartQOS",
		freed.count ? "With OverPartQOS its jobs would also get " : "", list,
		freed.count ? ". " : "", qos->name, qos->name);

	free(list);
	names_clear(&freed);
	return cure;
}

void job_qos_cancelled(const struct site *site, const struct site *cluster, const struct pool *pool,
                       const struct setting *value, struct names *clauses)
{
	const struct site_qos **replaced =
		job_qos_replaced(site, cluster, pool, value->field, value->tres_id);

	for (const struct site_qos **qos = replaced; *qos; qos++) {
		const struct setting own = own_value(*qos, value->field, value->tres_id);

		if (!field_is_tighter(value->field, own.number, value->number))
			continue;

		char *cure = job_qos_cure(site, cluster, *qos);

		names_add_line(clauses, "%s=%s would cancel the tighter %s of QOS %s. %s",
		               value_name(value, &site->tres).text, value_label(value).text,
		               value_label(&own).text, (*qos)->name, cure);
		free(cure);
	}
	free(replaced);
}
