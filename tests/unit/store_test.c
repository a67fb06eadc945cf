#include "tests/unit/kit.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/state/record.h"
#include "common/state/store.h"

#define PATH "state/things"

static struct error err;

static struct store *open_store(void)
{
	struct store *store = store_create("state", "things");

	assert_true(store_refresh(store, &err));
	return store;
}

static void commit_one(const char *key, const char *value)
{
	struct store *store = open_store();

	store_set(store, key, value);
	assert_true(store_commit(store, &err));
	store_destroy(store);
}

static off_t file_size(void)
{
	struct stat info;

	assert_int_equal(stat(PATH, &info), 0);
	return info.st_size;
}

static void the_folder_is_made_at_the_first_commit(void **state)
{
	struct store *store = open_store();
	struct stat info;

	(void)state;
	assert_null(store_damage(store));
	assert_true(store_commit(store, &err));
	assert_int_not_equal(stat("state", &info), 0);
	store_set(store, "a", "1");
	assert_true(store_commit(store, &err));
	assert_int_equal(stat("state", &info), 0);
	assert_int_equal(info.st_mode & 0777, 0700);
	store_destroy(store);
}

static void equal_values_are_kept_once_and_for_as_long_as_one_key_has_them(void **state)
{
	(void)state;
	commit_one("a", "32");
	commit_one("b", "32");

	struct store *store = open_store();

	store_set(store, "c", "32");
	assert_ptr_equal(store_get(store, "a"), store_get(store, "b"));
	assert_ptr_equal(store_get(store, "a"), store_get(store, "c"));
	store_set(store, "a", NULL);
	store_set(store, "b", "64");
	assert_true(store_commit(store, &err));
	assert_string_equal(store_get(store, "c"), "32");
	store_destroy(store);
}

static void a_part_can_be_read_but_not_written(void **state)
{
	struct store *part = store_create("state", "things");

	(void)state;
	commit_one("bio\tada", "1");
	commit_one("ada\tbob", "2");
	commit_one("da", "3");
	store_keep_only(part, "Ada");
	assert_true(store_refresh(part, &err));
	assert_null(store_damage(part));
	assert_int_equal(store_entries(part)->count, 1);
	assert_string_equal(store_get(part, "bio\tada"), "1");

	const off_t size = file_size();

	assert_false(store_set_damage(part, NULL, &err));
	assert_contains(err.text, "only a part of it was read");
	assert_int_equal(file_size(), size);
	store_destroy(part);
}

static bool has_new_version(struct store *store, uint64_t *version)
{
	const uint64_t before = *version;

	*version = store_version(store);
	return *version != before;
}

static void the_version_moves_with_the_entries(void **state)
{
	uint64_t version = 0;

	(void)state;
	commit_one("a", "1");

	struct store *store = open_store();

	assert_true(has_new_version(store, &version));
	store_set(store, "a", "1");
	assert_true(store_refresh(store, &err));
	assert_false(has_new_version(store, &version));
	store_set(store, "a", NULL);
	assert_true(has_new_version(store, &version));
	assert_true(store_refresh(store, &err));
	assert_true(has_new_version(store, &version));
	commit_one("b", "2");
	assert_true(store_refresh(store, &err));
	assert_true(has_new_version(store, &version));
	assert_int_equal(unlink(PATH), 0);
	assert_true(store_refresh(store, &err));
	assert_true(has_new_version(store, &version));
	store_destroy(store);
}

static void any_text_comes_back_whole(void **state)
{
	static const char *const texts[] = {"",   "\\N", "a\tb",  "line\nbreak\r", "LAB\\kim",
	                                    "\\", "\\t", "é\xff", "commit"};
	const size_t count = sizeof(texts) / sizeof(*texts);

	(void)state;
	for (size_t i = 0; i < count; i++)
		commit_one(texts[i], texts[count - 1 - i]);

	struct store *store = open_store();

	assert_int_equal(store_entries(store)->count, count);
	for (size_t i = 0; i < count; i++)
		assert_string_equal(store_get(store, texts[i]), texts[count - 1 - i]);
	store_destroy(store);
}

static void format_1_still_opens(void **state)
{
	(void)state;
	assert_int_equal(mkdir("state", 0700), 0);
	scratch_write(PATH, "steward store 1\n"
	                    "set\ta\\tb\t1\t6bb6619d\ncommit\t245a6325\n");

	struct store *store = open_store();

	assert_null(store_damage(store));
	assert_string_equal(store_get(store, "a\tb"), "1");
	store_destroy(store);
}

