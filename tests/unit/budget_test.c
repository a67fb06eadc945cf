/* Budgets: the ledger, and the limits that the planner writes. */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/moment.h"
#include "common/base/text.h"
#include "common/budget/saved_balances.h"
#include "common/budget/spending.h"
#include "common/budget/wording.h"
#include "common/site/usage.h"
#include "tests/unit/plan_kit.h"
#include "tests/unit/policy_text.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

static time_t at(const char *text)
{
	time_t moment = 0;

	assert_true(moment_parse(text, 0, &moment));
	return moment;
}

/* A world with jobs in slurmdbd. */
struct books {
	struct world *world;
	struct job_run runs[400];
	size_t count;
	time_t now;
	double factor;
	struct closed_sums closed;
	struct balances *balances;
	void *scratch;
};

static int books_enter(void **state)
{
	struct books *books = *state = must_alloc(1, sizeof(*books));
	void *world;

	scratch_enter(&books->scratch);
	world_enter(&world);
	books->world = world;
	books->now = at("2027-03-30T12:00");
	books->factor = 1;
	books->world->cluster->config.enforces_safe = true;
	books->world->cluster->config.priority_type = "priority/multifactor";
	books->world->cluster->config.priority_weight_assoc = 1000;
	world_add_account(world, "labs", "root");
	world_add_account(world, "art", "labs");
	world_add_account(world, "bio", "labs");
	world_add_user(world, "ada", "art");
	world_add_user(world, "ada", "bio");
	world_add_user(world, "bob", "bio");
	return 0;
}

static int books_leave(void **state)
{
	struct books *books = *state;
	void *world = books->world;

	balances_destroy(books->balances);
	closed_sums_clear(&books->closed);
	world_leave(&world);
	scratch_leave(&books->scratch);
	free(books);
	return 0;
}

static void set_policy(struct books *books, const char *text)
{
	books->world->day = minute_of(books->now);
	world_set_policy(books->world, text);
}

static const struct tres_set *cpus_in(struct site *site, uint64_t amount)
{
	return site_intern_tres(site, &(struct tres_amount){TRES_ID_CPU, amount}, 1);
}

static struct job_run *add_run(struct books *books, const char *user, const char *account,
                               uint64_t cpus, time_t start, time_t end)
{
	struct job_run *run = &books->runs[books->count++];

	*run = (struct job_run){.cluster = "c1",
	                        .job_id = (uint32_t)books->count,
	                        .assoc_id = world_assoc(books->world, user, account)->id,
	                        .user = user,
	                        .account = account,
	                        .start_time = start,
	                        .end_time = end,
	                        .time_limit = 120,
	                        .allocated = cpus_in(books->world->database, cpus)};
	return run;
}

/* As the agent does it, with a ledger that has only its files. The balances go through theirs. */
static void look(struct books *books)
{
	const struct world *world = books->world;
	struct site *site = world->database;
	struct balances *balances = balances_list(world->view, site, world->cluster, books->now);
	struct ledger *ledger = ledger_create(".");
	struct reading reading = {books->now, midnight_of(books->now, -1),
	                          .since = midnight_of(books->now, -1)};
	struct error err;
	bool has_changed;

	site->config = world->cluster->config;
	assert_true(ledger_begin(ledger, balances, &reading, &err));
	for (const struct job_run *run = books->runs; run < books->runs + books->count; run++) {
		struct job_run seen = *run;

		seen.end_time = run->end_time > books->now ? 0 : run->end_time;
		if (run->start_time <= books->now &&
		    (!seen.end_time || seen.end_time >= reading.since))
			ledger_add(ledger, &seen,
			           account_path(site, run->account, &balances->arena),
			           books->factor);
	}
	assert_true(ledger_finish(ledger, true, &err));
	assert_true(balances_count(balances, world->view, site, ledger, &books->closed, &err));
	assert_true(balances_save(balances, ".", &has_changed, &err));
	ledger_destroy(ledger);
	balances_destroy(balances);
	balances_destroy(books->balances);
	books->balances = must_have(balances_load("."));
}

