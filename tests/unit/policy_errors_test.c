/* What is refused, and in which words. */
#include "common/base/memory.h"
#include "common/base/text.h"
#include "tests/unit/kit.h"
#include "tests/unit/policy_text.h"

struct refusal {
	const char *text, *cause;
};

/* One mistake gives one error. */
static void assert_refused(const char *prefix, const struct refusal *refusal)
{
	char *text = must_format("%s%s", prefix, refusal->text);
	char *errors = text_to_errors(text);

	assert_contains(errors, refusal->cause);
	if (strchr(errors, '\n'))
		fail_msg("several errors for %s:\n%s", text, errors);
	free(errors);
	free(text);
}

#define ASSERT_REFUSALS(prefix, refusals)                                                          \
	for (size_t i = 0; i < COUNT_OF(refusals); i++)                                            \
	assert_refused((prefix), &(refusals)[i])

static void a_wrong_key_gets_a_suggestion_or_its_place(void **state)
{
	static const struct refusal refusals[] = {
		{"UserName=a UsreCap = cpu = 4",
	         "f:1: unknown key \"UsreCap\" (did you mean UserCap?)"},
		{"ClustrName=a UserCap=cpu=4", "(did you mean ClusterName?)"},
		{"Mdoe=off", "(did you mean Mode?)"},
		{"UserName=a GrpTRES=cpu=4",
	         "ClusterName, AccountName, PartitionName, PoolName or QOSName"},
		{"UserName=a MaxTRESPerUser=cpu=4", "(did you mean UserCap?)"},
		{"QOSName=a UserCap=cpu=4", "(did you mean MaxTRESPerUser?)"},
		{"AccountName=a GrpCPUs=4", "(did you mean GrpTRES=cpu=N?)"},
		{"AccountName=a MaxTRES=cpu=4", "(did you mean MaxTRESPerJob?)"},
		{"QOSName=a MaxWallDurationPerJob=4", "(did you mean MaxWall?)"},
		{"QOSName=a Flags=DenyOnLimt", "(did you mean DenyOnLimit?)"},
		{"QOSName=a GrpTRES=cpu=50%", "all clusters share a QOS"},
		{"QOSName=steward-c1", "those of pools and exception QOS"},
		{"QOSName=a Cluster=c1 Priority=1\nQOSName=a Cluster=c2 Priority=2",
	         "all clusters share that value"},
		{"AccountName=a MinTRESPerJob=cpu=4", "holds in a pool only"},
		{"AccountName=a MaxWall=2x", "expected a time such as"},
		{"AccountName=a GrpTRESMins=cpu=5M", "expected minutes, or a time"},
		{"PoolName=p UserCap=cpu=4", "pool p needs Partition"},
		{"PoolName=shared Partition=a\nUserName=a Pool=shard UserCap=cpu=4",
	         "f:2: unknown pool shard (did you mean shared?)"},
		{"PoolName=p Partition=a,b\nPoolName=q Partition=b",
	         "f:2: partition b is in pool p already (f:1)"},
		{"PoolName=p Partition=a,b\nPartitionName=b GrpJobs=1",
	         "f:1: partition b is in pool b already (f:2)"},
		{"PoolName=p Partition=a\nAccountName=a Pool=p Parent=root",
	         "Parent cannot be set for a pool"},
		{"UserName=a Zebra=4", "unknown key \"Zebra\" (steward.conf(5) lists"},
		{"UserName=a UserCap=cpu=4 mem=8G", "a TRES goes in UserCap"},
		{"AccountName=a Description=Physics, Parnet=b", "(did you mean Parent?)"},
		{"UserName=a GrpJobs=4",
	         "a line that starts with ClusterName, AccountName, PartitionName"},
		{"UserName=a Parent=b", "a line that starts with AccountName or GroupName"},
		{"UserName=a Fairshare=4", "(did you mean UserFairshare?)"},
		{"UserName=a Mode=off", "Mode is a setting"},
		{"Mode=off UserCap=cpu=4",
	         "ClusterName, AccountName, UserName, PartitionName or PoolName"},
		{"UserName=a\nUserCap=cpu=4", "f:2: UserCap cannot start a line"},
		{"UserName=a \\\nUserName=b",
	         "f:2: UserName must be the first key of its line: is the \\"},
		{"UserName=a QOS=a QOS=b", "QOS is given twice"},
		{"UserName=a QOS= Until=2027-01-01", "QOS has no value"},
		{"UserName=a MaxJobsPerUser 4", "MaxJobsPerUser needs an '='"},
		{"[main]", "expected Key=Value, found \"[main]\""},
		{"; a note", "a comment starts with #"},
		{"=4", "an '=' has no key"},
		{"Include", "Include needs the name of a file"},
		{"Include other.conf", "f:1: Include cannot be used here"},
	};

	(void)state;
	ASSERT_REFUSALS("", refusals);
}