/* Three handles change one file at random, and a plain array says what it must hold. */
static void handles_agree_with_a_model(void **state)
{
	enum { KEYS = 20, HANDLES = 3, ROUNDS = 400 };
	struct store *stores[HANDLES] = {open_store(), open_store(), open_store()};
	uint32_t model[KEYS] = {0};
	uint64_t seed = 7;
	char key[16], value[16];

	(void)state;
	for (uint32_t round = 1; round <= ROUNDS; round++) {
		struct store *store = stores[random_below(&seed, HANDLES)];
		const bool keep = random_below(&seed, 5) != 0;

		assert_true(store_refresh(store, &err));
		for (unsigned i = 0; i < KEYS; i++) {
			snprintf(key, sizeof(key), "%u", i);

			const char *found = store_get(store, key);
			const uint32_t next = random_below(&seed, 4) ? round : 0;

			assert_int_equal(found ? strtoul(found, NULL, 10) : 0, model[i]);
			if (random_below(&seed, 2))
				continue;
			snprintf(value, sizeof(value), "%u", next);
			store_set(store, key, "for a moment");
			store_set(store, key, next ? value : NULL);
			model[i] = keep ? next : model[i];
		}
		assert_true(!keep || store_commit(store, &err));
	}
	/* Without rewriting, it would hold some 3,000 records. */
	assert_true(file_size() <= 22000);
	for (size_t i = 0; i < HANDLES; i++)
		store_destroy(stores[i]);
}

static void processes_lose_none_of_each_others_commits(void **state)
{
	enum { WRITERS = 3, EACH = 20 };
	int status;

	(void)state;
	for (int writer = 0; writer < WRITERS; writer++) {
		if (fork() != 0)
			continue;

		struct store *store = store_create("state", "things");
		bool done = true;

		for (int i = 0; i < EACH; i++) {
			store_set(store, (char[]){(char)('a' + writer), (char)('a' + i), 0}, "x");
			done = done && store_commit(store, &err);
		}
		_exit(!done);
	}
	while (wait(&status) > 0)
		assert_int_equal(status, 0);

	struct store *store = open_store();

	assert_int_equal(store_entries(store)->count, WRITERS * EACH);
	assert_null(store_damage(store));
	store_destroy(store);
}

static void a_commit_cut_anywhere_is_dropped_whole(void **state)
{
	struct store *store = open_store();

	(void)state;
	commit_one("old", "1");

	const off_t before = file_size();

	store_set(store, "a", "2");
	store_set(store, "b", "3");
	assert_true(store_commit(store, &err));
	for (off_t size = file_size() - 1; size > before; size--) {
		assert_int_equal(truncate(PATH, size), 0);
		assert_true(store_refresh(store, &err));
		assert_int_equal(store_entries(store)->count, 1);
		assert_null(store_damage(store));
	}
	commit_one("new", "4");
	assert_true(store_refresh(store, &err));
	assert_int_equal(store_entries(store)->count, 2);
	assert_null(store_damage(store));
	store_destroy(store);
}

static void a_changed_byte_is_noticed_anywhere(void **state)
{
	size_t size;

	(void)state;
	commit_one("a", "1");
	commit_one("b", "2");

	char *good = file_read(PATH, 4096, &size, &err);

	/* Without its last newline, a commit is a torn one. */
	for (size_t i = 0; i < size - 1; i++) {
		good[i] ^= 0x40;
		scratch_write(PATH, good);
		good[i] ^= 0x40;

		struct store *store = open_store();

		assert_non_null(store_damage(store));
		store_destroy(store);
	}
	free(good);
}

static void corruption_is_kept_and_remembered_until_forgiven(void **state)
{
	glob_t kept;

	(void)state;
	commit_one("a", "1");
	scratch_write(PATH, "");
	commit_one("b", "2");
	assert_int_equal(glob(PATH ".corrupt-*", 0, NULL, &kept), 0);
	globfree(&kept);

	struct store *store = open_store(), *other = open_store();

	assert_contains(store_damage(store), "corrupt");
	assert_true(store_set_damage(store, NULL, &err));
	assert_null(store_damage(store));
	assert_true(store_refresh(other, &err));
	assert_null(store_damage(other));
	assert_string_equal(store_get(other, "b"), "2");
	store_destroy(other);
	store_destroy(store);
}

