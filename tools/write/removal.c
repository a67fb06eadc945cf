#include "tools/write/removal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/enroll/seen.h"
#include "common/lapse/grant_record.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/jobs.h"
#include "tools/write/access.h"
#include "tools/write/audit_lines.h"
#include "tools/write/commit.h"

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

/* Some users' rows and, once a row needs them, everyone's jobs: a login that is gone has no uid to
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

/* Without AccountingStorageEnforce=limits, slurmctld does not count a row's jobs. */
static bool settle_jobs(const struct writer *writer, struct usage *usage,
                        const struct site_assoc *row, const struct removal_record *record,
                        bool *has_jobs, struct error *err)
{
	*has_jobs = row->submitted_jobs > 0;
	if (writer->cluster->config.enforces_limits && !(*has_jobs && record->cancels))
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
			*has_jobs = true;
			if (record->cancels && !job->is_ending &&
			    !cancel_job(writer, job, record, err))
				return false;
		}
	}
	return true;
}

/* slurmdbd keeps a default account for as long as the user has another. */
static bool is_needed_as_default(const struct site *stored, const struct site_assoc *row)
{
	size_t count, elsewhere = 0, beside = 0;
	const struct site_assoc *rows = site_user_assocs(stored, row->user, &count);

	for (size_t i = 0; i < count; i++) {
		elsewhere += !rows[i].is_default;
		beside += rows[i].is_default && &rows[i] != row;
	}
	return row->is_default && elsewhere && !beside;
}

/* The record is looked at again under the lock, since "steward enroll" takes a removal back. */
static bool delete_locked(struct writer *writer, const struct site_assoc *shown, struct error *err)
{
	struct removal_record record;
	struct commit_result result = {0};

	if (!removal_record_find(writer->owned, shown, &record))
		return true;

	struct site *stored = database_load(
		writer->db, &(struct scope){.users = &shown->user, .user_count = 1}, err);

	if (!stored)
		return false;

	const struct site_assoc *row =
		site_find_assoc(stored, shown->user, shown->account, shown->partition);
	struct change change = {.kind = CHANGE_REMOVE,
	                        .holder.assoc = row,
	                        .cause = record.had_lapsed ? "it had lapsed" : NULL};
	const bool done =
		!row || is_needed_as_default(stored, row) ||
		commit_each(writer, &(struct changes){&change, 1},
	                    &(struct commit_options){stored, stored, .actor = record.actor},
	                    &result, err);

	if (!row || result.written)
		grant_records_forget(writer->owned, shown);
	site_destroy(stored);
	return done && (!result.refused || error_set(err, "%s", result.refusal.text)) &&
	       writer_save_records(writer, err);
}

static bool advance_row(struct writer *writer, struct usage *usage, const struct site_assoc *row,
                        struct error *err)
{
	struct removal_record record;
	bool has_jobs;

	if (!removal_record_find(writer->owned, row, &record) || row->grp_submit_jobs != 0)
		return true;
	if (!settle_jobs(writer, usage, row, &record, &has_jobs, err))
		return false;
	if (has_jobs)
		return true;
	if (!writer_lock(writer, err))
		return false;

	const bool done = delete_locked(writer, row, err);

	writer_unlock(writer);
	return done;
}

/* Jobs are counted once slurmctld takes no more, and default accounts go last. */
bool removal_advance(struct writer *writer, const char *const *users, size_t count,
                     struct error *err)
{
	struct usage usage = {.site = access_write(writer, users, count, err)
	                                      ? load_usage(users, count, err)
	                                      : NULL};
	bool done = usage.site != NULL;

	for (int defaults = 0; done && defaults <= 1; defaults++)
		for (size_t i = usage.site->account_count; done && i < usage.site->assoc_count; i++)
			if (usage.site->assocs[i].is_default == defaults)
				done = advance_row(writer, &usage, &usage.site->assocs[i], err);
	jobs_clear(&usage.jobs);
	site_destroy(usage.site);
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

static bool has_work(const struct writer *writer, const struct site *usage, const char *user)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(usage, user, &count);
	struct removal_record record;
	bool waits = false, has_idle_default = false;

	for (const struct site_assoc *row = rows; count && row < rows + count; row++) {
		if (!removal_record_find(writer->owned, row, &record))
			continue;
		if (row->grp_submit_jobs != 0 ||
		    (row->submitted_jobs ? record.cancels : !row->is_default))
			return true;
		waits |= row->submitted_jobs > 0 && !row->is_default;
		has_idle_default |= !row->submitted_jobs;
	}
	return has_idle_default && !waits;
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

		if (!has_work(writer, usage, *user))
			continue;
		if (!writer_may_go_on(writer, 0, 0))
			break;
		done = removal_advance(writer, user, 1, err);
		if (clock_ms() >= deadline)
			break;
	}
	site_destroy(usage);
	names_clear(&users);
	return done;
}
