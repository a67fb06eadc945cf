/* Calls tools/slurm for tests/e2e/slurm_*.bats. Runs the command in its arguments or, with none,
 * one for each line of input, on one connection; each answer then ends with "done" or "failed". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/access.h"
#include "tools/slurm/database.h"
#include "tools/slurm/job_reader.h"
#include "tools/slurm/jobs.h"
#include "tools/slurm/local.h"

enum { MOST_WORDS = 64 };

static struct local_config config;
static struct database *db;
static struct job_reader *reader;
static struct site *layout;
static struct layout_stamp stamp;
static struct error err;

static const char *const result_names[] = {"same", "changed", "reconfigured", "standby",
                                           "unanswered"};

static void show_text(const char *key, const char *text)
{
	if (text)
		printf(" %s=%s", key, text);
}

static void show_count(const char *key, uint32_t count)
{
	if (count != COUNT_UNSET)
		printf(" %s=%" PRIu32, key, count);
}

static void show_tres(const struct site *site, const char *prefix, const struct tres_set *set)
{
	for (size_t i = 0; i < site->tres.count; i++)
		if (tres_set_get(set, site->tres.items[i].id) != AMOUNT_UNSET)
			printf(" %s%s=%" PRIu64, prefix, site->tres.items[i].name,
			       tres_set_get(set, site->tres.items[i].id));
}

static bool show_rows(struct site *site)
{
	for (size_t i = 0; site && i < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[i];

		printf("%s:%s:%s%s", row->user ? row->user : "", row->account,
		       row->partition ? row->partition : "", row->is_default ? " default" : "");
		show_text("parent", row->parent);
		show_count("uid", row->uid);
		show_count("shares", row->shares);
		show_count("max_jobs", row->max_jobs);
		show_text("qos", row->qos);
		show_text("default_qos", row->default_qos);
		show_tres(site, "", row->grp_tres);
		show_tres(site, "using:", row->in_use);
		putchar('\n');
	}
	for (size_t i = 0; site && i < site->qos_count; i++) {
		printf("qos %s", site->qos[i].name);
		show_count("grp_jobs", site->qos[i].grp_jobs);
		show_tres(site, "", site->qos[i].max_tres_per_user);
		putchar('\n');
	}
	site_destroy(site);
	return site != NULL;
}

static struct scope scope_of(const char *const *words)
{
	struct scope scope = {.users = words};

	while (words[scope.user_count])
		scope.user_count++;
	scope.all_users = words[0] && strcmp(words[0], "*") == 0;
	scope.with_usage = !scope.all_users;
	return scope;
}

static bool run_stored(const char *const *words)
{
	const struct scope scope = scope_of(words);

	return show_rows(database_load(db, &scope, &err));
}

static bool run_enforced(const char *const *words)
{
	const struct scope scope = scope_of(words);

	return show_rows(controller_load_assocs(&scope, &err));
}

static bool run_stored_in_parts(const char *const *words)
{
	database_expect_assocs(db, 7000);
	return run_stored(words);
}

/* The words are accounts. */
static bool run_enforced_in(const char *const *words)
{
	struct names accounts = {0};

	for (; *words; words++)
		names_add(&accounts, *words);

	const bool ok = show_rows(controller_load_assocs(
		&(struct scope){.all_users = true, .accounts = &accounts, .with_usage = true},
		&err));

	names_clear(&accounts);
	return ok;
}

static bool run_pin(const char *const *words)
{
	(void)words;
	local_pin_controller(&config);
	return puts(result_names[controller_probe(&err)]) >= 0;
}

static bool need_layout(void)
{
	if (!layout)
		layout = controller_load_assocs(&(struct scope){0}, &err);
	return layout != NULL;
}

static bool run_poll_layout(const char *const *words)
{
	(void)words;
	return need_layout() &&
	       puts(result_names[controller_poll_layout(layout, &stamp, &err)]) >= 0;
}

/* As the last poll left it. */
static bool run_layout(const char *const *words)
{
	if (!layout && !run_poll_layout(words))
		return false;
	printf("version %" PRIu32 " limits=%d\n", layout->config.version,
	       layout->config.enforces_limits);
	for (size_t i = 0; i < layout->tres.count; i++)
		printf("total %s=%" PRIu64 "\n", layout->tres.items[i].name,
		       layout->tres.items[i].total);
	for (size_t i = 0; i < layout->partition_count; i++) {
		const struct site_partition *partition = &layout->partitions[i];

		printf("partition %s%s", partition->name, partition->is_default ? " default" : "");
		show_text("allow", partition->allow_accounts);
		for (size_t j = 0; j < partition->nodes.count; j++)
			printf(" %" PRIu32 "x%" PRIu32, partition->nodes.items[j].count,
			       partition->nodes.items[j].cpus);
		putchar('\n');
	}
	for (size_t i = 0; i < layout->reservation_count; i++) {
		printf("reservation %s", layout->reservations[i].name);
		show_text("accounts", layout->reservations[i].accounts);
		putchar('\n');
	}
	return true;
}

