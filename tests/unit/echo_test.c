#include "tests/unit/kit.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/agent/echo.h"

/* What the watcher knows, and what a reading would bring. */
static struct site *known, *source;
static struct site_assoc batch[3];
static size_t readings, names_asked, failing_reading;

static struct site_assoc row_of(const char *user, const char *account)
{
	struct site_assoc row = site_assoc_blank();

	row.user = user;
	row.account = account;
	return row;
}

static void add(struct site *site, const struct site_assoc *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		site_add_assoc(site, &rows[i]);
	site_sort(site);
}

static int set_up(void **state)
{
	const struct site_assoc accounts[] = {row_of(NULL, "cpu"), row_of(NULL, "gpu")};

	(void)state;
	known = site_create("c1");
	source = site_create("c1");
	add(known, accounts, COUNT_OF(accounts));
	batch[0] = row_of("ann", "cpu");
	batch[1] = row_of("ann", "gpu");
	batch[2] = row_of("bob", "cpu");
	readings = names_asked = failing_reading = 0;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	site_destroy(known);
	site_destroy(source);
	return 0;
}

static bool is_in(const struct scope *scope, const struct site_assoc *row)
{
	if (scope->accounts && !names_has(scope->accounts, row->account))
		return false;
	for (size_t i = 0; i < scope->user_count; i++)
		if (!strcmp(scope->users[i], row->user))
			return true;
	return false;
}

static bool read_source(const struct scope *scope)
{
	names_asked += scope->user_count;
	if (++readings == failing_reading)
		return false;

	struct site *part = site_create("c1");

	for (size_t i = 0; i < source->assoc_count; i++)
		if (is_in(scope, &source->assocs[i]))
			add(part, &source->assocs[i], 1);
	site_add_missing(known, part);
	site_destroy(part);
	return true;
}

static enum echo_result follow(void)
{
	const int64_t deadline = clock_ms() + 10000;
	enum echo_result result;

	while ((result = echo_follow(known, read_source)) == ECHO_NONE_DUE && clock_ms() < deadline)
		clock_sleep_ms(1);
	return result;
}

static bool knows(const char *user, const char *account)
{
	return site_find_assoc(known, user, account, NULL) != NULL;
}

static void one_name_is_asked_about_until_the_batch_has_arrived(void **state)
{
	(void)state;
	echo_add(batch, COUNT_OF(batch), ECHO_IN_WRITING);
	assert_int_equal(follow(), ECHO_FOLLOWED);
	assert_int_equal(follow(), ECHO_FOLLOWED);
	assert_int_equal(names_asked, 2);
	add(source, batch, COUNT_OF(batch));
	assert_int_equal(follow(), ECHO_FOLLOWED);
	assert_true(knows("ann", "gpu") && knows("bob", "cpu"));
}

/* With half of her rows in the snapshot, a job of hers could be given the wrong account. */
static void the_first_user_arrives_whole_though_the_next_reading_fails(void **state)
{
	(void)state;
	add(source, batch, COUNT_OF(batch));
	failing_reading = 2;
	echo_add(batch, COUNT_OF(batch), ECHO_IN_WRITING);
	assert_int_equal(follow(), ECHO_FOLLOWED);
	assert_true(knows("ann", "cpu"));
	assert_true(knows("ann", "gpu"));
	assert_false(knows("bob", "cpu"));
}

static void a_write_that_has_ended_is_not_asked_about(void **state)
{
	(void)state;
	echo_add(batch, COUNT_OF(batch), ECHO_IN_WRITING);
	echo_end_write();
	assert_int_equal(follow(), ECHO_FOLLOWED);
	assert_int_equal(readings, 0);
}

static void a_failed_reading_after_the_write_is_reported(void **state)
{
	(void)state;
	failing_reading = 1;
	echo_add(batch, COUNT_OF(batch), ECHO_ADDED);
	assert_int_equal(follow(), ECHO_LOST);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_name_is_asked_about_until_the_batch_has_arrived),
		TEST(the_first_user_arrives_whole_though_the_next_reading_fails),
		TEST(a_write_that_has_ended_is_not_asked_about),
		TEST(a_failed_reading_after_the_write_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
