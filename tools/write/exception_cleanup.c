#include "tools/write/exception_cleanup.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/caps/lowering.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"
#include "plugins/decide/exception.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/jobs.h"
#include "tools/write/batches.h"
#include "tools/write/exception_jobs.h"

struct cleanup {
	struct writer *writer;
	struct cleanup_result *result;
	bool at_once;
	struct site *site; /* from slurmctld */
	struct totals *totals;
	const char **used; /* by association: the copies that its jobs are in, ended ones too */
	struct map unused_since; /* the next value of the writer's */

	/* The hook has this snapshot or a newer one, and a slurmctld that starts begins with it. */
	char *saved_bytes;
	const struct snapshot *saved;
};

static bool has_copies(const struct site *site)
{
	for (size_t i = 0; i < site->qos_count; i++)
		if (site->qos[i].is_exception)
			return true;
	return false;
}

/* A job that has ended can be requeued for as long as slurmctld knows it. */
static void note_use(struct cleanup *cleanup, const struct jobs *jobs,
                     const struct site_assoc **assocs)
{
	struct site *site = cleanup->site;

	cleanup->used = must_alloc(site->assoc_count, sizeof(*cleanup->used));
	for (size_t i = 0; i < jobs->count; i++) {
		const char *list = assocs[i] ? jobs->items[i].qos : NULL;

		for (struct label name; text_next_name(&list, &name);) {
			const struct site_qos *qos = totals_find_qos(cleanup->totals, name.text);
			const char **used = &cleanup->used[assocs[i] - site->assocs];

			if (qos && qos->is_exception && !text_list_has(*used, name.text))
				*used = qos_list_with(site, *used, "", name.text);
		}
	}
}

/* In this order: the snapshot before the jobs, so that none that the hook has placed since is
 * overlooked, and the jobs before the site, so that the two largest things are not held at once. */
static bool read_all(struct cleanup *cleanup, struct site *names, struct jobs *jobs,
                     struct error *err)
{
	char *path = must_format("%s/snapshot", cleanup->writer->config->state_folder);
	struct error unread;
	size_t size;

	cleanup->saved_bytes = file_read(path, SNAPSHOT_MAX_SIZE, &size, &unread);
	if (jobs_load_all(names, jobs, err))
		cleanup->site = controller_load_site(&(struct scope){.all_users = true}, err);
	/* If the plugin came back, it would put jobs in QOS that their users no longer list. */
	if (cleanup->site && !totals_hook_is_loaded(cleanup->site))
		unlink(path);
	else if (cleanup->saved_bytes)
		cleanup->saved = snapshot_check(cleanup->saved_bytes, size, &unread);
	free(path);
	return cleanup->site != NULL;
}

static bool hook_may_use(const struct cleanup *cleanup, const struct site_assoc *assoc,
                         const struct site_qos *copy)
{
	const struct snapshot *snap = cleanup->saved;

	if (!snap)
		return totals_hook_is_loaded(cleanup->site);

	const struct user_row *user = snapshot_find_user(snap, assoc->uid);
	const uint32_t qos = snapshot_find(snap, TABLE_QOS, span_of(copy->name));
	const uint32_t account = snapshot_find(snap, TABLE_ACCOUNTS, span_of(assoc->account));

	for (uint32_t i = 0; user && i < user->assocs.count; i++) {
		const struct assoc_row *known = snapshot_user_assoc(snap, user, i);
		const struct rows rows = snapshot_profile(snap, known)->exception_qos;

		for (uint32_t k = 0; known->account == account && k < rows.count; k++) {
			const struct exception_row *row =
				snapshot_row(snap, TABLE_EXCEPTIONS, rows.first + k);

			if (row->copy == qos)
				return true;
		}
	}
	return false;
}

static const struct exception *exception_of(struct totals *totals, const struct site_assoc *assoc,
                                            const struct site_qos *copy)
{
	size_t at;
	const struct exceptions *all =
		exceptions_of_user(totals, totals_of_assoc(totals, assoc, &at));

	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].assoc == at && !all->items[i].obstacle &&
		    strcmp(all->items[i].qos.name, copy->name) == 0)
			return &all->items[i];
	return NULL;
}

static bool has_been_unused(struct cleanup *cleanup, const struct site_assoc *assoc,
                            const struct site_qos *copy)
{
	char *key = must_format("%u %s", assoc->id, copy->name);
	const struct map_entry *known = map_find(&cleanup->writer->unused_since, key);
	const int64_t since = known ? (int64_t)known->number : clock_ms();
	const bool is_due = cleanup->at_once || clock_ms() - since >= ENTRY_UNUSED_FOR_MS;

	map_add(&cleanup->unused_since, key)->number = (size_t)since;
	free(key);
	cleanup->result->has_unused |= !is_due;
	return is_due;
}

/* A copy whose original the user has lost goes at once, as the original did. */
static bool must_list(struct cleanup *cleanup, const struct site_assoc *assoc,
                      const struct site_qos *copy, const struct map *waiting)
{
	struct totals *totals = cleanup->totals;
	const struct exception *exception = exception_of(totals, assoc, copy);
	const struct site_qos *original = totals_find_qos(totals, copy->original);

	if (exception) {
		const bool lacks_flag = !qos_is_over_partition(copy);

		cleanup->result->awaits_jobs |= lacks_flag;
		cleanup->result->needs_plan |= lacks_flag && !map_find(waiting, copy->name);
		return true;
	}

	const bool is_held = original && totals_assoc_holds(totals, assoc, original);
	const bool is_used =
		text_list_has(cleanup->used[assoc - cleanup->site->assocs], copy->name);
	const bool stays = (text_list_has(assoc->exception_qos, copy->name) &&
	                    hook_may_use(cleanup, assoc, copy)) ||
	                   (is_held && (is_used || !has_been_unused(cleanup, assoc, copy)));

	cleanup->result->awaits_jobs |= stays;
	cleanup->result->entries_staying |= stays;
	return stays;
}