static const struct balance *balance_of(const struct books *books, const char *account,
                                        const char *user)
{
	size_t count;

	return balances_of(books->balances, account, user, &count);
}

static const struct plan *plan(struct books *books)
{
	struct world *world = books->world;

	plan_destroy(world->plan);
	return world->plan = plan_create(&(struct plan_input){.view = world->view,
	                                                      .database = world->database,
	                                                      .cluster = world->cluster,
	                                                      .owned = world->owned,
	                                                      .balances = books->balances,
	                                                      .now = books->now});
}

static size_t settle(struct books *books)
{
	look(books);

	const size_t count = plan(books)->changes.count;

	world_carry_out(books->world);
	assert_int_equal(plan(books)->changes.count, 0);
	return count;
}

static uint64_t limit_on(const struct books *books, const char *user, const char *account)
{
	return tres_set_get(world_assoc(books->world, user, account)->grp_tres_mins, TRES_ID_CPU);
}

static void one_line_gives_every_lab_its_hours_and_a_top_up_replaces_them(void **state)
{
	struct books *books = *state;

	set_policy(books,
	           "AccountName=labs AccountBudget=cpu=100h/month Budget=cpu=150h/month\n"
	           "AccountName=bio Budget=cpu=120h/month From=2027-03-20 Until=2027-03-31\n");
	add_run(books, "bob", "bio", 10, at("2027-02-28T23:00"), at("2027-03-01T01:00"));
	add_run(books, "ada", "bio", 30, at("2027-03-30T09:00"), at("2027-03-30T10:00"));
	add_run(books, "ada", "art", 4, at("2027-03-30T11:30"), 0);
	settle(books);
	assert_int_equal(books->balances->count, 3);
	assert_string_equal(
		balance_text(balance_of(books, "bio", NULL), true).text,
		"the budget of account bio has 80 of 120 cpu hours left until 2027-03-31");
	assert_string_equal(balance_of(books, "bio", NULL)->spenders[0].user, "ada");
	assert_int_equal(balance_of(books, "bio", NULL)->later, 100 * 60);
	assert_int_equal(balance_of(books, "art", NULL)->spent, 120);
	assert_int_equal(balance_of(books, "art", NULL)->booked, 360);
	assert_int_equal(balance_left(balance_of(books, "labs", NULL)), (150 - 40 - 8) * 60);
	assert_int_equal(limit_on(books, NULL, "bio"), 80 * 60);
	assert_int_equal(limit_on(books, NULL, "art"), 98 * 60);
	assert_int_equal(limit_on(books, NULL, "root"), AMOUNT_UNSET);
}

static void a_users_budget_spans_accounts_and_the_clusters_of_its_line(void **state)
{
	struct books *books = *state;

	set_policy(books, "ClusterName=DEFAULT Cluster=c1,c2 UserBudget=cpu=100h/month\n"
	                  "ClusterName=c3 UserBudget=cpu=100h/month\n");
	add_run(books, "ada", "art", 10, books->now, 0);
	add_run(books, "ada", "bio", 5, books->now - HOUR, 0)->cluster = "c2";
	add_run(books, "ada", "bio", 50, books->now - HOUR, 0)->cluster = "c3";
	settle(books);
	assert_int_equal(balance_left(balance_of(books, NULL, "ada")), 70 * 60);
	assert_int_equal(limit_on(books, "ada", "art"), 90 * 60);
	assert_int_equal(limit_on(books, "ada", "bio"), 70 * 60);
	assert_int_equal(limit_on(books, "root", "root"), AMOUNT_UNSET);
	world_apply(books->world, "Notify=no\n");
	assert_int_equal(limit_on(books, "ada", "art"), AMOUNT_UNSET);
}

