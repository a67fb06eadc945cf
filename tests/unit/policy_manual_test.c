/* The manual pages and the example policies, held against the code. */
#include <glob.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/policy/keys.h"
#include "tests/unit/kit.h"
#include "tests/unit/policy_text.h"

/* The build gives the source's place. Tools that run without it start in the source. */
#ifndef SOURCE_FOLDER
#define SOURCE_FOLDER "."
#endif
#define EXAMPLES SOURCE_FOLDER "/contrib/examples/"
#define PAGES SOURCE_FOLDER "/docs/man/"

static char *read_whole(const char *path)
{
	struct error err;
	size_t size;
	char *text = file_read(path, 1 << 20, &size, &err);

	if (!text)
		fail_msg("%s", err.text);
	return must_have(text);
}

static char *read_manual(void)
{
	return read_whole(PAGES "steward.conf.5.scd");
}

static void every_key_has_an_entry_with_its_keywords(void **state)
{
	char *manual = read_manual();

	(void)state;
	for (size_t i = 0; i < policy_key_count; i++) {
		if (policy_keys[i].lines == 1U << LINE_QOS && policy_keys[i].place == PLACE_LIMIT)
			assert_contains((char *)must_have(strstr(manual, "\n# QOS\n")),
			                policy_keys[i].name);
		if (!policy_keys[i].lines ||
		    (policy_keys[i].lines == 1U << LINE_QOS && policy_keys[i].place == PLACE_LIMIT))
			continue;

		const char *words = policy_keys[i].words;
		char *start = must_format("\n*%s*=", policy_keys[i].name);

		assert_contains(manual, start);

		const char *entry = (char *)must_have(strstr(manual, start)) + strlen(start);

		for (struct span word; text_next_item(&words, &word);)
			assert_non_null(
				memmem(entry, strcspn(entry, "\n"), word.start, word.length));
		free(start);
	}
	free(manual);
}

static void every_entry_is_a_key(void **state)
{
	char *manual = read_manual();
	size_t entries = 0;

	(void)state;
	for (const char *line = manual; (line = strstr(line, "\n*")); line++) {
		const struct span name = {line + 2, strcspn(line + 2, "*\n")};
		const struct key *key = key_find(name, LINE_SETTINGS);

		if (strncmp(name.start + name.length, "*=", 2) != 0)
			continue;
		if (!key || !span_equals(name, key->name))
			fail_msg("%.*s is not a key", SPAN_ARGS(name));
		entries++;
	}
	assert_true(entries > 30);
	free(manual);
}

static void each_pages_example_is_valid(void **state)
{
	static const struct {
		const char *path;
		size_t line_count;
	} pages[] = {
		{PAGES "steward.conf.5.scd", 9},    {PAGES "steward-access.7.scd", 4},
		{PAGES "steward-budgets.7.scd", 4}, {PAGES "steward-caps.7.scd", 2},
		{PAGES "steward-pools.7.scd", 3},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(pages); i++) {
		char *page = read_whole(pages[i].path);
		char *example = (char *)must_have(strstr(page, "```")) + 3;

		*(char *)must_have(strstr(example, "```")) = '\0';

		struct policy *policy = text_to_policy(example);

		assert_int_equal(policy_line_count(policy), pages[i].line_count);
		policy_destroy(policy);
		free(page);
	}
}

static const struct {
	const char *file, *cluster;
	const char *says[3];
} examples[] = {
	{"account-per-partition.conf",
         "c1",
         {"group group1: group1-amd on amd below root", "partition amd: default_accounts %a-amd",
          "user bob: amd proj7"}},
	{"booked-time.conf",
         "c1",
         {"every cluster: cpu 2688", "every cluster: cpu 5080320",
          "account root: qos_added debug"}},
	{"campus.conf",
         "c1",
         {"account outside: cpu 256", "partition highmem: cpu 32", "pool cpu: cpu 384"}},
	{"job-qos.conf",
         "c1",
         {"every cluster: fallback_account general", "user noor: qos_added long",
          "account ice2099: cpu 15000000"}},
	{"condo.conf",
         "c1",
         {"group -: %g", "partition gpu: gres/gpu 4", "account visitors: parent root"}},
	{"faculty-tree.conf",
         "c1",
         {"account plasma: parent physics", "investment gpu-2025: physics 30000",
          "group genomics members: genomics"}},
	{"one-cap.conf",
         "c1",
         {"every cluster: cpu 64", "group -: %g", "every cluster: fallback_account guests"}},
	{"several-clusters.conf",
         "accel",
         {"cluster accel: gres/gpu:a100 2", "every cluster: max_jobs 1000",
          "user alice: gres/gpu 8"}},
};

static void each_example_says_what_its_comments_do(void **state)
{
	glob_t found;

	(void)state;
	assert_int_equal(glob(EXAMPLES "*.conf", 0, NULL, &found), 0);
	assert_int_equal(found.gl_pathc, COUNT_OF(examples));
	globfree(&found);
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		char *path = must_format(EXAMPLES "%s", examples[i].file), *text = read_whole(path);
		struct policy *policy = text_to_policy(text);
		char *view = view_to_text(policy, examples[i].cluster, 20270115);

		for (size_t j = 0; j < COUNT_OF(examples[i].says); j++)
			assert_contains(view, examples[i].says[j]);
		free(view);
		policy_destroy(policy);
		free(text);
		free(path);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_has_an_entry_with_its_keywords),
		cmocka_unit_test(every_entry_is_a_key),
		cmocka_unit_test(each_pages_example_is_valid),
		cmocka_unit_test(each_example_says_what_its_comments_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
