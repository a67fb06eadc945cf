#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "common/site/site.h"

enum { USERS = 12, ACCOUNTS = 4 };

/* caps[user][account] is the association's cap, or 0 for no association. */
static struct site *site_of(uint32_t caps[USERS][ACCOUNTS], size_t first_user, size_t user_count)
{
	struct site *site = site_create("C1");

	for (size_t account = 0; account < ACCOUNTS; account++) {
		struct site_assoc assoc = site_assoc_blank();
		char account_name[24], user_name[24];

		snprintf(account_name, sizeof(account_name), "a%zu", account);
		assoc.account = account_name;
		assoc.parent = account ? "a0" : NULL;
		site_add_assoc(site, &assoc);
		assoc.parent = NULL;
		assoc.user = user_name;
		for (size_t user = first_user; user < first_user + user_count; user++) {
			const struct tres_amount cap = {TRES_ID_CPU, caps[user][account]};

			snprintf(user_name, sizeof(user_name), "u%zu", user);
			assoc.grp_tres = site_intern_tres(site, &cap, 1);
			if (cap.amount)
				site_add_assoc(site, &assoc);
		}
	}
	site_sort(site);
	return site;
}

static void assert_same_assocs(const struct site *site, const struct site *whole)
{
	assert_int_equal(site->assoc_count, whole->assoc_count);
	assert_int_equal(site->account_count, ACCOUNTS);
	for (size_t i = 0; i < whole->assoc_count; i++) {
		const struct site_assoc *assoc = &whole->assocs[i];

		assert_ptr_equal(site_find_assoc(site, assoc->user, assoc->account, NULL),
		                 &site->assocs[i]);
		assert_int_equal(tres_set_get(site->assocs[i].grp_tres, TRES_ID_CPU),
		                 tres_set_get(assoc->grp_tres, TRES_ID_CPU));
	}
}

static void merging_one_user_equals_reading_everything(void **state)
{
	uint32_t caps[USERS][ACCOUNTS] = {{0}};
	struct site *site = site_of(caps, 0, USERS);
	uint64_t seed = 3;

	(void)state;
	for (int step = 0; step < 500; step++) {
		const size_t user = random_below(&seed, USERS);
		uint32_t *cap = &caps[user][random_below(&seed, ACCOUNTS)];
		const uint32_t before = *cap;
		char name[24];

		*cap = random_below(&seed, 3);
		snprintf(name, sizeof(name), "U%zu", user);

		struct site *part = site_of(caps, user, 1), *whole = site_of(caps, 0, USERS);

		assert_int_equal(site_merge(site, part, (const char *[]){name}, 1), *cap != before);
		assert_same_assocs(site, whole);
		site_destroy(part);
		site_destroy(whole);
	}
	assert_true(site_account_within(site, "A2", "a0"));
	assert_false(site_account_within(site, "a0", "a2"));
	site_destroy(site);
}

static void equal_sets_are_one_set(void **state)
{
	struct site *site = site_create("c1");
	const struct tres_amount one[] = {
		{TRES_ID_MEM, 5}, {TRES_ID_NODE, AMOUNT_UNSET}, {TRES_ID_CPU, 0}};
	const struct tres_amount other[] = {{TRES_ID_CPU, 0}, {TRES_ID_MEM, 5}};

	(void)state;
	assert_ptr_equal(site_intern_tres(site, one, 3), site_intern_tres(site, other, 2));
	assert_int_equal(tres_set_get(site_intern_tres(site, one, 3), TRES_ID_CPU), 0);
	assert_null(site_intern_tres(site, &one[1], 1));
	site_destroy(site);
}

static void memory_is_shown_in_its_largest_whole_unit(void **state)
{
	(void)state;
	assert_string_equal(tres_amount_text(TRES_ID_MEM, 65536).text, "64G");
	assert_string_equal(tres_amount_text(TRES_ID_MEM, 1500).text, "1500M");
	assert_string_equal(tres_amount_text(TRES_ID_CPU, 1024).text, "1024");
	assert_string_equal(tres_amount_text(TRES_ID_CPU, AMOUNT_UNSET).text, "unlimited");
}

static void only_two_fields_count_all_users_jobs_together(void **state)
{
	(void)state;
	for (enum field field = 0; field < FIELD_COUNT; field++)
		assert_int_equal(field_is_grp_count(field),
		                 field == FIELD_GRP_JOBS || field == FIELD_GRP_SUBMIT_JOBS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_two_fields_count_all_users_jobs_together),
		cmocka_unit_test(merging_one_user_equals_reading_everything),
		cmocka_unit_test(equal_sets_are_one_set),
		cmocka_unit_test(memory_is_shown_in_its_largest_whole_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
