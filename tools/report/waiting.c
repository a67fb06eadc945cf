/* Builds the report as JSON, and prints the table and the Prometheus metrics from that. */
#include "tools/report/waiting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/budget/saved_balances.h"
#include "common/waiting/limit_wording.h"
#include "tools/nss/identity.h"
#include "tools/report/limit_entry.h"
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

static void put_row(const struct survey *survey, const struct held_row *row,
                    struct json_object *entry)
{
	const struct job_limit *limit = &row->limit;
	const bool is_total = field_counting(limit->field)->is_total;
	const struct label queued = job_limit_budget(survey->site, limit)
	                                    ? limit_entry_hours(row->queued)
	                                    : limit_amount(limit, row->queued);

	json_put_text(entry, "pool", row->pool.text);
	json_put_text(entry, "user", row->user);
	job_limit_put(entry, survey->site, survey->viewer, limit, NULL);
	json_put_number(entry, "queued", is_total ? row->queued : AMOUNT_UNSET);
	json_put_text(entry, "queued_text", is_total ? queued.text : NULL);
	json_put_number(entry, "jobs", row->jobs);
	json_put_number(entry, "cpus", row->cpus);
	json_put_number(entry, "too_large",
	                json_text_at(entry, "limit") ? row->too_large : AMOUNT_UNSET);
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

		if (kind->id != TRES_ID_CPU && (!amount.total || !tres_is_gres(kind)))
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

static struct queue_filter filter_of(const struct viewer *viewer, const struct query *query,
                                     bool counts_all)
{
	struct queue_filter filter = {viewer->uid, query->account, .only_limited = true};

	if (counts_all || viewer->accounts.count)
		filter.uid = query->user ? identity_uid(query->user) : UID_UNKNOWN;
	return filter;
}

/* Slurm's name for a user may be one that the name service does not know. */
static void keep_jobs_of(struct queue *queue, const char *user)
{
	size_t kept = 0;

	for (size_t i = 0; i < queue->count; i++)
		if (strcasecmp(user, queue->items[i].assoc->user) == 0)
			queue->items[kept++] = queue->items[i];
	queue->count = kept;
}

enum { LINE_SIZE = 2048 };

static const struct column {
	const char *title, *key;
} columns[] = {
	{"USER", "user"},         {"LIMIT", "name"},         {"OF", "holder"},
	{"CAP", "limit_text"},    {"IN USE", "in_use_text"}, {"QUEUED", "queued_text"},
	{"JOBS", "jobs"},         {"CPUS", "cpus"},          {"WAITED", "longest_wait"},
	{"OLDEST", "oldest_job"},
};

/* A NULL row gives the title. */
static struct label cell_of(struct json_object *row, const struct column *column)
{
	const char *text = row ? json_text_at(row, column->key) : column->title;
	struct label cell;

	if (row && strcmp(column->key, "longest_wait") == 0)
		text_copy(cell.text, sizeof(cell.text),
		          time_text(json_number_at(row, column->key)).text);
	else
		text_copy(cell.text, sizeof(cell.text), text ? text : "-");
	return cell;
}

static void print_row(struct json_object *row, const size_t *widths, FILE *out)
{
	const uint64_t too_large = json_number_at(row, "too_large");
	char line[LINE_SIZE] = "";

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		text_append(line, sizeof(line), "  %-*s",
		            i + 1 < COUNT_OF(columns) || too_large ? (int)widths[i] : 0,
		            cell_of(row, &columns[i]).text);
	if (json_text_at(row, "budget"))
		text_append(line, sizeof(line), "  (%s)", json_text_at(row, "budget"));
	if (too_large)
		text_append(line, sizeof(line), "  (%" PRIu64 " cannot fit this cap)", too_large);
	output_line(out, "%s", line);
}

static void print_heading(struct json_object *pool, FILE *out)
{
	const uint64_t jobs = json_number_at(pool, "jobs"), users = json_number_at(pool, "users");
	struct json_object *resource;
	char idle[LINE_SIZE] = "";

	for (size_t i = 0; (resource = json_item_at(pool, "resources", i)); i++)
		text_append(idle, sizeof(idle), "%s %s of %s %s",
		            i ? "," : ". Idle:", json_text_at(resource, "idle"),
		            json_text_at(resource, "total"), json_text_at(resource, "name"));
	output_line(out, "Pool %s: %" PRIu64 " job%s of %" PRIu64 " user%s held, for %s CPUs%s.",
	            json_text_at(pool, "name"), jobs, text_plural(jobs), users, text_plural(users),
	            json_text_at(pool, "cpus"), idle);
}

static void print_table(struct json_object *report, FILE *out)
{
	const bool is_whole = json_object_get_boolean(json_object_object_get(report, "all_users"));
	size_t widths[COUNT_OF(columns)], printed = 0;
	struct json_object *pool, *row;

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		widths[i] = strlen(columns[i].title);
		for (size_t k = 0; (row = json_item_at(report, "held", k)); k++)
			widths[i] = MAX(widths[i], strlen(cell_of(row, &columns[i]).text));
	}
	for (size_t i = 0; (pool = json_item_at(report, "pools", i)); i++) {
		if (!json_number_at(pool, "jobs"))
			continue;
		if (printed++)
			fputc('\n', out);
		print_heading(pool, out);
		print_row(NULL, widths, out);
		for (size_t k = 0; (row = json_item_at(report, "held", k)); k++)
			if (strcmp(json_text_at(row, "pool"), json_text_at(pool, "name")) == 0)
				print_row(row, widths, out);
	}
	if (!printed)
		output_line(out, "No job %sis held by a limit on %s.",
		            is_whole ? "" : "that you may ask about ",
		            json_text_at(report, "cluster"));
}

