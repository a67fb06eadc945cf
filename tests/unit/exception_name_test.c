/* The names of exception QOS. */
#include "common/base/text.h"
#include "common/site/exception_name.h"
#include "common/site/qos.h"
#include "tests/unit/plan_kit.h"

static void a_name_ends_in_the_whole_original_where_that_fits(void **state)
{
	(void)state;
	assert_string_equal(exception_name("c1", "gpu", "user-ada", 0, "interactive_long").text,
	                    "steward-c1.gpu.user-ada.interactive_long");
	assert_string_equal(
		strrchr(exception_name("c1", NULL, "user-ada", 0, "a_name_of_23_characters").text,
	                '.'),
		".a_name_of_23_characters");
}

static void random_name(uint64_t *seed, char *name, size_t most)
{
	const size_t length = 1 + random_below(seed, (uint32_t)most);

	for (size_t i = 0; i < length; i++)
		name[i] = "aaab.-@"[random_below(seed, 7)];
	name[length] = '\0';
}

static void names_fit_differ_and_give_their_original_back(void **state)
{
	struct map seen = {0};
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 3000; round++) {
		char cluster[32], subject[64], original[43], parts[160];

		random_name(&seed, cluster, sizeof(cluster) - 1);
		random_name(&seed, subject, sizeof(subject) - 1);
		random_name(&seed, original, sizeof(original) - 1);
		snprintf(parts, sizeof(parts), "%s %s %s", cluster, subject, original);

		const struct qos_name name =
			exception_name(cluster, round % 2 ? "pool" : NULL, subject, 0, original);
		struct map_entry *entry = map_add(&seen, name.text);
		struct site *site = site_create(cluster);

		assert_true(!entry->pointer || strcmp(entry->pointer, parts) == 0);
		free(entry->pointer);
		entry->pointer = must_strdup(parts);
		ARRAY_ADD(site->qos, site->qos_count)->name = original;
		ARRAY_ADD(site->qos, site->qos_count)->name = name.text;
		exception_recognize(site);
		assert_false(site->qos[0].is_exception);
		assert_true(site->qos[1].is_exception);
		assert_ptr_equal(site->qos[1].original, original);
		site->cluster = "other";
		exception_recognize(site);
		assert_false(site->qos[1].is_exception);
		site_destroy(site);
	}
	map_clear(&seen, free);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_ends_in_the_whole_original_where_that_fits),
		cmocka_unit_test(names_fit_differ_and_give_their_original_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
