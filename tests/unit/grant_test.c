#include "tests/unit/kit.h"

#include "common/access/grant.h"
#include "common/access/lines.h"
#include "common/access/seen.h"
#include "common/base/text.h"
#include "tools/write/needed_grants.h"

enum { UID = 5000 };

/* Each test changes what it needs of this, and then asks. */
static struct site *site;
static struct identity user;
static struct store *seen;
static struct grant_query query;

static void add_assoc(const char *name, uid_t uid, const char *account, const char *partition,
                      const char *parent)
{
	struct site_assoc assoc = site_assoc_blank();

	assoc.user = name;
	assoc.uid = uid;
	assoc.account = account;
	assoc.partition = partition;
	assoc.parent = parent;
	site_add_assoc(site, &assoc);
	site_sort(site);
}

static void has(const char *account, const char *partition)
{
	add_assoc(user.name, user.uid, account, partition, NULL);
}

static void once_had(const char *account, const char *partition)
{
	const struct site_assoc assoc = {
		.user = user.name, .account = account, .partition = partition};
	struct error err;

	assert_true(seen_record(seen, &assoc, 1, &err));
}

/* The first group is the primary. */
static void be(const char *name, uid_t uid, const char *groups)
{
	identity_clear(&user);
	user = (struct identity){.uid = uid, .name = must_strdup(name)};
	for (struct span item; text_next_item(&groups, &item);) {
		char *group = must_format("%.*s", SPAN_ARGS(item));

		names_add(&user.groups, group);
		free(group);
	}
	user.primary_group = user.groups.count ? must_strdup(user.groups.items[0]) : NULL;
}

static int set_up(void **state)
{
	site = site_create("c1");
	site->config.version = 2411;
	site->config.enforces_associations = true;
	add_assoc(NULL, UID_UNKNOWN, "root", NULL, NULL);
	add_assoc(NULL, UID_UNKNOWN, "labs", NULL, "root");
	add_assoc(NULL, UID_UNKNOWN, "guests", NULL, "root");
	add_assoc(NULL, UID_UNKNOWN, "bio", NULL, "labs");
	add_assoc(NULL, UID_UNKNOWN, "bio-amd", NULL, "bio");
	add_assoc(NULL, UID_UNKNOWN, "chem", NULL, "labs");
	*ARRAY_ADD(site->partitions, site->partition_count) =
		(struct site_partition){.name = "regular", .takes_jobs = true};
	*ARRAY_ADD(site->partitions, site->partition_count) =
		(struct site_partition){.name = "amd", .takes_jobs = true};
	seen = seen_create("state");
	query = (struct grant_query){
		.site = site, .identity = &user, .seen = seen, .mark_needed = needed_grants_mark};
	be("ada", UID, "bio");
	return scratch_enter(state);
}

static int tear_down(void **state)
{
	identity_clear(&user);
	store_destroy(seen);
	site_destroy(site);
	return scratch_leave(state);
}

static struct policy *parse(const char *text)
{
	struct names errors = {0};
	struct policy *policy = policy_parse("p", text, strlen(text), &errors);

	assert_string_equal(errors.count ? errors.items[0] : "", "");
	return policy;
}

/* The reason, or the grants as "ACCOUNT/PARTITION<PARENT", with a star for the default. */
static const char *decide(const char *text)
{
	static struct error said;
	struct policy *policy = parse(text);
	struct view *view = view_create(policy, "c1", 20260101);
	struct grants grants;

	query.view = view;

	const enum grant_outcome outcome = grant_decide(&query, &grants, &said);

	assert_int_equal(outcome == GRANT_SOME, grants.count > 0);
	assert_int_equal(outcome == GRANT_REFUSED, said.text[0] != '\0');
	for (const struct grant *at = grants.items; at && at < grants.items + grants.count; at++)
		text_append(said.text, sizeof(said.text), "%s%s%s%s%s%s%s",
		            at == grants.items ? "" : " ", at->account, at->partition ? "/" : "",
		            at->partition ? at->partition : "", at->parent ? "<" : "",
		            at->parent ? at->parent : "", at->is_default ? "*" : "");
	grants_clear(&grants);
	view_destroy(view);
	policy_destroy(policy);
	return said.text;
}

