/* The part of a replay's report that is about the policy: who was above which limit or budget. */
#include <inttypes.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/budget/wording.h"
#include "common/waiting/limit_wording.h"
#include "tools/report/replay_report.h"

enum { MOST_LISTED = 10, MOST_JOBS_NAMED = 3 };

/* "UserCap cpu" */
static struct label name_of(const struct replayed_limit *limit)
{
	const char *tres = limit->rule->tres;

	return label_of("%s%s%s", limit->key, tres ? " " : "", tres ? tres : "");
}

/* "next.conf:3" */
static struct label line_of(const struct replayed_limit *limit)
{
	return label_of("%s:%u", limit->rule->origin.file, limit->rule->origin.line);
}

static struct label who_is(const struct replayed_counter *counter)
{
	if (counter->user && counter->account)
		return label_of("%s in %s", counter->user, counter->account);
	if (counter->user)
		return label_of("%s", counter->user);
	return counter->account ? label_of("account %s", counter->account) : label_of("all users");
}

static void print_above(const struct replayed_counter *counter, FILE *out)
{
	struct label refused = label_of("%zu", counter->refused_count);

	for (size_t i = 0; i < counter->refused_count && i < MOST_JOBS_NAMED; i++)
		text_append(refused.text, sizeof(refused.text), "%s%" PRIu32, i ? ", " : ": ",
		            counter->refused[i]);
	output_line(out, "  %-20s %10s %10s %12s %10.1f  %s%s", who_is(counter).text,
	            limit_amount(&counter->limit, counter->limit.value).text,
	            limit_amount(&counter->limit, counter->peak).text,
	            time_text(counter->seconds_above).text, in_hours(counter->cpu_seconds_above),
	            refused.text, counter->refused_count > MOST_JOBS_NAMED ? ", ..." : "");
}

static void print_limit(const struct replay_report *report, const struct replayed_limit *limit,
                        FILE *out)
{
	const struct origin *origin = &limit->rule->origin;
	const char *pool = origin->level == LEVEL_CLUSTER ? NULL : origin->pool;
	const size_t listed =
		report->all ? limit->above_count : MIN(limit->above_count, MOST_LISTED);

	fputc('\n', out);
	output_colored(out, COLOR_BOLD,
	               "%s of %s%s%s (%s): %zu above, with %.1f%% of all CPU-hours",
	               name_of(limit).text, origin->subject, pool ? " in pool " : "",
	               pool ? pool : "", line_of(limit).text, limit->above_count,
	               100 * share_of(limit->cpu_seconds_above, report->history->cpu_seconds));
	output_line(out, "  %-20s %10s %10s %12s %10s  %s", "who", "limit", "peak", "time above",
	            "CPU-hours", "refused jobs");
	for (size_t i = 0; i < listed; i++)
		print_above(limit->above[i], out);
	if (listed < limit->above_count)
		output_line(out, "  and %zu more: --all lists them", limit->above_count - listed);
}

void replay_print_limits(const struct replay_report *report, FILE *out)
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

void replay_put_cpu_time(struct json_object *parent, double cpu_seconds, uint64_t whole)
{
	json_put_real(parent, "cpu_hours_above", in_hours(cpu_seconds));
	json_put_real(parent, "share_above", share_of(cpu_seconds, whole));
}

static void put_limit_name(struct json_object *entry, const struct replayed_limit *limit)
{
	json_put_text(entry, "name", name_of(limit).text);
	json_put_text(entry, "tres", limit->rule->tres);
	json_put_text(entry, "pool", limit->rule->origin.pool);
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
	replay_put_cpu_time(entry, counter->cpu_seconds_above, cpu_seconds);

	struct json_object *refused = json_put_array(entry, "refused_jobs");

	for (size_t i = 0; i < counter->refused_count; i++)
		json_put_number(refused, NULL, counter->refused[i]);
}

