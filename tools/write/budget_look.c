#include "tools/write/budget_look.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/budget/spending.h"
#include "tools/slurm/job_reader.h"

enum {
	BATCH_RUNS = 4000,
	STEP_MS = 2000,
	OVERLAP_S = 300, /* a job's record reaches slurmdbd some time after its end */
	/* After an outage slurmctld needs a while to send what it has kept, so no day is closed. */
	CATCH_UP_S = 600,
	TREE_AGE_S = 600,
	SEND_WAIT_MS = 1000,
};

/* The accounts of a cluster. */
struct tree {
	struct site *site;
	time_t read_at;
};

struct budget_look {
	const struct local_config *config;
	struct database *db;
	struct ledger *ledger;
	struct closed_sums closed;
	struct site *layout; /* for slurm.conf's values */
	struct site *assocs; /* all of slurmctld's, to list the budgets */
	bool assocs_are_current;
	struct map trees; /* of the other clusters */
	time_t read_at, failed_at, open_from;

	/* Of the reading under way. */
	struct reading reading;
	struct job_reader *reader;
	struct site *site; /* the accounts, and the users with a budget, with usage */
	bool lacks_jobs;
	struct map paths; /* by cluster and account */
	struct arena arena;
};

struct budget_look *budget_look_create(const struct local_config *config)
{
	struct budget_look *look = must_alloc(1, sizeof(*look));

	look->config = config;
	look->db = database_create(config->cluster);
	look->ledger = ledger_create(config->state_folder);
	return look;
}

static void end_reading(struct budget_look *look)
{
	if (look->reader)
		job_reader_destroy(look->reader);
	look->reader = NULL;
	database_keep_view(look->db, false);
	map_clear(&look->paths, NULL);
	arena_clear(&look->arena);
}

void budget_look_restart(struct budget_look *look)
{
	end_reading(look);
	site_destroy(look->layout);
	look->layout = NULL;
	look->read_at = 0;
	look->assocs_are_current = false;
}

void budget_look_reread_assocs(struct budget_look *look)
{
	look->assocs_are_current = false;
}

static void tree_destroy(void *tree)
{
	site_destroy(((struct tree *)tree)->site);
	free(tree);
}

void budget_look_destroy(struct budget_look *look)
{
	if (!look)
		return;
	budget_look_restart(look);
	site_destroy(look->assocs);
	site_destroy(look->site);
	map_clear(&look->trees, tree_destroy);
	closed_sums_clear(&look->closed);
	ledger_destroy(look->ledger);
	database_destroy(look->db);
	free(look);
}

/* Another cluster may have accounts that this one lacks, below one that has a budget here. */
static const struct site *tree_of(struct budget_look *look, const char *cluster,
                                  const char *account, struct error *err)
{
	if (strcasecmp(cluster, look->config->cluster) == 0)
		return look->site;

	struct map_entry *entry = map_add(&look->trees, cluster);
	struct tree *tree = entry->pointer ? entry->pointer : must_alloc(1, sizeof(*tree));
	const time_t age = look->reading.now - tree->read_at;

	entry->pointer = tree;
	if (!tree->site || age > TREE_AGE_S || (age && !site_find_account(tree->site, account))) {
		struct database *db = database_create(cluster);

		site_destroy(tree->site);
		*tree = (struct tree){database_load(db, &(struct scope){0}, err),
		                      look->reading.now};
		database_destroy(db);
	}
	return tree->site;
}

static bool add_run(struct budget_look *look, const struct job_run *run, struct error *err)
{
	if (!run->start_time || !run->account)
		return true;

	const struct site_qos *qos = run->qos ? site_find_qos(look->site, run->qos) : NULL;
	char *key = must_format("%s %s", run->cluster, run->account);
	struct map_entry *path = map_add(&look->paths, key);

	free(key);
	if (!path->pointer) {
		const struct site *tree = tree_of(look, run->cluster, run->account, err);

		if (!tree)
			return false;
		path->pointer = account_path(tree, run->account, &look->arena);
	}
	ledger_add(look->ledger, run, path->pointer,
	           qos && qos->usage_factor ? strtod(qos->usage_factor, NULL) : 1);
	return true;
}

static bool read_assocs(struct budget_look *look, struct error *err)
{
	if (!look->layout && !(look->layout = controller_load_site(&(struct scope){0}, err)))
		return false;
	if (look->assocs_are_current)
		return true;
	site_destroy(look->assocs);
	look->assocs = controller_load_assocs(&(struct scope){.all_users = true}, err);
	if (!look->assocs)
		return false;
	look->assocs->config = look->layout->config;
	look->assocs_are_current = true;
	return true;
}