/* ACCOUNT, and a partition or reservation. */
static bool run_access(const char *const *words)
{
	struct site *site = controller_load_site(&(struct scope){0}, &err);

	if (!site)
		return false;

	const struct site_partition *partition = site_find_partition(site, words[1]);
	bool open = partition && access_partition_account(site, partition, words[0]);

	for (size_t i = 0; i < site->reservation_count; i++)
		if (strcmp(site->reservations[i].name, words[1]) == 0)
			open = access_reservation_account(site, &site->reservations[i], words[0]);
	site_destroy(site);
	return puts(open ? "open" : "closed") >= 0;
}

static bool run_poll(const char *const *words)
{
	struct txn_changes changes;
	const bool polled = database_poll(db, &changes, &err);

	(void)words;
	free(changes.assoc_ids);
	return polled && puts(changes.is_broad || changes.assoc_count ? "changed" : "same") >= 0;
}

static bool run_keeps_case(const char *const *words)
{
	bool keeps;

	(void)words;
	return database_keeps_case(db, &keeps, &err) && puts(keeps ? "yes" : "no") >= 0;
}

/* USER:ACCOUNT:PARTITION:CPUS:default, of which the end may be left out. */
static struct site_assoc parse_row(struct site *site, const char *word)
{
	struct site_assoc row = site_assoc_blank();
	char *copy = must_strdup(word), *rest = copy;

	row.user = site_intern(site, strsep(&rest, ":"));
	row.account = site_intern(site, strsep(&rest, ":"));
	row.partition = site_intern(site, strsep(&rest, ":"));

	struct tres_amount cap = {TRES_ID_CPU, AMOUNT_UNSET};
	const char *cpus = strsep(&rest, ":");

	if (cpus && text_to_number(cpus, &cap.amount))
		row.grp_tres = site_intern_tres(site, &cap, 1);
	row.is_default = rest != NULL;
	free(copy);
	return row;
}

static bool run_add(const char *const *words)
{
	struct site *site = site_create("");

	for (; *words; words++) {
		const struct site_assoc row = parse_row(site, *words);

		site_add_assoc(site, &row);
	}

	const bool ok = database_add_assocs(db, site->assocs, site->assoc_count, &err);

	site_destroy(site);
	return ok;
}

/* ACCOUNT PARENT [DESCRIPTION] */
static bool run_add_account(const char *const *words)
{
	struct site_assoc row = site_assoc_blank();

	row.account = words[0];
	row.parent = words[1];
	return database_add_accounts(db, &(struct new_account){row, words[2], NULL}, 1, &err);
}

/* KEY=VALUE, or KEY= to clear. Any other key is a TRES, with the id that slurmctld's site has. */
static struct setting parse_setting(const char *word, enum field tres_field)
{
	static const char *const keys[] = {
		[FIELD_MAX_JOBS] = "max_jobs", [FIELD_GRP_JOBS] = "grp_jobs",
		[FIELD_FAIRSHARE] = "shares",  [FIELD_DEFAULT_QOS] = "default_qos",
		[FIELD_QOS] = "qos",           [FIELD_PARENT] = "parent"};
	const struct span key = {word, strcspn(word, "=")};
	const char *value = word + key.length + 1;
	struct setting setting = {.field = tres_field, .text = *value ? value : NULL};

	if (!text_to_number(value, &setting.number))
		setting.number = AMOUNT_UNSET;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i] && span_equals(key, keys[i]))
			setting.field = (enum field)i;
	for (size_t i = 0; setting.field == tres_field && need_layout() && i < layout->tres.count;
	     i++)
		if (span_equals(key, layout->tres.items[i].name))
			setting.tres_id = layout->tres.items[i].id;
	return setting;
}

/* ROW, then the settings; without any, removes the row. */
static bool run_change(const char *const *words)
{
	struct site *site = database_load(db, &(struct scope){.all_users = true}, &err);
	struct setting settings[MOST_WORDS];
	size_t count = 0;

	if (!site)
		return false;

	const struct site_assoc key = parse_row(site, words[0]);
	const struct site_assoc *row = site_find_assoc(site, key.user, key.account, key.partition);
	bool ok = row || error_set(&err, "no row %s", words[0]);

	for (; words[count + 1]; count++)
		settings[count] = parse_setting(words[count + 1], FIELD_GRP_TRES);
	if (ok && count) {
		ok = database_modify_assocs(db, &row, 1, settings, count, &err);
	} else if (ok) {
		const enum removal result = database_remove_assocs(db, &row, 1, &err);

		ok = result != REMOVAL_FAILED &&
		     puts(result == REMOVAL_DONE ? "gone" : "busy") >= 0;
	}
	site_destroy(site);
	return ok;
}