#define BY_GROUP "GroupName=DEFAULT Account=%g\n"
#define UNDER_LABS "GroupName=DEFAULT Account=%g Parent=labs\n"
#define FALLBACK "FallbackAccount=guests\n"
#define BIO "GroupName=bio Account=bio\n"
#define CHEM "GroupName=chem Account=chem\n"
#define BOUND                                                                                      \
	"GroupName=bio Account=bio Partition=regular\n"                                            \
	"GroupName=bio Account=bio-amd Partition=amd\n"

static void default_applies_to_the_primary_group_that_no_line_names(void **state)
{
	(void)state;
	be("ada", UID, "bio,chem");
	assert_string_equal(decide(BY_GROUP), "bio*");
	assert_string_equal(decide(BY_GROUP "GroupName=bio Account=guests"), "guests*");
	be("ada", UID, "BIO");
	assert_string_equal(decide(BY_GROUP), "bio*");
	be("ada", UID, NULL);
	assert_string_equal(decide(BY_GROUP FALLBACK), "guests*");
}

static void the_default_is_the_primary_groups_else_the_first_in_the_file(void **state)
{
	(void)state;
	be("ida", UID, "bio,chem");
	assert_string_equal(decide(CHEM BOUND), "chem bio/regular* bio-amd/amd");
	assert_string_equal(decide(CHEM BY_GROUP), "chem bio*");
	be("ida", UID, "staff,bio,chem");
	assert_string_equal(decide(BY_GROUP CHEM BIO BIO), "chem* bio");
	assert_string_equal(decide("GroupName=bio Account=bio Partition=regular,amd"),
	                    "bio/regular* bio/amd*");
}

static void a_private_group_gets_no_account(void **state)
{
	(void)state;
	be("gus", UID, "gus,bio");
	assert_string_equal(decide(UNDER_LABS BIO FALLBACK), "bio*");
	be("hal", UID, "hal");
	assert_string_equal(decide(UNDER_LABS FALLBACK), "guests*");
	assert_string_equal(
		decide(UNDER_LABS "Contact=help@lab.example"),
		"hal cannot be enrolled on c1: no group of theirs gives an account. Ask "
		"help@lab.example.");
	be("chem", UID, "chem");
	assert_string_equal(decide(UNDER_LABS), "chem*");
}

static void a_groups_name_reaches_only_where_the_line_allows(void **state)
{
	(void)state;
	be("ada", UID, "root");
	assert_contains(decide(BY_GROUP), "never gives the account root");
	be("ada", UID, "guests");
	assert_contains(decide(UNDER_LABS), "guests is not below labs");
	be("ada", UID, "labs");
	assert_contains(decide(UNDER_LABS), "labs is not below labs");
	be("ada", UID, "Geo");
	assert_string_equal(decide(UNDER_LABS), "geo<labs*");
	be("ada", UID, "domain users");
	assert_contains(decide(UNDER_LABS), "GroupName=\"domain users\" Account=NAME");
	assert_string_equal(decide(UNDER_LABS "GroupName=\"domain users\" Account=chem"), "chem*");
}

static void what_the_cluster_lacks_is_not_granted(void **state)
{
	(void)state;
	assert_contains(decide("GroupName=bio Account=geo"), "(p:1): c1 has no account geo");
	assert_string_equal(decide("GroupName=bio Account=geo\n" FALLBACK), "guests*");
	assert_contains(decide("GroupName=bio Account=geo Parent=earth"), "no account earth");
	assert_contains(decide("GroupName=bio Account=bio Partition=gpu"), "no partition gpu");
	assert_contains(decide("FallbackAccount=lobby"), "no account lobby");
}

static void an_account_that_the_policy_creates_need_not_exist_yet(void **state)
{
	(void)state;
	assert_string_equal(decide("AccountName=earth Parent=root\nAccountName=geo Parent=earth\n"
	                           "GroupName=bio Account=geo\n" FALLBACK),
	                    "geo<earth*");
}

