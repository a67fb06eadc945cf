#include "common/state/saved_site.h"

#include "common/base/text.h"
#include "tests/unit/plan_kit.h"

static const char first_policy[] =
	"ClusterName=c1 UserCap=cpu=25%,gres/gpu=2 MaxJobsPerUser=2/node\n"
	"AccountName=lab Parent=root QOS+=high\n";

static char *print(const struct saved_site *saved)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs("Cluster - 'c1'\n", out);
	saved_site_print(saved, out);
	fclose(out);
	return must_have(text);
}

static char *print_world(struct world *world)
{
	return print(&(struct saved_site){world->database, world->cluster, world->owned});
}

static void fill(struct world *world)
{
	world_add_account(world, "lab", "root");
	world_add_user(world, "ada", "lab");
	world_add_user(world, "bob", "lab");
	world_set_cap(world, "bob", "lab", TRES_ID_CPU, 5);
	world_apply(world, first_policy);
}

static void a_plan_against_the_file_is_the_plan_against_the_site(void **state)
{
	struct world *world = *state;
	struct error err;

	fill(world);

	char *text = print_world(world);
	struct saved_site *saved = saved_site_parse(text, &err);

	assert_non_null(saved);
	world_set_policy(world, "ClusterName=c1 UserCap=cpu=50% MaxJobsPerUser=3/node");

	const struct plan *live = world_plan(world);
	struct plan *plan = plan_create(&(struct plan_input){
		world->view, saved->database, saved->cluster, .owned = saved->owned});

	assert_true(live->changes.count > 3 && live->kept.count == 1);
	assert_int_equal(plan->kept.count, 1);
	assert_int_equal(plan->changes.count, live->changes.count);
	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *ours = &plan->changes.items[i],
				    *theirs = &live->changes.items[i];

		assert_string_equal(holder_label(ours->holder).text,
		                    holder_label(theirs->holder).text);
		assert_true(value_same(&ours->after, &theirs->after));
	}
	plan_destroy(plan);
	saved_site_destroy(saved);
	free(text);
}

static void any_text_comes_back_as_it_was(void **state)
{
	struct world *world = *state;
	uint64_t seed = 7;
	struct error err;

	fill(world);
	for (int round = 0; round < 200; round++) {
		char comment[600] = "";

		for (uint32_t i = 1 + random_below(&seed, sizeof(comment) - 1); i--;)
			comment[i] = (char)(1 + random_below(&seed, 255));
		world_assoc(world, "ada", "lab")->comment = comment;

		char *text = print_world(world);
		struct saved_site *saved = saved_site_parse(text, &err);

		assert_non_null(saved);
		assert_string_equal(site_find_assoc(saved->database, "ada", "lab", NULL)->comment,
		                    comment);

		char *again = print(saved);

		assert_string_equal(again, text);
		saved_site_destroy(saved);
		free(again);
		free(text);
	}
	world_assoc(world, "ada", "lab")->comment = NULL;
}

static void a_damaged_file_is_refused(void **state)
{
	uint64_t seed = 3;
	struct error err;

	fill(*state);

	char *text = print_world(*state);
	char *first = strstr(text, "#> site");
	const uint32_t length = (uint32_t)strlen(first) - 1;

	for (int round = 0; round < 2000; round++) {
		char *at = first + random_below(&seed, length);
		const char byte = *at;

		*at = "\0;=:%0x"[random_below(&seed, 7)];
		if (*at != byte)
			assert_null(saved_site_parse(text, &err));
		*at = byte;
	}
	assert_contains(err.text, "cut short, or was edited");
	first[-2] = '2';
	assert_null(saved_site_parse(text, &err));
	assert_contains(err.text, "has format 2");
	assert_null(saved_site_parse("Cluster - 'c1'\n", &err));
	assert_contains(err.text, "does not describe a site");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_plan_against_the_file_is_the_plan_against_the_site),
		WORLD_TEST(any_text_comes_back_as_it_was),
		WORLD_TEST(a_damaged_file_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
