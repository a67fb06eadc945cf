/* generated WHAT USERS: times one part of steward on a generated site, where each user has three
 * associations among 200 accounts: those of their group or, for one user in ten, any three.
 *
 * default, chosen: the hook, for a job that keeps its default account or needs another, and goes
 * into an exception QOS. Prints the median and the 99th percentile in ns.
 * budget: as default, with a budget for each account.
 *
 * parse, snapshot, plan: each user has a line in the policy. Prints CPU time in ms, its part
 * outside the kernel, and the growth of the peak resident size in MB.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/budget/balances.h"
#include "common/plan/plan.h"
#include "common/site/exception_name.h"
#include "common/snapshot/snapshot_build.h"
#include "common/state/ownership.h"
#include "plugins/job_submit/hook.h"
#include "tools/slurm/compat.h"

enum { ACCOUNTS = 200, FIRST_UID = 100000, CALLS = 2000000, SWAP_PAUSE_MS = 50 };

static struct snapshot *snap;
static struct plugin_state *shared;
static atomic_bool finished;
static uint32_t time_limit = NO_VAL;

static int64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void add_row(struct site *site, struct site_assoc row)
{
	row.id = (uint32_t)site->assoc_count + 1;
	row.qos = "normal";
	site_add_assoc(site, &row);
}

static void add_account(struct site *site, const char *name, const char *parent)
{
	struct site_assoc row = site_assoc_blank();

	row.account = name;
	row.parent = parent;
	add_row(site, row);
}

static void add_user(struct site *site, unsigned number)
{
	struct site_assoc row = site_assoc_blank();
	const uint64_t chance = hash_bytes(HASH_SEED, &number, sizeof(number));
	char user[16], account[16];

	snprintf(user, sizeof(user), "u%06u", number);
	row.user = user;
	row.account = account;
	row.uid = FIRST_UID + number;
	row.grp_tres = site_intern_tres(site, &(struct tres_amount){TRES_ID_CPU, 32}, 1);
	for (unsigned i = 0; i < 3; i++) {
		const unsigned step = number % 10 ? i : (unsigned)(chance >> i * 16) % 33 + i * 33;

		/* Only the last is an odd one, which the partition amd takes. */
		snprintf(account, sizeof(account), "a%03u",
		         (number * 2 + step * 2 + i / 2) % ACCOUNTS);
		row.is_default = i == 0;
		add_row(site, row);
	}
}

static void add_layout(struct site *site, const char *amd_accounts)
{
	const struct node_shape shape = {.count = 100,
	                                 .cpus = 128,
	                                 .cores = 128,
	                                 .usable_cpus = 128,
	                                 .memory = 512000,
	                                 .usable_memory = 512000};
	struct site_qos qos = site_qos_blank();

	qos.name = "normal";
	*ARRAY_ADD(site->qos, site->qos_count) = qos;
	*ARRAY_ADD(site->tres.items, site->tres.count) =
		(struct tres_kind){TRES_ID_CPU, "cpu", 12800};
	*ARRAY_ADD(site->nodes.items, site->nodes.count) = shape;
	for (int i = 0; i < 2; i++) {
		struct site_partition *partition =
			ARRAY_ADD(site->partitions, site->partition_count);

		*partition = (struct site_partition){.name = i ? "amd" : "regular",
		                                     .allow_accounts = i ? amd_accounts : NULL,
		                                     .is_default = !i,
		                                     .takes_jobs = true};
		*ARRAY_ADD(partition->nodes.items, partition->nodes.count) = shape;
	}
}

static struct site *generate_site(unsigned users)
{
	struct site *site = site_create("c1");
	struct names odd = {0};
	char name[16];

	site->config = (struct site_config){.version = 2605,
	                                    .enforces_associations = true,
	                                    .enforces_limits = true,
	                                    .enforces_qos = true};
	add_account(site, "root", NULL);
	for (unsigned i = 0; i < ACCOUNTS; i++) {
		snprintf(name, sizeof(name), "a%03u", i);
		add_account(site, name, "root");
		if (i % 2)
			names_add(&odd, name);
	}
	for (unsigned i = 0; i < users; i++)
		add_user(site, i);

	char *list = names_join(&odd, ",");

	add_layout(site, site_intern(site, list));
	free(list);
	names_clear(&odd);
	site_sort(site);
	return site;
}

static void add_qos(struct site *site, const char *name, uint64_t cpus, const char *flags)
{
	struct site_qos qos = site_qos_blank();

	qos.name = name;
	qos.flags = flags;
	qos.max_tres_per_user = site_intern_tres(site, &(struct tres_amount){TRES_ID_CPU, cpus}, 1);
	*ARRAY_ADD(site->qos, site->qos_count) = qos;
}

/* The hook's longest way: everyone has a raise. */
static const char *give_exceptions(struct site *site)
{
	static const char copy[] = "steward-c1.acct-root.normal";

	add_qos(site, "steward-c1", 16, NULL);
	add_qos(site, copy, 32, "OverPartQOS");
	exception_recognize(site);
	site->config.job_submit_plugins = "steward";
	for (size_t i = 0; i < site->partition_count; i++)
		site->partitions[i].qos = "steward-c1";
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		site->assocs[i].exception_qos = copy;
	return "ClusterName=DEFAULT UserCap=cpu=16\nAccountName=root UserCap=cpu=32\n"
	       "GroupName=DEFAULT Account=%g\n";
}

