/* What may be written, and what it is read as. */
#include "common/base/memory.h"
#include "common/base/text.h"
#include "tests/unit/kit.h"
#include "tests/unit/policy_text.h"

struct form {
	const char *typed, *normalized;
};

static void assert_reads_as(const char *prefix, const struct form *form)
{
	char *expected = must_format("%s%s\n", prefix, form->normalized);
	char *typed = must_format("%s%s", prefix, form->typed);
	const char *const texts[] = {typed, expected};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct policy *policy = text_to_policy(texts[i]);
		char *printed = policy_to_text(policy);

		assert_string_equal(printed, expected);
		free(printed);
		policy_destroy(policy);
	}
	free(typed);
	free(expected);
}

#define ASSERT_FORMS(prefix, forms)                                                                \
	for (size_t i = 0; i < COUNT_OF(forms); i++)                                               \
	assert_reads_as((prefix), &(forms)[i])

static void a_line_reads_the_same_however_it_is_typed_or_saved(void **state)
{
	static const char *const typed[] = {
		"UserName=al UserCap=cpu=4,mem=1G QOS+=a,b\r\n",
		"\r# old line ends\rUserName=al UserCap=cpu=4,mem=1G QOS+=a,b\r",
		"\xef\xbb\xbfUserName=al UserCap=cpu=4,mem=1G QOS+=a,b\n",
		"# joined with cat\n\xef\xbb\xbfUserName=al UserCap=cpu=4,mem=1G QOS+=a,b\n",
		"\tUserName=al\tUserCap=cpu=4,mem=1G\t\tQOS+=a,b\t\n",
		"USERNAME=al usercap=CPU=4,Mem=1g qos+=A,B",
		"UserName = al UserCap = cpu = 4 , mem = 1 G QOS += a , b",
		"UserName= al UserCap =cpu= 4, mem =1G QOS+ = a, b",
		"UserName=\"al\" UserCap=\"cpu=4, mem=1G\" QOS+=\"a\",\"b\"",
		"UserName=al \\\n  UserCap=cpu=4,\\ \r\n  mem=1G \\ # why\n  QOS+=a,b",
		"UserName=al\\\nUserCap=cpu=4,mem=1G \\\n# MaxJobsPerUser=1 \\\nQOS+=a,b",
		"UserName=al UserCap=cpu=4,mem=1G QOS+=a,b# \"caf\xe9\" \xe2\x80\x9c \\\n",
		"UserName=al QOS+=a,,b,a, UserCap=cpu=4,mem=1G,",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(typed); i++)
		assert_reads_as(
			"", &(struct form){typed[i], "UserName=al UserCap=cpu=4,mem=1G QOS+=a,b"});
}

static void caps_take_any_tres(void **state)
{
	static const struct form forms[] = {
		{"cpu=0", "cpu=0"},
		{"cpu=032", "cpu=32"},
		{"cpu=2147483646", "cpu=2147483646"},
		{"cpu=UNLIMITED,node=Infinite", "cpu=unlimited,node=unlimited"},
		{"Core=16", "core=16"},
		{"core=25%", "cpu=25%"},
		{"cpu=0.01%,mem=12.50 %,node=100%,billing=99.99%",
	         "cpu=0.01%,mem=12.5%,node=100%,billing=99.99%"},
		{"mem=4096", "mem=4G"},
		{"mem=1.5GB", "mem=1536M"},
		{"mem=2 TiB", "mem=2T"},
		{"mem=1025k", "mem=2M"},
		{"mem=0.1G", "mem=103M"},
		{"mem=1P", "mem=1P"},
		{"GRES/GPU=4,gres/gpu:A100=2", "gres/gpu=4,gres/gpu:a100=2"},
		{"license/matlab@lm=3,bb/lua=1G,fs/disk=9,energy=10000000000",
	         "license/matlab@lm=3,bb/lua=1024,fs/disk=9,energy=10000000000"},
	};

	(void)state;
	ASSERT_FORMS("ClusterName=c1 UserCap=", forms);
}

static void counts_may_follow_the_size(void **state)
{
	static const struct form forms[] = {
		{"GrpJobs=0", "GrpJobs=0"},
		{"GrpJobs=10,000", "GrpJobs=10000"},
		{"GrpJobs=3/CPU", "GrpJobs=3/cpu"},
		{"GrpSubmitJobs=2 / cores", "GrpSubmitJobs=2/core"},
		{"MaxSubmitJobsPerUser=1,024/node", "MaxSubmitJobsPerUser=1024/node"},
		{"MaxJobsPerUser=Unlimited", "MaxJobsPerUser=unlimited"},
		{"UserFairshare=Parent", "UserFairshare=parent"},
	};

	(void)state;
	ASSERT_FORMS("ClusterName=c1 ", forms);
}

