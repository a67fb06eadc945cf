/* What a policy says about one cluster on one day. */
#include "tests/unit/kit.h"
#include "tests/unit/policy_text.h"

#define DEFAULTS                                                                                   \
	"mode 0 choice 0 scope 1 oversize 0 qos 2 notify 0 uid 1000 timeout 30 share 1000 port "   \
	"0\n"

static void assert_view(const char *text, const char *cluster, day_t day, const char *expected)
{
	struct policy *policy = text ? text_to_policy(text) : NULL;
	char *actual = view_to_text(policy, cluster, day);

	assert_string_equal(actual, expected);
	free(actual);
	policy_destroy(policy);
}

static void no_policy_gives_the_defaults(void **state)
{
	(void)state;
	assert_view(NULL, "c1", 20270101, DEFAULTS);
}

static void every_setting_reaches_its_field(void **state)
{
	static const char text[] =
		"Mode=off AccountChoice=unique CapScope=association Oversize=pend CapQOS=yes "
		"Notify=yes\n"
		"MinUid=70000 EnrollTimeout=5 AmountPerShare=5000M Port=6820\n"
		"AllowGroups=Bio DenyUsers=svc FallbackAccount=Guests Contact=Kim\n"
		"ClusterName=c2 Mode=shadow CapQOS=no Port=none AllowGroups=all DenyUsers=none \\\n"
		"  FallbackAccount=none\n";

	(void)state;
	assert_view(text, "c1", 20270101,
	            "mode 2 choice 1 scope 0 oversize 1 qos 1 notify 1 uid 70000 timeout 5 "
	            "share 5000000000 port 6820\n"
	            "every cluster: allow_groups Bio\nevery cluster: deny_users svc\n"
	            "every cluster: fallback_account guests\nevery cluster: contact Kim\n");
	assert_view(text, "C2", 20270101,
	            "mode 1 choice 1 scope 0 oversize 1 qos 0 notify 1 uid 70000 timeout 5 "
	            "share 5000000000 port 0\nevery cluster: contact Kim\n");
}

static void every_key_reaches_its_field(void **state)
{
	(void)state;
	assert_view("ClusterName=c1 UserCap=mem=1G,core=2 GrpJobs=1/cpu GrpSubmitJobs=2/node\n"
	            "ClusterName=DEFAULT UserCap=cpu=9,node=25% MaxJobsPerUser=3\n"
	            "AccountName=A Parent=p Fairshare=4 Description=d Organization=o DefaultQOS=q\n"
	            "AccountName=a QOS=r QOS+=s QOS-=t UserFairshare=parent\n"
	            "UserName=Bob MaxSubmitJobsPerUser=unlimited DefaultAccount=x\n"
	            "UserName=bob Partition=P,q DefaultAccount=y,z\n"
	            "PartitionName=P DefaultAccount=%a-p,%a GrpJobs=5/core\n"
	            "GroupName=z Account=b Partition=P,q\n"
	            "GroupName=default Account=%g Parent=p\n"
	            "GroupName=y Account=c Cluster=c2\n",
	            "c1", 20270101,
	            DEFAULTS "cluster c1: cpu 2 cores\ncluster c1: mem 1024\n"
	                     "every cluster: node 2500/10000\nevery cluster: max_jobs 3\n"
	                     "cluster c1: grp_jobs 1/cpu\ncluster c1: grp_submit_jobs 2/node\n"
	                     "account a: user_fairshare 0 parent\naccount a: fairshare 4\n"
	                     "account a: parent p\naccount a: description d\n"
	                     "account a: organization o\naccount a: default_qos q\n"
	                     "account a: qos r\naccount a: qos_added s\naccount a: qos_removed t\n"
	                     "user Bob: max_submit_jobs 0 unlimited\nuser Bob: anywhere x\n"
	                     "user bob: P y,z\nuser bob: q y,z\n"
	                     "partition P: grp_jobs 5/core\npartition P: default_accounts %a-p,%a\n"
	                     "group z: b on P below -\ngroup z: b on q below -\n"
	                     "group -: %g on - below p\n");
}

