#include "tests/unit/kit.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/memory.h"
#include "common/base/text.h"

static void defusing_keeps_text_and_drops_controls(void **state)
{
	static const char *const cases[][2] = {
		{"o'neil %n \"x\"", "o'neil %n \"x\""},
		{"Zo\xc3\xab \xe2\x82\xac \xf0\x9f\x99\x82",
	         "Zo\xc3\xab \xe2\x82\xac \xf0\x9f\x99\x82"},
		{"a\nb\x1b[2J\x7f", "a?b?[2J?"},
		{"\xc2\x9b;", "??;"},
		{"\xe0\x80\x8a \xed\xa0\x80 cut\xe2\x82", "??? ??? cut??"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char text[64];

		text_copy(text, sizeof(text), cases[i][0]);
		text_defuse(text);
		assert_string_equal(text, cases[i][1]);
	}
}

static void lists_match_whole_items(void **state)
{
	(void)state;
	assert_true(text_list_has(",a,,Bio,", "bio"));
	assert_false(text_list_has("biolab,bi", "bio"));
	assert_false(text_list_has(NULL, ""));
}

static void a_map_agrees_with_an_array(void **state)
{
	size_t model[500] = {0}, walked = 0;
	struct map map = {.ignore_case = true};
	uint64_t seed = 1;

	(void)state;
	for (size_t step = 1; step < 20000; step++) {
		const uint32_t key = random_below(&seed, COUNT_OF(model));
		char *name = must_format("%s%u", step % 2 ? "key" : "KEY", key);
		const struct map_entry *entry = map_find(&map, name);

		assert_int_equal(entry ? entry->number : 0, model[key]);
		model[key] = random_below(&seed, 3) ? step : 0;
		if (model[key])
			map_add(&map, name)->number = step;
		else
			map_remove(&map, name);
		free(name);
	}
	for (const struct map_entry *entry = NULL; (entry = map_next(&map, entry));)
		walked++;
	assert_int_equal(walked, map.count);
	map_clear(&map, NULL);
}

static void a_pattern_expands_or_does_not_fit(void **state)
{
	char buffer[8];

	(void)state;
	assert_true(text_expand(buffer, sizeof(buffer), span_of("%g-%g"), 'g', "b%g"));
	assert_string_equal(buffer, "b%g-b%g");
	assert_false(text_expand(buffer, sizeof(buffer), span_of("%g-%gx"), 'g', "bio"));
	assert_string_equal(text_unexpand("Lab-%g-gpu", 'g', "lab-bio-gpu").text, "bio");
	assert_string_equal(text_unexpand("%g-%g", 'g', "bio-bio").text, "bio");
	assert_string_equal(text_unexpand("%g-%g", 'g', "bio-art").text, "");
	assert_string_equal(text_unexpand("lab-%g", 'g', "lab-").text, "");
	assert_string_equal(text_unexpand("lab-%g", 'g', "own-bio").text, "");
	assert_string_equal(text_unexpand("lab", 'g', "labs").text, "");
	assert_true(text_expand(buffer, sizeof(buffer), span_of("%a%"), 'g', "bio"));
	assert_string_equal(buffer, "%a%");
}

static void a_file_is_read_up_to_its_limit(void **state)
{
	struct error err;
	size_t size;

	(void)state;
	assert_true(file_replace("file", "12345", 5, &err));

	char *content = file_read("file", 5, &size, &err);

	assert_string_equal(content, "12345");
	free(content);
	assert_null(file_read("file", 4, &size, &err));
	assert_int_equal(errno, EFBIG);
	assert_null(file_read("/dev/zero", 1 << 20, &size, &err));
	assert_false(file_replace("missing/file", "", 0, &err));
	assert_contains(err.text, "missing/file: No such file");

	assert_int_equal(mkfifo("fifo", 0600), 0);
	free(file_read("fifo", 5, &size, &err));
	assert_int_equal(size, 0);
}

static void replacing_a_file_removes_the_drafts_that_a_crash_left(void **state)
{
	struct error err;

	(void)state;
	scratch_write("a[1].new-Ab12Cd", "half");
	scratch_write("a[1].new-by-hand", "an admin's");
	scratch_write("b.new-Ab12Cd", "on its way");
	assert_true(file_replace("a[1]", "whole", 5, &err));
	assert_int_equal(access("a[1].new-Ab12Cd", F_OK), -1);
	assert_int_equal(access("a[1].new-by-hand", F_OK), 0);
	assert_int_equal(access("b.new-Ab12Cd", F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defusing_keeps_text_and_drops_controls),
		cmocka_unit_test(lists_match_whole_items),
		cmocka_unit_test(a_pattern_expands_or_does_not_fit),
		cmocka_unit_test(a_map_agrees_with_an_array),
		SCRATCH_TEST(a_file_is_read_up_to_its_limit),
		SCRATCH_TEST(replacing_a_file_removes_the_drafts_that_a_crash_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
