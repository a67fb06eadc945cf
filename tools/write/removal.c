#include "tools/write/removal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/access/grant_record.h"
#include "common/access/seen.h"
#include "common/base/clock.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/jobs.h"
#include "tools/write/access.h"
#include "tools/write/audit_lines.h"
#include "tools/write/steps.h"

/* First jobs wait while the agent works on removals. */
enum { SPELL_MS = 1000 };

static bool has_lapsed(const struct writer *writer, const struct site_assoc *row)
{
	struct grant_record record;

	return grant_record_find(writer->owned, row, &record) && record.state == GRANT_LAPSED;
}

bool removal_begin(struct writer *writer, const struct site_assoc *rows, size_t count, bool cancels,
                   bool had_lapsed, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;

	bool done = store_refresh(writer->seen, err);

	for (const struct site_assoc *row = rows; done && row < rows + count; row++) {
		struct removal_record earlier = {.had_lapsed = true};

		if (had_lapsed && !has_lapsed(writer, row))
			continue;
		removal_record_find(writer->owned, row, &earlier);
		removal_record_put(writer->owned, row, writer->actor, cancels || earlier.cancels,
		                   had_lapsed && earlier.had_lapsed);
		seen_note_lapse(writer->seen, row->user, row->account,
		                had_lapsed && earlier.had_lapsed);
	}
	done = done && store_commit(writer->seen, err) && writer_save_records(writer, err);
	writer_unlock(writer);
	return done;
}

/* A user's rows and, once a row needs them, everyone's jobs: a login that is gone has no uid to
 * ask by. */
struct usage {
	struct site *site;
	struct jobs jobs;
	bool has_jobs;
};

static struct site *load_usage(const char *const *users, size_t count, struct error *err)
{
	return controller_load_assocs(
		&(struct scope){.users = users, .user_count = count, .with_usage = true}, err);
}

static bool cancel_job(const struct writer *writer, const struct job *job,
                       const struct removal_record *record, struct error *err)
{
	struct audit_lines audit = {0};
	char what[32];

	if (!job_cancel(job, err))
		return false;
	snprintf(what, sizeof(what), "job %u cancelled", job->id);
	audit_lines_add(&audit, &(struct audit_record){.kind = AUDIT_CHANGED,
	                                               .user = record->user,
	                                               .account = record->account,
	                                               .what = what,
	                                               .actor = record->actor});
	return audit_lines_write(&audit, writer, err);
}

/* Without AccountingStorageEnforce=limits, slurmctld does not count a row's jobs, so this does. */
static bool settle_jobs(const struct writer *writer, struct usage *usage, struct site_assoc *row,
                        const struct removal_record *record, struct error *err)
{
	if (writer->cluster->config.enforces_limits && !(row->submitted_jobs && record->cancels))
		return true;
	if (!usage->has_jobs && !jobs_load(usage->site, UID_UNKNOWN, &usage->jobs, err))
		return false;
	usage->has_jobs = true;
	/* Waiting ones first, or they would start in the room that the others leave. */
	for (enum job_phase phase = JOB_PHASE_PENDING; phase <= JOB_PHASE_RUNNING; phase++) {
		for (size_t i = 0; i < usage->jobs.count; i++) {
			const struct job *job = &usage->jobs.items[i];

			if (job->assoc_id != row->id || job->phase != phase)
				continue;
			row->submitted_jobs += !writer->cluster->config.enforces_limits;
			if (record->cancels && !job->is_ending &&
			    !cancel_job(writer, job, record, err))
				return false;
		}
	}
	return true;
}

/* slurmdbd keeps a default account for as long as the user has another. */
static bool is_due(const struct writer *writer, const struct site *usage,
                   const struct site_assoc *row)
{
	const uint32_t version = writer->cluster->config.version;
	/* The releases between delete a default account's rows only all at once. */
	const bool takes_some = version < 2302 || version >= 2605;
	size_t count, elsewhere = 0, staying = 0;
	const struct site_assoc *rows = site_user_assocs(usage, row->user, &count);
	struct removal_record record;

	if (!removal_record_find(writer->owned, row, &record) || row->submitted_jobs)
		return false;
	for (const struct site_assoc *other = rows; other < rows + count; other++) {
		elsewhere += !other->is_default;
		staying +=
			other->is_default && (other->submitted_jobs ||
		                              !removal_record_find(writer->owned, other, &record));
	}
	return !row->is_default || (staying ? takes_some : !elsewhere);
}

