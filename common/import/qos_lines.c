/* QOSName lines for the site's QOS, and a pool for each QOS that partitions name. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/import/importer.h"
#include "common/plan/plan.h"
#include "common/policy/desired.h"
#include "common/policy/model.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"
#include "common/state/ownership.h"

#define NORMAL_DESCRIPTION "Normal QOS default"

static bool is_stewards(const struct site_qos *qos)
{
	return strncmp(qos->name, "steward-", strlen("steward-")) == 0;
}

static bool holds_here(const struct importer *importer, const struct site_qos *qos,
                       const struct setting *value)
{
	const struct site *cluster = importer->input->cluster;

	if (!cluster || cluster->config.version >= field_first_release(value->field))
		return true;
	names_add_line(importer->left_out, "QOS %s: %s is %s, which this Slurm does not enforce",
	               qos->name, value_name(value, &importer->site->tres).text,
	               value_label(value).text);
	return false;
}

static bool is_usual_description(const struct site_qos *qos)
{
	return strcmp(qos->description, qos->name) == 0 ||
	       strcmp(qos->description, NORMAL_DESCRIPTION) == 0 || strchr(qos->description, '"');
}

void import_qos(const struct importer *importer, struct import *import)
{
	const struct site *site = importer->site;

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		struct line_draft draft = {0};

		if (is_stewards(qos))
			continue;
		for (struct setting value = VALUE_START;
		     value_next((struct holder){.qos = qos}, &value);)
			if ((value.field != FIELD_DESCRIPTION || !is_usual_description(qos)) &&
			    holds_here(importer, qos, &value))
				draft_say_value(&draft, field_name(value.field), site, &value);
		if (!draft_is_empty(&draft) || strcmp(qos->name, ROOT_QOS) != 0)
			draft_finish(&draft, "QOSName", qos->name, NULL, import);
	}
}

/* Cluster c1-gpu's own QOS has the same name as the QOS of c1's pool gpu. */
static bool may_be_anothers(const struct site *site, const char *qos)
{
	const char *rest = site->clusters;
	bool may = false;

	for (struct span item; !may && text_next_item(&rest, &item);) {
		char *other = must_format("%.*s", SPAN_ARGS(item));

		may = strlen(other) > strlen(site->cluster) && own_qos_pool(other, qos);
		free(other);
	}
	return may;
}

/* Whether the value belongs on the pool's line. A QOS of steward's also carries the cluster's
 * limits, which do not. */
static bool is_pools_value(const struct importer *importer, const struct site_qos *qos,
                           const struct setting *value)
{
	const struct site *site = importer->site;
	const struct holder shared = {.qos = site_find_qos(site, own_qos_name(site, NULL).text)};
	const struct setting total = value_read(shared, value->field, value->tres_id);

	if (!fields[value->field].key || field_needs_job_qos(value->field))
		return false;
	if (!is_stewards(qos))
		return holds_here(importer, qos, value);
	return !value_same(&total, value) &&
	       (!may_be_anothers(site, qos->name) ||
	        ownership_covers(importer->owned, (struct holder){.qos = qos}, value));
}

/* A relative QOS has its TRES in percent of the partition. */
static void say_percentage(struct line_draft *draft, const struct site *site,
                           const struct setting *value)
{
	struct names *list = NULL;

	draft_say_value(draft, fields[value->field].key, site, value);
	for (list = draft->tres; strcmp(list->items[0], fields[value->field].key) != 0;)
		list++;
	free(list->items[--list->count]);
	names_add_line(list, "%s=%" PRIu64 "%s", tres_by_id(&site->tres, value->tres_id)->name,
	               value->number, value->number ? "%" : "");
}

static struct line_draft limits_of(const struct importer *importer, const struct site_qos *qos)
{
	struct line_draft draft = {0};

	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);) {
		if (!is_pools_value(importer, qos, &value))
			continue;
		if (qos_is_relative(qos) && fields[value.field].type == TYPE_TRES)
			say_percentage(&draft, importer->site, &value);
		else
			draft_say_value(&draft, fields[value.field].key, importer->site, &value);
	}
	return draft;
}

static struct label pool_name(const struct site *site, const struct site_qos *qos)
{
	struct label name;

	text_copy(name.text, sizeof(name.text),
	          is_stewards(qos) ? own_qos_pool(site->cluster, qos->name) : qos->name);
	for (char *c = name.text; !is_stewards(qos) && *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '-')
			*c = '_';
	return name;
}

static void import_pool(struct importer *importer, const struct site_qos *qos, const char *cluster,
                        struct import *import)
{
	const struct site *layout = importer->input->cluster;
	const struct label name = pool_name(importer->site, qos);
	struct names partitions = {0};

