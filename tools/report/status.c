#include "tools/report/status.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/report/output.h"

static const char *const role_names[] = {"starting", "active", "standby", "away"};

/* The name is the JSON field and, between "steward_" and "_total", the metric. */
struct count_kind {
	const char *name, *help;
};

static const struct count_kind count_kinds[COUNTER_COUNT + TALLY_COUNT] = {
	[COUNTER_JOBS] = {"submissions", "submissions seen, retries included"},
	[COUNTER_ACCOUNTS_CHOSEN] = {"accounts_chosen", "jobs given an account"},
	[COUNTER_RETRIES] = {"retries", "clients told to try again"},
	[COUNTER_ADVISED] = {"advised", "jobs passed to Slurm with advice"},
	[COUNTER_REFUSED] = {"refused", "jobs refused"},
	[COUNTER_DROPPED] = {"dropped", "reports dropped from a full queue"},
	[COUNTER_AGENT_STARTS] = {"agent_starts", "starts of the agent"},
	[COUNTER_COUNT + TALLY_ENROLLMENTS] = {"enrollments", "enrollments at a job"},
	[COUNTER_COUNT + TALLY_VALUES_WRITTEN] = {"values_written", "values written"},
	[COUNTER_COUNT + TALLY_RELOADS] = {"reloads", "full reads of slurmctld's associations"},
};

static uint64_t count_at(const struct status *status, size_t index)
{
	return index < COUNTER_COUNT ? status->counters.values[index]
	                             : status->tallies[index - COUNTER_COUNT];
}

static void print_stranded(const struct status *status, FILE *out)
{
	enum { MOST_NAMED = 10 };
	const size_t count = status->stranded_count;
	char ids[256] = "";

	for (size_t i = 0; i < count && i < MOST_NAMED; i++)
		text_append(ids, sizeof(ids), "%s%" PRIu32, i ? ", " : "", status->stranded[i].id);
	if (count)
		output_line(out,
		            "  stranded  %zu pending job%s can never start: %s%s. See \"steward "
		            "explain --job %" PRIu32 "\"",
		            count, text_plural(count), ids, count > MOST_NAMED ? " and more" : "",
		            status->stranded[0].id);
}

static void print_text(const struct status *status, FILE *out)
{
	const bool healthy = !status->problems.count;

	output_line(out, "steward on %s: %s", status->cluster, healthy ? "healthy" : "UNHEALTHY");
	for (size_t i = 0; i < status->problems.count; i++)
		output_line(out, "  problem   %s", status->problems.items[i]);
	output_line(out, "  agent     %s", role_names[status->role]);
	if (status->role != ROLE_ACTIVE)
		return;
	output_line(out, "  mode      %s", mode_name(status->mode));
	output_line(out, "  policy    %s%s", status->policy_path ? status->policy_path : "none",
	            status->policy_applied ? "" : " (being applied)");
	output_line(out, "  snapshot  %zu users, %zu associations, %zu KiB, %.1f s old",
	            status->users, status->assocs, (status->snapshot_size + 1023) / 1024,
	            (double)status->snapshot_age_ms / 1000);
	output_line(out, "  waiting   %zu first jobs", status->waiting);
	print_stranded(status, out);
	for (size_t i = 0; i < COUNT_OF(count_kinds); i++)
		output_line(out, "  %-10s%" PRIu64 " %s", i ? "" : "counters", count_at(status, i),
		            count_kinds[i].help);
}

static void put_activity(const struct status *status, struct json_object *report)
{
	json_put_text(report, "mode", mode_name(status->mode));

	struct json_object *policy = json_put_object(report, "policy");
	struct json_object *snapshot = json_put_object(report, "snapshot");
	struct json_object *counters = json_put_object(report, "counters");

	json_put_text(policy, "path", status->policy_path);
	json_put_bool(policy, "applied", status->policy_applied);
	json_put_number(snapshot, "age_ms", (uint64_t)status->snapshot_age_ms);
	json_put_number(snapshot, "users", status->users);
	json_put_number(snapshot, "associations", status->assocs);
	json_put_number(snapshot, "bytes", status->snapshot_size);
	json_put_number(report, "waiting", status->waiting);

	struct json_object *stranded = json_put_array(report, "stranded_jobs");

	for (size_t i = 0; i < status->stranded_count; i++)
		json_put_number(stranded, NULL, status->stranded[i].id);
	for (size_t i = 0; i < COUNT_OF(count_kinds); i++)
		json_put_number(counters, count_kinds[i].name, count_at(status, i));
}

static void print_json(const struct status *status, FILE *out)
{
	struct json_object *report = json_object_new_object();

	json_put_text(report, "cluster", status->cluster);
	json_put_bool(report, "healthy", !status->problems.count);
	json_put_text(report, "agent", role_names[status->role]);
	json_put_lines(report, "problems", &status->problems);
	if (status->role == ROLE_ACTIVE)
		put_activity(status, report);
	output_json(out, report);
}

static void print_metric(const struct status *status, const struct count_kind *kind,
                         bool is_counter, double value, FILE *out)
{
	const struct label name = label_of("%s%s", kind->name, is_counter ? "_total" : "");

	output_metric(out, name.text, is_counter ? "counter" : "gauge", kind->help);
	fprintf(out, "steward_%s", name.text);
	output_label(out, "{cluster", status->cluster);
	fprintf(out, "} %.15g\n", value);
}

static void print_prometheus(const struct status *status, FILE *out)
{
	const bool active = status->role == ROLE_ACTIVE;
	const struct {
		bool applies;
		struct count_kind kind;
		double value;
	} gauges[] = {
		{true, {"healthy", "1 if there is no problem"}, !status->problems.count},
		{true, {"agent_up", "1 if the agent answers"}, status->role != ROLE_AWAY},
		{true, {"agent_active", "1 on the active controller"}, active},
		{active, {"enforcing", "1 under Mode=enforce"}, status->mode == MODE_ENFORCE},
		{active,
	         {"policy_applied", "0 while an edit is on its way"},
	         status->policy_applied},
		{active,
	         {"snapshot_age_seconds", "since the snapshot was last known to be up to date"},
	         (double)status->snapshot_age_ms / 1000},
		{active, {"snapshot_users", "users in the snapshot"}, (double)status->users},
		{active, {"snapshot_associations", "associations in it"}, (double)status->assocs},
		{active, {"snapshot_bytes", "its size"}, (double)status->snapshot_size},
		{active, {"waiting_jobs", "first jobs that wait"}, (double)status->waiting},
		{active,
	         {"stranded_jobs", "pending jobs that can never start"},
	         (double)status->stranded_count},
	};

	for (size_t i = 0; i < COUNT_OF(gauges); i++)
		if (gauges[i].applies)
			print_metric(status, &gauges[i].kind, false, gauges[i].value, out);
	for (size_t i = 0; active && i < COUNT_OF(count_kinds); i++)
		print_metric(status, &count_kinds[i], true, (double)count_at(status, i), out);
}

void status_print(const struct status *status, const char *format, FILE *out)
{
	if (format && strcmp(format, "json") == 0)
		print_json(status, out);
	else if (format && strcmp(format, "prometheus") == 0)
		print_prometheus(status, out);
	else
		print_text(status, out);
}
