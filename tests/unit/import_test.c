#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "common/import/import.h"
#include "common/plan/plan.h"
#include "common/state/ownership.h"

enum { GPU = 1001, ROUNDS = 500 };

#define PICK(seed, array) ((array)[random_below((seed), COUNT_OF(array))])

static struct site_assoc *add_assoc(struct site *site, const char *user, const char *account,
                                    const char *parent)
{
	struct site_assoc assoc = site_assoc_blank();

	assoc.id = (uint32_t)site->assoc_count + 1;
	assoc.user = user;
	assoc.account = account;
	assoc.parent = parent;
	site_add_assoc(site, &assoc);
	return &site->assocs[site->assoc_count - 1];
}

#define QOS_LINES "QOSName=fast\nQOSName=slow"

static struct site *new_site(void)
{
	static const char *const qos_names[] = {"normal", "fast", "slow"};
	struct site *site = site_create("c1");

	*ARRAY_ADD(site->tres.items, site->tres.count) = (struct tres_kind){TRES_ID_CPU, "cpu", 0};
	*ARRAY_ADD(site->tres.items, site->tres.count) = (struct tres_kind){TRES_ID_MEM, "mem", 0};
	*ARRAY_ADD(site->tres.items, site->tres.count) = (struct tres_kind){GPU, "gres/gpu:a", 0};
	for (uint32_t i = 0; i < COUNT_OF(qos_names); i++) {
		struct site_qos *qos = ARRAY_ADD(site->qos, site->qos_count);

		*qos = site_qos_blank();
		qos->id = i + 1;
		qos->name = qos_names[i];
	}
	site->config.job_submit_plugins = "steward";
	site->config.enforces_limits = site->config.enforces_qos = true;
	add_assoc(site, NULL, "root", NULL)->qos = site_intern(site, "normal");
	add_assoc(site, "root", "root", NULL);
	return site;
}

static void add_user(struct site *site, const char *user, const char *account, uint64_t cpus)
{
	const struct tres_set *cap =
		site_intern_tres(site, &(struct tres_amount){TRES_ID_CPU, cpus}, 1);

	add_assoc(site, user, account, NULL)->grp_tres = cap;
}

static struct plan *plan_for(const char *text, const struct site *site, const struct store *owned,
                             struct policy **policy, struct view **view)
{
	struct names errors = {0};

	*policy = policy_parse("imported", text, strlen(text), &errors);
	if (!*policy)
		fail_msg("%s\n%s", errors.items[0], text);
	*view = view_create(*policy, "c1", 20260101);
	return plan_create(&(struct plan_input){.view = *view,
	                                        .database = site,
	                                        .cluster = site,
	                                        .owned = owned,
	                                        .options.adopt = true});
}

/* Even with --adopt. Gives how many values were left out. */
static size_t assert_no_changes(struct site *site, const struct store *owned, const char *expected)
{
	struct import import = import_policy(&(struct import_input){site, .owned = owned});
	char *text = names_join(&import.lines, "\n");
	const size_t left_out = import.left_out.count;
	struct policy *policy;
	struct view *view;
	struct plan *plan = plan_for(text, site, owned, &policy, &view);

	if (expected)
		assert_string_equal(text, expected);
	if (plan->errors.count)
		fail_msg("%s\n%s", plan->errors.items[0], text);
	if (plan->changes.count) {
		const struct change *change = plan->changes.items;

		fail_msg("%s: %s from %s to %s\n%s", holder_label(change->holder).text,
		         value_name(&change->before, &site->tres).text,
		         value_label(&change->before).text, value_label(&change->after).text, text);
	}
	plan_destroy(plan);
	view_destroy(view);
	policy_destroy(policy);
	free(text);
	import_clear(&import);
	return left_out;
}

static size_t assert_imports_as(struct site *site, const char *expected)
{
	struct store *owned = ownership_create(".");

	site_sort(site);

	const size_t left_out = assert_no_changes(site, owned, expected);

	store_destroy(owned);
	site_destroy(site);
	return left_out;
}

static void a_new_cluster_needs_lines_for_its_qos_only(void **state)
{
	(void)state;
	assert_int_equal(assert_imports_as(new_site(), QOS_LINES), 0);
}

static void a_cap_stands_as_high_as_it_can(void **state)
{
	struct site *site = new_site();
	static const char *const tree[][2] = {
		{"art", "root"}, {"law", "root"}, {"sci", "root"}, {"bio", "sci"}, {"chem", "sci"}};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(tree); i++)
		add_assoc(site, NULL, tree[i][0], tree[i][1]);
	add_user(site, "a1", "art", 32);
	add_user(site, "a2", "art", 32);
	add_user(site, "a3", "art", 32);
	add_user(site, "star", "art", 128);
	add_user(site, "free", "art", AMOUNT_UNSET);
	add_user(site, "a1", "law", 32);
	add_user(site, "a1", "bio", 48);
	add_user(site, "c1", "chem", 48);
	assert_int_equal(
		assert_imports_as(
			site, "ClusterName=c1 CapScope=association UserCap=cpu=32\n" QOS_LINES "\n"
			      "AccountName=art Parent=root\n"
			      "AccountName=law Parent=root\n"
			      "AccountName=sci Parent=root UserCap=cpu=48\n"
			      "AccountName=bio Parent=sci\n"
			      "AccountName=chem Parent=sci\n"
			      "UserName=free UserCap=cpu=unlimited\n"
			      "UserName=star UserCap=cpu=128"),
		0);
}

