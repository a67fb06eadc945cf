/* slurmdbd gives a connection one core of the database server, and spends most of a change in a
 * stored procedure that it calls for each row. So two connections finish sooner. */
#include "tools/slurm/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

struct work {
	const struct site_assoc *const *assocs;
	const struct setting *settings;
	size_t count, call_rows, setting_count;
	size_t call_count;
	bool *made;         /* for each call */
	atomic_size_t next; /* the first call that neither connection has taken */
};

struct worker {
	struct work *work;
	struct database *db;
};

static bool make_call(const struct work *work, struct database *db, size_t call, struct error *err)
{
	const size_t at = call * work->call_rows;

	work->made[call] = database_modify_assocs(db, work->assocs + at,
	                                          MIN(work->call_rows, work->count - at),
	                                          work->settings, work->setting_count, err);
	return work->made[call];
}

/* Up to its first failure, which may be the other connection's doing. */
static void *take_calls(void *argument)
{
	const struct worker *worker = argument;
	struct work *work = worker->work;
	struct error tried_again;
	size_t call;

	do
		call = atomic_fetch_add(&work->next, 1);
	while (call < work->call_count && make_call(work, worker->db, call, &tried_again));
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
	const size_t calls = howmany(count, call_rows);
	bool *made = must_alloc(calls, sizeof(*made));
	struct work work = {assocs, settings, count, call_rows, setting_count, calls, made, 0};
	struct worker second = {&work, create_twin(db)};
	pthread_t thread;
	const bool started = pthread_create(&thread, NULL, take_calls, &second) == 0;
	bool written = true;

	take_calls(&(struct worker){&work, db});
	if (started)
		pthread_join(thread, NULL);
	database_destroy(second.db);
	for (size_t call = 0; call < calls; call++)
		written &= made[call] || make_call(&work, db, call, err);
	free(made);
	return written;
}
