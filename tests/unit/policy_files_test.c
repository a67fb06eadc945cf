/* Include, the limits on input, and the saved policy. */
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/state/saved_policy.h"
#include "tests/unit/kit.h"
#include "tests/unit/policy_text.h"

enum { KIB = 1024, MIB = 1024 * 1024 };

static struct policy *load(const char *path)
{
	struct names errors = {0};
	struct policy *policy = policy_load(path, &errors, NULL);

	if (errors.count)
		fail_msg("%s", errors.items[0]);
	return policy;
}

static void assert_load_says(const char *path, const char *expected)
{
	struct names errors = {0};

	assert_null(policy_load(path, &errors, NULL));

	char *joined = names_join(&errors, "\n");

	assert_string_equal(joined, expected);
	free(joined);
	names_clear(&errors);
}

/* Takes the policy. */
static void assert_prints(struct policy *policy, const char *expected)
{
	assert_non_null(policy);

	char *text = policy_to_text(policy);

	assert_string_equal(text, expected);
	free(text);
	policy_destroy(policy);
}

/* head, and then comment lines of the given length up to size bytes in all. */
static void write_padded(const char *path, const char *head, size_t line_length, size_t size)
{
	char *text = memset(must_alloc(size + 1, 1), '#', size);
	const struct span start = span_of(head);

	memcpy(text, start.start, start.length);
	for (size_t i = start.length + line_length; i < size; i += line_length + 1)
		text[i] = '\n';
	scratch_write(path, text);
	free(text);
}

static void write_nested(void)
{
	assert_int_equal(mkdir("etc", 0700), 0);
	assert_int_equal(mkdir("etc/my parts", 0700), 0);
	scratch_write("etc/main", "Mode=off\ninclude \"my parts/a\" # first\nPort=1");
	scratch_write("etc/my parts/a", "\xef\xbb\xbfInclude = b\r\nINCLUDE b\r\n");
	scratch_write("etc/my parts/b", "\nContact=Kim");
}

static void include_is_relative_to_the_including_file(void **state)
{
	struct names errors = {0}, files = {0};

	(void)state;
	write_nested();
	assert_prints(policy_load("etc/main", &errors, &files),
	              "Mode=off\nContact=Kim\nContact=Kim\nPort=1\n");
	assert_int_equal(files.count, 4);
	assert_string_equal(files.items[2], "etc/my parts/b");
	names_clear(&files);
}

static void errors_in_all_files_come_in_one_pass(void **state)
{
	struct names errors = {0}, files = {0};

	(void)state;
	assert_load_says("main", "main: No such file or directory");
	scratch_write("main", "Port=1\nInclude gone\nInclude part\nInclude .\n");
	scratch_write("part", "Port=2\nPort=x\n");
	assert_load_says("main", "main:2: cannot include gone: No such file or directory\n"
	                         "part:2: Port=x: expected a number\n"
	                         "main:4: cannot include .: Is a directory\n"
	                         "part:1: Port=2 disagrees with Port=1 at main:1: remove one, or "
	                         "tell them apart with Cluster=, From= or Until=");
	assert_null(policy_load("main", &errors, &files));
	assert_true(names_has(&files, "gone"));
	names_clear(&errors);
	names_clear(&files);
}

static void include_stops_at_a_cycle_and_below_eight_levels(void **state)
{
	(void)state;
	for (int level = 0; level <= 9; level++) {
		char name[16], text[32];

		snprintf(name, sizeof(name), "%d", level);
		snprintf(text, sizeof(text), "Include %d\n", level + 1);
		scratch_write(name, level < 9 ? text : "Mode=off\n");
	}
	assert_prints(load("1"), "Mode=off\n");
	assert_load_says("0", "8:1: Include is nested deeper than the limit of 8");
	assert_int_equal(symlink("7", "link"), 0);
	scratch_write("9", "\nInclude link\n");
	assert_load_says("7", "9:2: Include cycle: link is already being read");
}

static void sizes_are_taken_up_to_their_limits_and_no_further(void **state)
{
	(void)state;
	write_padded("main", "Mode=off\n", 64 * KIB, 200 * KIB);
	assert_prints(load("main"), "Mode=off\n");
	write_padded("main", "Mode=off\n", 64 * KIB + 1, 200 * KIB);
	assert_load_says("main", "main:2: the line is longer than the limit of 64 KiB");
	write_padded("main", "Mode=off \\\n", 64 * KIB - 1, 200 * KIB);
	assert_load_says("main", "main:1: the line is longer than the limit of 64 KiB");

	write_padded("main", "Include part\n", KIB, 10 * MIB);
	write_padded("part", "Mode=off\n", KIB, 6 * MIB);
	assert_prints(load("main"), "Mode=off\n");
	write_padded("part", "Mode=off\n", KIB, 6 * MIB + 1);
	assert_load_says("main", "main:1: the policy is larger than the limit of 16 MiB in all");
}