void replay_put_limits(struct json_object *document, const struct replay_report *report)
{
	const uint64_t cpu_seconds = report->history->cpu_seconds;
	struct json_object *limits = json_put_array(document, "limits");
	struct json_object *above = json_put_array(document, "above");

	for (size_t i = 0; i < report->limits.count; i++) {
		const struct replayed_limit *limit = &report->limits.items[i];
		struct json_object *entry = json_put_object(limits, NULL);

		put_limit_name(entry, limit);
		json_put_number(entry, "above", limit->above_count);
		replay_put_cpu_time(entry, limit->cpu_seconds_above, cpu_seconds);
		json_put_text(entry, "caveat", limit->caveat);
		for (size_t k = 0; k < limit->above_count; k++) {
			entry = json_put_object(above, NULL);
			put_limit_name(entry, limit);
			put_above(entry, limit->above[k], cpu_seconds);
		}
	}
}

static void print_period(const struct budget_period *period, FILE *out)
{
	const struct balance *balance = period->balance;

	output_line(out, "  %-24s %-10s %-10s %10.1f %10.1f  %-16s  %s",
	            balance_subject(balance).text, balance->tres,
	            from_text(period->dates.from).text, (double)balance->granted / 60,
	            in_hours(period->spent), day_text(minute_of(period->ran_out)).text,
	            balance_source(balance).text);
}

void replay_print_budgets(const struct replay_report *report, FILE *out)
{
	const struct replayed_budgets *budgets = report->budgets;
	size_t count = 0;

	if (!budgets)
		return;
	while (count < budgets->period_count && budgets->periods[count].ran_out)
		count++;
	fputc('\n', out);
	if (!count) {
		output_line(out, "No budget would have run out.");
		return;
	}
	output_colored(out, COLOR_BOLD, "Budgets that would have run out, in hours");
	output_line(out, "  %-24s %-10s %-10s %10s %10s  %-16s  %s", "whose", "of", "from",
	            "granted", "spent", "ran out", "line");
	for (size_t i = 0; i < count && (report->all || i < MOST_LISTED); i++)
		print_period(&budgets->periods[i], out);
	if (!report->all && count > MOST_LISTED)
		output_line(out, "  and %zu more: --all lists them", count - MOST_LISTED);
}

static struct json_object *put_period(struct json_object *list, const struct budget_period *period)
{
	const struct balance *balance = period->balance;
	struct json_object *entry = json_put_object(list, NULL);

	json_put_text(
		entry, "name",
		label_of("%s %s", balance->user ? "UserBudget" : "Budget", balance->tres).text);
	json_put_text(entry, "tres", balance->tres);
	json_put_text(entry, "line", balance_source(balance).text);
	json_put_text(entry, "user", balance->user);
	json_put_text(entry, "account", balance->account);
	json_put_text(entry, "from", from_text(period->dates.from).text);
	json_put_text(entry, "until",
	              period->dates.until ? until_text(period->dates.until).text : NULL);
	json_put_time(entry, "ran_out", period->ran_out);
	return entry;
}

/* After replay_put_limits: a budget that ran out is a limit that was passed, too. */
void replay_put_budgets(struct json_object *document, const struct replay_report *report)
{
	struct json_object *list = json_put_array(document, "budgets");

	for (size_t i = 0; report->budgets && i < report->budgets->period_count; i++) {
		const struct budget_period *period = &report->budgets->periods[i];
		const uint64_t spent = (uint64_t)(period->spent / 60);
		const time_t now = report->history->until;
		const time_t end = period->dates.until ? MIN(period->dates.until, now) : now;
		struct json_object *entry = put_period(list, period);

		json_put_number(entry, "granted", period->balance->granted);
		json_put_number(entry, "spent", spent);
		if (!period->ran_out)
			continue;
		entry = put_period(json_object_object_get(document, "above"), period);
		json_put_text(entry, "pool", NULL);
		json_put_number(entry, "limit", period->balance->granted);
		json_put_number(entry, "peak", spent);
		json_put_number(entry, "seconds_above", (uint64_t)(end - period->ran_out));
		json_put_array(entry, "refused_jobs");
	}
}