static void an_allocation_lets_nothing_start_outside_its_dates(void **state)
{
	static const struct {
		const char *now;
		uint64_t limit;
	} steps[] = {{"2027-03-31T23:59", 0},
	             {"2027-04-01", 600},
	             {"2027-04-30T23:59", 600},
	             {"2027-05-01", 0},
	             {"2027-06-01", 60}};
	struct books *books = *state;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		books->now = at(steps[i].now);
		set_policy(books, "AccountName=art Budget=cpu=10h From=2027-04-01 Until=2027-04-30 "
		                  "WhenSpent=stop\n"
		                  "AccountName=art Budget=cpu=1h From=2027-06-01\n");
		settle(books);
		assert_int_equal(limit_on(books, NULL, "art"), steps[i].limit);
	}
}

static void demotion_reaches_those_with_a_priority_of_their_own_and_ends(void **state)
{
	static const char policy[] = "ClusterName=DEFAULT Priority=100\nUserName=bob Priority=500\n"
				     "AccountName=bio Budget=cpu=1h/month WhenSpent=demote\n";
	struct books *books = *state;

	set_policy(books, policy);
	settle(books);
	add_run(books, "ada", "bio", 1, books->now - HOUR, books->now);
	assert_int_equal(settle(books), 2);
	assert_int_equal(world_assoc(books->world, NULL, "bio")->priority, 0);
	assert_int_equal(world_assoc(books->world, "bob", "bio")->priority, 0);
	assert_int_equal(limit_on(books, NULL, "bio"), AMOUNT_UNSET);
	assert_int_equal(world_plan(books->world)->changes.count, 0); /* with no figures */
	books->now = at("2027-04-01");
	settle(books);
	assert_int_equal(world_assoc(books->world, NULL, "bio")->priority, COUNT_UNSET);
	assert_int_equal(world_assoc(books->world, "bob", "bio")->priority, 500);
}

static void a_line_that_cannot_hold_is_an_error_and_ends_no_job(void **state)
{
	struct books *books = *state;
	struct world *world = books->world;

	set_policy(books, "AccountName=art Budget=cpu=1h/month\n");
	settle(books);
	world->cluster->config.enforces_safe = false;
	assert_says(&plan(books)->errors,
	            "p.conf:1: this budget cannot hold: Slurm would end running jobs. Add safe");
	assert_int_equal(world->plan->changes.count, 1);
	assert_false(value_is_set(&world->plan->changes.items->after));

	world->cluster->config.enforces_safe = true;
	value_put_assoc(world->database, world_assoc(world, NULL, "art"),
	                &(struct setting){FIELD_GRP_TRES_MINS, TRES_ID_CPU, .number = 7});
	assert_int_equal(plan(books)->changes.count, 0);
	assert_says(&world->plan->errors, "where someone else has set GrpTRESMins");

	set_policy(books,
	           "AccountName=bio Budget=cpu=1h/month WhenSpent=demote\n"
	           "AccountName=labs Budget=cpu=1h/month,gres/fpga=1h/month GrpTRESMins=cpu=5\n");
	assert_says(&plan(books)->errors, "Priority=100");
	assert_says(&plan(books)->errors, "Remove one of the two");
	assert_says(&plan(books)->errors, "AccountingStorageTRES=gres/fpga");
}

/* slurmdbd purges all that has ended, at random, and the factor of what it keeps is changed. */
static void the_ledger_equals_the_sum_of_all_jobs_whatever_is_purged(void **state)
{
	struct books *books = *state;
	const time_t from = at("2027-03-22T08:30");
	struct job_run all[COUNT_OF(books->runs)];
	uint64_t seed = 7;

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		const time_t start = from - 2 * DAY + random_below(&seed, 20 * DAY);
		struct job_run *run =
			add_run(books, "ada", i % 2 ? "art" : "bio", 1 + random_below(&seed, 64),
		                start, start + random_below(&seed, i % 9 ? HOUR : 4 * DAY));

		run->time_limit = 5 * 24 * 60;
		all[i] = *run;
	}
	for (books->now = from + 3 * DAY; books->now < from + 20 * DAY;
	     books->now += random_below(&seed, 3 * DAY)) {
		uint64_t seconds = 0;
		size_t kept = 0;

		for (size_t i = 0; i < COUNT_OF(all); i++)
			seconds += all[i].allocated->items[0].amount *
			           (uint64_t)MAX(0, MIN(all[i].end_time, books->now) -
			                                    MAX(all[i].start_time, from));
		set_policy(books, "AccountName=labs Budget=cpu=9000h From=2027-03-22T08:30\n");
		look(books);
		assert_int_equal(balance_of(books, "labs", NULL)->spent, seconds / 60);
		books->factor = 3;
		look(books);
		assert_int_equal(balance_of(books, "labs", NULL)->spent, seconds / 60);
		books->factor = 1;
		for (size_t i = 0; i < books->count; i++)
			if (books->runs[i].end_time > books->now || random_below(&seed, 2))
				books->runs[kept++] = books->runs[i];
		books->count = kept;
	}
}