static void who_may_not_be_enrolled_is_told_why(void **state)
{
	(void)state;
	assert_contains(decide(BIO "DenyUsers=bob,ada"), "DenyUsers (p:2)");
	assert_contains(decide(BIO "AllowGroups=hpc"), "AllowGroups (p:2)");
	assert_string_equal(decide(BIO "AllowGroups=hpc,bio"), "bio*");
	assert_contains(decide(BIO "MinUid=5001"), "uid 5000 is below MinUid=5001");
	assert_string_equal(decide(BIO "MinUid=5000"), "bio*");
	be("toor", 0, "bio");
	assert_contains(decide(BIO "MinUid=0"), "never enrolled");
	be("nobody", 65534, "bio");
	assert_contains(decide(BIO), "never enrolled");
}

static void a_known_user_gets_only_what_the_job_needs(void **state)
{
	(void)state;
	be("ada", UID, "bio,chem");
	has("bio", "regular");
	query.need = &(struct job_need){.partitions = "amd"};
	assert_string_equal(decide(BOUND FALLBACK), "bio-amd/amd");
	site->partitions[1].deny_accounts = "chem";
	assert_string_equal(decide(BOUND CHEM), "bio-amd/amd");
	query.need = &(struct job_need){.partitions = "regular"};
	assert_string_equal(decide(BOUND CHEM), "");
	query.need = &(struct job_need){.account = "Chem", .partitions = "regular"};
	assert_string_equal(decide(BOUND CHEM), "chem");
	assert_string_equal(decide(BOUND CHEM "DenyUsers=ada"), "");
	query.need = &(struct job_need){.account = "guests", .partitions = "regular"};
	assert_string_equal(decide(BOUND FALLBACK), "");
	query.need = NULL;
	assert_string_equal(decide(BOUND CHEM), "bio-amd/amd chem");
}

static void an_assoc_for_all_partitions_gets_no_bound_one_beside_it(void **state)
{
	(void)state;
	has("bio", NULL);
	assert_string_equal(decide(BOUND), "bio-amd/amd");
}

static void what_an_admin_removed_stays_removed(void **state)
{
	(void)state;
	once_had("bio", "regular");
	assert_contains(decide(BIO FALLBACK), "an admin removed them from account bio");
	assert_contains(decide(BOUND), "an admin removed them from account bio");
	assert_contains(decide(FALLBACK), "an admin removed them from account bio");
	has("bio", "amd");
	query.need = &(struct job_need){.partitions = "regular"};
	assert_contains(decide(BOUND), "bio on partition regular");
	query.seen = NULL;
	assert_string_equal(decide(BOUND), "bio/regular");
}

static void only_a_group_line_takes_in_whoever_lost_their_account_as_a_whole(void **state)
{
	(void)state;
	once_had("gone", NULL);
	assert_string_equal(decide(BIO), "bio*");
	assert_contains(decide(FALLBACK), "an admin removed them from account gone");
	query.user_was_deleted = true;
	assert_contains(decide(BIO), "an admin removed them from Slurm");
}

static struct site_assoc *assoc_of(const char *name, const char *account)
{
	return &site->assocs[site_find_assoc(site, name, account, NULL) - site->assocs];
}

static void a_block_holds_unless_the_policy_gives_it_or_another_account_is_open(void **state)
{
	(void)state;
	be("ada", UID, "bio,chem");
	has("bio", NULL);
	query.need = &(struct job_need){.account = "chem", .partitions = "regular"};
	assoc_of("ada", "bio")->max_jobs = 0;
	assert_contains(decide(CHEM), "MaxJobs of their association with bio on c1 is 0");
	assert_string_equal(decide(CHEM "AccountName=bio MaxJobsPerUser=0"), "chem");
	assoc_of("ada", "bio")->max_jobs = 1;
	assoc_of(NULL, "labs")->max_jobs = 0;
	assert_string_equal(decide(CHEM), "chem");
	assoc_of(NULL, "labs")->grp_wall = 0;
	assert_contains(decide(CHEM), "GrpWall of account labs on c1 is 0");
	has("guests", NULL);
	assert_string_equal(decide(CHEM), "chem");
}

static void a_guest_gets_all_their_grants_and_the_default_with_them(void **state)
{
	(void)state;
	has("guests", NULL);
	assoc_of(NULL, "guests")->grp_submit_jobs = 0;
	query.need = &(struct job_need){.is_ahead = true};
	assert_string_equal(decide(BOUND FALLBACK), "bio/regular* bio-amd/amd");
	assert_string_equal(decide(CHEM FALLBACK), "");
}

