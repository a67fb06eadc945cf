#include "tools/report/balance.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/budget/wording.h"
#include "tools/slurm/controller.h"

enum { BAR_WIDTH = 20, STALE_S = 5 * LONGEST_LOOK_INTERVAL_S };

struct question {
	const struct viewer *viewer;
	const struct query *query;
	const struct site *site;
	const char *user; /* whom it is about; NULL for an account or everyone */
	const struct site_assoc *assocs;
	size_t assoc_count;
	bool is_own;
};

struct json_object *balance_put(struct json_object *array, const struct balance *balance,
                                bool shows_use)
{
	static const char *const states[] = {
		[BUDGET_OPEN] = "open", [BUDGET_TO_COME] = "to come", [BUDGET_ENDED] = "ended"};
	struct json_object *object = json_put_object(array, NULL);

	json_put_text(object, balance->user ? "user" : "account",
	              balance->user ? balance->user : balance->account);
	json_put_text(object, "tres", balance->tres);
	json_put_text(object, "period", balance->period ? period_name(balance->period) : NULL);
	json_put_text(object, "from", from_text(balance->dates.from).text);
	json_put_text(object, "until",
	              balance->dates.until ? until_text(balance->dates.until).text : NULL);
	json_put_text(object, "state", states[balance->state]);
	json_put_text(object, "when_spent", balance->demotes ? "demote" : "stop");
	json_put_text(object, "source", balance_source(balance).text);
	json_put_number(object, "granted", balance->granted);
	json_put_number(object, "spent", shows_use ? balance->spent : UINT64_MAX);
	json_put_number(object, "booked", shows_use ? balance->booked : UINT64_MAX);
	json_object_object_add(object, "left",
	                       shows_use ? json_object_new_int64(balance_left(balance)) : NULL);
	json_put_text(object, "text", balance_text(balance, shows_use).text);
	return object;
}

void balance_print_lines(FILE *out, struct json_object *parent)
{
	struct json_object *budget;

	for (size_t i = 0; (budget = json_item_at(parent, "budgets", i)); i++)
		output_line(out, "  %s (%s)", json_text_at(budget, "text"),
		            json_text_at(budget, "source"));
}

static bool sees_assoc(const struct question *question, const struct site_assoc *assoc)
{
	return question->is_own || viewer_sees_all_of(question->viewer, assoc->uid) ||
	       viewer_coordinates(question->viewer, assoc->account);
}

/* An account's budget concerns those in and below it, and its coordinators. */
static bool concerns(const struct question *question, const struct balance *balance)
{
	const char *account = question->query->account;

	if (account)
		return balance->account &&
		       (site_account_within(question->site, account, balance->account) ||
		        site_account_within(question->site, balance->account, account));
	if (!question->user)
		return true;
	if (balance->user)
		return strcasecmp(balance->user, question->user) == 0;
	for (size_t i = 0; i < question->assoc_count; i++)
		if (sees_assoc(question, &question->assocs[i]) &&
		    site_account_within(question->site, question->assocs[i].account,
		                        balance->account))
			return true;
	return !question->query->user && viewer_coordinates(question->viewer, balance->account);
}

static void put_budget(const struct question *question, const struct balance *balance,
                       struct json_object *array)
{
	const struct viewer *viewer = question->viewer;
	const struct site_assoc account = {.account = balance->account};

	if (balance->user) {
		if (question->is_own || viewer->sees_all ||
		    (question->assoc_count && viewer_sees_all_of(viewer, question->assocs->uid)))
			balance_put(array, balance, true);
		return;
	}
	if (!viewer_sees_limits(viewer, &account))
		return;

	struct json_object *object =
		balance_put(array, balance, viewer_sees_usage(viewer, &account));

	if (question->query->user || !(viewer_coordinates(viewer, balance->account) ||
	                               (viewer->sees_all && question->query->account)))
		return;

	struct json_object *users = json_put_array(object, "users");

	for (size_t i = 0; i < balance->spender_count; i++) {
		struct json_object *user = json_put_object(users, NULL);

		json_put_text(user, "user", balance->spenders[i].user);
		json_put_number(user, "spent", balance->spenders[i].spent);
	}
}

static int64_t number_at(struct json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

static struct amount_text hours_at(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key) ? hours_text(number_at(object, key))
	                                           : (struct amount_text){"-"};
}

/* '#' is spent, '+' is booked. */
static void append_bar(struct label *line, struct json_object *budget)
{
	const int64_t granted = number_at(budget, "granted"), spent = number_at(budget, "spent");
	char bar[BAR_WIDTH + 1] = "";

	for (int64_t i = 0; i < BAR_WIDTH; i++) {
		const int64_t middle = granted * (2 * i + 1) / (2 * BAR_WIDTH);

		bar[i] = '.';
		if (middle < spent + number_at(budget, "booked"))
			bar[i] = middle < spent ? '#' : '+';
	}
	text_append(line->text, sizeof(line->text), "[%s]  ", bar);
}

static struct label ending_of(struct json_object *budget, bool has_bar)
{
	const char *state = json_text_at(budget, "state"), *until = json_text_at(budget, "until");
	struct label line = {""};

	if (has_bar && json_object_object_get(budget, "spent"))
		append_bar(&line, budget);
	text_append(line.text, sizeof(line.text), "%s", until ? until : "-");
	if (strcmp(state, "to come") == 0)
		text_append(line.text, sizeof(line.text), "  begins on %s",
		            json_text_at(budget, "from"));
	else if (strcmp(state, "ended") == 0)
		text_append(line.text, sizeof(line.text), "  has ended");
	else if (json_object_object_get(budget, "spent") &&
	         number_at(budget, "spent") >= number_at(budget, "granted"))
		text_append(line.text, sizeof(line.text), "  spent: jobs %s",
		            strcmp(json_text_at(budget, "when_spent"), "demote") == 0
		                    ? "go on behind all others"
		                    : "wait");
	return line;
}

