#include "tests/unit/hook_kit.h"

#include "plugins/decide/choice.h"

#define JOB(...) ((struct job_request){.uid = ADA, __VA_ARGS__})

/* The account that the hook writes into a job that it passes without a word; "" if none. */
static const char *written(struct stage *stage, struct job_request request)
{
	const struct verdict *verdict = stage_submit(stage, request);

	assert_string_equal(verdict->message, "");
	assert_int_equal(verdict->action, ACTION_PASS);
	return verdict->account ? verdict->account : "";
}

static void assert_verdict(const struct verdict *verdict, enum action action, const char *words)
{
	assert_contains(verdict->message, words);
	assert_int_equal(verdict->action, action);
}

static void add_ada(struct stage *stage, const char *account, const char *partition)
{
	stage_member(stage, "ada", ADA, account, partition);
}

static void the_first_valid_account_wins(void **state)
{
	add_ada(*state, "lab", "std");
	add_ada(*state, "art", NULL);
	add_ada(*state, "lab-amd", NULL);
	assert_string_equal(written(*state, JOB()), "");
	assert_string_equal(written(*state, JOB(.partitions = "amd")), "art");
	add_ada(*state, "zoo", "amd");
	assert_string_equal(written(*state, JOB(.partitions = "amd")), "zoo");
	stage_policy(*state, "PartitionName=amd DefaultAccount=gone,lab,%a-amd\n"
	                     "PartitionName=std DefaultAccount=art");
	assert_string_equal(written(*state, JOB(.partitions = "amd")), "lab-amd");
	assert_string_equal(written(*state, JOB()), "art");
	stage_policy(*state, "PartitionName=amd DefaultAccount=%a-amd\n"
	                     "UserName=ada Partition=amd DefaultAccount=art");
	assert_string_equal(written(*state, JOB(.partitions = "amd")), "art");
	assert_string_equal(written(*state, JOB(.partitions = "amd", .account = "ZOO")), "");
}

static void a_closed_partition_stands_for_its_alternate(void **state)
{
	add_ada(*state, "lab", "std");
	add_ada(*state, "art", "amd");
	stage_partition(*state, "std")->takes_jobs = false;
	assert_string_equal(written(*state, JOB(.partitions = "std,amd")), "art");
	stage_partition(*state, "std")->alternate = "amd";
	assert_string_equal(written(*state, JOB()), "art");
	stage_partition(*state, "amd")->takes_jobs = false;
	stage_partition(*state, "amd")->alternate = "std";
	assert_string_equal(written(*state, JOB()), "");
}

static void what_the_snapshot_lacks_is_left_to_slurm(void **state)
{
	add_ada(*state, "lab", "std");
	add_ada(*state, "art", "amd");
	assert_string_equal(written(*state, JOB(.partitions = "amd,new")), "");
	assert_string_equal(written(*state, JOB(.partitions = "amd", .qos = "new")), "");
	assert_string_equal(written(*state, JOB(.partitions = "amd", .reservation = "new")), "");
}

static void advice_names_the_nearest_options_that_work(void **state)
{
	stage_member(*state, "ada", ADA, "lab", "amd")->qos = "fast,normal";
	assert_verdict(stage_submit(*state, JOB()), ACTION_ADVISE, "Submit with: -p amd -A lab");
	assert_verdict(stage_submit(*state, JOB(.account = "nope")), ACTION_ADVISE,
	               "on c1. Submit with: -p amd -A lab");
	stage_partition(*state, "amd")->allow_qos = "fast";
	assert_verdict(stage_submit(*state, JOB()), ACTION_ADVISE, "-p amd -A lab -q fast");
	stage_member(*state, "ada", ADA, "art", "amd")->qos = "fast";
	assert_verdict(stage_submit(*state, JOB(.partitions = "amd", .account = "lab")),
	               ACTION_ADVISE, "You can use: art. Submit with: -p amd -A lab -q fast");
}

static void advice_offers_no_partition_that_may_be_closed_or_hidden(void **state)
{
	struct stage *stage = *state;

	add_ada(stage, "lab", NULL);
	stage_partition(stage, "std")->deny_accounts = "lab";
	assert_verdict(stage_submit(stage, JOB()), ACTION_ADVISE, "Submit with: -p amd -A lab");
	stage_partition(stage, "amd")->allow_groups = "owners";
	assert_verdict(stage_submit(stage, JOB()), ACTION_ADVISE, "Ask your cluster's admins.");
	stage_partition(stage, "amd")->allow_groups = NULL;
	stage->site->config.hides_partitions = true;
	assert_verdict(stage_submit(stage, JOB()), ACTION_ADVISE, "Ask your cluster's admins.");
}

