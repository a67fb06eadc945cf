#include "tools/write/split_migration.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/state/marker.h"
#include "tools/slurm/jobs.h"
#include "tools/write/commit.h"

#define STORE_NAME "splits"
#define JOB_NOTE "steward: waits until the cap is divided"

enum { BEGIN_DELAY_S = 10 };

/* The key is the association's id, the field and the TRES. The value starts with three amounts. */
struct entry {
	uint32_t assoc_id;
	struct setting full;
	uint64_t before,
		intended; /* the association has one of these, unless an admin has changed it */
};

struct migration {
	struct writer *writer;
	struct entry *entries;
	size_t count;
};

static char *store_path(const char *state_folder)
{
	return must_format("%s/" STORE_NAME, state_folder);
}

bool split_migration_is_due(const char *state_folder)
{
	char *path = store_path(state_folder);
	const bool exists = access(path, F_OK) == 0;

	free(path);
	return exists || marker_has(state_folder, STORE_NAME);
}

static bool parse_entry(const struct map_entry *stored, struct entry *entry)
{
	static const enum field divided[] = {FIELD_GRP_TRES, FIELD_GRP_JOBS, FIELD_MAX_JOBS};
	char *rest;

	entry->full.number = strtoull(stored->borrowed, &rest, 10);
	entry->before = strtoull(rest, &rest, 10);
	entry->intended = strtoull(rest, &rest, 10);
	entry->assoc_id = (uint32_t)strtoul(stored->key, &rest, 10);
	rest += *rest == '\t';

	const struct span name = {rest, strcspn(rest, "\t")};

	entry->full.tres_id = (uint32_t)strtoul(rest + name.length, NULL, 10);
	for (size_t i = 0; i < COUNT_OF(divided); i++) {
		entry->full.field = divided[i];
		if (span_equals(name, field_name(divided[i])))
			return true;
	}
	return false;
}

/* All of an association's values go in one step, so that it is never open with a share, or the
 * reverse. */
static void plan_assoc(const struct migration *migration, const struct site_assoc *assoc,
                       struct changes *changes)
{
	const struct holder holder = {.assoc = assoc};

	for (size_t i = 0; i < migration->count; i++) {
		const struct entry *entry = &migration->entries[i];
		const struct setting now =
			value_read(holder, entry->full.field, entry->full.tres_id);

		if (entry->assoc_id == assoc->id && !value_same(&now, &entry->full) &&
		    (now.number == entry->before || now.number == entry->intended))
			*ARRAY_ADD(changes->items, changes->count) =
				(struct change){CHANGE_SET, holder, now, .after = entry->full};
	}
}

static bool restore_values(const struct migration *migration, struct error *err)
{
	uint32_t *ids = must_alloc(migration->count, sizeof(*ids));
	struct changes made = {0};

	for (size_t i = 0; i < migration->count; i++)
		ids[i] = migration->entries[i].assoc_id;

	struct site *site = database_load_ids(migration->writer->db, ids, migration->count, err);
	struct commit_result result = {0};

	for (size_t i = 0; site && i < site->assoc_count; i++)
		plan_assoc(migration, &site->assocs[i], &made);

	const bool done = site &&
	                  commit_each(migration->writer, &made,
	                              &(struct commit_options){
					      .site = site, .fresh = site, .keeps_no_record = true},
	                              &result, err) &&
	                  (!result.refused || error_set(err, "%s", result.refusal.text));

	free(made.items);
	free(ids);
	site_destroy(site);
	return done;
}

/* A failure is not reported: the job has ended, or its begin time passes by itself in seconds. */
static void lift_begin_time(const struct job *job, const char *note)
{
	const char *rest = note + strlen(JOB_NOTE);
	const int kept = note - job->admin_comment >= 2 ? (int)(note - job->admin_comment) - 2 : 0;
	char *comment = must_format("%.*s%s", kept, job->admin_comment,
	                            kept ? rest : rest + strspn(rest, "; "));
	/* Its owner may have chosen a later time since. */
	const bool begins_now = job->phase == JOB_PHASE_PENDING &&
	                        job->eligible_time <= job->submit_time + BEGIN_DELAY_S;
	struct error ignored;

	job_update(job, &(struct job_change){.admin_comment = comment, .begins_now = begins_now},
	           &ignored);
	free(comment);
}

static bool lift_begin_times(struct error *err)
{
	struct site *strings = site_create("");
	struct jobs jobs;
	const bool loaded = jobs_load(strings, UID_UNKNOWN, &jobs, err);

	for (const struct job *job = jobs.items; job && job < jobs.items + jobs.count; job++) {
		const char *note = job->admin_comment ? strstr(job->admin_comment, JOB_NOTE) : NULL;

		if (note)
			lift_begin_time(job, note);
	}
	jobs_clear(&jobs);
	site_destroy(strings);
	return loaded;
}

static bool restore(struct writer *writer, struct store *store, struct error *err)
{
	struct migration migration = {.writer = writer};
	struct names keys = {0};

	for (const struct map_entry *at = NULL; (at = map_next(store_entries(store), at));) {
		struct entry entry = {0};

		names_add(&keys, at->key);
		if (parse_entry(at, &entry))
			*ARRAY_ADD(migration.entries, migration.count) = entry;
	}

	const bool restored = restore_values(&migration, err) && lift_begin_times(err);

	for (size_t i = 0; restored && i < keys.count; i++)
		store_set(store, keys.items[i], NULL);
	names_clear(&keys);
	free(migration.entries);
	return restored && store_commit(store, err);
}

/* The marker first, or a kill in between would make the file look lost. */
static bool delete_store(const char *state_folder, struct error *err)
{
	char *path = store_path(state_folder);
	const bool deleted = marker_remove(state_folder, STORE_NAME, err) &&
	                     (unlink(path) == 0 || errno == ENOENT ||
	                      error_set(err, "cannot delete %s: %s", path, strerror(errno)));

	free(path);
	return deleted;
}

bool split_migrate(struct writer *writer, bool forgive_loss, struct names *problems,
                   struct error *err)
{
	const char *folder = writer->config->state_folder;

	if (!split_migration_is_due(folder))
		return true;
	if (!writer_lock(writer, err))
		return false;

	struct store *store = store_create(folder, STORE_NAME);
	bool done = store_refresh(store, err) && restore(writer, store, err);

	if (done && store_damage(store) && !forgive_loss)
		names_add_line(
			problems,
			"the record of divided caps is incomplete: %s. A part may stand in "
			"place of a cap: look at steward plan, then run: steward apply --adopt",
			store_damage(store));
	else if (done)
		done = delete_store(folder, err);
	store_destroy(store);
	writer_unlock(writer);
	return done;
}