static void a_line_must_make_sense_as_a_whole(void **state)
{
	static const struct refusal refusals[] = {
		{"GroupName=g Partition=p", "this GroupName line needs Account"},
		{"InvestmentName=i Account=a", "this InvestmentName line needs Amount"},
		{"UserName=a Partition=p UserCap=cpu=4", "only says where DefaultAccount holds"},
		{"UserName=a From=2027-02-01 Until=2027-01-31", "From=2027-02-01 is after Until"},
		{"UserName=Root UserCap=cpu=4,mem=1G", "root cannot have a cap"},
		{"AccountName=root Parent=a", "root cannot have a Parent"},
		{"UserName=DEFAULT UserCap=cpu=4", "go on ClusterName=DEFAULT"},
		{"PartitionName=Default GrpJobs=4", "a line for each partition"},
		{"Mode=off Cluster=DEFAULT", "leave Cluster out"},
		{"Mode=off\nUserName=a \\\n", "f:2: the last line ends in \\"},
	};

	(void)state;
	ASSERT_REFUSALS("", refusals);
}

static void a_wrong_cap_names_its_cause(void **state)
{
	static const struct refusal refusals[] = {
		{"cpu=lots", "UserCap=cpu=lots: expected a number, a percentage or unlimited"},
		{"32", "expected TRES=amount"},
		{"cpu=", "expected a number"},
		{"cpu=-1", "cannot be negative"},
		{"cpu=1.5", "whole number"},
		{"cpu=1,000", "a comma starts the next TRES"},
		{"cpu=4K", "expected a number"},
		{"cpu=4;mem=1G", "put a comma between"},
		{"cpu=4294967294", "too large"},
		{"billing=18446744073709551614", "too large"},
		{"billing=18446744073709551617", "too large"},
		{"mem=17179869184P", "too large"},
		{"mem=4X", "unknown unit"},
		{"cpu=100.01%", "at most 100%"},
		{"cpu=184467440737095517%", "at most 100%"},
		{"cpu=0%", "for none, write 0"},
		{"cpu=0.125%", "two decimals"},
		{"gpu=4", "(did you mean gres/gpu?)"},
		{"cpus=4", "(did you mean cpu?)"},
		{"disk/x=4", "unknown TRES"},
		{"cpu=4,core=2", "UserCap=core=2 disagrees with UserCap=cpu=4"},
	};

	(void)state;
	ASSERT_REFUSALS("ClusterName=c1 UserCap=", refusals);
}