/* A job that is in slurmctld's counter and not yet in slurmdbd would seem to have cost nothing.
 * That mostly passes in a moment, but takes long after an outage. */
static bool await_jobs(struct budget_look *look, struct error *err)
{
	const int64_t deadline = clock_ms() + SEND_WAIT_MS;
	uint32_t unsent;

	for (int64_t pause_ms = 0; controller_count_unsent(&unsent, err);
	     clock_back_off(&pause_ms)) {
		look->lacks_jobs = unsent > 0;
		if (!unsent || clock_ms() > deadline)
			return true;
	}
	return false;
}

static bool read_counters(struct budget_look *look, const struct balances *budgets,
                          struct error *err)
{
	const char **users = must_alloc(budgets->count, sizeof(*users));
	struct scope scope = {.users = users, .with_usage = true};

	for (size_t i = 0; i < budgets->count; i++)
		if (budgets->items[i].user)
			users[scope.user_count++] = budgets->items[i].user;
	site_destroy(look->site);
	look->site = controller_load_assocs(&scope, err);
	if (look->site)
		look->site->config = look->layout->config;
	free(users);
	return look->site;
}

/* The counters come before the jobs: one that ends in between then makes the limit too low for a
 * moment, and not too high. */
static bool begin_reading(struct budget_look *look, const struct look_request *request,
                          struct error *err)
{
	if (!read_assocs(look, err) || !await_jobs(look, err))
		return false;

	const time_t now = time(NULL);

	if (!look->open_from || (now - look->failed_at > CATCH_UP_S && !look->lacks_jobs))
		look->open_from = midnight_of(now, -1);
	look->reading = (struct reading){now, look->open_from, .since = look->open_from};
	if (look->read_at && !request->reads_all)
		look->reading.since = MAX(look->open_from, MIN(look->read_at, now) - OVERLAP_S);

	struct balances *budgets = balances_list(request->view, look->assocs, look->assocs, now);

	mkdir(look->config->state_folder, S_IRWXU);

	const bool began = read_counters(look, budgets, err) &&
	                   ledger_begin(look->ledger, budgets, &look->reading, err);

	balances_destroy(budgets);
	if (!began)
		return false;
	/* That saves a request each time, but a long reading would keep MariaDB's old rows alive.
	 */
	database_keep_view(look->db, !look->reading.fills_days);
	look->reader = job_reader_create(look->db, NULL, look->reading.since, BATCH_RUNS);
	return true;
}

static bool read_batch(struct budget_look *look, struct error *err)
{
	struct job_runs runs;

	if (!job_reader_next(look->reader, &runs, err))
		return false;
	for (size_t i = 0; i < runs.count; i++)
		if (!add_run(look, &runs.items[i], err))
			return false;
	return ledger_advance(look->ledger, job_reader_position(look->reader), err);
}

static bool work(struct budget_look *look, const struct look_request *request,
                 struct balances **balances, struct error *err)
{
	if (!look->reader && !begin_reading(look, request, err))
		return false;
	if (!read_batch(look, err))
		return false;
	if (!job_reader_is_done(look->reader))
		return true;
	end_reading(look);
	if (!ledger_finish(look->ledger, request->is_agents, err))
		return false;
	/* The jobs that are still to come may have ended long ago. */
	if (!look->lacks_jobs)
		look->read_at = request->is_agents ? look->reading.now : 0;
	/* That may have taken minutes, so the counters are read again. */
	if (look->reading.fills_days)
		return true;
	*balances = balances_list(request->view, look->assocs, look->assocs, look->reading.now);
	(*balances)->lacks_jobs = look->lacks_jobs;
	if (balances_count(*balances, request->view, look->site, look->ledger, &look->closed, err))
		return true;
	balances_destroy(*balances);
	*balances = NULL;
	return false;
}

bool budget_look_step(struct budget_look *look, const struct look_request *request,
                      struct balances **balances, struct error *err)
{
	const int64_t deadline = clock_ms() + STEP_MS;

	for (*balances = NULL; !*balances;) {
		if (!work(look, request, balances, err)) {
			budget_look_restart(look);
			look->failed_at = time(NULL);
			return false;
		}
		if (request->is_agents && look->reader && look->reading.fills_days &&
		    clock_ms() > deadline)
			break;
	}
	return true;
}

bool budget_look_once(const struct local_config *config, const struct view *view,
                      struct balances **balances, struct error *err)
{
	*balances = NULL;
	if (!policy_has_budgets(view->policy))
		return true;

	struct budget_look *look = budget_look_create(config);
	const bool done =
		budget_look_step(look, &(struct look_request){.view = view}, balances, err);

	budget_look_destroy(look);
	return done || error_set(err, "cannot count what budgets have spent: %s", err->text);
}
