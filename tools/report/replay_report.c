/* The heading of a replay, and users' peaks. */
#include "tools/report/replay_report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"

enum { MOST_CHART_LINES = 8, BAR_WIDTH = 20 };

static const struct {
	const char *name;
	double percent;
} percentiles[] = {{"median", 50}, {"p90", 90}, {"p99", 99}, {"largest", 100}};

static const struct {
	const char *name, *heading, *line_key;
} area_words[] = {
	[AREA_CLUSTER] = {"cluster", "on cluster", "ClusterName"},
	[AREA_POOL] = {"pool", "in pool", "PoolName"},
	[AREA_PARTITION] = {"partition", "in partition", "PartitionName"},
};

/* 0 unless slurmdbd has nothing from the start of the time that was asked for. */
static time_t history_begins(const struct history *history)
{
	return history->first_submit_time > history->since ? history->first_submit_time : 0;
}

/* The powers of two that a chart shows: the last few, up to one that holds everyone. */
static unsigned last_power(const struct peaks *peaks)
{
	return power_to_hold(peaks_percentile(peaks, 100));
}

static unsigned first_power(const struct peaks *peaks)
{
	const unsigned least = power_to_hold(peaks->of_users[0]), last = last_power(peaks);

	return MAX(least ? least - 1 : 0,
	           last < MOST_CHART_LINES ? 0 : last + 1 - MOST_CHART_LINES);
}

/* The caller frees it. */
static char *policy_line(const struct area *area, double percentile)
{
	char *line = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&line, &size));
	enum field last_field = FIELD_NONE;

	fprintf(out, "%s=", area_words[area->kind].line_key);
	policy_print_value(area->name, out);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++) {
		const struct peaks *peaks = &area->peaks[kind];
		const enum field field = peak_kinds[kind].field;

		if (!peaks->user_count)
			continue;
		if (field == last_field)
			fputc(',', out);
		else
			fprintf(out, " %s=", fields[field].key);
		if (field_is_tres(field))
			fprintf(out, "%s=", peak_kinds[kind].name);
		fputs(tres_amount_text(peaks->tres_id, peaks_percentile(peaks, percentile)).text,
		      out);
		last_field = field;
	}
	fclose(out);
	return must_have(line);
}

static void print_heading(const struct replay_report *report, FILE *out)
{
	const struct history *history = report->history;

	output_line(out, "%s from %s to %s: %" PRIu64 " job%s, %.1f CPU-hours",
	            history->interned->cluster, day_text(minute_of(history->since)).text,
	            day_text(minute_of(history->until)).text, history->job_count,
	            text_plural(history->job_count), in_hours((double)history->cpu_seconds));
	if (history_begins(history))
		output_line(out,
		            "The history begins at %s: before that, jobs were purged or none ran.",
		            day_text(minute_of(history_begins(history))).text);
	if (report->runaway_count)
		output_line(
			out,
			"Left out: %zu job%s with no end in slurmdbd that slurmctld does not have. "
			"See \"sacctmgr show runawayjobs\".",
			report->runaway_count, text_plural(report->runaway_count));
}

static void print_chart(const struct area *area, enum peak_kind kind, FILE *out)
{
	static const char full[BAR_WIDTH + 1] = "####################";
	const struct peaks *peaks = &area->peaks[kind];

	if (!peaks->user_count)
		return;
	fputc('\n', out);
	output_line(out, "  %12s  %-*s  %s", peak_kinds[kind].label, BAR_WIDTH + 7, "users above",
	            "CPU-hours above");
	for (unsigned power = first_power(peaks); power <= last_power(peaks); power++) {
		const size_t users = peaks_users_above(peaks, UINT64_C(1) << power);
		const double above =
			share_of(peaks_cpu_seconds_above(peaks, power), area->cpu_seconds);

		output_line(out, "  %12s  %6zu %-*.*s  %5.1f%%%s%.*s",
		            tres_amount_text(peaks->tres_id, UINT64_C(1) << power).text, users,
		            BAR_WIDTH, (int)howmany(users * BAR_WIDTH, peaks->user_count), full,
		            100 * above, above * BAR_WIDTH >= 0.5 ? " " : "",
		            (int)(above * BAR_WIDTH + 0.5), full);
	}
}

