/* slurmdbd gives a connection one core of the database server, and spends most of a change in a
 * stored procedure that it calls for each row. So two connections finish sooner. */
#include "tools/slurm/session.h"

#include <pthread.h>

struct second_call {
	struct database *db;
	const struct site_assoc *const *assocs;
	const struct setting *settings;
	size_t count, setting_count;
	bool done;
};

static bool make_call(const struct second_call *call, struct database *db, struct error *err)
{
	return database_modify_assocs(db, call->assocs, call->count, call->settings,
	                              call->setting_count, err);
}

static void *try_call(void *argument)
{
	struct second_call *call = argument;
	struct error unused;

	call->done = make_call(call, call->db, &unused);
	return NULL;
}

/* With the TRES known, its transaction reads nothing before it locks its rows. Under
 * innodb_snapshot_isolation, slurmdbd exits if it then meets a row that changed in between. */
static struct database *create_twin(const struct database *db)
{
	struct database *twin = database_create(db->cluster);

	for (size_t i = 0; i < db->tres_count; i++)
		*ARRAY_ADD(twin->tres, twin->tres_count) = db->tres[i];
	return twin;
}

bool database_modify_in_pair(struct database *db, const struct site_assoc *const *assocs,
                             size_t count, size_t first_count, const struct setting *settings,
                             size_t setting_count, struct error *err)
{
	struct second_call second = {
		.db = create_twin(db),
		.assocs = assocs + first_count,
		.count = count - first_count,
		.settings = settings,
		.setting_count = setting_count,
	};
	pthread_t thread;
	const bool started = pthread_create(&thread, NULL, try_call, &second) == 0;
	const bool done =
		database_modify_assocs(db, assocs, first_count, settings, setting_count, err);

	if (started)
		pthread_join(thread, NULL);
	database_destroy(second.db);
	return done && (second.done || make_call(&second, db, err));
}