static void reservations_narrow_the_choice(void **state)
{
	add_ada(*state, "lab", NULL);
	add_ada(*state, "art", "amd");
	stage_member(*state, "ada", ADA, "zoo", NULL)->qos = "fast";
	stage_member(*state, "root", 0, "root", NULL);
	stage_reservation(*state, (struct site_reservation){"one", "amd", .accounts = "art,zoo"});
	stage_reservation(*state, (struct site_reservation){"two", "amd", .accounts = "-lab"});
	stage_reservation(*state, (struct site_reservation){"hot", .qos = "-normal"});
	assert_string_equal(written(*state, JOB(.reservation = "one")), "art");
	assert_string_equal(written(*state, JOB(.reservation = "one,two")), "zoo");
	assert_string_equal(written(*state, JOB(.reservation = "hot")), "zoo");
	assert_string_equal(written(*state, (struct job_request){.reservation = "one"}), "");
	assert_verdict(stage_submit(*state, JOB(.reservation = "one", .account = "lab")),
	               ACTION_ADVISE,
	               "account lab cannot use reservation one. You can use: art, zoo.");
}

static void a_default_qos_that_a_job_cannot_have_rules_the_account_out(void **state)
{
	stage_member(*state, "ada", ADA, "lab", NULL)->qos = "fast";
	add_ada(*state, "art", NULL);
	stage_reservation(*state, (struct site_reservation){"one", .accounts = "root"});
	stage_qos(*state, "fast")->flags = "RequiresReservation";
	assert_string_equal(written(*state, JOB()), "art");
	assert_string_equal(written(*state, JOB(.reservation = "one")), "");
	assert_contains(stage_submit(*state, JOB(.account = "lab", .qos = "fast"))->message,
	                "account lab can use QOS fast only in a reservation (--reservation).");
	stage_qos(*state, "fast")->flags = "Relative";
	stage_partition(*state, "amd")->qos = "fast";
	assert_string_equal(written(*state, JOB(.reservation = "one")), "art");
}

static const char *given_qos(struct stage *stage, struct job_request request)
{
	written(stage, request);
	return stage->verdict.qos;
}

static void a_job_gets_the_first_default_qos_of_its_partition_that_it_can_have(void **state)
{
	struct stage *stage = *state;

	stage_qos(stage, "owner");
	stage_member(stage, "ada", ADA, "lab", NULL)->qos = "fast,normal";
	stage_member(stage, "ada", ADA, "art", NULL)->qos = "fast,normal,owner";
	stage_member(stage, "ada", ADA, "zoo", NULL)->qos = "normal";
	stage_policy(stage, "PartitionName=amd DefaultQOS=gone,owner,fast");
	assert_string_equal(given_qos(stage, JOB()), "");
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd")), "fast");
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd", .account = "art")), "owner");
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd", .account = "zoo")), "");
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd", .qos = "normal")), "");
	assert_string_equal(stage_update(stage, JOB(.partitions = "amd"))->qos, "");
	assert_string_equal(given_qos(stage, JOB(.partitions = "std,amd")), "fast");
	stage_partition(stage, "std")->deny_qos = "fast";
	assert_string_equal(given_qos(stage, JOB(.partitions = "std,amd")), "");
	stage_qos(stage, "owner")->flags = "RequiresReservation";
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd", .account = "art")), "fast");
}

static void each_account_is_judged_with_the_qos_that_the_job_would_get(void **state)
{
	struct stage *stage = *state;

	stage_member(stage, "ada", ADA, "lab", NULL)->qos = "normal";
	stage_member(stage, "ada", ADA, "art", NULL)->qos = "fast,normal";
	stage_partition(stage, "amd")->allow_qos = "fast";
	assert_verdict(stage_submit(stage, JOB(.partitions = "amd")), ACTION_ADVISE,
	               "Submit with: -p amd -A art -q fast");
	stage_policy(stage, "PartitionName=amd DefaultQOS=fast");
	assert_string_equal(written(stage, JOB(.partitions = "amd")), "art");
	assert_string_equal(stage->verdict.qos, "fast");
	assert_verdict(
		stage_submit(stage, JOB(.partitions = "amd", .account = "art", .qos = "normal")),
		ACTION_ADVISE, "Submit with: -p amd -A art -q fast");
}

