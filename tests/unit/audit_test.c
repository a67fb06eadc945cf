#include "tests/unit/kit.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/names.h"
#include "common/state/audit.h"

#define CHANGES "state/audit-changes.log"

static struct error err;

static void add(enum audit_kind kind, const char *what)
{
	assert_true(
		audit_append("state", &(struct audit_record){.kind = kind, .what = what}, 1, &err));
}

static void collect(const struct audit_record *record, void *context)
{
	names_add(context, record->what);
}

static void assert_log(const char *expected)
{
	struct names seen = {0};

	assert_true(audit_read("state", collect, &seen, &err));

	char *joined = names_join(&seen, " ");

	assert_string_equal(joined, expected);
	free(joined);
	names_clear(&seen);
}

static void check_fields(const struct audit_record *record, void *context)
{
	++*(int *)context;
	assert_int_equal(record->time, 1234);
	assert_int_equal(record->kind, AUDIT_CHANGED);
	assert_string_equal(record->user, "LAB\\kim");
	assert_string_equal(record->account, "bio");
	assert_null(record->partition);
	assert_string_equal(record->what, "two\nlines");
	assert_string_equal(record->before, "");
	assert_string_equal(record->after, "4");
	assert_string_equal(record->cause, "steward.conf:3");
	assert_string_equal(record->actor, "root");
}

static void every_field_comes_back(void **state)
{
	const struct audit_record record = {
		1234, AUDIT_CHANGED, "LAB\\kim",       "bio",  NULL, "two\nlines",
		"",   "4",           "steward.conf:3", "root",
	};
	int count = 0;

	(void)state;
	assert_log("");
	assert_true(audit_append("state", &record, 1, &err));
	assert_true(audit_read("state", check_fields, &count, &err));
	assert_int_equal(count, 1);
}

static void changes_and_refusals_keep_their_order(void **state)
{
	(void)state;
	add(AUDIT_REFUSED, "1");
	add(AUDIT_ADDED, "2");
	add(AUDIT_ADVISED, "3");
	add(AUDIT_REMOVED, "4");
	assert_log("1 2 3 4");
}

static void a_torn_line_costs_only_itself(void **state)
{
	struct stat info;

	(void)state;
	add(AUDIT_ADDED, "whole");
	add(AUDIT_ADDED, "torn");
	assert_int_equal(stat(CHANGES, &info), 0);
	assert_int_equal(truncate(CHANGES, info.st_size - 4), 0);
	assert_log("whole");
	add(AUDIT_ADDED, "next");
	assert_log("whole next");
}

static void a_flood_of_refusals_is_bounded_and_spares_the_changes(void **state)
{
	enum { LINE = 8192, COUNT = (AUDIT_FILE_COUNT + 2) * (AUDIT_FILE_SIZE / LINE) };
	struct audit_record *flood = must_alloc(COUNT, sizeof(*flood));
	char *message = must_format("%*s", LINE, "no");
	struct names seen = {0};
	struct stat info;
	glob_t files;

	(void)state;
	add(AUDIT_ADDED, "change");
	for (size_t i = 0; i < COUNT; i++)
		flood[i] = (struct audit_record){.kind = AUDIT_REFUSED, .what = message};
	assert_true(audit_append("state", flood, COUNT, &err));
	add(AUDIT_REFUSED, "newest");
	assert_int_equal(glob("state/audit-refusals*", 0, NULL, &files), 0);
	assert_int_equal(files.gl_pathc, AUDIT_FILE_COUNT);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		assert_int_equal(stat(files.gl_pathv[i], &info), 0);
		assert_true(info.st_size <= AUDIT_FILE_SIZE + 2 * LINE);
	}
	assert_true(audit_read("state", collect, &seen, &err));
	assert_true(seen.count > COUNT / 2 && seen.count < COUNT);
	assert_string_equal(seen.items[0], "change");
	assert_string_equal(seen.items[seen.count - 1], "newest");
	names_clear(&seen);
	globfree(&files);
	free(message);
	free(flood);
}

static void a_later_format_is_an_error(void **state)
{
	(void)state;
	add(AUDIT_ADDED, "x");
	scratch_write(CHANGES, "steward audit 2\n");
	assert_false(audit_read("state", collect, NULL, &err));
	assert_contains(err.text, "format 2");
	assert_false(audit_append("state", &(struct audit_record){0}, 1, &err));
}

static void a_rotation_that_fails_overwrites_nothing(void **state)
{
	char *oldest = must_format(CHANGES ".%d", AUDIT_FILE_COUNT - 1);
	char *next = must_format(CHANGES ".%d", AUDIT_FILE_COUNT - 2);

	(void)state;
	add(AUDIT_ADDED, "kept");
	assert_int_equal(rename(CHANGES, next) | mkdir(oldest, 0700), 0);
	scratch_write(CHANGES, "no header\n");
	assert_false(audit_append("state", &(struct audit_record){.what = "lost"}, 1, &err));
	assert_contains(err.text, oldest);
	assert_int_equal(rmdir(oldest), 0);
	add(AUDIT_ADDED, "new");
	assert_log("kept new");
	free(next);
	free(oldest);
}

/* As a reader finds it when the files rotate under it. */
static void a_file_under_two_names_is_read_once(void **state)
{
	(void)state;
	add(AUDIT_ADDED, "x");
	assert_int_equal(link(CHANGES, CHANGES ".1"), 0);
	assert_log("x");
}

static void a_file_that_cannot_be_opened_is_an_error(void **state)
{
	(void)state;
	assert_int_equal(mkdir("state", 0700) | symlink("audit-changes.log", CHANGES), 0);
	assert_false(audit_append("state", &(struct audit_record){0}, 1, &err));
	assert_false(audit_read("state", collect, NULL, &err));
	assert_contains(err.text, "cannot read " CHANGES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(every_field_comes_back),
		SCRATCH_TEST(changes_and_refusals_keep_their_order),
		SCRATCH_TEST(a_torn_line_costs_only_itself),
		SCRATCH_TEST(a_flood_of_refusals_is_bounded_and_spares_the_changes),
		SCRATCH_TEST(a_later_format_is_an_error),
		SCRATCH_TEST(a_rotation_that_fails_overwrites_nothing),
		SCRATCH_TEST(a_file_under_two_names_is_read_once),
		SCRATCH_TEST(a_file_that_cannot_be_opened_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