static void a_packed_policy_needs_no_file_and_keeps_its_lines(void **state)
{
	struct names errors = {0};
	size_t size;

	(void)state;
	write_nested();

	struct policy *policy = load("etc/main");
	const char *packed = policy_packed(policy, &size);

	assert_int_equal(rename("etc", "gone"), 0);

	struct policy *copy = policy_unpack(packed, size, &errors);
	struct view *view = view_create(copy, "c1", 20270101);

	assert_string_equal(view->settings.contact.origin.file, "etc/my parts/b");
	assert_int_equal(view->settings.contact.origin.line, 2);
	view_destroy(view);
	assert_prints(copy, "Mode=off\nContact=Kim\nContact=Kim\nPort=1\n");
	policy_destroy(policy);
}

/* As format 1 stores it. Every later release must open this. */
static const char format_1[] = "steward-policy 1\nfile 4 20\nmain\nMode=off\nInclude a/b\n"
			       "file 3 7\na/b\nPort=1\n\nend 329d91993eb7c942\n";

static void any_cut_or_changed_byte_is_noticed(void **state)
{
	const size_t size = strlen(format_1);
	char *block = must_strdup(format_1);
	struct names errors = {0};

	(void)state;
	assert_prints(policy_unpack(block, size, &errors), "Mode=off\nPort=1\n");
	for (size_t i = 0; i < size; i++) {
		assert_null(policy_unpack(block, i, &errors));
		block[i] ^= 2;
		assert_null(policy_unpack(block, size, &errors));
		block[i] ^= 2;
	}
	assert_int_equal(errors.count, 2 * size);
	assert_true(names_has(&errors, "the saved policy: has format version 3, and this release "
	                               "reads 1"));
	names_clear(&errors);
	free(block);
}

static bool save(const char *folder, const char *text)
{
	struct policy *policy = text_to_policy(text);
	struct error err;
	const bool saved = saved_policy_write(folder, policy, &err);

	policy_destroy(policy);
	return saved;
}

static void assert_saved(const char *expected)
{
	struct policy *policy;
	struct error err;

	assert_true(saved_policy_read(".", &policy, &err));
	assert_prints(policy, expected);
}

static void saving_the_same_policy_again_writes_nothing(void **state)
{
	struct policy *policy;
	struct error err;
	struct stat info;

	(void)state;
	assert_true(saved_policy_read(".", &policy, &err));
	assert_null(policy);
	assert_true(save(".", "Port=1"));
	assert_int_equal(link("policy", "first"), 0);
	assert_true(save(".", "Port=1"));
	assert_int_equal(stat("policy", &info), 0);
	assert_int_equal(info.st_nlink, 2);
	assert_true(save(".", "Port=2"));
	assert_saved("Port=2\n");
	assert_int_equal(stat("first", &info), 0);
	assert_int_equal(info.st_nlink, 1);
	assert_false(save("missing/below", "Port=2"));
}

static void a_corrupt_saved_policy_is_an_error_and_is_kept(void **state)
{
	struct policy *policy;
	struct error err;
	glob_t kept;
	size_t size;

	(void)state;
	for (int round = 0; round < 2; round++) {
		scratch_write("policy", "steward-policy 1\nfile 1");
		assert_false(saved_policy_read(".", &policy, &err));
		assert_null(policy);
		assert_contains(err.text, "truncated");
		assert_true(save(".", "Port=1"));
		assert_saved("Port=1\n");
	}
	assert_true(save(".", "Port=2"));
	assert_int_equal(glob("policy.corrupt-*", 0, NULL, &kept), 0);
	assert_int_equal(kept.gl_pathc, 2);

	char *content = file_read(kept.gl_pathv[0], KIB, &size, &err);

	assert_string_equal(content, "steward-policy 1\nfile 1");
	free(content);
	globfree(&kept);
}

static void a_saved_policy_of_a_later_format_is_left_alone(void **state)
{
	static const char later[] = "steward-policy 2\nwho knows";
	struct policy *policy;
	struct error err;
	size_t size;

	(void)state;
	scratch_write("policy", later);
	assert_false(saved_policy_read(".", &policy, &err));
	assert_string_equal(
		err.text, "./policy has format 2, and this steward reads up to 1: upgrade steward");
	assert_false(save(".", "Port=1"));

	char *content = file_read("policy", KIB, &size, &err);

	assert_string_equal(content, later);
	free(content);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(include_is_relative_to_the_including_file),
		SCRATCH_TEST(errors_in_all_files_come_in_one_pass),
		SCRATCH_TEST(include_stops_at_a_cycle_and_below_eight_levels),
		SCRATCH_TEST(sizes_are_taken_up_to_their_limits_and_no_further),
		SCRATCH_TEST(a_packed_policy_needs_no_file_and_keeps_its_lines),
		cmocka_unit_test(any_cut_or_changed_byte_is_noticed),
		SCRATCH_TEST(saving_the_same_policy_again_writes_nothing),
		SCRATCH_TEST(a_corrupt_saved_policy_is_an_error_and_is_kept),
		SCRATCH_TEST(a_saved_policy_of_a_later_format_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