/* The entries that the association is to have. One that a portal has taken off comes back while a
 * job needs it, also after its exception has ended. */
static const char *entries_due(struct cleanup *cleanup, const struct site_assoc *assoc,
                               const struct map *waiting)
{
	struct site *site = cleanup->site;
	const char *list =
		qos_list_with(site, assoc->exception_qos, "", cleanup->used[assoc - site->assocs]);
	struct names due = {0};

	for (struct label name; text_next_name(&list, &name);)
		if (must_list(cleanup, assoc, totals_find_qos(cleanup->totals, name.text), waiting))
			names_add(&due, name.text);
	return qos_list_of(site, &due);
}

/* due has what slurmctld's associations are to list. One that slurmdbd has differently is about to
 * change there too, and is left for the next time. */
static bool write_entries(struct cleanup *cleanup, const struct changes *due, struct error *err)
{
	const char **users = must_alloc(due->count, sizeof(*users));

	for (size_t i = 0; i < due->count; i++)
		users[i] = due->items[i].holder.assoc->user;

	struct site *stored =
		database_load(cleanup->writer->db,
	                      &(struct scope){.users = users, .user_count = due->count}, err);
	struct batches batches = {.writer = cleanup->writer};
	struct changes changes = {0};

	for (size_t i = 0; stored && i < due->count; i++) {
		struct change change = due->items[i];

		change.holder = holder_find(stored, change.holder);

		const struct setting present = value_read(change.holder, FIELD_EXCEPTION_QOS, 0);

		if (change.holder.assoc && value_same(&present, &change.before))
			*ARRAY_ADD(changes.items, changes.count) = change;
	}

	const bool done =
		stored && batches_write(&batches, stored, &changes, false, err) &&
		(!batches.result.refused || error_set(err, "%s", batches.result.refusal.text));

	cleanup->result->needs_plan |= batches.result.written > 0;
	cleanup->result->awaits_jobs |= batches.result.written < due->count;
	free(changes.items);
	site_destroy(stored);
	free(users);
	return done;
}

static bool keep_entries(struct cleanup *cleanup, const struct jobs *jobs, struct error *err)
{
	const struct site *site = cleanup->site;
	struct changes due = {0};
	struct map waiting = {0};

	lowering_find_waiting(cleanup->totals, jobs, &waiting);
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i];
		struct change change = {.kind = CHANGE_SET, .holder = {.assoc = assoc}};

		if (!assoc->exception_qos && !cleanup->used[i])
			continue;
		change.before = change.after = value_read(change.holder, FIELD_EXCEPTION_QOS, 0);
		change.after.text = entries_due(cleanup, assoc, &waiting);
		if (value_same(&change.before, &change.after))
			continue;

		const bool adds = !qos_list_covers(assoc->exception_qos, change.after.text);

		change.cause = adds ? "jobs are still in it" : NULL;
		cleanup->result->entries_removed += !adds;
		*ARRAY_ADD(due.items, due.count) = change;
	}

	const bool done = !due.count || write_entries(cleanup, &due, err);

	map_clear(&waiting, NULL);
	free(due.items);
	return done;
}

static bool clean_up(struct cleanup *cleanup, const struct jobs *jobs, struct error *err)
{
	struct writer *writer = cleanup->writer;
	struct site *site = cleanup->site;
	const struct site_assoc **assocs = jobs_find_assocs(jobs, site);
	const struct job_moves moves = exception_move_jobs(writer, site, jobs, assocs);

	cleanup->totals = totals_create(writer->view, site, site, totals_hook_is_loaded(site));
	cleanup->result->jobs_moved += moves.moved;
	cleanup->result->awaits_jobs = moves.stopped;
	note_use(cleanup, jobs, assocs);

	const bool done = moves.stopped || keep_entries(cleanup, jobs, err);

	/* The jobs that were moved no longer keep a lower copy from its flag. */
	cleanup->result->needs_plan |= moves.moved && cleanup->result->awaits_jobs;
	map_clear(&writer->unused_since, NULL);
	writer->unused_since = cleanup->unused_since;
	free(cleanup->used);
	totals_destroy(cleanup->totals);
	free(assocs);
	return done;
}

bool exception_cleanup(struct writer *writer, bool at_once, struct cleanup_result *result,
                       struct error *err)
{
	const int64_t began_us = clock_thread_cpu_us();
	struct cleanup cleanup = {.writer = writer, .result = result, .at_once = at_once};
	struct site *names = controller_load_assocs(&(struct scope){0}, err);
	struct jobs jobs = {0};
	bool done = names != NULL;

	result->needs_plan = result->awaits_jobs = result->has_unused = false;
	if (names && has_copies(names))
		done = read_all(&cleanup, names, &jobs, err) && clean_up(&cleanup, &jobs, err);
	free(cleanup.saved_bytes);
	site_destroy(cleanup.site);
	jobs_clear(&jobs);
	site_destroy(names);
	result->cpu_ms = (clock_thread_cpu_us() - began_us) / 1000;
	return done;
}