static void an_allocation_from_long_ago_costs_few_files(void **state)
{
	struct books *books = *state;
	glob_t files;

	set_policy(books, "AccountName=art Budget=cpu=9000h From=1960-01-01\n");
	add_run(books, "ada", "art", 2, at("2020-05-05T23:00"), at("2020-05-06T01:00"));
	look(books);
	assert_int_equal(balance_of(books, "art", NULL)->spent, 240);
	assert_int_equal(glob("ledger/*", 0, NULL, &files), 0);
	assert_int_equal(files.gl_pathc, 4);
	globfree(&files);
}

/* A month under Slurm's default decay. Each hour a job takes a little more than the budget gives,
 * if Slurm's rule lets it. */
static void a_month_of_decay_takes_under_100_writes_and_stays_within_2_percent(void **state)
{
	enum { GRANTED = 600000, JOB = 900 };
	struct books *books = *state;
	struct site *site = books->world->database;
	double counter = GRANTED / 3.0, spent = 0;
	uint64_t standing = AMOUNT_UNSET;
	unsigned writes = 0;

	site->config = (struct site_config){.decay_half_life = 7 * DAY, .calc_period = 300};
	for (int hour = 0; hour < 31 * 24; hour++) {
		struct budget_assoc held = {.assoc = world_assoc(books->world, NULL, "art")};
		struct balance balance = {.tres_id = TRES_ID_CPU,
		                          .granted = GRANTED,
		                          .assocs = &held,
		                          .assoc_count = 1};

		usage_add(site, (struct usage_key){.holder.assoc = held.assoc})->spent_minutes =
			cpus_in(site, (uint64_t)counter);
		balance_set_limits(&balance, site, spent, 0);
		/* The most that other budgets' plans could make it. */
		if (balance_drift(&(struct balances){.decays = true}, &balance, &held, standing) >=
		    (hour < 600 ? DRIFT_SOME : DRIFT_DUE)) {
			standing = held.limit;
			writes++;
		}
		counter *= exp2(-1.0 / (7 * 24));
		if (counter + JOB <= (double)standing) {
			counter += JOB;
			spent += JOB;
		}
	}
	assert_true(writes >= 30 && writes <= 100);
	assert_true((uint64_t)spent >= GRANTED * 99 / 100);
	assert_true((uint64_t)spent <= GRANTED * 102 / 100);
}

/* 200 minutes without decay, and jobs of 8 CPUs for a minute, which end after 45 s. Whichever of
 * them slurmdbd has not seen start or end, the limit stays at 200. */