static void an_investment_serves_from_its_first_day_through_its_last(void **state)
{
	static const char text[] =
		"InvestmentName=i Account=A Amount=30K Cluster=c1 From=2025-03-01 Until=2030-02-28";

	(void)state;
	assert_view(text, "c1", 20250228, DEFAULTS "has investments\n");
	assert_view(text, "c1", 20250301, DEFAULTS "investment i: a 30000\nhas investments\n");
	assert_view(text, "c1", 20300228, DEFAULTS "investment i: a 30000\nhas investments\n");
	assert_view(text, "c1", 20300301, DEFAULTS "has investments\n");
	assert_view(text, "c2", 20270101, DEFAULTS);
}

static void a_value_knows_its_line(void **state)
{
	struct policy *policy = text_to_policy("UserName=zed QOS=a\nUserName=Al QOS=a\n"
	                                       "UserName=al Until=2027-01-31 \\\n UserCap=cpu=4\n");
	struct view *view = view_create(policy, "c1", 20270101);
	const struct rules *rules = rules_find(&view->users, "AL");

	(void)state;
	assert_int_equal(rules->origin.line, 2);
	assert_string_equal(rules->limits[0].origin.file, "f");
	assert_int_equal(rules->limits[0].origin.line, 4);
	assert_int_equal(rules->limits[0].origin.until, 20270131);
	assert_null(rules_limit(rules, FIELD_MAX_JOBS_PER_USER, NULL)->origin.file);
	assert_null(rules_find(&view->users, "bob"));
	assert_null(rules_find(&view->accounts, "al"));
	view_destroy(view);
	policy_destroy(policy);
}

static void days_follow_the_local_calendar(void **state)
{
	(void)state;
	setenv("TZ", "TEST-2", 1);
	tzset();
	assert_int_equal(day_of(22 * 3600 - 1), 19700101);
	assert_int_equal(day_of(22 * 3600), 19700102);
	assert_int_equal(day_after(20280228), 20280229);
	assert_int_equal(day_after(21000228), 21000301);
	assert_int_equal(day_after(20271231), 20280101);
	assert_string_equal(day_text(20270104).text, "2027-01-04");
}

static bool is_blocked_at(const struct policy *policy, day_t when)
{
	struct view *view = view_create(policy, "c1", when);
	const struct rules *rules = rules_find(&view->users, "a");
	const bool is_blocked = rules && rules->blocked.text;

	view_destroy(view);
	return is_blocked;
}

static void a_line_with_times_holds_from_the_first_up_to_the_second(void **state)
{
	static const char text[] =
		"UserName=a Blocked=why From=2027-01-30T09:30 Until=2027-01-31T17:00\n"
		"UserName=a Blocked=no From=\"2027-01-31 17:00\"\n";
	struct names errors = {0};
	struct policy *policy = policy_parse("p.conf", text, strlen(text), &errors);

	(void)state;
	assert_non_null(policy);
	assert_false(is_blocked_at(policy, day_at(20270130, 9, 29)));
	assert_true(is_blocked_at(policy, day_at(20270130, 9, 30)));
	assert_true(is_blocked_at(policy, day_at(20270131, 16, 59)));
	assert_false(is_blocked_at(policy, day_at(20270131, 17, 0)));
	assert_string_equal(day_text(day_at(20270131, 7, 5)).text, "2027-01-31T07:05");

	struct view *view = view_create(policy, "c1", day_at(20270130, 9, 30));

	assert_true(view_is_current(view, day_at(20270131, 16, 59)));
	assert_false(view_is_current(view, day_at(20270131, 17, 0)));
	view_destroy(view);
	policy_destroy(policy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_policy_gives_the_defaults),
		cmocka_unit_test(every_setting_reaches_its_field),
		cmocka_unit_test(every_key_reaches_its_field),
		cmocka_unit_test(a_line_with_times_holds_from_the_first_up_to_the_second),
		cmocka_unit_test(an_investment_serves_from_its_first_day_through_its_last),
		cmocka_unit_test(a_value_knows_its_line),
		cmocka_unit_test(days_follow_the_local_calendar),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
