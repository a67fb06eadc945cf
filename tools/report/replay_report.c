#include "tools/report/replay_report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/waiting/limit_wording.h"

enum { MOST_LISTED = 10, MOST_JOBS_NAMED = 3, MOST_CHART_LINES = 8, BAR_WIDTH = 20 };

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

static double hours(double seconds)
{
	return seconds / 3600;
}

static double share(double part, uint64_t whole)
{
	return whole ? part / (double)whole : 0;
}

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

/* "UserCap cpu" */
static struct label name_of(const struct replayed_limit *limit)
{
	const char *tres = limit->rule->tres;
	struct label name = {""};

	text_append(name.text, sizeof(name.text), "%s%s%s", limit->key, tres ? " " : "",
	            tres ? tres : "");
	return name;
}

/* "next.conf:3" */
static struct label line_of(const struct replayed_limit *limit)
{
	const struct origin *origin = &limit->rule->quantity.origin;
	struct label line = {""};

	text_append(line.text, sizeof(line.text), "%s:%u", origin->file, origin->line);
	return line;
}

static void print_heading(const struct replay_report *report, FILE *out)
{
	const struct history *history = report->history;

	output_line(out, "%s from %s to %s: %" PRIu64 " job%s, %.1f CPU-hours",
	            history->interned->cluster, day_text(minute_of(history->since)).text,
	            day_text(minute_of(history->until)).text, history->job_count,
	            text_plural(history->job_count), hours((double)history->cpu_seconds));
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
			share(peaks_cpu_seconds_above(peaks, power), area->cpu_seconds);

		output_line(out, "  %12s  %6zu %-*.*s  %5.1f%%%s%.*s",
		            tres_amount_text(peaks->tres_id, UINT64_C(1) << power).text, users,
		            BAR_WIDTH, (int)howmany(users * BAR_WIDTH, peaks->user_count), full,
		            100 * above, above * BAR_WIDTH >= 0.5 ? " " : "",
		            (int)(above * BAR_WIDTH + 0.5), full);
	}
}

static void print_area(const struct replay_report *report, const struct area *area, FILE *out)
{
	struct label line = {""};

	fputc('\n', out);
	output_colored(out, COLOR_BOLD, "Users' peaks %s %s", area_words[area->kind].heading,
	               area->name);
	text_append(line.text, sizeof(line.text), "  %12s  %6s", "", "users");
	for (size_t i = 0; i < COUNT_OF(percentiles); i++)
		text_append(line.text, sizeof(line.text), " %10s", percentiles[i].name);
	output_line(out, "%s", line.text);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++) {
		const struct peaks *peaks = &area->peaks[kind];

		if (!peaks->user_count)
			continue;
		snprintf(line.text, sizeof(line.text), "  %12s  %6zu", peak_kinds[kind].label,
		         peaks->user_count);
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

static struct label who_is(const struct replayed_counter *counter)
{
	struct label who = {"all users"};

	if (counter->user && counter->account)
		snprintf(who.text, sizeof(who.text), "%s in %s", counter->user, counter->account);
	else if (counter->user)
		text_copy(who.text, sizeof(who.text), counter->user);
	else if (counter->account)
		snprintf(who.text, sizeof(who.text), "account %s", counter->account);
	return who;
}

static void print_above(const struct replayed_counter *counter, FILE *out)
{
	struct label refused = {""};

	text_append(refused.text, sizeof(refused.text), "%zu", counter->refused_count);
	for (size_t i = 0; i < counter->refused_count && i < MOST_JOBS_NAMED; i++)
		text_append(refused.text, sizeof(refused.text), "%s%" PRIu32, i ? ", " : ": ",
		            counter->refused[i]);
	output_line(out, "  %-20s %10s %10s %12s %10.1f  %s%s", who_is(counter).text,
	            limit_amount(&counter->limit, counter->limit.value).text,
	            limit_amount(&counter->limit, counter->peak).text,
	            time_text(counter->seconds_above).text, hours(counter->cpu_seconds_above),
	            refused.text, counter->refused_count > MOST_JOBS_NAMED ? ", ..." : "");
}

static void print_limit(const struct replay_report *report, const struct replayed_limit *limit,
                        FILE *out)
{
	const struct origin *origin = &limit->rule->quantity.origin;
	const char *pool = origin->level == LEVEL_CLUSTER ? NULL : origin->pool;
	const size_t listed =
		report->all ? limit->above_count : MIN(limit->above_count, MOST_LISTED);

	fputc('\n', out);
	output_colored(out, COLOR_BOLD,
	               "%s of %s%s%s (%s): %zu above, with %.1f%% of all CPU-hours",
	               name_of(limit).text, origin->subject, pool ? " in pool " : "",
	               pool ? pool : "", line_of(limit).text, limit->above_count,
	               100 * share(limit->cpu_seconds_above, report->history->cpu_seconds));
	output_line(out, "  %-20s %10s %10s %12s %10s  %s", "who", "limit", "peak", "time above",
	            "CPU-hours", "refused jobs");
	for (size_t i = 0; i < listed; i++)
		print_above(limit->above[i], out);
	if (listed < limit->above_count)
		output_line(out, "  and %zu more: --all lists them", limit->above_count - listed);
}

static void print_limits(const struct replay_report *report, FILE *out)
{
	const struct replayed_limits *limits = &report->limits;
	struct names notes = {0};
	size_t unpassed = 0;

	for (size_t i = 0; i < limits->count; i++) {
		const struct replayed_limit *limit = &limits->items[i];

		if (limit->above_count)
			print_limit(report, limit, out);
		if (limit->caveat)
			names_add_line(&notes, "%s (%s) is %s.", name_of(limit).text,
			               line_of(limit).text, limit->caveat);
		else if (!limit->above_count && (report->all || unpassed++ < MOST_LISTED))
			names_add_line(&notes, "%s (%s) %s.", name_of(limit).text,
			               line_of(limit).text,
			               limit->holds_a_job ? "had nobody above it"
			                                  : "applies to none of the jobs");
	}
	if (unpassed > MOST_LISTED)
		names_add_line(&notes, "Nobody was above %zu more: --all lists them.",
		               unpassed - MOST_LISTED);
	if (notes.count)
		fputc('\n', out);
	for (size_t i = 0; i < notes.count; i++)
		output_line(out, "%s", notes.items[i]);
	names_clear(&notes);
}

void replay_print(const struct replay_report *report, FILE *out)
{
	print_heading(report, out);
	for (size_t i = 0; i < report->areas.count; i++)
		print_area(report, &report->areas.items[i], out);
	print_limits(report, out);
	if (report->percentile > 0 && report->areas.count)
		print_policy_lines(report, out);
}

/* 0 gives null. */
static void put_time(struct json_object *parent, const char *key, time_t time)
{
	char text[32] = "";
	struct tm local;

	if (localtime_r(&time, &local))
		strftime(text, sizeof(text), "%FT%T%z", &local);
	json_put_text(parent, key, time ? text : NULL);
}

static void put_real(struct json_object *parent, const char *key, double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6f", number);
	json_object_object_add(parent, key, must_have(json_object_new_double_s(number, text)));
}

static void put_cpu_time_above(struct json_object *parent, double cpu_seconds, uint64_t whole)
{
	put_real(parent, "cpu_hours_above", hours(cpu_seconds));
	put_real(parent, "share_above", share(cpu_seconds, whole));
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
		put_cpu_time_above(line, peaks_cpu_seconds_above(peaks, power), area->cpu_seconds);
	}
}

