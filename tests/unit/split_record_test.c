#include "common/split/record.h"

#include "tests/unit/kit.h"

static const struct split_entry share = {"alice", 7, FIELD_GRP_TRES, TRES_ID_CPU, 32, 4, 8};
static const struct split_entry gate = {"alice", 7, FIELD_MAX_JOBS, 0, AMOUNT_UNSET, 0, 0};

static void commit(const struct split_entry *entry, bool keep)
{
	struct store *record = split_record_create("state");
	struct error err;

	assert_true(store_refresh(record, &err));
	(keep ? split_record_put : split_record_drop)(record, entry);
	assert_true(store_commit(record, &err));
	store_destroy(record);
}

/* alice is closed, with a share of 8, in an account that hands down MaxJobs=100. */
static struct site *divided_site(void)
{
	struct site *site = site_create("c1");
	struct site_assoc row = site_assoc_blank();

	row.account = "physics";
	row.max_jobs = 100;
	site_add_assoc(site, &row);
	row.id = 7;
	row.user = "alice";
	row.max_jobs = 0;
	row.grp_tres = site_intern_tres(site, &(struct tres_amount){TRES_ID_CPU, 8}, 1);
	site_add_assoc(site, &row);
	site_sort(site);
	return site;
}

static void expect(struct split_entries earlier, enum site_source source, uint64_t cpus,
                   uint32_t max_jobs)
{
	struct site *site = split_record_overlay("state", &earlier, divided_site(), source);
	const struct site_assoc *row = site_find_assoc(site, "alice", "physics", NULL);

	assert_int_equal(tres_set_get(row->grp_tres, TRES_ID_CPU), cpus);
	assert_int_equal(row->max_jobs, max_jobs);
	site_destroy(site);
}

static void a_site_shows_full_values(void **state)
{
	(void)state;
	expect(split_record_read("state"), FROM_DATABASE, 8, 0);
	commit(&share, true);
	commit(&gate, true);
	expect(split_record_read("state"), FROM_DATABASE, 32, COUNT_UNSET);
	expect(split_record_read("state"), FROM_CONTROLLER, 32, 100);
}

static void so_it_does_if_the_split_began_or_ended_while_it_was_read(void **state)
{
	struct split_entries earlier = split_record_read("state");

	(void)state;
	commit(&share, true);
	expect(earlier, FROM_DATABASE, 32, 0);
	earlier = split_record_read("state");
	commit(&share, false);
	expect(earlier, FROM_DATABASE, 32, 0);
}

static void entries_keep_their_stored_form(void **state)
{
	struct store *record = split_record_create("state");
	size_t count;

	(void)state;
	store_set(record, "7\tGrpTRES\t1", "32\t4\t8\talice");
	store_set(record, "9\tGrpJobs\t0", "18446744073709551615\t0\t0\tbob");
	store_set(record, "9\tNoSuchField\t0", "1\t1\t1\tbob");
	store_set(record, "9\tMaxJobs\t0", "1\t1");

	struct split_entries entries = split_record_list(record);
	const struct split_entry *found = split_entries_of(&entries, "Alice", &count);

	assert_int_equal(entries.count, 2);
	assert_int_equal(count, 1);
	assert_true(found->full == 32 && found->before == 4 && found->intended == 8);
	assert_true(split_entries_of(&entries, "bob", &count)->full == AMOUNT_UNSET);
	assert_null(split_entries_of(&entries, "carol", &count));
	split_entries_clear(&entries);
	store_destroy(record);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_site_shows_full_values),
		SCRATCH_TEST(so_it_does_if_the_split_began_or_ended_while_it_was_read),
		SCRATCH_TEST(entries_keep_their_stored_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