static void what_no_line_can_say_is_left_out(void **state)
{
	struct site *site = new_site();

	(void)state;
	add_assoc(site, NULL, "domain users", "root");
	add_assoc(site, NULL, "a=b", "root");
	add_assoc(site, "kim", "domain users", NULL)->max_jobs = 3;
	add_assoc(site, "kim", "a=b", NULL);
	assert_int_equal(assert_imports_as(site,
	                                   "ClusterName=c1 CapScope=association\n" QOS_LINES "\n"
	                                   "AccountName=\"domain users\" Parent=root\n"
	                                   "UserName=kim Adopt=no"),
	                 2);
}

static void set_by_hand(struct site *site, struct site_assoc *assoc, uint64_t *seed)
{
	static const uint32_t counts[] = {0, 5, 10, 0x7fffffff};
	static const uint32_t shares[] = {0, 2, 30, SHARES_PARENT};
	static const char *const lists[] = {"fast,normal", "slow", "+fast", "+slow,-normal"};
	static const char *const defaults[] = {"normal", "fast", "slow"};
	static const uint64_t amounts[] = {AMOUNT_UNSET, AMOUNT_UNSET, 0, 8, 8, 1536, 2048};
	const struct tres_amount caps[] = {{TRES_ID_CPU, PICK(seed, amounts)},
	                                   {TRES_ID_MEM, PICK(seed, amounts)},
	                                   {GPU, PICK(seed, amounts)}};
	uint32_t *const kinds[] = {&assoc->max_jobs, &assoc->max_submit_jobs, &assoc->grp_jobs,
	                           &assoc->grp_submit_jobs};

	assoc->grp_tres = site_intern_tres(site, caps, COUNT_OF(caps));
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!random_below(seed, 3))
			*kinds[i] = PICK(seed, counts);
	if (!random_below(seed, 3))
		assoc->shares = PICK(seed, shares);
	if (!random_below(seed, 3) && (assoc->user || assoc->parent))
		assoc->qos = site_intern(site, PICK(seed, lists));
	if (!random_below(seed, 3))
		assoc->default_qos = site_intern(site, PICK(seed, defaults));
}

static const char *const accounts[] = {"root", "a", "b", "c", "d", "e"};
static const char *const users[] = {"u", "v", "w", "x", "y", "z"};

static struct site *random_tree(uint64_t *seed)
{
	struct site *site = new_site();

	for (uint32_t i = 1; i < COUNT_OF(accounts); i++)
		add_assoc(site, NULL, accounts[i], accounts[random_below(seed, i)]);
	for (size_t i = 0; i < COUNT_OF(users); i++)
		for (size_t j = 0; j < COUNT_OF(accounts); j++)
			if (!random_below(seed, 3))
				add_assoc(site, users[i], accounts[j], NULL);
	site_sort(site);
	return site;
}

static void any_database_set_up_by_hand_imports_without_changes(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = round;
		struct site *site = random_tree(&seed);

		for (size_t i = 0; i < site->assoc_count; i++)
			if (random_below(&seed, 3))
				set_by_hand(site, &site->assocs[i], &seed);
		assert_imports_as(site, NULL);
	}
}

static void set_qos_by_hand(struct site *site, struct site_qos *qos, uint64_t *seed)
{
	static const uint64_t amounts[] = {0, 2, 8, 64};
	static const enum field kinds[] = {FIELD_MAX_TRES_PER_USER,
	                                   FIELD_MAX_JOBS_PER_USER,
	                                   FIELD_MAX_SUBMIT_JOBS_PER_USER,
	                                   FIELD_GRP_TRES,
	                                   FIELD_GRP_JOBS,
	                                   FIELD_MAX_TRES_PER_JOB,
	                                   FIELD_MAX_WALL,
	                                   FIELD_MAX_TRES_PER_ACCOUNT,
	                                   FIELD_MIN_TRES_PER_JOB};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!random_below(seed, 4))
			value_put_qos(site, qos,
			              &(struct setting){kinds[i],
			                                field_is_tres(kinds[i]) ? TRES_ID_CPU : 0,
			                                .number = PICK(seed, amounts)});
	if (!random_below(seed, 5))
		qos->flags = "OverPartQOS";
}