static const struct metric {
	const char *name, *help, *key;
	bool is_by_tres;
} metrics[] = {
	{"held_jobs", "pending jobs whose reason is a limit", "jobs", false},
	{"held_users", "users with such a job", "users", false},
	{"held_cpus", "CPUs that those jobs ask for", "cpus", false},
	{"held_longest_wait_seconds", "the longest wait among them", "longest_wait", false},
	{"pool_idle", "what no job uses, on nodes that take jobs", "idle", true},
	{"pool_size", "what the pool's nodes have", "total", true},
};

/* resource is NULL unless the metric goes by TRES. */
static void print_sample(const struct metric *metric, struct json_object *report,
                         struct json_object *pool, struct json_object *resource, FILE *out)
{
	fprintf(out, "steward_%s", metric->name);
	output_label(out, "{cluster", json_text_at(report, "cluster"));
	output_label(out, ",pool", json_text_at(pool, "name"));
	if (resource)
		output_label(out, ",tres", json_text_at(resource, "name"));
	fprintf(out, "} %" PRIu64 "\n", json_number_at(resource ? resource : pool, metric->key));
}

static void print_metrics(struct json_object *report, FILE *out)
{
	struct json_object *pool, *resource;

	for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics);
	     metric++) {
		output_metric(out, metric->name, "gauge", metric->help);
		for (size_t i = 0; (pool = json_item_at(report, "pools", i)); i++) {
			if (!metric->is_by_tres)
				print_sample(metric, report, pool, NULL, out);
			for (size_t k = 0;
			     metric->is_by_tres && (resource = json_item_at(pool, "resources", k));
			     k++)
				print_sample(metric, report, pool, resource, out);
		}
	}
}

static void print_report(struct json_object *report, const char *format, FILE *out)
{
	if (!format)
		print_table(report, out);
	else if (strcmp(format, "prometheus") == 0)
		print_metrics(report, out);
	else
		output_json(out, json_object_get(report));
	json_object_put(report);
}

bool waiting_report(const struct viewer *viewer, const char *state_folder,
                    const struct query *query, FILE *out, struct error *err)
{
	const bool shows_nodes = viewer->sees_all || !viewer->privacy.nodes;
	/* Metrics name nobody, so they are for all to whom Slurm shows every job and node. */
	const bool for_metrics = query->format && strcmp(query->format, "prometheus") == 0;
	const bool counts_all = viewer->sees_all || for_metrics;
	struct survey survey = {.viewer = viewer, .now = time(NULL)};
	struct loaded_queue loaded;
	struct balances *balances = NULL;

	if (for_metrics && !viewer->sees_all && (viewer->privacy.jobs || viewer->privacy.nodes))
		return true;

	const struct query *narrowing = for_metrics ? &(struct query){0} : query;
	const bool is_loaded =
		queue_load(&loaded, filter_of(viewer, narrowing, counts_all), true, err) &&
		(!shows_nodes || (survey.nodes = idle_nodes_load(loaded.site, err)));

	if (is_loaded) {
		if (narrowing->user)
			keep_jobs_of(&loaded.queue, narrowing->user);
		balances = balances_load(state_folder);
		balances_mark(balances, loaded.site);
		survey.site = loaded.site;
		survey.held = held_of(&loaded.queue, counts_all ? NULL : viewer);
		print_report(make_report(&survey, counts_all), query->format, out);
	}
	free(survey.held.items);
	idle_nodes_destroy(survey.nodes);
	loaded_queue_clear(&loaded);
	balances_destroy(balances);
	return is_loaded;
}