/* What is due is judged under the lock, since "steward enroll" takes a removal back. */
static bool delete_locked(struct writer *writer, const struct site *usage, const char *user,
                          size_t *deleted, struct error *err)
{
	struct site *stored =
		database_load(writer->db, &(struct scope){.users = &user, .user_count = 1}, err);
	struct changes changes = {0};
	struct commit_result result = {0};
	struct removal_record record = {0};

	if (!stored)
		return false;
	for (size_t i = stored->account_count; i < stored->assoc_count; i++) {
		const struct site_assoc *row = &stored->assocs[i];
		const struct site_assoc *shown =
			site_find_assoc(usage, user, row->account, row->partition);

		if (shown && !site_assoc_is_open(shown) && is_due(writer, usage, shown) &&
		    removal_record_find(writer->owned, row, &record))
			*ARRAY_ADD(changes.items, changes.count) = (struct change){
				.kind = CHANGE_REMOVE,
				.holder.assoc = row,
				.cause = record.had_lapsed ? "it had lapsed" : NULL};
	}

	const struct steps steps = steps_of(&changes);
	const bool done = commit(writer, steps.items, steps.count,
	                         &(struct commit_options){stored, stored, .actor = record.actor},
	                         &result, err);

	for (size_t i = 0; i < steps.count; i++)
		if (steps.items[i].outcome == STEP_DONE)
			grant_records_forget(writer->owned, steps.items[i].changes->holder.assoc);
	*deleted = result.written;
	free(steps.items);
	free(changes.items);
	site_destroy(stored);
	return done && (!result.refused || error_set(err, "%s", result.refusal.text)) &&
	       writer_save_records(writer, err);
}

/* Sets goes_on if that has made way for the default account. */
static bool delete_due(struct writer *writer, const char *user, bool *goes_on, struct error *err)
{
	struct usage usage = {.site = load_usage(&user, 1, err)};
	struct removal_record record;
	size_t recorded = 0, deleted = 0;
	bool done = usage.site != NULL;

	for (size_t i = done ? usage.site->account_count : 0; done && i < usage.site->assoc_count;
	     i++) {
		if (!removal_record_find(writer->owned, &usage.site->assocs[i], &record))
			continue;
		recorded++;
		done = settle_jobs(writer, &usage, &usage.site->assocs[i], &record, err);
	}
	if (done && recorded && (done = writer_lock(writer, err))) {
		done = delete_locked(writer, usage.site, user, &deleted, err);
		writer_unlock(writer);
	}
	*goes_on = deleted && deleted < recorded;
	jobs_clear(&usage.jobs);
	site_destroy(usage.site);
	return done;
}

/* Jobs are counted once slurmctld takes no more. */
bool removal_advance(struct writer *writer, const char *user, struct error *err)
{
	bool done = access_write(writer, &user, 1, err), goes_on = true;

	while (done && goes_on)
		done = delete_due(writer, user, &goes_on, err);
	return done;
}

static struct names list_users(const struct store *owned)
{
	struct names users = {0};
	struct map listed = {0};
	struct removal_record record;

	for (const struct map_entry *entry = NULL; (entry = map_next(store_entries(owned), entry));)
		if (removal_record_parse(entry, &record) &&
		    !map_add(&listed, record.user)->number++)
			names_add(&users, record.user);
	map_clear(&listed, NULL);
	names_sort(&users);
	return users;
}

/* Whether a row is yet to be closed or to lose the default, has jobs to cancel, or can go. */
bool removal_has_work(const struct writer *writer, const struct site *usage, const char *user)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(usage, user, &count);
	struct removal_record record;
	bool default_stays = false, other_stays = false, has_default = false;

	for (const struct site_assoc *row = rows; count && row < rows + count; row++) {
		has_default |= row->is_default;
		if (!removal_record_find(writer->owned, row, &record))
			*(row->is_default ? &default_stays : &other_stays) = true;
		else if (site_assoc_is_open(row) || (row->submitted_jobs && record.cancels) ||
		         is_due(writer, usage, row))
			return true;
	}
	return other_stays && !default_stays && has_default;
}

bool removal_resume(struct writer *writer, size_t *turn, struct error *err)
{
	if (!store_refresh(writer->owned, err))
		return false;

	const int64_t deadline = clock_ms() + SPELL_MS;
	struct names users = list_users(writer->owned);
	const char *const *names = (const char *const *)users.items;
	struct site *usage = users.count ? load_usage(names, users.count, err) : NULL;
	bool done = usage || !users.count;

	for (size_t left = users.count; done && left; left--) {
		const char *const *user = &names[(*turn)++ % users.count];

		if (!removal_has_work(writer, usage, *user))
			continue;
		if (!writer_may_go_on(writer, 0, 0))
			break;
		done = removal_advance(writer, *user, err);
		if (clock_ms() >= deadline)
			break;
	}
	site_destroy(usage);
	names_clear(&users);
	return done;
}