static void a_stale_snapshot_gives_a_qos_only_where_the_job_would_fail_without(void **state)
{
	struct stage *stage = *state;

	stage_member(stage, "ada", ADA, "lab", NULL)->qos = "fast,normal";
	stage_policy(stage, "PartitionName=amd DefaultQOS=fast");
	stage->freshness = FRESHNESS_STALE;
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd")), "");
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd", .account = "lab")), "");
	stage_partition(stage, "amd")->allow_qos = "fast";
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd")), "fast");
	assert_string_equal(given_qos(stage, JOB(.partitions = "amd", .account = "lab")), "fast");
}

static void unique_refuses_only_what_the_default_cannot_run(void **state)
{
	add_ada(*state, "lab", NULL);
	add_ada(*state, "art", NULL);
	add_ada(*state, "zoo", NULL);
	stage_partition(*state, "amd")->deny_accounts = "lab";
	assert_string_equal(written(*state, JOB(.partitions = "std,amd")), "art");
	stage_policy(*state, "ClusterName=c1 AccountChoice=unique");
	assert_verdict(stage_submit(*state, JOB(.partitions = "amd")), ACTION_REFUSE_AMBIGUOUS,
	               "Name one with -A: art, zoo.");
	assert_verdict(stage_submit(*state, JOB(.partitions = "std,amd")), ACTION_ADVISE,
	               "account lab cannot use all of partitions std,amd");
}

static void a_snapshot_that_is_behind_refuses_and_delays_nothing(void **state)
{
	struct stage *stage = *state;

	add_ada(stage, "lab", "std");
	add_ada(stage, "art", NULL);
	add_ada(stage, "zoo", NULL);
	stage_policy(stage, "ClusterName=c1 AccountChoice=unique UserCap=cpu=1\n"
	                    "GroupName=DEFAULT Account=lab\nPartitionName=std DefaultAccount=zoo");
	assert_int_equal(stage_submit(stage, (struct job_request){.uid = BOB})->action,
	                 ACTION_ASK_AGENT);
	stage->freshness = FRESHNESS_RECENT;
	assert_int_equal(stage_submit(stage, (struct job_request){.uid = BOB})->action,
	                 ACTION_ADVISE);
	assert_int_equal(stage_submit(stage, JOB(.partitions = "amd"))->action, ACTION_ADVISE);
	assert_string_equal(written(stage, JOB(.size.cpus = 9)), "zoo");
	stage->freshness = FRESHNESS_STALE;
	assert_string_equal(written(stage, JOB(.size.cpus = 9)), "");
	assert_int_equal(stage_update(stage, JOB(.size.cpus = 9))->action, ACTION_PASS);
}

static void the_names_of_one_uid_are_one_user(void **state)
{
	add_ada(*state, "lab", NULL);
	stage_member(*state, "ada2", ADA, "art", NULL);
	stage_partition(*state, "labs")->allow_accounts = "lab";
	stage_partition(*state, "arts")->allow_accounts = "art";
	assert_string_equal(written(*state, JOB()), "");
	assert_string_equal(written(*state, JOB(.account = "art")), "");
	/* Either default may be the one that Slurm takes. */
	assert_string_equal(written(*state, JOB(.partitions = "labs")), "lab");
	assert_string_equal(written(*state, JOB(.partitions = "arts")), "art");
}

static void an_update_gets_advice_but_never_an_account(void **state)
{
	add_ada(*state, "lab", "std");
	add_ada(*state, "art", NULL);

	const struct verdict *verdict = stage_update(*state, JOB(.partitions = "amd"));

	assert_verdict(verdict, ACTION_ADVISE, "add Account=art.");
	assert_null(verdict->account);
	assert_int_equal(stage_update(*state, JOB(.partitions = "std"))->action, ACTION_PASS);
	assert_int_equal(stage_update(*state, JOB(.partitions = "amd", .account = "art"))->action,
	                 ACTION_PASS);
}

static const char *const accounts[] = {"a", "b", "c", "d", "e"};
static const char *const places[] = {NULL, "std", "amd"};

