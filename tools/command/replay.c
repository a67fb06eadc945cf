/* steward replay: holds a policy against the jobs that ran. It takes no lock, and writes nothing.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/moment.h"
#include "common/base/text.h"
#include "common/replay/planned_site.h"
#include "tools/command/context.h"
#include "tools/command/progress.h"
#include "tools/command/verb.h"
#include "tools/nss/identity.h"
#include "tools/report/replay_report.h"
#include "tools/slurm/job_reader.h"
#include "tools/slurm/jobs.h"

enum { BATCH_SIZE = 20000, SECONDS_PER_HOUR = 3600 };

struct reading {
	const struct admin_context *context;
	struct replay_report *report;
	struct history *history;
	struct plan *plan;
	struct map user_names;   /* by uid */
	struct map current_jobs; /* the ids that slurmctld has */
	struct map trees;        /* the accounts of other clusters */
};

static struct label number_key(uint32_t number)
{
	return label_of("%" PRIu32, number);
}

/* slurmdbd has no name for a job without an association, as on a site that enforces none. */
static const char *user_of(struct reading *reading, const struct job_run *run)
{
	if (run->user)
		return run->user;

	struct map_entry *entry = map_add(&reading->user_names, number_key(run->uid).text);

	if (!entry->pointer)
		entry->pointer = identity_name(run->uid);
	if (!entry->pointer)
		entry->pointer = must_strdup(entry->key);
	return entry->pointer;
}

static bool read_current_jobs(struct reading *reading, struct error *err)
{
	struct jobs jobs;

	if (!jobs_load_all(reading->context->cluster, &jobs, err))
		return false;
	for (size_t i = 0; i < jobs.count; i++)
		map_add(&reading->current_jobs, number_key(jobs.items[i].id).text);
	jobs_clear(&jobs);
	return true;
}

/* A job whose end never reached slurmdbd would seem to hold its CPUs to this day. */
static bool is_runaway(const struct reading *reading, const struct job_run *run)
{
	return !run->end_time && strcasecmp(run->cluster, reading->context->config->cluster) == 0 &&
	       !map_find(&reading->current_jobs, number_key(run->job_id).text);
}

static bool add_to_history(struct reading *reading, struct job_runs runs, struct error *err)
{
	struct job_run *kept = must_alloc(runs.count, sizeof(*kept));
	size_t count = 0;

	(void)err;
	for (size_t i = 0; i < runs.count; i++) {
		if (is_runaway(reading, &runs.items[i])) {
			reading->report->runaway_count++;
			continue;
		}
		kept[count] = runs.items[i];
		kept[count++].user = user_of(reading, &runs.items[i]);
	}
	history_add(reading->history, (struct job_runs){kept, count});
	free(kept);
	return true;
}

/* Another cluster may have accounts that this one lacks. NULL on failure. */
static const struct site *tree_of(struct reading *reading, const char *cluster, struct error *err)
{
	if (strcasecmp(cluster, reading->context->config->cluster) == 0)
		return reading->context->cluster;

	struct map_entry *entry = map_add(&reading->trees, cluster);

	if (!entry->pointer) {
		struct database *db = database_create(cluster);

		entry->pointer = database_load(db, &(struct scope){0}, err);
		database_destroy(db);
	}
	return entry->pointer;
}

static void tree_destroy(void *tree)
{
	site_destroy(tree);
}

static bool add_to_budgets(struct reading *reading, struct job_runs runs, struct error *err)
{
	for (size_t i = 0; i < runs.count; i++) {
		struct job_run run = runs.items[i];
		const struct site *tree = tree_of(reading, run.cluster, err);

		if (!tree)
			return false;
		run.user = user_of(reading, &run);
		if (!is_runaway(reading, &run))
			replayed_budgets_add(reading->report->budgets, &run, tree);
	}
	return true;
}

/* clusters is as for job_reader_create. */
static bool read_runs(struct reading *reading, const char *clusters, time_t since,
                      bool (*add)(struct reading *, struct job_runs, struct error *),
                      struct error *err)
{
	const time_t until = reading->history->until;
	struct job_reader *reader =
		job_reader_create(reading->context->writer->db, clusters, since, BATCH_SIZE);
	struct job_runs runs;
	bool ok = job_reader_next(reader, &runs, err) &&
	          (!runs.count || read_current_jobs(reading, err)) && add(reading, runs, err);

	while (ok && !job_reader_is_done(reader)) {
		progress_report((size_t)MAX(until - job_reader_position(reader), 0) /
		                        SECONDS_PER_HOUR,
		                (size_t)(until - since) / SECONDS_PER_HOUR, NULL);
		ok = job_reader_next(reader, &runs, err) && add(reading, runs, err);
	}
	progress_end();
	job_reader_destroy(reader);
	return ok;
}

/* Budgets need a reading of their own: it starts with their periods, and takes in all clusters. */
static bool replay_budgets(struct reading *reading, struct error *err)
{
	const struct admin_context *context = reading->context;
	struct replayed_budgets *budgets = replayed_budgets_create(
		context->view, context->cluster, reading->history->since, reading->history->until);

	reading->report->budgets = budgets;
	if (!budgets)
		return true;
	if (!read_runs(reading, NULL, budgets->earliest, add_to_budgets, err))
		return false;
	replayed_budgets_finish(budgets);
	return true;
}

