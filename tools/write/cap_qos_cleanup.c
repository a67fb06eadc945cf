#include "tools/write/cap_qos_cleanup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/caps/cap_qos.h"
#include "common/site/in_force.h"
#include "common/site/qos_list.h"
#include "plugins/decide/qos_choice.h"
#include "tools/write/batches.h"
#include "tools/write/cap_qos_jobs.h"
#include "tools/write/repair.h"

static const struct scope everyone = {.all_users = true};

struct cleanup {
	struct writer *writer;
	struct cleanup_result *result;
	struct site *in_force;
	struct totals *totals;
	struct map used_by_jobs; /* by use_key */

	/* The hook has this snapshot or a newer one, and a slurmctld that starts begins with it. */
	char *saved_bytes;
	const struct snapshot *saved;
	bool has_hook;
};

bool cap_qos_any(const struct site *site)
{
	for (size_t i = 0; i < site->qos_count; i++)
		if (site->qos[i].is_cap)
			return true;
	return false;
}

static struct label use_key(uint32_t assoc_id, struct span qos)
{
	struct label key;

	snprintf(key.text, sizeof(key.text), "%" PRIu32 " %.*s", assoc_id, SPAN_ARGS(qos));
	return key;
}

static void note_use(struct cleanup *cleanup, const struct jobs *jobs)
{
	map_clear(&cleanup->used_by_jobs, NULL);
	for (const struct job *job = jobs->items; job && job < jobs->items + jobs->count; job++) {
		const char *list = job->phase == JOB_PHASE_ENDED ? NULL : job->qos;

		for (struct span qos; text_next_item(&list, &qos);)
			map_add(&cleanup->used_by_jobs, use_key(job->assoc_id, qos).text);
	}
}

static bool list_jobs(struct cleanup *cleanup, struct jobs *jobs, struct error *err)
{
	jobs_clear(jobs);
	if (!jobs_load_all(cleanup->in_force, jobs, err))
		return false;
	note_use(cleanup, jobs);
	return true;
}

static void read_saved_snapshot(struct cleanup *cleanup)
{
	char *path = must_format("%s/snapshot", cleanup->writer->config->state_folder);
	struct error unread;
	size_t size;

	/* If the plugin came back, it would put jobs in QOS that are gone. */
	if (!cleanup->has_hook)
		unlink(path);
	cleanup->saved_bytes = file_read(path, SNAPSHOT_MAX_SIZE, &size, &unread);
	cleanup->saved =
		cleanup->saved_bytes ? snapshot_check(cleanup->saved_bytes, size, &unread) : NULL;
	free(path);
}

static bool is_same_place(const struct snapshot *snap, const struct assoc_row *assoc,
                          const struct site_assoc *row)
{
	const bool is_bound = assoc->partition != ROW_NONE;

	return span_matches(span_of(row->account),
	                    snapshot_name(snap, TABLE_ACCOUNTS, assoc->account)) &&
	       span_matches(span_of(row->partition),
	                    is_bound ? snapshot_name(snap, TABLE_PARTITIONS, assoc->partition)
	                             : "");
}

static bool hook_may_use(const struct cleanup *cleanup, const struct site_assoc *row,
                         const struct site_qos *copy)
{
	const struct snapshot *snap = cleanup->saved;

	if (!snap)
		return cleanup->has_hook;

	const struct user_row *user = snapshot_find_user(snap, row->uid);
	const uint32_t qos = snapshot_find(snap, TABLE_QOS, span_of(copy->name));
	const uint32_t original = snapshot_original_qos(snap, qos);

	for (uint32_t i = 0; user && original != qos && i < user->assocs.count; i++) {
		const struct assoc_row *assoc = snapshot_user_assoc(snap, user, i);
		const struct profile_row *profile =
			snapshot_row(snap, TABLE_PROFILES, assoc->profile);

		for (uint32_t j = 0; is_same_place(snap, assoc, row) && j < profile->cap_qos.count;
		     j++)
			if (((const struct cap_qos_row *)snapshot_row(snap, TABLE_CAP_QOS,
			                                              profile->cap_qos.first + j))
			            ->copy == qos)
				return true;
	}
	return false;
}

/* row is slurmctld's. An entry whose original the user has lost goes at once, as that one did. */
static bool entry_stays(struct cleanup *cleanup, const struct site_assoc *row,
                        const struct site_qos *copy)
{
	struct totals *totals = cleanup->totals;
	const struct site_qos *original = totals_find_qos(totals, copy->original);
	size_t count;
	const struct site_assoc *rows = site_user_assocs(cleanup->in_force, row->user, &count);
	struct user_totals *user = totals_of_user(totals, rows, count);
	const size_t index = (size_t)(row - rows);
	const struct cap_qos_set *set = cap_qos_of_user(totals, user);

	for (const struct cap_qos *wanted = set->items; wanted < set->items + set->count; wanted++)
		if (wanted->members[index] && wanted->original == original &&
		    (strcmp(wanted->name.text, copy->name) == 0 ||
		     cap_qos_in_effect(totals, user, index, original, wanted->pool) == copy))
			return true;
	if (hook_may_use(cleanup, row, copy))
		return cleanup->result->awaits_hook = true;
	if (original && totals_row_holds(totals, row, original) &&
	    map_find(&cleanup->used_by_jobs, use_key(row->id, span_of(copy->name)).text))
		return cleanup->result->awaits_jobs = true;
	return false;
}