static void a_wrong_number_or_date_names_its_cause(void **state)
{
	static const struct refusal refusals[] = {
		{"AmountPerShare=\xe2\x82\xac"
	         "30000",
	         "with no currency"},
		{"AmountPerShare=30000 EUR", "with no currency"},
		{"AmountPerShare=30.000", "may mark thousands or decimals"},
		{"AmountPerShare=30 000", "the separator \" \" is unclear"},
		{"AmountPerShare=1,5K", "the separator \",\" is unclear"},
		{"AmountPerShare=0", "the least is 1"},
		{"AmountPerShare=1000001M", "too large"},
		{"ClusterName=a GrpJobs=4294967295", "the most is 2147483646"},
		{"ClusterName=a GrpJobs=2/socket", "N/cpu, N/core, N/node"},
		{"ClusterName=a GrpJobs=10K", "expected a number"},
		{"AccountName=a Fairshare=2147483647", "too large"},
		{"MinUid=4294967294", "too large"},
		{"Port=65536", "the most is 65535"},
		{"EnrollTimeout=0", "the least is 1"},
		{"EnrollTimeout=2h", "the most is 3600"},
		{"EnrollTimeout=1:75", "expected seconds"},
		{"Mode=dry", "expected enforce, shadow or off"},
		{"Notify=maybe", "expected no or yes"},
		{"UserName=a Until=01/02/2027", "YYYY-MM-DD"},
		{"UserName=a Until=2027-01-31T12", "YYYY-MM-DDTHH:MM"},
		{"UserName=a Until=2027-01-31T24:00", "no such time"},
		{"UserName=a From=2027-01-31T12:00 Until=2027-01-31T12:00", "is not before Until"},
		{"UserName=root Blocked=why", "root cannot be blocked"},
		{"UserName=a Until=2027-02-29", "no such day"},
		{"UserName=a From=2027-31-01", "no such day"},
	};

	(void)state;
	ASSERT_REFUSALS("", refusals);
}

static void a_wrong_name_or_character_names_its_cause(void **state)
{
	static const struct refusal refusals[] = {
		{"GroupName=domain users Account=a", "in double quotes"},
		{"DenyUsers=a b", "commas between names"},
		{"UserName='al'", "single quotes"},
		{"UserName=a,b", "one name, not a list"},
		{"FallbackAccount=\xef\xbd\x8e", "full-width"},
		{"GroupName=\"g Account=a\"", "check the quotes"},
		{"DenyUsers=a;b", "lists take commas"},
		{"AllowGroups=all,bio", "all cannot stand in a list"},
		{"UserName=a QOS=+high", "write QOS+=high"},
		{"GroupName=g Account=%u", "can stand here is %g"},
		{"UserName=a DefaultAccount=%a-x", "% has no meaning here"},
		{"Contact=\"help\nMode=off", "f:1: a quote (\") is not closed"},
		{"GroupName=\xe2\x80\x9cx y\xe2\x80\x9d Account=a", "curly (smart) quote"},
		{"UserName=a\xc2\xa0QOS=x", "no-break space"},
		{"UserName=\"a\xe2\x80\x8b\"", "zero-width"},
		{"UserName=a Until=2027\xe2\x80\x93"
	         "01-31",
	         "typographic dash"},
		{"Contact=\"caf\xe9\"", "not UTF-8"},
		{"Contact=\"\033[2J\"", "control character"},
		{"\xff\xfeM", "f:1: the file is in UTF-16"},
	};
	char *long_name = must_format("UserName=%0256d", 1);

	(void)state;
	ASSERT_REFUSALS("", refusals);
	assert_refused("", &(struct refusal){long_name, "at most 255 bytes"});
	free(long_name);
}