static void print_table(struct json_object *report, bool has_bars, FILE *out)
{
	int name_width = 12, tres_width = 4;
	struct json_object *budget, *user;

	for (size_t i = 0; (budget = json_item_at(report, "budgets", i)); i++) {
		const char *name =
			json_text_at(budget, json_text_at(budget, "user") ? "user" : "account");

		name_width = MAX(name_width, (int)(strlen("account ") + strlen(name)));
		tres_width = MAX(tres_width, (int)strlen(json_text_at(budget, "tres")));
	}
	output_line(out, "%-*s  %-*s %10s %10s %10s %10s  %*s", name_width, "HOURS OF", tres_width,
	            "TRES", "GRANTED", "SPENT", "BOOKED", "LEFT", has_bars ? BAR_WIDTH + 9 : 0,
	            "UNTIL");
	for (size_t i = 0; (budget = json_item_at(report, "budgets", i)); i++) {
		const char *kind = json_text_at(budget, "user") ? "user" : "account";

		output_line(out, "%s %-*s  %-*s %10s %10s %10s %10s  %s", kind,
		            name_width - (int)strlen(kind) - 1, json_text_at(budget, kind),
		            tres_width, json_text_at(budget, "tres"),
		            hours_at(budget, "granted").text, hours_at(budget, "spent").text,
		            hours_at(budget, "booked").text, hours_at(budget, "left").text,
		            ending_of(budget, has_bars).text);
		for (size_t j = 0; (user = json_item_at(budget, "users", j)); j++)
			output_line(out, "  %-*s %10s", name_width + tres_width + 11,
			            json_text_at(user, "user"), hours_at(user, "spent").text);
	}
}

static void print_report(const struct question *question, const struct balances *balances,
                         FILE *out)
{
	const char *format = question->query->format;
	struct json_object *report = json_object_new_object();

	json_put_text(report, "cluster", question->site->cluster);
	json_put_text(report, "as_of",
	              balances ? day_text(minute_of(balances->read_at)).text : NULL);

	struct json_object *budgets = json_put_array(report, "budgets");

	for (size_t i = 0; balances && i < balances->count; i++)
		if (concerns(question, &balances->items[i]))
			put_budget(question, &balances->items[i], budgets);
	if (format && strcmp(format, "json") == 0) {
		output_json(out, report);
		return;
	}
	if (json_object_array_length(budgets))
		print_table(report, format != NULL, out);
	else
		output_line(out, "There is no budget to show.");
	if (balances && time(NULL) - balances->read_at > STALE_S)
		output_line(out, "Jobs are counted up to %s only: steward status says why.",
		            json_text_at(report, "as_of"));
	json_object_put(report);
}

static bool may_ask(const struct question *question, struct error *err)
{
	const char *account = question->query->account;

	if (account && !site_find_account(question->site, account))
		return error_set(err, "cluster %s has no account %s", question->site->cluster,
		                 account);
	if (!question->query->user || question->is_own)
		return true;
	if (question->viewer->sees_all)
		return question->assoc_count ||
		       error_set(err, "%s has no association on cluster %s", question->user,
		                 question->site->cluster);
	for (size_t i = 0; i < question->assoc_count; i++)
		if (viewer_coordinates(question->viewer, question->assocs[i].account))
			return true;
	return error_set(
		err,
		"you may ask about yourself and the members of the accounts that you coordinate");
}

bool balance_report(const struct balances *balances, const struct viewer *viewer, const char *asker,
                    const struct query *query, FILE *out, struct error *err)
{
	struct question question = {viewer, query, .user = query->user};

	if (!query->user && !query->account && !viewer->sees_all)
		question.user = asker ? asker : "";

	const bool has_user = question.user && *question.user;
	struct site *site = controller_load_assocs(
		&(struct scope){.users = &question.user, .user_count = has_user}, err);

	if (!site)
		return false;
	question.site = site;
	if (has_user)
		question.assocs = site_user_assocs(site, question.user, &question.assoc_count);
	question.is_own = question.assoc_count && question.assocs->uid == viewer->uid;

	const bool allowed = may_ask(&question, err);

	if (allowed)
		print_report(&question, balances, out);
	site_destroy(site);
	return allowed;
}

void balance_print_metrics(const struct balances *balances, const char *cluster, FILE *out)
{
	static const char *const figures[][2] = {
		{"budget_granted_seconds",
	         "An account's TRES-seconds granted for the present period."},
		{"budget_spent_seconds", "An account's TRES-seconds spent in that period."},
		{"budget_booked_seconds", "An account's TRES-seconds booked by running jobs."},
		{"budget_left_seconds", "An account's TRES-seconds left for new jobs."},
	};

	for (size_t f = 0; balances && f < COUNT_OF(figures); f++) {
		output_metric(out, figures[f][0], "gauge", figures[f][1]);
		for (size_t i = 0; i < balances->count && balances->items[i].account; i++) {
			const struct balance *balance = &balances->items[i];
			const int64_t minutes[] = {(int64_t)balance->granted,
			                           (int64_t)balance->spent,
			                           (int64_t)balance->booked, balance_left(balance)};

			fprintf(out, "steward_%s", figures[f][0]);
			output_label(out, "{cluster", cluster);
			output_label(out, ",account", balance->account);
			output_label(out, ",tres", balance->tres);
			fprintf(out, "} %" PRId64 "\n", minutes[f] * 60);
		}
	}
}
