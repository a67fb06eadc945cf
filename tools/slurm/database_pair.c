/* slurmdbd gives a connection one core of the database server, and spends most of a change in a
 * stored procedure that it calls for each row. So two connections finish sooner. */
#include "tools/slurm/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

struct work {
	const struct site_assoc *const *assocs;
	const struct setting *settings;
	size_t count, call_rows, setting_count;
	atomic_size_t next; /* the first row that neither connection has taken */
};

struct worker {
	struct work *work;
	struct database *db;
	size_t at; /* the first row of its last call */
	bool failed;
	struct error err;
};

static bool make_call(const struct work *work, struct database *db, size_t at, struct error *err)
{
	return database_modify_assocs(db, work->assocs + at, MIN(work->call_rows, work->count - at),
	                              work->settings, work->setting_count, err);
}

static void *take_calls(void *argument)
{
	struct worker *worker = argument;
	struct work *work = worker->work;

	while (!worker->failed &&
	       (worker->at = atomic_fetch_add(&work->next, work->call_rows)) < work->count)
		worker->failed = !make_call(work, worker->db, worker->at, &worker->err);
	return NULL;
}

/* With the TRES known, its transaction reads nothing before it locks its rows. Under
 * innodb_snapshot_isolation, slurmdbd 26.05 exits if it meets a row that changed in between. */
static struct database *create_twin(const struct database *db)
{
	struct database *twin = database_create(db->cluster);

	for (size_t i = 0; i < db->tres_count; i++)
		*ARRAY_ADD(twin->tres, twin->tres_count) = db->tres[i];
	return twin;
}

bool database_modify_in_pair(struct database *db, const struct site_assoc *const *assocs,
                             size_t count, size_t call_rows, const struct setting *settings,
                             size_t setting_count, struct error *err)
{
	struct work work = {assocs, settings, count, call_rows, setting_count, 0};
	struct worker first = {.work = &work, .db = db};
	struct worker second = {.work = &work, .db = create_twin(db)};
	pthread_t thread;
	const bool started = pthread_create(&thread, NULL, take_calls, &second) == 0;

	take_calls(&first);
	if (started)
		pthread_join(thread, NULL);
	database_destroy(second.db);
	if (first.failed)
		*err = first.err;
	return !first.failed && (!second.failed || make_call(&work, db, second.at, err));
}