/* Partition QOS above and below the job QOS, pauses, and QOS that nobody holds. */
static void whatever_the_qos_the_policy_applies(void **state)
{
	static const char *const names[] = {"p1", "p2", "p3"};
	static const char *const partition_qos[] = {NULL, "normal", "fast", "slow", "slow"};
	size_t pools = 0, dropped = 0;

	(void)state;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = round;
		struct site *site = random_tree(&seed);
		struct store *owned = ownership_create(".");
		struct policy *policy;
		struct view *view;

		site->config.version = 2411;
		for (size_t i = 0; i < site->assoc_count; i++)
			if (!random_below(&seed, 6))
				set_by_hand(site, &site->assocs[i], &seed);
		for (size_t i = 0; i < site->qos_count; i++)
			set_qos_by_hand(site, &site->qos[i], &seed);
		for (size_t i = 0; i < COUNT_OF(names); i++)
			*ARRAY_ADD(site->partitions, site->partition_count) =
				(struct site_partition){.name = names[i],
			                                .qos = PICK(&seed, partition_qos),
			                                .takes_jobs = true};

		struct import import =
			import_policy(&(struct import_input){site, owned, .cluster = site});
		char *text = names_join(&import.lines, "\n"),
		     *notes = names_join(&import.left_out, "\n");
		struct plan *plan = plan_for(text, site, owned, &policy, &view);

		if (plan->problems.count)
			fail_msg("%s\n%s", plan->problems.items[0], text);
		for (size_t i = 0; i < plan->changes.count; i++)
			assert_contains(holder_label(plan->changes.items[i].holder).text,
			                "QOS steward-c1-");
		pools += strstr(text, "PoolName") != NULL;
		dropped += strstr(notes, "a pool for") != NULL;
		plan_destroy(plan);
		view_destroy(view);
		policy_destroy(policy);
		free(notes);
		free(text);
		import_clear(&import);
		store_destroy(owned);
		site_destroy(site);
	}
	assert_true(pools > ROUNDS / 4 && dropped > ROUNDS / 10);
}

static void add_random_line(char *text, size_t size, const char *start, uint64_t *seed)
{
	static const char *const choices[][3] = {
		{"UserCap=cpu=8", "UserCap=cpu=16,mem=4G", "UserCap=cpu=unlimited"},
		{"MaxJobsPerUser=5", "MaxJobsPerUser=9", "MaxJobsPerUser=unlimited"},
		{"UserFairshare=1", "UserFairshare=10", "UserFairshare=parent"},
		{"QOS+=fast", "QOS=normal,slow DefaultQOS=normal", "QOS+=slow DefaultQOS=slow"},
	};
	const bool takes_qos = start[0] != 'C';

	text_append(text, size, "%s MaxSubmitJobsPerUser=%u", start, 1 + random_below(seed, 2));
	for (size_t i = 0; i < COUNT_OF(choices) - !takes_qos; i++)
		if (!random_below(seed, 2))
			text_append(text, size, " %s", PICK(seed, choices[i]));
	text_append(text, size, "\n");
}

static void write_random_policy(char *text, size_t size, uint64_t *seed)
{
	char start[64];

	add_random_line(text, size, "ClusterName=c1 GrpJobs=7 CapScope=association", seed);
	for (size_t i = 0; i < COUNT_OF(accounts); i++) {
		snprintf(start, sizeof(start), "AccountName=%s", accounts[i]);
		if (!random_below(seed, 2))
			add_random_line(text, size, start, seed);
		snprintf(start, sizeof(start), "UserName=%s", users[i]);
		if (!random_below(seed, 3))
			add_random_line(text, size, start, seed);
	}
}

/* Here every value is steward's, so one that the import missed would be removed. */
static void any_database_that_a_policy_made_imports_whole(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = round;
		struct site *site = random_tree(&seed);
		struct store *owned = ownership_create(".");
		char text[4096] = "";
		struct policy *policy;
		struct view *view;

		write_random_policy(text, sizeof(text), &seed);

		struct plan *plan = plan_for(text, site, owned, &policy, &view);

		assert_int_equal(plan->errors.count, 0);
		for (size_t i = 0; i < plan->changes.count; i++) {
			const struct change *change = &plan->changes.items[i];

			ownership_intend(owned, change->holder, &change->before, &change->after,
			                 change->original);
			ownership_settle(owned, change->holder, &change->after);
		}
		assert_int_equal(assert_no_changes(plan->after, owned, NULL), 0);
		plan_destroy(plan);
		view_destroy(view);
		policy_destroy(policy);
		store_destroy(owned);
		site_destroy(site);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_cluster_needs_lines_for_its_qos_only),
		cmocka_unit_test(a_cap_stands_as_high_as_it_can),
		cmocka_unit_test(what_no_line_can_say_is_left_out),
		cmocka_unit_test(any_database_set_up_by_hand_imports_without_changes),
		cmocka_unit_test(whatever_the_qos_the_policy_applies),
		cmocka_unit_test(any_database_that_a_policy_made_imports_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
