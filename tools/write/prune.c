#include "tools/write/prune.h"

#include <time.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/job_reader.h"
#include "tools/write/commit.h"

enum { RUNS_PER_REQUEST = 10000, SECONDS_PER_DAY = 24 * 60 * 60 };

/* An admin may have named a copy too: on an account, as a default, or in slurm.conf. */
static bool is_named(const struct site *stored, const struct site *cluster, const char *qos)
{
	for (const struct site_assoc *assoc = stored->assocs;
	     assoc < stored->assocs + stored->assoc_count; assoc++)
		if (text_list_has(assoc->exception_qos, qos) || qos_list_names(assoc->qos, qos) ||
		    text_list_has(assoc->default_qos, qos))
			return true;
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (text_list_has(cluster->partitions[i].qos, qos) ||
		    text_list_has(cluster->partitions[i].allow_qos, qos) ||
		    text_list_has(cluster->partitions[i].deny_qos, qos))
			return true;
	return false;
}

static struct site *find_unnamed(const struct writer *writer, struct map *unnamed,
                                 struct error *err)
{
	struct site *stored = database_load(writer->db, &(struct scope){.all_users = true}, err);

	for (size_t i = 0; stored && i < stored->qos_count; i++)
		if (stored->qos[i].is_exception &&
		    !is_named(stored, writer->cluster, stored->qos[i].name))
			map_add(unnamed, stored->qos[i].name);
	return stored;
}

static bool find_recent(const struct writer *writer, struct map *recent, struct error *err)
{
	struct job_reader *reader = job_reader_create(
		writer->db, writer->cluster->cluster,
		time(NULL) - (time_t)PRUNE_AFTER_DAYS * SECONDS_PER_DAY, RUNS_PER_REQUEST);
	struct job_runs runs;
	bool done = true;

	while (!job_reader_is_done(reader) && (done = job_reader_next(reader, &runs, err)))
		for (size_t i = 0; i < runs.count; i++)
			if (runs.items[i].qos)
				map_add(recent, runs.items[i].qos);
	job_reader_destroy(reader);
	return done;
}

/* Under the lock, and read again, since an enrollment may have listed a copy meanwhile. */
static bool delete_unused(struct writer *writer, const struct map *recent, struct names *deleted,
                          size_t *too_recent, struct error *err)
{
	struct map unnamed = {0};
	struct site *stored = find_unnamed(writer, &unnamed, err);
	bool done = stored != NULL;

	for (size_t i = 0; done && i < stored->qos_count; i++) {
		const struct site_qos *qos = &stored->qos[i];
		const struct change removal = {
			CHANGE_REMOVE, {.qos = qos}, .cause = "apply --prune"};
		struct step step = {.changes = &removal, .count = 1};
		struct commit_result result = {0};

		if (!map_find(&unnamed, qos->name))
			continue;
		if (!map_find(recent, qos->name))
			done = commit(writer, &step, 1,
			              &(struct commit_options){.site = stored, .fresh = stored},
			              &result, err) &&
			       commit_was_whole(writer, &result, err);
		if (step.outcome == STEP_DONE)
			names_add(deleted, qos->name);
		else
			++*too_recent;
	}
	map_clear(&unnamed, NULL);
	site_destroy(stored);
	return done;
}

bool prune_exception_qos(struct writer *writer, struct names *deleted, size_t *too_recent,
                         struct error *err)
{
	struct map unnamed = {0}, recent = {0};
	struct site *stored = find_unnamed(writer, &unnamed, err);
	bool done = stored != NULL;

	if (done && unnamed.count) {
		done = find_recent(writer, &recent, err) && writer_lock(writer, err);
		if (done) {
			done = delete_unused(writer, &recent, deleted, too_recent, err);
			writer_unlock(writer);
		}
	}
	map_clear(&recent, NULL);
	map_clear(&unnamed, NULL);
	site_destroy(stored);
	return done;
}
