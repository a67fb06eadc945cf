#include "tools/report/waiting.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/waiting/held.h"
#include "common/waiting/limit_wording.h"
#include "tools/report/output.h"
#include "tools/report/queue_load.h"
#include "tools/slurm/idle.h"

struct survey {
	const struct viewer *viewer;
	const struct site *site;
	struct held held;
	struct idle_nodes *nodes; /* NULL where PrivateData hides them */
	time_t now;
};

static uint64_t wait_of(const struct survey *survey, const struct held_row *row)
{
	return (uint64_t)MAX(survey->now - row->since, 0);
}

static void put_amount(struct json_object *entry, const char *key, const struct job_limit *limit,
                       bool is_shown, uint64_t amount)
{
	char *text_key = must_format("%s_text", key);

	json_put_number(entry, key, is_shown ? amount : AMOUNT_UNSET);
	json_put_text(entry, text_key, is_shown ? limit_amount(limit, amount).text : "-");
	free(text_key);
}

static void put_row(const struct survey *survey, const struct held_row *row,
                    struct json_object *entry)
{
	const struct job_limit *limit = &row->limit;
	const struct site_assoc *assoc = limit->counter.holder.assoc;
	const bool shows_value = !assoc || viewer_sees_limits(survey->viewer, assoc);
	const bool is_total = field_counting(limit->field)->is_total;

	json_put_text(entry, "pool", row->pool.text);
	json_put_text(entry, "user", row->user);
	json_put_text(entry, "name", limit_name(limit).text);
	json_put_text(entry, "holder", limit_holder(survey->site, limit).text);
	put_amount(entry, "limit", limit, shows_value, limit->value);
	put_amount(entry, "in_use", limit,
	           is_total && (!assoc || viewer_sees_usage(survey->viewer, assoc)), limit->in_use);
	put_amount(entry, "queued", limit, is_total, row->queued);
	json_put_number(entry, "jobs", row->jobs);
	json_put_number(entry, "cpus", row->cpus);
	json_put_number(entry, "too_large", shows_value ? row->too_large : AMOUNT_UNSET);
	json_put_number(entry, "oldest_job", row->oldest->id);
	json_put_number(entry, "longest_wait", wait_of(survey, row));
}

/* CPUs, and each GRES that the pool has. */
static void put_idle(const struct survey *survey, const struct names *partitions,
                     struct json_object *list)
{
	for (size_t i = 0; survey->nodes && i < survey->site->tres.count; i++) {
		const struct tres_kind *kind = &survey->site->tres.items[i];
		const struct idle_amount amount =
			idle_nodes_sum(survey->nodes, partitions, kind->id);

		if (kind->id != TRES_ID_CPU &&
		    (!amount.total || strncmp(kind->name, "gres/", strlen("gres/")) != 0))
			continue;

		struct json_object *entry = json_put_object(list, NULL);

		json_put_text(entry, "name", kind->name);
		json_put_number(entry, "idle", amount.idle);
		json_put_number(entry, "total", amount.total);
	}
}

static void put_pool(const struct survey *survey, const char *pool, struct json_object *entry)
{
	const struct site *site = survey->site;
	struct names partitions = {0};
	struct map users = {0};
	uint64_t jobs = 0, cpus = 0, longest = 0;

	for (size_t i = 0; i < site->partition_count; i++)
		if (strcmp(limit_pool(site, &site->partitions[i]).text, pool) == 0)
			names_add(&partitions, site->partitions[i].name);
	for (size_t i = 0; i < survey->held.count; i++) {
		const struct held_row *row = &survey->held.items[i];

		if (strcmp(row->pool.text, pool) != 0)
			continue;
		map_add(&users, row->user);
		jobs += row->jobs;
		cpus += row->cpus;
		longest = MAX(longest, wait_of(survey, row));
	}
	json_put_text(entry, "name", pool);
	json_put_number(entry, "jobs", jobs);
	json_put_number(entry, "users", users.count);
	json_put_number(entry, "cpus", cpus);
	json_put_number(entry, "longest_wait", longest);
	put_idle(survey, &partitions, json_put_array(entry, "resources"));
	map_clear(&users, NULL);
	names_clear(&partitions);
}

static struct json_object *make_report(const struct survey *survey, bool sees_all)
{
	struct json_object *report = must_have(json_object_new_object());
	struct names pools = {0};

	json_put_text(report, "cluster", survey->site->cluster);
	json_put_bool(report, "all_users", sees_all);

	struct json_object *rows = json_put_array(report, "held");
	struct json_object *list = json_put_array(report, "pools");

	for (size_t i = 0; i < survey->held.count; i++) {
		put_row(survey, &survey->held.items[i], json_put_object(rows, NULL));
		if (!names_has(&pools, survey->held.items[i].pool.text))
			names_add(&pools, survey->held.items[i].pool.text);
	}
	for (size_t i = 0; survey->nodes && i < survey->site->partition_count; i++) {
		const struct label pool = limit_pool(survey->site, &survey->site->partitions[i]);

		if (!names_has(&pools, pool.text))
			names_add(&pools, pool.text);
	}
	names_sort(&pools);
	for (size_t i = 0; i < pools.count; i++)
		put_pool(survey, pools.items[i], json_put_object(list, NULL));
	names_clear(&pools);
	return report;
}

static bool is_wanted(const struct query *query, const struct queued_job *queued)
{
	return (!query->user || strcasecmp(query->user, queued->assoc->user) == 0) &&
	       (!query->account ||
	        site_account_within(queued->site, queued->assoc->account, query->account));
}

static void narrow(struct queue *queue, const struct query *query)
{
	size_t kept = 0;

	for (size_t i = 0; i < queue->count; i++)
		if (is_wanted(query, &queue->items[i]))
			queue->items[kept++] = queue->items[i];
	queue->count = kept;
}

static void print_report(struct json_object *report, const char *format, FILE *out)
{
	if (!format)
		waiting_print(report, out);
	else if (strcmp(format, "prometheus") == 0)
		waiting_print_metrics(report, out);
	else
		output_json(out, json_object_get(report));
	json_object_put(report);
}

bool waiting_report(const struct viewer *viewer, const struct query *query, FILE *out,
                    struct error *err)
{
	const bool shows_nodes = viewer->sees_all || !viewer->privacy.nodes;
	/* Metrics name nobody, so they are for all to whom Slurm shows every job and node. */
	const bool for_metrics = query->format && strcmp(query->format, "prometheus") == 0;
	const bool counts_all = viewer->sees_all || for_metrics;
	struct survey survey = {.viewer = viewer, .now = time(NULL)};
	struct loaded_queue loaded;

	if (for_metrics && !viewer->sees_all && (viewer->privacy.jobs || viewer->privacy.nodes))
		return true;

	const bool is_loaded =
		queue_load(&loaded,
	                   counts_all || viewer->accounts.count ? UID_UNKNOWN : viewer->uid, true,
	                   err) &&
		(!shows_nodes || (survey.nodes = idle_nodes_load(loaded.site, err)));

	if (is_loaded) {
		if (!for_metrics)
			narrow(&loaded.queue, query);
		survey.site = loaded.site;
		survey.held = held_of(&loaded.queue, counts_all ? NULL : viewer);
		print_report(make_report(&survey, counts_all), query->format, out);
	}
	free(survey.held.items);
	idle_nodes_destroy(survey.nodes);
	loaded_queue_clear(&loaded);
	return is_loaded;
}