static void jobs_that_only_one_daemon_has_seen_cause_no_write(void **state)
{
	static const struct {
		uint64_t counter, booked_there, in_use; /* by slurmctld */
		double spent, booked, running;          /* by slurmdbd */
	} moments[] = {
		{0, 128, 128, 2, 6, 8},      /* 15 of 16 starts are on their way */
		{96, 0, 0, 116, 12, 128},    /* the ends */
		{96, 104, 104, 98, 30, 128}, /* the ends, and the next starts */
		{0, 128, 128, 96, 0, 0},     /* slurmdbd was read after the ends */
	};
	struct books *books = *state;
	struct site *site = books->world->database;
	const struct balances steady = {0};

	site->config = (struct site_config){.calc_period = 60};
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		struct budget_assoc held = {.assoc = world_assoc(books->world, NULL, "art"),
		                            .booked = moments[i].booked,
		                            .running = moments[i].running};
		struct balance balance = {
			.tres_id = TRES_ID_CPU, .granted = 200, .assocs = &held, .assoc_count = 1};

		*usage_add(site, (struct usage_key){.holder.assoc = held.assoc}) =
			(struct usage){.spent_minutes = cpus_in(site, moments[i].counter),
		                       .booked_minutes = cpus_in(site, moments[i].booked_there),
		                       .tres = cpus_in(site, moments[i].in_use)};
		balance_set_limits(&balance, site, moments[i].spent, held.booked);
		assert_int_not_equal(held.limit, 200);
		assert_int_equal(balance_drift(&steady, &balance, &held, 200), DRIFT_NONE);
		assert_int_equal(balance_drift(&steady, &balance, &held, 500), DRIFT_DUE);
	}
}

static void no_limit_is_raised_while_slurmdbd_lacks_jobs(void **state)
{
	const struct balances lacking = {.lacks_jobs = true};
	const struct balance balance = {.granted = 200};
	const struct budget_assoc held = {.limit = 100, .is_idle = true};

	(void)state;
	assert_int_equal(balance_drift(&lacking, &balance, &held, 0), DRIFT_NONE);
	assert_int_equal(balance_drift(&lacking, &balance, &held, 50), DRIFT_NONE);
	assert_int_equal(balance_drift(&lacking, &balance, &held, 150), DRIFT_DUE);
	assert_int_equal(balance_drift(&lacking, &balance, &held, AMOUNT_UNSET), DRIFT_DUE);
}

static void the_open_days_leave_no_past_files(void **state)
{
	struct books *books = *state;
	glob_t files;

	set_policy(books, "AccountName=art Budget=cpu=9000h/year\n");
	for (int day = 0; day < 8; day++, books->now += DAY) {
		for (books->count = 0; books->count < COUNT_OF(books->runs);)
			add_run(books, "ada", "art", 1, books->now - HOUR, books->now);
		look(books);
	}
	assert_int_equal(glob("ledger-open*", 0, NULL, &files), 0);
	assert_int_equal(files.gl_pathc, 1);
	globfree(&files);
}

static void a_cut_file_of_balances_is_not_used(void **state)
{
	struct books *books = *state;

	set_policy(books, "ClusterName=DEFAULT AccountBudget=cpu=1h/week UserBudget=cpu=1h/week\n");
	look(books);
	for (off_t size = 200; size > 0; size--) {
		assert_int_equal(truncate("balances", size), 0);
		assert_null(balances_load("."));
	}
}

#define BOOKS_TEST(test) cmocka_unit_test_setup_teardown(test, books_enter, books_leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		BOOKS_TEST(one_line_gives_every_lab_its_hours_and_a_top_up_replaces_them),
		BOOKS_TEST(a_users_budget_spans_accounts_and_the_clusters_of_its_line),
		BOOKS_TEST(an_allocation_lets_nothing_start_outside_its_dates),
		BOOKS_TEST(demotion_reaches_those_with_a_priority_of_their_own_and_ends),
		BOOKS_TEST(a_line_that_cannot_hold_is_an_error_and_ends_no_job),
		BOOKS_TEST(the_ledger_equals_the_sum_of_all_jobs_whatever_is_purged),
		BOOKS_TEST(a_month_of_decay_takes_under_100_writes_and_stays_within_2_percent),
		BOOKS_TEST(an_allocation_from_long_ago_costs_few_files),
		BOOKS_TEST(jobs_that_only_one_daemon_has_seen_cause_no_write),
		cmocka_unit_test(no_limit_is_raised_while_slurmdbd_lacks_jobs),
		BOOKS_TEST(the_open_days_leave_no_past_files),
		BOOKS_TEST(a_cut_file_of_balances_is_not_used),
	};

	/* Its clocks change on 2027-03-28. */
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