	for (size_t i = 0; layout && i < layout->partition_count; i++)
		if (span_matches(span_of(layout->partitions[i].qos), qos->name))
			names_add(&partitions, layout->partitions[i].name);
	if (!partitions.count && !is_stewards(qos))
		return;

	struct line_draft limits = limits_of(importer, qos), draft = {.tres = limits.tres};
	char *list = names_join(&partitions, ",");
	const bool is_short = !partitions.count || strcasecmp(list, name.text) == 0;
	const size_t index = import->lines.count;

	if (!is_short && !draft_is_empty(&limits))
		draft_say_text(&draft, "Partition", list);
	names_add_all(&draft.words, &limits.words, NULL);
	draft_finish(&draft, is_short ? "PartitionName" : "PoolName", name.text, cluster, import);
	if (import->lines.count > index && !is_stewards(qos))
		map_add(&importer->new_pools, qos->name)->number = index;
	names_clear(&limits.words);
	names_clear(&partitions);
	free(list);
}

static bool has_pool_line(const struct view *view, const struct site *cluster,
                          const struct site_qos *qos)
{
	struct pools pools = cluster ? pools_resolve(view, cluster) : (struct pools){0};
	bool has = false;

	for (size_t i = 0; cluster && i < cluster->partition_count; i++)
		has |= span_matches(span_of(cluster->partitions[i].qos), qos->name) &&
		       pools_of_partition(&pools, cluster->partitions[i].name);
	pools_clear(&pools);
	return has;
}

void import_pools(struct importer *importer, const char *cluster, struct import *import)
{
	const struct site *site = importer->site;
	const struct view *view = importer->input->in_force;

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		const char *own =
			own_qos_is(site, qos->name) ? own_qos_pool(site->cluster, qos->name) : NULL;

		if (own ? *own && !(view && pool_cause(view, own))
		        : !is_stewards(qos) &&
		                    !(view && has_pool_line(view, importer->input->cluster, qos)))
			import_pool(importer, qos, cluster, import);
	}
}

/* What stands in the way of the lines: problems, and changes to anything but steward's own QOS. */
static size_t count_faults(const struct importer *importer, const struct names *lines)
{
	char *text = names_join(lines, "\n");
	struct names errors = {0};
	struct policy *policy = policy_parse("import", text, strlen(text), &errors);
	struct view *view = view_create(policy, importer->site->cluster, minute_of(time(NULL)));
	struct plan *plan = plan_create(&(struct plan_input){.view = view,
	                                                     .database = importer->site,
	                                                     .cluster = importer->input->cluster,
	                                                     .owned = importer->owned,
	                                                     .options.adopt = true});
	size_t count = policy ? plan->problems.count : SIZE_MAX;

	for (size_t i = 0; policy && i < plan->changes.count; i++) {
		const struct site_qos *qos = plan->changes.items[i].holder.qos;

		count += !qos || !is_stewards(qos);
	}
	plan_destroy(plan);
	view_destroy(view);
	policy_destroy(policy);
	names_clear(&errors);
	free(text);
	return count;
}

/* Slurm lets a partition's QOS cancel tighter limits, and steward lets no pool do so. The planner
 * knows all such rules, so each pool is put to it in turn. */
void import_drop_unfit_pools(struct importer *importer, struct import *import)
{
	struct names tried = {0};
	size_t kept = 0;

	if (!importer->new_pools.count)
		return;
	names_add_all(&tried, &import->lines, NULL);
	for (const struct map_entry *pool = NULL; (pool = map_next(&importer->new_pools, pool));)
		tried.items[pool->number][0] = '#';

	const size_t faults = count_faults(importer, &tried);

	for (size_t i = 0; i < importer->site->qos_count; i++) {
		const struct map_entry *pool =
			map_find(&importer->new_pools, importer->site->qos[i].name);

		if (!pool)
			continue;
		tried.items[pool->number][0] = import->lines.items[pool->number][0];
		if (count_faults(importer, &tried) <= faults)
			continue;
		tried.items[pool->number][0] = '#';
		names_add_line(
			&import->left_out,
			"a pool for the partitions of QOS %s, which they keep. \"steward plan\" "
			"tells why this line would not hold: %s",
			pool->key, import->lines.items[pool->number]);
	}
	for (size_t i = 0; i < tried.count; i++)
		if (tried.items[i][0] == '#')
			free(import->lines.items[i]);
		else
			import->lines.items[kept++] = import->lines.items[i];
	import->lines.count = kept;
	names_clear(&tried);
	map_clear(&importer->new_pools, NULL);
}