static void a_lost_folder_is_not_a_first_install(void **state)
{
	struct store *unused = store_create("state", "thing");

	(void)state;
	commit_one("a", "1");
	assert_int_equal(rename("state", "elsewhere"), 0);
	commit_one("b", "2");

	struct store *store = open_store();

	assert_contains(store_damage(store), "lost");
	assert_true(store_refresh(unused, &err));
	assert_null(store_damage(unused));
	store_destroy(unused);
	store_destroy(store);
}

static void a_later_format_is_left_as_it_is(void **state)
{
	struct store *store = open_store();

	(void)state;
	commit_one("a", "1");
	scratch_write(PATH, "steward store 2\n");
	assert_false(store_refresh(store, &err));
	assert_contains(err.text, "upgrade steward");
	store_set(store, "b", "2");
	assert_false(store_commit(store, &err));
	assert_false(store_set_damage(store, NULL, &err));
	assert_int_equal(file_size(), strlen("steward store 2\n"));
	store_destroy(store);
}

static void a_commit_that_does_not_fit_loses_nothing(void **state)
{
	struct store *store = open_store();
	struct rlimit usual;

	(void)state;
	commit_one("a", "1");
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)file_size() + 5, usual.rlim_max});
	store_set(store, "b", "2");

	const bool appended = store_commit(store, &err), replaced = store_commit(store, &err);

	setrlimit(RLIMIT_FSIZE, &usual);
	assert_false(appended || replaced);
	assert_contains(err.text, "cannot write " PATH);
	assert_true(store_commit(store, &err));
	store_destroy(store);
	store = open_store();
	assert_int_equal(store_entries(store)->count, 2);
	assert_null(store_damage(store));
	store_destroy(store);
}

static void what_cannot_be_read_or_made_is_an_error(void **state)
{
	struct store *store = store_create("state", "things");
	struct store *homeless = store_create("nowhere/state", "things");

	(void)state;
	assert_int_equal(mkdir("state", 0700) | mkdir(PATH, 0700), 0);
	assert_false(store_refresh(store, &err));
	assert_contains(err.text, "cannot read " PATH);
	store_set(store, "a", "1");
	assert_false(store_commit(store, &err));
	assert_int_equal(rmdir(PATH), 0);
	assert_true(store_commit(store, &err));
	assert_string_equal(store_get(store, "a"), "1");

	store_set(homeless, "a", "1");
	assert_false(store_commit(homeless, &err));
	assert_contains(err.text, "cannot make nowhere/state");
	store_destroy(homeless);
	store_destroy(store);
}

static void a_record_that_means_nothing_is_corruption(void **state)
{
	(void)state;
	commit_one("a", "1");

	FILE *out = must_have(fopen(PATH, "a"));

	record_write(out, &(struct record){{"unset", "a"}, 2});
	record_write(out, &(struct record){{"commit"}, 1});
	fclose(out);

	struct store *store = open_store();

	assert_contains(store_damage(store), "was corrupt");
	assert_string_equal(store_get(store, "a"), "1");
	store_destroy(store);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(the_folder_is_made_at_the_first_commit),
		SCRATCH_TEST(equal_values_are_kept_once_and_for_as_long_as_one_key_has_them),
		SCRATCH_TEST(a_part_can_be_read_but_not_written),
		SCRATCH_TEST(the_version_moves_with_the_entries),
		SCRATCH_TEST(any_text_comes_back_whole),
		SCRATCH_TEST(format_1_still_opens),
		SCRATCH_TEST(handles_agree_with_a_model),
		SCRATCH_TEST(processes_lose_none_of_each_others_commits),
		SCRATCH_TEST(a_commit_cut_anywhere_is_dropped_whole),
		SCRATCH_TEST(a_changed_byte_is_noticed_anywhere),
		SCRATCH_TEST(corruption_is_kept_and_remembered_until_forgiven),
		SCRATCH_TEST(a_lost_folder_is_not_a_first_install),
		SCRATCH_TEST(a_later_format_is_left_as_it_is),
		SCRATCH_TEST(a_commit_that_does_not_fit_loses_nothing),
		SCRATCH_TEST(what_cannot_be_read_or_made_is_an_error),
		SCRATCH_TEST(a_record_that_means_nothing_is_corruption),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
