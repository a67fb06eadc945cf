/* Calls tools/slurm from several threads at once, from its very first call, as the agent does. */
#include <pthread.h>
#include <stdlib.h>

#include "tools/slurm/database.h"
#include "tools/slurm/jobs.h"
#include "tools/slurm/local.h"

enum { THREADS = 4, ROUNDS = 8 };

struct worker {
	pthread_t thread;
	struct database *db; /* NULL for one that asks slurmctld */
	bool ok;
	struct error err;
};

static bool one_round(struct worker *worker)
{
	const struct scope scope = {.all_users = true, .with_usage = true};
	struct site *site = worker->db ? database_load(worker->db, &scope, &worker->err)
	                               : controller_load_site(&scope, &worker->err);
	struct jobs jobs = {0};
	struct txn_changes changes = {0};
	const bool ok = site &&
	                (site_find_account(site, "root") || error_set(&worker->err, "no root")) &&
	                (worker->db ? database_poll(worker->db, &changes, &worker->err)
	                            : jobs_load(site, UID_UNKNOWN, &jobs, &worker->err));

	free(changes.assoc_ids);
	jobs_clear(&jobs);
	site_destroy(site);
	return ok;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->ok = true;
	for (int round = 0; worker->ok && round < ROUNDS; round++)
		worker->ok = one_round(worker);
	return NULL;
}

int main(void)
{
	static struct worker workers[THREADS];
	static struct local_config config;
	int status = EXIT_SUCCESS;

	if (!local_start(NULL, &config, &workers[0].err))
		return EXIT_FAILURE;
	workers[0].db = database_create(config.cluster);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
			return EXIT_FAILURE;
	for (int i = 0; i < THREADS; i++) {
		pthread_join(workers[i].thread, NULL);
		puts(workers[i].ok ? "ok" : workers[i].err.text);
		if (!workers[i].ok)
			status = EXIT_FAILURE;
		database_destroy(workers[i].db);
	}
	return status;
}