static void times_read_as_slurm_and_people_write_them(void **state)
{
	static const struct form forms[] = {
		{"MaxWall=90", "MaxWall=01:30:00"},
		{"MaxWall=90:01", "MaxWall=01:31:00"},
		{"MaxWall=1:30:00", "MaxWall=01:30:00"},
		{"MaxWall=2-0", "MaxWall=2-00:00:00"},
		{"MaxWall=2-12:30", "MaxWall=2-12:30:00"},
		{"MaxWall=36h", "MaxWall=1-12:00:00"},
		{"MaxWall=1d12h", "MaxWall=1-12:00:00"},
		{"MaxWall=7 Days", "MaxWall=7-00:00:00"},
		{"MaxWall=2w", "MaxWall=14-00:00:00"},
		{"MaxWall=UNLIMITED", "MaxWall=unlimited"},
		{"GrpTRESMins=cpu=5000h,gres/gpu=2d", "GrpTRESMins=cpu=300000,gres/gpu=2880"},
	};

	(void)state;
	ASSERT_FORMS("AccountName=a ", forms);
}

static void amounts_read_as_people_write_them(void **state)
{
	static const struct form forms[] = {
		{"30K", "30000"},
		{"30 k", "30000"},
		{"30,000", "30000"},
		{"30000.00", "30000"},
		{"1.25M", "1250000"},
		{"1,250,000", "1250000"},
		{"5 Until=2028-02-29 From=2028-02-29", "5 From=2028-02-29 Until=2028-02-29"},
	};

	(void)state;
	ASSERT_FORMS("InvestmentName=i Account=a Amount=", forms);
}

static void settings_stand_alone_or_on_a_cluster_line(void **state)
{
	static const struct form forms[] = {
		{"mode=SHADOW notify=True capqos=0", "Mode=shadow CapQOS=no Notify=yes"},
		{"ClusterName=default Mode=off", "Mode=off"},
		{"ClusterName=East Mode=off", "ClusterName=east Mode=off"},
		{"Mode=off Cluster=A, b", "ClusterName=DEFAULT Cluster=a,b Mode=off"},
		{"EnrollTimeout=30 s", "EnrollTimeout=30"},
		{"EnrollTimeout=1.5min", "EnrollTimeout=90"},
		{"EnrollTimeout=1:30", "EnrollTimeout=90"},
		{"EnrollTimeout=01:00:00", "EnrollTimeout=3600"},
		{"Port=0 AllowGroups=ALL DenyUsers=None FallbackAccount=NONE",
	         "AllowGroups=all DenyUsers=none FallbackAccount=none Port=none"},
		{"Port=65535 MinUid=0", "MinUid=0 Port=65535"},
	};

	(void)state;
	ASSERT_FORMS("", forms);
}

static void names_and_text_are_kept_whole(void **state)
{
	static const struct form forms[] = {
		{"GroupName=\"Domain Users\" Account=Staff-%G",
	         "GroupName=\"Domain Users\" Account=staff-%g"},
		{"DenyUsers=kim@lab.example, LAB\\kim, o'neil, Eve.Ng, host$",
	         "DenyUsers=\"kim@lab.example,LAB\\kim,o'neil,Eve.Ng,host$\""},
		{"AllowGroups=\"domain users\", bio", "AllowGroups=\"domain users,bio\""},
		{"UserName=j\xc3\xbcrgen%n", "UserName=\"j\xc3\xbcrgen%n\""},
		{"AccountName=default Parent=Root", "AccountName=default Parent=root"},
		{"Contact=the  help desk, room 4 Mode=off",
	         "Mode=off Contact=\"the help desk, room 4\""},
		{"Contact=see https://example.org/?q=1",
	         "Contact=\"see https://example.org/?q=1\""},
		{"Contact=\\#hpc", "Contact=\"#hpc\""},
		{"Contact=\"Kim\xe2\x80\x99s \\\n   desk # 4\"",
	         "Contact=\"Kim\xe2\x80\x99s desk # 4\""},
		{"UserName=root UserCap=cpu=unlimited", "UserName=root UserCap=cpu=unlimited"},
	};

	(void)state;
	ASSERT_FORMS("", forms);
}

static void blank_lines_and_comments_say_nothing(void **state)
{
	static const char *const texts[] = {"", "\xef\xbb\xbf", " \t\r\n\n# Mode=off \\\n"};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct policy *policy = text_to_policy(texts[i]);

		assert_int_equal(policy_line_count(policy), 0);
		policy_destroy(policy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_reads_the_same_however_it_is_typed_or_saved),
		cmocka_unit_test(caps_take_any_tres),
		cmocka_unit_test(counts_may_follow_the_size),
		cmocka_unit_test(times_read_as_slurm_and_people_write_them),
		cmocka_unit_test(amounts_read_as_people_write_them),
		cmocka_unit_test(settings_stand_alone_or_on_a_cluster_line),
		cmocka_unit_test(names_and_text_are_kept_whole),
		cmocka_unit_test(blank_lines_and_comments_say_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