static void print_area(const struct replay_report *report, const struct area *area, FILE *out)
{
	struct label line = label_of("  %12s  %6s", "", "users");

	fputc('\n', out);
	output_colored(out, COLOR_BOLD, "Users' peaks %s %s", area_words[area->kind].heading,
	               area->name);
	for (size_t i = 0; i < COUNT_OF(percentiles); i++)
		text_append(line.text, sizeof(line.text), " %10s", percentiles[i].name);
	output_line(out, "%s", line.text);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++) {
		const struct peaks *peaks = &area->peaks[kind];

		if (!peaks->user_count)
			continue;
		line = label_of("  %12s  %6zu", peak_kinds[kind].label, peaks->user_count);
		for (size_t i = 0; i < COUNT_OF(percentiles); i++)
			text_append(
				line.text, sizeof(line.text), " %10s",
				tres_amount_text(peaks->tres_id,
			                         peaks_percentile(peaks, percentiles[i].percent))
					.text);
		output_line(out, "%s", line.text);
	}
	if (report->chart != PEAK_KINDS)
		print_chart(area, report->chart, out);
	else if (area->kind == AREA_CLUSTER)
		print_chart(area, PEAK_CPUS, out);
}

static void print_policy_lines(const struct replay_report *report, FILE *out)
{
	fputc('\n', out);
	output_colored(out, COLOR_BOLD,
	               "Policy lines, each of whose values %g%% of the users stayed within",
	               report->percentile);
	for (size_t i = 0; i < report->areas.count; i++) {
		char *line = policy_line(&report->areas.items[i], report->percentile);

		output_line(out, "%s", line);
		free(line);
	}
}

void replay_print(const struct replay_report *report, FILE *out)
{
	print_heading(report, out);
	for (size_t i = 0; i < report->areas.count; i++)
		print_area(report, &report->areas.items[i], out);
	replay_print_limits(report, out);
	replay_print_budgets(report, out);
	if (report->percentile > 0 && report->areas.count)
		print_policy_lines(report, out);
}

static void put_peaks(struct json_object *entry, const struct area *area, const struct peaks *peaks)
{
	json_put_number(entry, "users", peaks->user_count);
	for (size_t i = 0; i < COUNT_OF(percentiles); i++)
		json_put_number(entry, percentiles[i].name,
		                peaks_percentile(peaks, percentiles[i].percent));

	struct json_object *chart = json_put_array(entry, "chart");

	for (unsigned power = first_power(peaks); power <= last_power(peaks); power++) {
		struct json_object *line = json_put_object(chart, NULL);

		json_put_number(line, "value", UINT64_C(1) << power);
		json_put_number(line, "users_above",
		                peaks_users_above(peaks, UINT64_C(1) << power));
		replay_put_cpu_time(line, peaks_cpu_seconds_above(peaks, power), area->cpu_seconds);
	}
}

static void put_area(struct json_object *entry, const struct area *area, double percentile)
{
	char *line = percentile > 0 ? policy_line(area, percentile) : NULL;

	json_put_text(entry, "kind", area_words[area->kind].name);
	json_put_text(entry, "name", area->name);
	json_put_real(entry, "cpu_hours", in_hours((double)area->cpu_seconds));
	json_put_text(entry, "policy_line", line);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++)
		if (area->peaks[kind].user_count)
			put_peaks(json_put_object(entry, peak_kinds[kind].name), area,
			          &area->peaks[kind]);
	free(line);
}

struct json_object *replay_json(const struct replay_report *report)
{
	const struct history *history = report->history;
	struct json_object *document = must_have(json_object_new_object());

	json_put_text(document, "cluster", history->interned->cluster);
	json_put_time(document, "since", history->since);
	json_put_time(document, "until", history->until);
	json_put_time(document, "history_begins", history_begins(history));
	json_put_number(document, "jobs", history->job_count);
	json_put_number(document, "runaway_jobs", report->runaway_count);
	json_put_real(document, "cpu_hours", in_hours((double)history->cpu_seconds));

	struct json_object *peaks = json_put_array(document, "peaks");

	for (size_t i = 0; i < report->areas.count; i++)
		put_area(json_put_object(peaks, NULL), &report->areas.items[i], report->percentile);
	replay_put_limits(document, report);
	replay_put_budgets(document, report);
	json_put_lines(document, "errors", &report->errors);
	return document;
}