/* Changes context->cluster into the site that the policy would make. */
static bool replay_policy(struct reading *reading, struct error *err)
{
	const struct admin_context *context = reading->context;
	struct writer *writer = context->writer;
	struct site *database = database_load(writer->db, &(struct scope){.all_users = true}, err);

	if (database && store_refresh(writer->owned, err))
		reading->plan = planned_site_make(context->cluster, database, context->view,
		                                  writer->owned, reading->history);
	site_destroy(database);
	if (!reading->plan)
		return false;
	reading->report->errors = reading->plan->errors;
	reading->report->limits = limits_replay(reading->history, context->view, context->cluster);
	return replay_budgets(reading, err);
}

static enum exit_status show(const struct admin_context *context, struct replay_report *report,
                             bool as_json)
{
	struct pools pools = pools_resolve(context->view, context->cluster);

	report->areas = areas_measure(report->history, &pools, &context->cluster->tres);
	if (as_json)
		output_json(stdout, replay_json(report));
	else
		replay_print(report, stdout);
	fflush(stdout);
	for (size_t i = 0; i < report->errors.count; i++)
		verb_failed("%s", report->errors.items[i]);
	areas_clear(&report->areas);
	pools_clear(&pools);
	return report->errors.count ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_status replay(const struct admin_context *context, struct replay_report *report,
                               time_t since, bool as_json)
{
	/* Up to the end of this second, so that a job which has just started counts. */
	struct reading reading = {
		context, report,
		.history = history_create(context->config->cluster, since, time(NULL) + 1)};
	struct error err;

	/* There is nothing to finish first, so an interrupt need not wait for slurmdbd's answer. */
	progress_begin("Reading hours of jobs");
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	/* This saves a request for each window. */
	database_keep_view(context->writer->db, true);
	report->history = reading.history;

	const bool ok =
		read_runs(&reading, context->config->cluster, since, add_to_history, &err) &&
		(!context->policy || replay_policy(&reading, &err));
	const enum exit_status status =
		ok ? show(context, report, as_json) : verb_failed("%s", err.text);

	replayed_budgets_destroy(report->budgets);
	replayed_limits_clear(&report->limits);
	plan_destroy(reading.plan);
	history_destroy(reading.history);
	map_clear(&reading.user_names, free);
	map_clear(&reading.current_jobs, NULL);
	map_clear(&reading.trees, tree_destroy);
	return status;
}

static bool parse_percentile(const char *text, double *percentile)
{
	char *end;

	*percentile = strtod(text, &end);
	return (!*end || strcmp(end, "%") == 0) && *percentile > 0 && *percentile <= 100;
}

static bool parse_chart(const char *text, enum peak_kind *kind)
{
	for (*kind = 0; *kind < PEAK_KINDS; ++*kind)
		if (strcmp(text, peak_kinds[*kind].name) == 0)
			return true;
	return false;
}

static enum exit_status run(const struct invocation *call)
{
	const char *since = verb_option(call, "since"), *chart = verb_option(call, "chart");
	const char *percentile = verb_option(call, "percentile");
	const time_t now = time(NULL);
	struct replay_report report = {.chart = PEAK_KINDS, .all = verb_option(call, "all")};
	struct admin_context context;
	time_t moment;

	if (!moment_parse(since ? since : "30d", now, &moment) || moment > now)
		return verb_misused(call,
		                    "--since takes a time in the past, such as 2027-01-31, "
		                    "2027-01-31T14:00, yesterday, 2h or 30d, not \"%s\"",
		                    since);
	if (percentile && !parse_percentile(percentile, &report.percentile))
		return verb_misused(call,
		                    "--percentile takes a number above 0 and up to 100, not \"%s\"",
		                    percentile);
	if (chart && !parse_chart(chart, &report.chart))
		return verb_misused(
			call, "--chart takes cpu, gres/gpu, mem, running or queued, not \"%s\"",
			chart);
	if (!admin_context_open(&context, verb_option(call, "file")))
		return EXIT_FAILED;

	const enum exit_status status =
		replay(&context, &report, MAX(moment, 1), verb_option(call, "json"));

	admin_context_close(&context);
	return status;
}

const struct verb verb_replay = {
	.name = "replay",
	.summary = "Show users' peaks, and who was above a policy's limits",
	.options =
		{
			{"file", 'f', "FILE", "try this policy, not the installed one"},
			{"since", 0, "TIME", "a date, or an age; 30d by default"},
			{"percentile", 0, "N", "print policy lines that N% of users stayed within"},
			{"chart", 0, "WHAT",
                         "draw cpu, gres/gpu, mem, running or queued for each partition"},
			{"all", 'a', NULL, "list everyone who was above a limit"},
			OPTION_JSON,
		},
	.example = "steward replay -f next.conf --since 90d",
	.run = run,
};
