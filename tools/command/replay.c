/* steward replay: holds a policy against the jobs that ran. It takes no lock, and writes nothing.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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
	struct history *history;
	struct map user_names;   /* by uid */
	struct map current_jobs; /* the ids that slurmctld has */
	size_t runaway_count;
};

static struct label number_key(uint32_t number)
{
	struct label key;

	snprintf(key.text, sizeof(key.text), "%" PRIu32, number);
	return key;
}

/* For a job without an association, as on a site that enforces none. */
static const char *user_name(struct reading *reading, uid_t uid)
{
	struct map_entry *entry = map_add(&reading->user_names, number_key(uid).text);

	if (!entry->pointer)
		entry->pointer = identity_name(uid);
	if (!entry->pointer)
		entry->pointer = must_strdup(entry->key);
	return entry->pointer;
}

static bool read_current_jobs(struct reading *reading, struct site *cluster, struct error *err)
{
	struct jobs jobs;

	if (!jobs_load_all(cluster, &jobs, err))
		return false;
	for (size_t i = 0; i < jobs.count; i++)
		map_add(&reading->current_jobs, number_key(jobs.items[i].id).text);
	jobs_clear(&jobs);
	return true;
}

/* A job whose end never reached slurmdbd would seem to hold its CPUs to this day. */
static void take_runs(struct reading *reading, struct job_runs runs)
{
	struct job_run *kept = must_alloc(runs.count, sizeof(*kept));
	size_t count = 0;

	for (size_t i = 0; i < runs.count; i++) {
		struct job_run run = runs.items[i];

		if (!run.user)
			run.user = user_name(reading, run.uid);
		if (run.end_time || map_find(&reading->current_jobs, number_key(run.job_id).text))
			kept[count++] = run;
		else
			reading->runaway_count++;
	}
	history_add(reading->history, (struct job_runs){kept, count});
	free(kept);
}

static bool read_history(struct reading *reading, const struct admin_context *context,
                         struct error *err)
{
	const struct history *history = reading->history;
	struct job_reader *reader = job_reader_create(context->writer->db, context->config->cluster,
	                                              history->since, BATCH_SIZE);
	struct job_runs runs;
	bool ok = job_reader_next(reader, &runs, err) &&
	          (!runs.count || read_current_jobs(reading, context->cluster, err));

	/* There is nothing to finish first, so an interrupt need not wait for slurmdbd's answer. */
	progress_begin("Reading hours of jobs");
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	while (ok) {
		take_runs(reading, runs);
		if (job_reader_is_done(reader))
			break;
		progress_report((size_t)MAX(history->until - job_reader_position(reader), 0) /
		                        SECONDS_PER_HOUR,
		                (size_t)(history->until - history->since) / SECONDS_PER_HOUR, NULL);
		ok = job_reader_next(reader, &runs, err);
	}
	progress_end();
	job_reader_destroy(reader);
	map_clear(&reading->user_names, free);
	map_clear(&reading->current_jobs, NULL);
	return ok;
}

/* Changes context->cluster into the site that the policy would make. NULL on failure. */
static struct plan *plan_site(const struct admin_context *context, const struct history *history,
                              struct error *err)
{
	struct writer *writer = context->writer;
	struct site *database = database_load(writer->db, &(struct scope){.all_users = true}, err);
	struct plan *plan = NULL;

	if (database && store_refresh(writer->owned, err))
		plan = planned_site_make(context->cluster, database, context->view, writer->owned,
		                         history);
	site_destroy(database);
	return plan;
}

static enum exit_status replay(const struct admin_context *context, struct replay_report *report,
                               time_t since, bool as_json)
{
	/* Up to the end of this second, so that a job which has just started counts. */
	struct reading reading = {
		.history = history_create(context->config->cluster, since, time(NULL) + 1)};
	struct plan *plan = NULL;
	struct error err;

	/* This saves a request for each window. */
	database_keep_view(context->writer->db, true);
	if (!read_history(&reading, context, &err) ||
	    (context->policy && !(plan = plan_site(context, reading.history, &err)))) {
		history_destroy(reading.history);
		return verb_failed("%s", err.text);
	}

	struct pools pools = pools_resolve(context->view, context->cluster);

	report->history = reading.history;
	report->runaway_count = reading.runaway_count;
	report->areas = areas_measure(reading.history, &pools, &context->cluster->tres);
	if (plan) {
		report->limits = limits_replay(reading.history, context->view, context->cluster);
		report->errors = plan->errors;
	}
	if (as_json)
		output_json(stdout, replay_json(report));
	else
		replay_print(report, stdout);
	fflush(stdout);
	for (size_t i = 0; i < report->errors.count; i++)
		verb_failed("%s", report->errors.items[i]);

	replayed_limits_clear(&report->limits);
	areas_clear(&report->areas);
	pools_clear(&pools);
	plan_destroy(plan);
	history_destroy(reading.history);
	return report->errors.count ? EXIT_FAILED : EXIT_DONE;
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