static void put_area(struct json_object *entry, const struct area *area, double percentile)
{
	char *line = percentile > 0 ? policy_line(area, percentile) : NULL;

	json_put_text(entry, "kind", area_words[area->kind].name);
	json_put_text(entry, "name", area->name);
	put_real(entry, "cpu_hours", hours((double)area->cpu_seconds));
	json_put_text(entry, "policy_line", line);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++)
		if (area->peaks[kind].user_count)
			put_peaks(json_put_object(entry, peak_kinds[kind].name), area,
			          &area->peaks[kind]);
	free(line);
}

static void put_limit_name(struct json_object *entry, const struct replayed_limit *limit)
{
	json_put_text(entry, "name", name_of(limit).text);
	json_put_text(entry, "tres", limit->rule->tres);
	json_put_text(entry, "pool", limit->rule->quantity.origin.pool);
	json_put_text(entry, "line", line_of(limit).text);
}

static void put_above(struct json_object *entry, const struct replayed_counter *counter,
                      uint64_t cpu_seconds)
{
	json_put_text(entry, "user", counter->user);
	json_put_text(entry, "account", counter->account);
	json_put_number(entry, "limit", counter->limit.value);
	json_put_number(entry, "peak", counter->peak);
	json_put_number(entry, "seconds_above", counter->seconds_above);
	put_cpu_time_above(entry, counter->cpu_seconds_above, cpu_seconds);

	struct json_object *refused = json_put_array(entry, "refused_jobs");

	for (size_t i = 0; i < counter->refused_count; i++)
		json_put_number(refused, NULL, counter->refused[i]);
}

static void put_limits(struct json_object *document, const struct replay_report *report)
{
	const uint64_t cpu_seconds = report->history->cpu_seconds;
	struct json_object *limits = json_put_array(document, "limits");
	struct json_object *above = json_put_array(document, "above");

	for (size_t i = 0; i < report->limits.count; i++) {
		const struct replayed_limit *limit = &report->limits.items[i];
		struct json_object *entry = json_put_object(limits, NULL);

		put_limit_name(entry, limit);
		json_put_number(entry, "above", limit->above_count);
		put_cpu_time_above(entry, limit->cpu_seconds_above, cpu_seconds);
		json_put_text(entry, "caveat", limit->caveat);
		for (size_t k = 0; k < limit->above_count; k++) {
			entry = json_put_object(above, NULL);
			put_limit_name(entry, limit);
			put_above(entry, limit->above[k], cpu_seconds);
		}
	}
}

struct json_object *replay_json(const struct replay_report *report)
{
	const struct history *history = report->history;
	struct json_object *document = must_have(json_object_new_object());

	json_put_text(document, "cluster", history->interned->cluster);
	put_time(document, "since", history->since);
	put_time(document, "until", history->until);
	put_time(document, "history_begins", history_begins(history));
	json_put_number(document, "jobs", history->job_count);
	json_put_number(document, "runaway_jobs", report->runaway_count);
	put_real(document, "cpu_hours", hours((double)history->cpu_seconds));

	struct json_object *peaks = json_put_array(document, "peaks");

	for (size_t i = 0; i < report->areas.count; i++)
		put_area(json_put_object(peaks, NULL), &report->areas.items[i], report->percentile);
	put_limits(document, report);
	json_put_lines(document, "errors", &report->errors);
	return document;
}
