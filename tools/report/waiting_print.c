/* The report of "steward waiting" as text for people, and as Prometheus metrics. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/value.h"
#include "tools/report/output.h"
#include "tools/report/waiting.h"

enum { LINE_SIZE = 2048 };

static const struct column {
	const char *title, *key;
} columns[] = {
	{"USER", "user"},         {"LIMIT", "name"},         {"OF", "holder"},
	{"CAP", "limit_text"},    {"IN USE", "in_use_text"}, {"QUEUED", "queued_text"},
	{"JOBS", "jobs"},         {"CPUS", "cpus"},          {"WAITED", "longest_wait"},
	{"OLDEST", "oldest_job"},
};

static uint64_t number_at(struct json_object *object, const char *key)
{
	return (uint64_t)json_object_get_int64(json_object_object_get(object, key));
}

/* A NULL row gives the title. */
static struct label cell_of(struct json_object *row, const struct column *column)
{
	const uint64_t seconds = number_at(row, "longest_wait");
	struct label cell = {""};

	if (!row || strcmp(column->key, "longest_wait") != 0) {
		text_copy(cell.text, sizeof(cell.text),
		          row ? json_text_at(row, column->key) : column->title);
		return cell;
	}
	if (seconds >= 86400)
		text_append(cell.text, sizeof(cell.text), "%" PRIu64 "-", seconds / 86400);
	text_append(cell.text, sizeof(cell.text), "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
	            seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
	return cell;
}

static void print_row(struct json_object *row, const size_t *widths, FILE *out)
{
	const uint64_t too_large = number_at(row, "too_large");
	char line[LINE_SIZE] = "";

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		text_append(line, sizeof(line), "  %-*s",
		            i + 1 < COUNT_OF(columns) || too_large ? (int)widths[i] : 0,
		            cell_of(row, &columns[i]).text);
	if (too_large)
		text_append(line, sizeof(line), "  (%" PRIu64 " cannot fit this cap)", too_large);
	output_line(out, "%s", line);
}

static void print_heading(struct json_object *pool, FILE *out)
{
	const uint64_t jobs = number_at(pool, "jobs"), users = number_at(pool, "users");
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

void waiting_print(struct json_object *report, FILE *out)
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
		if (!number_at(pool, "jobs"))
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
	fprintf(out, "} %" PRIu64 "\n", number_at(resource ? resource : pool, metric->key));
}

void waiting_print_metrics(struct json_object *report, FILE *out)
{
	struct json_object *pool, *resource;

	for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics);
	     metric++) {
		fprintf(out, "# HELP steward_%s %s\n", metric->name, metric->help);
		fprintf(out, "# TYPE steward_%s gauge\n", metric->name);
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