static void an_error_in_a_continued_line_has_its_physical_line(void **state)
{
	char *errors = text_to_errors("# one\r\n"
	                              "UserName=a \\\r\n"
	                              "  UserCap=cpu=x,\\\r\n"
	                              "# node=1,\\\r\n"
	                              "    mem=y \\\r\n"
	                              "  QOS=a, \\\r\n"
	                              "    +b Untl=1\r\n"
	                              "Mode=off \\\n\xc2\xa0Port=1\n"
	                              "Port=1\nPort=2\n");
	static const char *const expected[] = {
		"f:3: UserCap=cpu=x",
		"f:5: UserCap=mem=y",
		"f:7: QOS=+b",
		"f:7: unknown key",
		"f:9: the line has a no-break",
		"f:11: Port=2 disagrees with Port=1 at f:10",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_contains(errors, expected[i]);
	free(errors);
}

static void errors_are_bounded_in_number(void **state)
{
	char text[4001] = "";
	struct names errors = {0};

	(void)state;
	for (size_t i = 0; i < 1000; i++)
		text_append(text, sizeof(text), "x=1\n");
	assert_null(policy_parse("f", text, strlen(text), &errors));
	assert_int_equal(errors.count, 101);
	assert_contains(errors.items[100], "f:101: more than 100 errors");
	names_clear(&errors);
}

static void lines_of_equal_rank_must_agree(void **state)
{
	static const struct refusal refusals[] = {
		{"UserName=Al QOS=a\nUserName=al QOS=b", "f:2: QOS=b disagrees with QOS=a at f:1"},
		{"Mode=off\nClusterName=DEFAULT Mode=shadow", "f:2: Mode=shadow disagrees"},
		{"Port=1 Cluster=a,b\nPort=2 Cluster=B,c", "f:2: Port=2 disagrees"},
		{"Port=1 From=2027-01-31\nPort=2 Until=2027-01-31",
	         "f:2: Port=2 disagrees with "
	         "Port=1 at f:1: their dates overlap"},
		{"UserName=a Partition=p,q DefaultAccount=x\nUserName=a Partition=q "
	         "DefaultAccount=y",
	         "f:2: DefaultAccount=y disagrees"},
		{"InvestmentName=i Account=a Amount=1\nInvestmentName=i Account=a Amount=2",
	         "f:2: Amount=2 disagrees"},
	};

	(void)state;
	ASSERT_REFUSALS("", refusals);
}

static void a_partition_may_change_its_pool_at_a_time_of_day(void **state)
{
	static const struct refusal refusals[] = {
		{"Until=2027-06-30\nPoolName=q Partition=a From=2027-02-01T09:00",
	         "f:2: partition a is in pool p already"},
		{"Until=2027-01-31T17:00\nPoolName=q Partition=a From=2027-01-31T16:59",
	         "f:2: partition a is in pool p already"},
	};

	(void)state;
	ASSERT_REFUSALS("PoolName=p Partition=a ", refusals);
	policy_destroy(text_to_policy("PoolName=p Partition=a Until=2027-01-31T17:00\n"
	                              "PoolName=q Partition=a From=2027-01-31T17:00"));
	policy_destroy(text_to_policy("PoolName=p Partition=a Until=2027-01-31T17:00\n"
	                              "PoolName=q Partition=a From=2027-02-01"));
}

static void parents_may_not_form_a_cycle_on_any_cluster_or_day(void **state)
{
	static const struct refusal refusals[] = {
		{"AccountName=c Parent=c", "f:2: Parent makes a cycle: c (f:2) -> c"},
		{"AccountName=B Parent=c\nAccountName=c Parent=a",
	         "a (f:1) -> b (f:2) -> c (f:3) -> a"},
		{"AccountName=b Parent=a Cluster=x,y From=2030-01-01", "Parent makes a cycle"},
		{"AccountName=b Parent=a\nAccountName=b Parent=root Until=2030-01-31\n"
	         "AccountName=b Parent=root From=2030-02-02",
	         "Parent makes a cycle"},
	};

	(void)state;
	ASSERT_REFUSALS("AccountName=a Parent=b\n", refusals);
	policy_destroy(text_to_policy("AccountName=a Parent=b Cluster=x\n"
	                              "AccountName=b Parent=a Cluster=y\n"));
	policy_destroy(text_to_policy("AccountName=a Parent=b\nAccountName=b Parent=a\n"
	                              "AccountName=b Parent=root Until=2030-01-31\n"
	                              "AccountName=b Parent=root From=2030-02-01\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrong_key_gets_a_suggestion_or_its_place),
		cmocka_unit_test(a_line_must_make_sense_as_a_whole),
		cmocka_unit_test(a_wrong_cap_names_its_cause),
		cmocka_unit_test(a_wrong_number_or_date_names_its_cause),
		cmocka_unit_test(a_wrong_name_or_character_names_its_cause),
		cmocka_unit_test(an_error_in_a_continued_line_has_its_physical_line),
		cmocka_unit_test(errors_are_bounded_in_number),
		cmocka_unit_test(lines_of_equal_rank_must_agree),
		cmocka_unit_test(a_partition_may_change_its_pool_at_a_time_of_day),
		cmocka_unit_test(parents_may_not_form_a_cycle_on_any_cluster_or_day),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