/* The rules of the manual, read off the site. */
static const struct site_assoc *model_assoc(struct stage *stage, const char *account,
                                            const char *partition)
{
	const struct site_assoc *bound = site_find_assoc(stage->site, "ada", account, partition);
	const struct site_assoc *assoc =
		bound ? bound : site_find_assoc(stage->site, "ada", account, NULL);
	const struct site_partition *rules = stage_partition(stage, partition);

	if (!assoc || text_list_has(rules->deny_accounts, account) ||
	    text_list_has(rules->deny_qos, assoc->qos))
		return NULL;
	return assoc;
}

static const char *model_choice(struct stage *stage, const char *partition,
                                const char *const desired[3])
{
	for (size_t i = 0; i < 3; i++)
		if (model_assoc(stage, desired[i], partition))
			return desired[i];
	for (int must_be_bound = 1; must_be_bound >= 0; must_be_bound--) {
		for (size_t i = 0; i < COUNT_OF(accounts); i++) {
			const struct site_assoc *assoc = model_assoc(stage, accounts[i], partition);

			if (assoc && (assoc->partition || !must_be_bound))
				return accounts[i];
		}
	}
	return NULL;
}

/* Gives the default account. */
static const char *make_random_site(struct stage *stage, uint64_t *seed)
{
	const char *usual = NULL;

	for (uint32_t tries = 1 + random_below(seed, 7); tries; tries--) {
		const char *account = accounts[random_below(seed, COUNT_OF(accounts))];
		const char *place = places[random_below(seed, COUNT_OF(places))];

		if (!site_find_assoc(stage->site, "ada", account, place))
			stage_member(stage, "ada", ADA, account, place)->qos =
				random_below(seed, 4) ? "normal" : "fast";
		usual = usual ? usual : account;
	}
	stage_partition(stage, "amd")->deny_accounts =
		accounts[random_below(seed, COUNT_OF(accounts))];
	stage_partition(stage, "amd")->deny_qos = random_below(seed, 2) ? "fast" : NULL;
	return usual;
}

static void the_choice_is_that_of_a_plain_model(void **state)
{
	size_t moved = 0, lost = 0;

	for (uint64_t round = 1; round <= 3000; round++) {
		uint64_t seed = round;
		const char *desired[3];

		stage_enter(state);
		desired[2] = make_random_site(*state, &seed);
		desired[0] = accounts[random_below(&seed, COUNT_OF(accounts))];
		desired[1] = accounts[random_below(&seed, COUNT_OF(accounts))];

		char *policy = must_format("UserName=ada Partition=amd "
		                           "DefaultAccount=%s\nPartitionName=amd DefaultAccount=%s",
		                           desired[0], desired[1]);
		const char *expected = model_choice(*state, "amd", desired);

		stage_policy(*state, policy);

		const struct verdict *verdict = stage_submit(*state, JOB(.partitions = "amd"));

		assert_int_equal(verdict->action, expected ? ACTION_PASS : ACTION_ADVISE);
		assert_string_equal(verdict->account ? verdict->account : desired[2],
		                    expected ? expected : desired[2]);
		moved += verdict->account != NULL;
		lost += !expected;
		free(policy);
		stage_leave(state);
	}
	assert_true(moved > 300 && lost > 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGE_TEST(the_first_valid_account_wins),
		STAGE_TEST(a_closed_partition_stands_for_its_alternate),
		STAGE_TEST(what_the_snapshot_lacks_is_left_to_slurm),
		STAGE_TEST(advice_names_the_nearest_options_that_work),
		STAGE_TEST(advice_offers_no_partition_that_may_be_closed_or_hidden),
		STAGE_TEST(reservations_narrow_the_choice),
		STAGE_TEST(a_default_qos_that_a_job_cannot_have_rules_the_account_out),
		STAGE_TEST(a_job_gets_the_first_default_qos_of_its_partition_that_it_can_have),
		STAGE_TEST(each_account_is_judged_with_the_qos_that_the_job_would_get),
		STAGE_TEST(a_stale_snapshot_gives_a_qos_only_where_the_job_would_fail_without),
		STAGE_TEST(unique_refuses_only_what_the_default_cannot_run),
		STAGE_TEST(a_snapshot_that_is_behind_refuses_and_delays_nothing),
		STAGE_TEST(the_names_of_one_uid_are_one_user),
		STAGE_TEST(an_update_gets_advice_but_never_an_account),
		cmocka_unit_test(the_choice_is_that_of_a_plain_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
