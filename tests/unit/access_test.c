#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "common/site/access.h"
#include "common/site/account_tree.h"

static int make_site(void **state)
{
	static const char *const tree[][2] = {
		{"root", NULL}, {"sci", "root"}, {"bio", "sci"}, {"tech", "root"}, {"art", "root"}};
	struct site *site = site_create("c1");

	for (size_t i = 0; i < COUNT_OF(tree); i++)
		site_add_assoc(site,
		               &(struct site_assoc){.account = tree[i][0], .parent = tree[i][1]});
	site_sort(site);
	*state = site;
	return 0;
}

static int destroy_site(void **state)
{
	site_destroy(*state);
	return 0;
}

static void partitions_cover_child_accounts_from_23_02(void **state)
{
	static const struct {
		uint32_t version;
		bool enforced;
		const char *allow, *deny;
		bool admits_bio;
	} cases[] = {
		{2205, true, NULL, NULL, true},      {2205, true, "art,bio", NULL, true},
		{2205, true, "sci", NULL, false},    {2205, true, "BIO", NULL, false},
		{2205, true, NULL, "sci", true},     {2205, false, NULL, "bio", false},
		{2205, true, "bio", "bio", true},    {2205, true, "nowhere", NULL, false},
		{2302, true, "sci", NULL, true},     {2302, true, "BIO", NULL, true},
		{2302, true, "art", NULL, false},    {2302, true, NULL, "sci", false},
		{2302, true, "nowhere", NULL, true}, {2302, true, "nowhere", "bio", false},
		{2302, false, "art", NULL, true},    {2302, true, "sci", "bio", true},
	};
	struct site *site = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct site_partition partition = {.allow_accounts = cases[i].allow,
		                                         .deny_accounts = cases[i].deny};

		site->config.version = cases[i].version;
		site->config.enforces_associations = cases[i].enforced;
		if (access_partition_account(site, &partition, "bio") != cases[i].admits_bio)
			fail_msg("case %zu", i);
	}
}

static void reservations_cover_child_accounts_unless_they_name_users(void **state)
{
	static const struct {
		struct site_reservation reservation;
		bool enforced, admits_bio;
	} cases[] = {
		{{.users = "ada"}, true, true},
		{{.accounts = "art,sci"}, true, true},
		{{.accounts = "art"}, true, false},
		{{.accounts = "-art,-sci"}, true, false},
		{{.accounts = "-art"}, true, true},
		{{.accounts = "sci", .users = "ada"}, true, false},
		{{.accounts = "sci", .groups = "lab"}, true, false},
		{{.accounts = "bio", .users = "ada"}, true, true},
		{{.accounts = "sci", .users = "-bob"}, true, true},
		{{.accounts = "sci"}, false, false},
		{{.accounts = "-sci"}, false, true},
	};
	struct site *site = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		site->config.enforces_associations = cases[i].enforced;
		if (access_reservation_account(site, &cases[i].reservation, "bio") !=
		    cases[i].admits_bio)
			fail_msg("case %zu", i);
	}
}

static void a_partition_denies_a_qos_only_without_an_allow_list(void **state)
{
	(void)state;
	assert_true(access_partition_qos(&(struct site_partition){0}, "fast"));
	assert_false(access_partition_qos(&(struct site_partition){.allow_qos = "a,b"}, "fast"));
	assert_false(access_partition_qos(&(struct site_partition){.deny_qos = "FAST"}, "fast"));
	assert_true(access_partition_qos(
		&(struct site_partition){.allow_qos = "fast", .deny_qos = "fast"}, "fast"));
}

static void the_default_qos_is_its_own_then_its_only_one_then_roots(void **state)
{
	struct site *site = *state;
	struct site_assoc assoc = {.qos = "a,b"};

	assert_string_equal(access_default_qos(site, &assoc), "normal");
	site->assocs[site_find_account(site, "root") - site->assocs].default_qos = "top";
	assert_string_equal(access_default_qos(site, &assoc), "top");
	assoc.qos = "b";
	assert_string_equal(access_default_qos(site, &assoc), "b");
	assoc.default_qos = "own";
	assert_string_equal(access_default_qos(site, &assoc), "own");
}

static void assert_walk(const struct site *site, const char *top, const char *expected)
{
	char walked[64] = "";
	size_t count;
	const struct site_assoc **order = site_accounts_top_down(site, top, &count);

	for (size_t i = 0; i < count; i++)
		text_append(walked, sizeof(walked), "%s ", order[i]->account);
	free(order);
	assert_string_equal(walked, expected);
}

static void accounts_are_walked_depth_first(void **state)
{
	assert_walk(*state, "root", "root art sci bio tech ");
	assert_walk(*state, "SCI", "sci bio ");
	assert_walk(*state, "nowhere", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(partitions_cover_child_accounts_from_23_02),
		cmocka_unit_test(reservations_cover_child_accounts_unless_they_name_users),
		cmocka_unit_test(a_partition_denies_a_qos_only_without_an_allow_list),
		cmocka_unit_test(the_default_qos_is_its_own_then_its_only_one_then_roots),
		cmocka_unit_test(accounts_are_walked_depth_first),
	};

	return cmocka_run_group_tests(tests, make_site, destroy_site);
}