static bool run_default(const char *const *words)
{
	return database_set_default_account(db, words[0], words[1], &err);
}

static bool run_qos(const char *const *words)
{
	struct setting settings[MOST_WORDS];
	size_t count = 0;

	for (; words[count + 1]; count++)
		settings[count] = parse_setting(words[count + 1], FIELD_MAX_TRES_PER_USER);
	return database_add_qos(db, &(struct site_qos){.name = words[0], .description = "probe"},
	                        &err) &&
	       database_modify_qos(db, words[0], settings, count, &err);
}

/* [ID [NEW_ACCOUNT]] */
static bool run_jobs(const char *const *words)
{
	static const char *const phases[] = {"pending", "running", "ended"};
	struct jobs jobs = {0};
	bool ok = need_layout() && (words[0] ? jobs_load_one(layout, words[0], &jobs, &err)
	                                     : jobs_load(layout, UID_UNKNOWN, &jobs, &err));

	for (size_t i = 0; ok && i < jobs.count; i++) {
		const struct job *job = &jobs.items[i];

		printf("%s %s tasks=%" PRIu32 " held=%d %s", job->account, phases[job->phase],
		       job->task_count, job->held, job->reason);
		show_tres(layout, "", job->requested);
		putchar('\n');
		if (words[0] && words[1] && job->phase == JOB_PHASE_PENDING)
			ok = job_update(job, &(struct job_change){.account = words[1]}, &err);
	}
	jobs_clear(&jobs);
	return ok;
}

static void show_run(const struct job_run *run)
{
	printf("%s %" PRIu32 " %ld %ld %ld", run->cluster, run->job_id, (long)run->submit_time,
	       (long)run->start_time, (long)run->end_time);
	show_text("user", run->user);
	show_text("account", run->account);
	show_text("partitions", run->partitions);
	show_text("qos", run->qos);
	show_count("tasks", run->task_count);
	show_count("limit", run->time_limit);
	printf(" cpus=%" PRIu64 " suspended=%" PRIu32 "\n",
	       tres_set_used(run->allocated, TRES_ID_CPU), run->suspended_seconds);
}

/* runs [SINCE BATCH_SIZE [CLUSTERS]]: with SINCE, starts anew. Shows one window, then "end" if it
 * was the last. */
static bool run_runs(const char *const *words)
{
	struct job_runs runs;

	if (words[0] && words[1]) {
		job_reader_destroy(reader);
		reader = job_reader_create(db, words[2], strtol(words[0], NULL, 10),
		                           strtoul(words[1], NULL, 10));
	}
	if (!reader || !job_reader_next(reader, &runs, &err))
		return false;
	for (size_t i = 0; i < runs.count; i++)
		show_run(&runs.items[i]);
	if (job_reader_is_done(reader))
		puts("end");
	return true;
}

static bool run(const char *const *words)
{
	static const struct {
		const char *name;
		bool (*run)(const char *const *words);
	} commands[] = {
		{"stored", run_stored},
		{"enforced", run_enforced},
		{"stored-in-parts", run_stored_in_parts},
		{"enforced-in", run_enforced_in},
		{"pin", run_pin},
		{"poll-layout", run_poll_layout},
		{"layout", run_layout},
		{"access", run_access},
		{"poll", run_poll},
		{"keeps-case", run_keeps_case},
		{"add", run_add},
		{"add-account", run_add_account},
		{"modify", run_change},
		{"remove", run_change},
		{"default", run_default},
		{"qos", run_qos},
		{"jobs", run_jobs},
		{"runs", run_runs},
	};

	error_set(&err, "unknown command");
	for (size_t i = 0; words[0] && i < COUNT_OF(commands); i++)
		if (strcmp(words[0], commands[i].name) == 0 && commands[i].run(words + 1))
			return true;
	puts(err.text);
	return false;
}

static void serve(void)
{
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		const char *words[MOST_WORDS] = {0};
		char *rest = line;

		line[strcspn(line, "\n")] = '\0';
		for (size_t i = 0; i + 1 < MOST_WORDS; i++)
			words[i] = strsep(&rest, " ");
		puts(run(words) ? "done" : "failed");
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	const char *words[MOST_WORDS] = {0};
	bool ok = true;

	if (!local_start(NULL, &config, &err)) {
		puts(err.text);
		return EXIT_FAILURE;
	}
	for (int i = 1; i < argc && i < MOST_WORDS; i++)
		words[i - 1] = argv[i];
	db = database_create(config.cluster);
	if (argc > 1)
		ok = run(words);
	else
		serve();
	job_reader_destroy(reader);
	database_destroy(db);
	site_destroy(layout);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