static void ahead_of_a_job_only_an_account_that_would_win_is_granted(void **state)
{
	(void)state;
	has("bio", NULL);
	assoc_of("ada", "bio")->is_default = true;
	query.need = &(struct job_need){.is_ahead = true};
	assert_string_equal(decide(BOUND), "");
	assert_string_equal(decide(BOUND "PartitionName=amd DefaultAccount=%a-amd"), "bio-amd/amd");
	assert_string_equal(decide(BOUND "PartitionName=amd DefaultAccount=%a,%a-amd"), "");
}

static void two_people_are_never_one(void **state)
{
	(void)state;
	add_assoc("eve.ng", UID + 1, "bio", NULL, NULL);
	be("Eve.Ng", UID, "bio");
	assert_contains(decide(BIO), "cannot tell Eve.Ng from eve.ng");
	be("Eve.Ng", UID + 1, "bio");
	assert_string_equal(decide(BIO), "");
	add_assoc("j.smith", UID_UNKNOWN, "bio", NULL, NULL);
	be("J.Smith", UID, "bio");
	assert_contains(decide(BIO), "PreserveCaseUser");
	be("j.smith", UID, "bio");
	assert_contains(decide(BIO), "scontrol reconfigure");
}

static void an_admin_names_the_account_but_not_who_may_come(void **state)
{
	(void)state;
	query = (struct grant_query){
		.site = site, .identity = &user, .account = "Chem", .for_admin = true};
	assert_string_equal(decide(BIO), "chem*");
	has("bio", NULL);
	query.partition = "AMD";
	assert_string_equal(decide(BIO), "chem/amd");
	assert_contains(decide("DenyUsers=ada"), "DenyUsers");
	query.account = "geo";
	assert_contains(decide(BIO), "no account geo");
}

static void list_possible(const char *account, const char *partition, void *context)
{
	names_add_line(context, "%s/%s", account ? account : "*", partition ? partition : "*");
}

static void the_hook_learns_what_could_be_granted(void **state)
{
	struct policy *policy = parse("GroupName=DEFAULT Account=%g-amd Partition=amd\n"
	                              "GroupName=DEFAULT Account=%g Partition=regular Parent=labs\n"
	                              "GroupName=Chem Account=%g\n"
	                              "GroupName=geo Account=geo\n"
	                              "GroupName=DEFAULT Account=%g\n"
	                              "GroupName=labs Account=bio Partition=gpu\n");
	struct view *view = view_create(policy, "c1", 20260101);
	struct names possible = {0};

	(void)state;
	lines_each_possible(view, site, list_possible, &possible);

	char *joined = names_join(&possible, " ");

	assert_string_equal(joined, "bio-amd/amd */regular chem/* bio/* bio-amd/* guests/*");
	free(joined);
	names_clear(&possible);
	view_destroy(view);
	policy_destroy(policy);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(default_applies_to_the_primary_group_that_no_line_names),
		TEST(the_default_is_the_primary_groups_else_the_first_in_the_file),
		TEST(a_private_group_gets_no_account),
		TEST(a_groups_name_reaches_only_where_the_line_allows),
		TEST(what_the_cluster_lacks_is_not_granted),
		TEST(an_account_that_the_policy_creates_need_not_exist_yet),
		TEST(who_may_not_be_enrolled_is_told_why),
		TEST(a_known_user_gets_only_what_the_job_needs),
		TEST(an_assoc_for_all_partitions_gets_no_bound_one_beside_it),
		TEST(what_an_admin_removed_stays_removed),
		TEST(only_a_group_line_takes_in_whoever_lost_their_account_as_a_whole),
		TEST(a_block_holds_unless_the_policy_gives_it_or_another_account_is_open),
		TEST(a_guest_gets_all_their_grants_and_the_default_with_them),
		TEST(ahead_of_a_job_only_an_account_that_would_win_is_granted),
		TEST(two_people_are_never_one),
		TEST(an_admin_names_the_account_but_not_who_may_come),
		TEST(the_hook_learns_what_could_be_granted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