/* named of the users have a cap of their own. */
static char *generate_policy(unsigned named)
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	fputs("ClusterName=DEFAULT UserCap=cpu=32\nGroupName=DEFAULT Account=%g\n", out);
	for (unsigned i = 0; i < named; i++)
		fprintf(out, "UserName=u%06u UserCap=cpu=%u\n", i, 33 + i % 64);
	fclose(out);
	return text;
}

static struct view *parse(const char *text)
{
	struct names errors = {0};

	return view_create(must_have(policy_parse("steward.conf", text, strlen(text), &errors)),
	                   "c1", 20270101);
}

static const struct view *give_budgets(struct site *site, const char *text)
{
	const struct view *view =
		parse(must_format("%sClusterName=c1 AccountBudget=cpu=1000h/month\n", text));

	site->config.enforces_safe = true;
	site->config.priority_type = "priority/multifactor";
	balances_mark(balances_list(view, site, site, time(NULL)), site);
	return view;
}

static void publish(void)
{
	free(cache_publish(&shared->snapshot, memcpy(must_alloc(1, snap->size), snap, snap->size)));
	plugin_state_trust(shared);
}

static void *keep_swapping(void *unused)
{
	while (!finished) {
		publish();
		clock_sleep_ms(SWAP_PAUSE_MS);
	}
	return unused;
}

/* Each reading includes one look at the clock. */
static int64_t time_one_job(uid_t uid, char *partition)
{
	char *message = NULL;
	job_desc_msg_t job;

	slurm_init_job_desc_msg(&job);
	job.user_id = uid;
	job.partition = partition;
	job.min_cpus = 4;
	job.time_limit = time_limit;
	job.het_job_offset = NO_VAL; /* as slurmctld marks a job that is not heterogeneous */

	const int64_t began = now_ns(CLOCK_MONOTONIC);
	const int result = hook_submit(shared, &job, job.user_id, &message);
	const int64_t took = now_ns(CLOCK_MONOTONIC) - began;

	if (result != SLURM_SUCCESS || message || !job.qos || !job.account != !partition) {
		fprintf(stderr, "the hook did not do its job: %s\n",
		        message ? message : "no message");
		exit(1);
	}
	slurm_xfree_ptr(job.account);
	slurm_xfree_ptr(job.qos);
	slurm_xfree_ptr(job.admin_comment);
	return took;
}

static int by_time(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void time_hook(unsigned users, char *partition)
{
	int64_t *times = must_alloc(CALLS, sizeof(*times));
	pthread_t swapper;

	shared = must_have(plugin_state_create());
	publish();
	if (pthread_create(&swapper, NULL, keep_swapping, NULL) != 0)
		exit(1);
	for (uint32_t i = 0; i < CALLS; i++)
		times[i] = time_one_job(
			FIRST_UID + (uid_t)(hash_bytes(HASH_SEED, &i, sizeof(i)) % users),
			partition);
	finished = true;
	pthread_join(swapper, NULL);
	array_sort(times, CALLS, sizeof(*times), by_time);
	printf("%ld %ld\n", (long)times[CALLS / 2], (long)times[CALLS - CALLS / 100]);
	free(times);
}

static double peak_megabytes(void)
{
	FILE *status = must_have(fopen("/proc/self/status", "r"));
	char line[256];
	double peak = 0;

	while (fgets(line, sizeof(line), status))
		if (strncmp(line, "VmHWM:", 6) == 0)
			peak = strtod(line + 6, NULL) * 1024 / 1e6;
	fclose(status);
	return peak;
}

static void forget_peak(void)
{
	FILE *control = must_have(fopen("/proc/self/clear_refs", "w"));

	malloc_trim(0);
	fputs("5", control);
	fclose(control);
}

static double user_time_ms(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (double)usage.ru_utime.tv_sec * 1e3 + (double)usage.ru_utime.tv_usec / 1e3;
}

static void time_step(const char *step, const struct site *site, const char *text)
{
	const struct view *view = parse(text);
	const struct plan_input input = {view, site, site, ownership_create("unused"),
	                                 .options.adopt = true};

	forget_peak();

	const double before = peak_megabytes(), user_began = user_time_ms();
	const int64_t began = now_ns(CLOCK_PROCESS_CPUTIME_ID);

	if (strcmp(step, "parse") == 0)
		parse(text);
	else if (strcmp(step, "snapshot") == 0)
		snap = snapshot_build(site, view, POLICY_APPLIED);
	else
		plan_create(&input);

	const int64_t took = now_ns(CLOCK_PROCESS_CPUTIME_ID) - began;
	const double user_took = user_time_ms() - user_began;

	printf("%f %f %f\n", (double)took / 1e6, user_took, peak_megabytes() - before);
}

int main(int argc, char **argv)
{
	static char amd[] = "amd";
	const unsigned users = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;

	if (!users)
		return 2;

	struct site *site = generate_site(users);
	const bool is_chosen = strcmp(argv[1], "chosen") == 0;
	const bool is_hook = is_chosen || strcmp(argv[1], "default") == 0;
	char *text = generate_policy(users);

	if (strcmp(argv[1], "budget") == 0) {
		snap = snapshot_build(site, give_budgets(site, give_exceptions(site)),
		                      POLICY_APPLIED);
		if (!snapshot_count(snap, TABLE_BUDGETS))
			return 1;
		time_limit = 60;
		time_hook(users, NULL);
	} else if (is_hook) {
		snap = snapshot_build(site, parse(give_exceptions(site)), POLICY_APPLIED);
		time_hook(users, is_chosen ? amd : NULL);
	} else {
		time_step(argv[1], site, text);
	}
	free(text);
	return 0;
}