/* What slurmctld is yet to hear of stays. */
static const char *staying_entries(struct cleanup *cleanup, struct site *stored,
                                   const struct site_assoc *row, const struct site_assoc *in_force)
{
	struct names staying = {0};
	const char *list = row->cap_qos;

	for (struct span item; text_next_item(&list, &item);) {
		char *name = must_format("%.*s", SPAN_ARGS(item));
		const struct site_qos *copy = totals_find_qos(cleanup->totals, name);

		if (!copy || !in_force || entry_stays(cleanup, in_force, copy))
			names_add(&staying, name);
		free(name);
	}
	return qos_list_of(stored, &staying);
}

/* Entries are added by slurmdbd's values and removed by slurmctld's, so while the two differ, the
 * same entry would come and go. due is the row with what it inherits. */
static bool has_same_limits(const struct site *in_force, const struct site_assoc *due)
{
	const struct site_assoc *shown =
		site_find_assoc(in_force, due->user, due->account, due->partition);

	const struct holder holder = {.assoc = shown};

	for (struct setting value = VALUE_START;
	     shown && value_next_of_either((struct holder){.assoc = due}, holder, &value);) {
		const struct setting found = value_read(holder, value.field, value.tres_id);

		if (field_limit_in(value.field, true) != FIELD_COUNT &&
		    value_shows_in_controller(in_force, holder, &value) &&
		    !value_same(&found, &value))
			return false;
	}
	return shown;
}

static bool user_has_same_limits(const struct site *in_force, const struct site *stored,
                                 const struct site_assoc *due, const char *user)
{
	size_t count;
	const size_t first = (size_t)(site_user_assocs(stored, user, &count) - stored->assocs);

	for (size_t i = first; i < first + count; i++)
		if (!has_same_limits(in_force, &due[i]))
			return false;
	return true;
}

/* Sets *is_lost if slurmctld lacks an entry that stays. */
static struct changes plan_removals(struct cleanup *cleanup, struct site *stored, bool *is_lost)
{
	struct changes removals = {0};
	struct site_assoc *due = site_rows_in_force(stored);

	for (size_t i = stored->account_count; i < stored->assoc_count; i++) {
		const struct site_assoc *row = &stored->assocs[i];

		if (!row->cap_qos ||
		    !user_has_same_limits(cleanup->in_force, stored, due, row->user))
			continue;

		const struct site_assoc *in_force =
			site_find_assoc(cleanup->in_force, row->user, row->account, row->partition);
		struct change change = {.kind = CHANGE_SET, .holder = {.assoc = row}};

		change.before = change.after = value_read(change.holder, FIELD_CAP_QOS, 0);
		change.after.text = staying_entries(cleanup, stored, row, in_force);
		*is_lost |= in_force && !qos_list_covers(in_force->cap_qos, change.after.text);
		if (change.after.text != row->cap_qos)
			*ARRAY_ADD(removals.items, removals.count) = change;
	}
	free(due);
	return removals;
}

static bool remove_unused(struct cleanup *cleanup, struct site *stored, struct error *err)
{
	struct batches batches = {.writer = cleanup->writer};
	struct repair_result repair = {0};
	bool is_lost = false;
	const struct changes removals = plan_removals(cleanup, stored, &is_lost);
	bool done = batches_write(&batches, stored, &removals, false, err);

	if (done && batches.result.refused)
		done = error_set(err, "%s", batches.result.refusal.text);
	cleanup->result->entries_removed += batches.result.written;
	if (done && !batches.stopped && is_lost)
		done = repair_controller(cleanup->writer, true, &repair, err);
	cleanup->result->awaits_hook |= batches.stopped || is_lost;
	if (repair.difference.text[0])
		names_add(&cleanup->result->problems, repair.difference.text);
	free(removals.items);
	return done;
}

static bool clean_up_all(struct cleanup *cleanup, struct error *err)
{
	struct jobs jobs = {0};

	/* Before the jobs, so that none that the hook has placed since is overlooked. */
	read_saved_snapshot(cleanup);
	if (!list_jobs(cleanup, &jobs, err))
		return false;

	const struct job_moves moves = cap_qos_move_jobs(cleanup->writer, cleanup->totals, &jobs);
	const bool listed = !moves.moved || list_jobs(cleanup, &jobs, err);

	jobs_clear(&jobs);
	cleanup->result->jobs_moved += moves.moved;
	cleanup->result->awaits_jobs |= moves.strays > 0;
	cleanup->result->awaits_hook |= moves.stopped;
	if (!listed || moves.stopped)
		return listed;

	struct site *stored = database_load(cleanup->writer->db, &everyone, err);
	const bool done = stored && remove_unused(cleanup, stored, err);

	site_destroy(stored);
	return done;
}

bool cap_qos_cleanup(struct writer *writer, struct cleanup_result *result, struct error *err)
{
	struct cleanup cleanup = {.writer = writer,
	                          .result = result,
	                          .has_hook = totals_hook_is_loaded(writer->cluster)};
	struct site *few = controller_load_assocs(&(struct scope){0}, err);
	const bool is_needed = few && cap_qos_any(few);
	bool done = few != NULL;

	site_destroy(few);
	result->awaits_hook = result->awaits_jobs = false;
	if (!is_needed)
		return done;
	cleanup.in_force = controller_load_assocs(&everyone, err);
	if (!cleanup.in_force)
		return false;
	cleanup.totals =
		totals_create(writer->view, writer->cluster, cleanup.in_force, cleanup.has_hook);
	done = clean_up_all(&cleanup, err);
	map_clear(&cleanup.used_by_jobs, NULL);
	free(cleanup.saved_bytes);
	totals_destroy(cleanup.totals);
	site_destroy(cleanup.in_force);
	return done;
}
