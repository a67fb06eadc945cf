#include "tools/write/removal.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/seen.h"
#include "common/base/clock.h"
#include "tools/slurm/jobs.h"
#include "tools/write/access.h"
#include "tools/write/audit_lines.h"
#include "tools/write/commit.h"
#include "tools/write/move_jobs.h"

/* First jobs wait while the agent works on the journal. */
enum { RESUME_LIMIT_MS = 1000 };

/* One call of removal_advance. */
struct advance {
	struct writer *writer;
	const char *user;
	struct move *move;
	struct removal_records records; /* the user's */
	/* The user's associations in slurmctld. submitted_jobs is corrected to count the jobs that
	 * are left, which slurmctld does only with AccountingStorageEnforce=limits. */
	struct site *live;
	/* Everyone's, read when first needed: a login that is gone has no uid to ask by. */
	struct jobs jobs;
	bool has_jobs;
};

bool removal_begin(struct writer *writer, const struct site_assoc *assocs, size_t count,
                   bool cancels, bool had_lapsed, struct error *err)
{
	if (!move_take_over_old(writer, err) || !writer_lock(writer, err))
		return false;

	bool done = store_refresh(writer->seen, err);

	for (const struct site_assoc *assoc = assocs; done && assoc < assocs + count; assoc++) {
		struct removal_record record = removal_record_of(assoc, writer->actor);
		struct removal_record earlier = {.had_lapsed = true};

		if (had_lapsed && !grant_has_lapsed(writer->owned, assoc))
			continue;
		removal_record_find(writer->owned, assoc, &earlier);
		record.cancels = cancels || earlier.cancels;
		record.had_lapsed = had_lapsed && earlier.had_lapsed;
		removal_record_put(writer->owned, &record);
		seen_note_lapse(writer->seen, assoc->user, assoc->account, record.had_lapsed);
	}
	done = done && store_commit(writer->seen, err) && writer_save_records(writer, err);
	writer_unlock(writer);
	return done;
}

static bool any_is_moved(const struct writer *writer, const char *const *users, size_t count)
{
	struct removal_records records = removal_records_list(writer->owned, users, count);
	bool found = false;

	for (size_t i = 0; i < records.count; i++)
		found |= removal_is_move(&records.items[i]);
	free(records.items);
	return found;
}

bool removal_prepare(struct writer *writer, const char *const *users, size_t count,
                     struct move *moves, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;

	const bool done = (!any_is_moved(writer, users, count) ||
	                   move_add_counterparts(writer, users, count, moves, err)) &&
	                  access_write(writer, users, count, err);

	writer_unlock(writer);
	return done;
}

static const struct site_assoc *find_assoc(const struct site *site,
                                           const struct removal_record *record)
{
	return site_find_assoc(site, record->user, record->account,
	                       removal_record_assoc(record).partition);
}

/* The user's other associations, as they bear on deleting one with the default account. */
struct others {
	bool default_stays, default_has_jobs; /* on another partition */
	bool other_stays, other_exists;       /* with another account */
};

static struct others others_of(const struct writer *writer, const struct site *live,
                               const char *user)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(live, user, &count);
	struct others others = {0};

	for (size_t i = 0; i < count; i++) {
		const bool stays = !removal_closes(writer->owned, &assocs[i]);

		if (assocs[i].is_default) {
			others.default_stays |= stays;
			others.default_has_jobs |= assocs[i].submitted_jobs > 0;
		} else {
			others.other_stays |= stays;
			others.other_exists = true;
		}
	}
	return others;
}

static bool is_prepared(const struct writer *writer, const struct site *site,
                        const struct site_assoc *assoc, const struct removal_record *record)
{
	if (removal_is_move(record))
		return record->has_added && !assoc->is_default &&
		       move_has_counterpart(writer, site, record);

	const struct others others = others_of(writer, site, assoc->user);
	const bool must_lose_default =
		assoc->is_default && others.other_stays && !others.default_stays;

	return !site_assoc_is_open(assoc) && !must_lose_default;
}

/* slurmdbd keeps a default account for as long as the user has another. */
static bool may_delete(const struct writer *writer, const struct site *live,
                       const struct site_assoc *assoc)
{
	const uint32_t version = writer->cluster->config.version;
	/* The releases between delete a default account's associations only all at once. */
	const bool deletes_some = version < 2302 || version >= 2605;
	const struct others others = others_of(writer, live, assoc->user);

	if (assoc->submitted_jobs || !assoc->is_default)
		return !assoc->submitted_jobs;
	if (others.default_stays || others.default_has_jobs)
		return deletes_some;
	return !others.other_exists;
}

bool removal_can_advance(const struct writer *writer, const struct site *live,
                         const struct removal_record *record)
{
	const struct site_assoc *assoc = find_assoc(live, record);

	return !assoc || !is_prepared(writer, live, assoc, record) ||
	       (record->cancels && assoc->submitted_jobs) || may_delete(writer, live, assoc);
}

static struct site *load_live(const char *const *users, size_t count, struct error *err)
{
	return controller_load_assocs(
		&(struct scope){.users = users, .user_count = count, .with_usage = true}, err);
}

static void read_records(struct advance *advance)
{
	free(advance->records.items);
	advance->records = removal_records_list(advance->writer->owned, &advance->user, 1);
}

/* Loads the user's associations once slurmctld takes no new job that the step would miss. */
static bool prepare_and_load(struct advance *advance, struct error *err)
{
	bool is_ready = true;

	advance->live = load_live(&advance->user, 1, err);
	for (size_t i = 0; advance->live && i < advance->records.count; i++) {
		const struct removal_record *record = &advance->records.items[i];
		const struct site_assoc *assoc = find_assoc(advance->live, record);

		is_ready &= !assoc || is_prepared(advance->writer, advance->live, assoc, record);
	}
	if (is_ready)
		return advance->live != NULL;
	site_destroy(advance->live);
	advance->live = NULL;
	if (removal_prepare(advance->writer, &advance->user, 1, advance->move, err))
		advance->live = load_live(&advance->user, 1, err);
	return advance->live != NULL;
}

static bool cancel_job(const struct writer *writer, const struct job *job,
                       const struct removal_record *record, struct error *err)
{
	struct audit_lines audit = {0};

	if (!job_cancel(job, err))
		return false;
	audit_lines_add(&audit,
	                &(struct audit_record){.kind = AUDIT_CHANGED,
	                                       .user = record->user,
	                                       .account = record->account,
	                                       .what = label_of("job %u cancelled", job->id).text,
	                                       .actor = record->actor});
	return audit_lines_write(&audit, writer, err);
}

static bool count_or_cancel_jobs(struct advance *advance, struct site_assoc *assoc,
                                 const struct removal_record *record, struct error *err)
{
	const bool is_counted = advance->writer->cluster->config.enforces_limits;

	if (is_counted && !(assoc->submitted_jobs && record->cancels))
		return true;
	if (!advance->has_jobs && !jobs_load(advance->live, UID_UNKNOWN, &advance->jobs, err))
		return false;
	advance->has_jobs = true;
	/* Pending ones first, or they would start in the room that the others leave. */
	for (enum job_phase phase = JOB_PHASE_PENDING; phase <= JOB_PHASE_RUNNING; phase++) {
		for (size_t i = 0; i < advance->jobs.count; i++) {
			const struct job *job = &advance->jobs.items[i];

			if (job->assoc_id != assoc->id || job->phase != phase)
				continue;
			assoc->submitted_jobs += !is_counted;
			if (record->cancels && !job->is_ending &&
			    !cancel_job(advance->writer, job, record, err))
				return false;
		}
	}
	return true;
}

static bool hand_jobs_over(struct advance *advance, struct site_assoc *assoc,
                           const struct removal_record *record, struct error *err)
{
	struct move unreported = {record->user, record->account, record->to,
	                          .actor = record->actor};
	const bool is_reported = advance->move &&
	                         strcmp(advance->move->from, record->account) == 0 &&
	                         strcmp(advance->move->to, record->to) == 0;
	struct move *move = is_reported ? advance->move : &unreported;
	const bool done = move_jobs(advance->writer, advance->live, move, err);

	/* It counts the whole account's, so associations on several partitions go together. */
	assoc->submitted_jobs = (uint32_t)move->jobs_left;
	move_clear(&unreported);
	return done;
}

/* The second step, for the moves or for the removals. */
static bool settle_jobs(struct advance *advance, bool of_moves, struct error *err)
{
	struct site *live = advance->live;
	struct removal_record record;
	bool done = true;

	for (size_t i = live->account_count; done && i < live->assoc_count; i++) {
		struct site_assoc *assoc = &live->assocs[i];

		if (!removal_record_find(advance->writer->owned, assoc, &record) ||
		    removal_is_move(&record) != of_moves)
			continue;
		if (!of_moves)
			done = count_or_cancel_jobs(advance, assoc, &record, err);
		else if (move_has_counterpart(advance->writer, live, &record))
			done = hand_jobs_over(advance, assoc, &record, err);
	}
	return done;
}

/* Both daemons must agree that it is prepared, so that a move never leaves a user with nothing. */
static bool is_due(const struct advance *advance, const struct site *stored,
                   const struct removal_record *record)
{
	const struct site_assoc *assoc = find_assoc(advance->live, record);

	return assoc && is_prepared(advance->writer, advance->live, assoc, record) &&
	       is_prepared(advance->writer, stored, find_assoc(stored, record), record) &&
	       may_delete(advance->writer, advance->live, assoc);
}

/* The third step. It also drops the record of an association that someone else has deleted. */
static bool delete_due(struct advance *advance, size_t *deleted, struct error *err)
{
	struct writer *writer = advance->writer;
	struct site *stored = writer_load_users(writer, &advance->user, 1, err);
	struct commit_options options = {stored, .fresh = stored};
	struct commit_result result = {0};
	struct changes changes = {0};

	if (!stored)
		return false;
	for (size_t i = 0; i < advance->records.count; i++) {
		const struct removal_record *record = &advance->records.items[i];
		const struct site_assoc named = removal_record_assoc(record);

		if (!find_assoc(stored, record)) {
			removal_record_drop(writer->owned, &named);
		} else if (is_due(advance, stored, record)) {
			options.actor = record->actor;
			*ARRAY_ADD(changes.items, changes.count) = (struct change){
				.kind = CHANGE_REMOVE,
				.holder.assoc = find_assoc(stored, record),
				.cause = record->had_lapsed ? "it had lapsed" : NULL};
		}
	}

	const struct steps steps = steps_of(&changes);
	/* A job that came in just before its association went would otherwise wait for ever. */
	const bool done = commit(writer, steps.items, steps.count, &options, &result, err) &&
	                  (!result.written || settle_jobs(advance, true, err));

	for (size_t i = 0; i < steps.count; i++) {
		if (steps.items[i].outcome == STEP_DONE) {
			grant_record_drop(writer->owned, steps.items[i].changes->holder.assoc);
			removal_record_drop(writer->owned, steps.items[i].changes->holder.assoc);
		}
	}
	*deleted = result.written;
	free(steps.items);
	free(changes.items);
	site_destroy(stored);
	return done && writer_save_records(writer, err) && commit_was_whole(writer, &result, err);
}

static bool any_can_advance(struct advance *advance)
{
	read_records(advance);
	for (size_t i = 0; i < advance->records.count; i++)
		if (removal_can_advance(advance->writer, advance->live, &advance->records.items[i]))
			return true;
	return false;
}

/* Jobs change accounts and associations go under the lock, since "steward enroll" takes a removal
 * back, and a move in the other direction takes a move back. */
bool removal_advance(struct writer *writer, const char *user, struct move *move, bool *goes_on,
                     struct error *err)
{
	struct advance advance = {writer, user, .move = move};
	size_t deleted = 0;
	bool done = store_refresh(writer->owned, err);

	*goes_on = false;
	read_records(&advance);
	if (!done || !advance.records.count)
		goto out;
	done = prepare_and_load(&advance, err) && settle_jobs(&advance, false, err) &&
	       writer_lock(writer, err);
	if (!done)
		goto out;
	done = settle_jobs(&advance, true, err) &&
	       (!any_can_advance(&advance) || delete_due(&advance, &deleted, err));
	/* A deletion may have made way for that of the default account. */
	*goes_on = any_can_advance(&advance) || (deleted && advance.records.count);
	writer_unlock(writer);
out:
	free(advance.records.items);
	jobs_clear(&advance.jobs);
	site_destroy(advance.live);
	return done;
}

/* By slurmctld's counters, without a look at its list of jobs. */
static bool has_work(const struct writer *writer, const struct site *live,
                     const struct removal_record *record)
{
	size_t count, running = 0, submitted = 0;
	const struct site_assoc *assoc = find_assoc(live, record);
	const struct site_assoc *old =
		site_user_assocs_in(live, record->user, record->account, &count);

	if (!assoc || !removal_is_move(record) || !is_prepared(writer, live, assoc, record))
		return removal_can_advance(writer, live, record);
	for (size_t i = 0; i < count; i++) {
		running += old[i].running_jobs;
		submitted += old[i].submitted_jobs;
	}
	return !running || submitted > running;
}

bool removal_resume(struct writer *writer, struct resumption *resumption, bool *only_waits,
                    struct error *err)
{
	*only_waits = false;
	if (!move_take_over_old(writer, err) || !store_refresh(writer->owned, err))
		return false;
	if (store_version(writer->owned) == resumption->none_in_version)
		return true;

	const int64_t deadline = clock_ms() + RESUME_LIMIT_MS;
	struct removal_records records = removal_records_list(writer->owned, NULL, 0);
	const char **users = must_alloc(records.count, sizeof(*users));

	for (size_t i = 0; i < records.count; i++)
		users[i] = records.items[i].user;

	struct site *live = records.count ? load_live(users, records.count, err) : NULL;
	bool done = live || !records.count, goes_on;

	*only_waits = records.count > 0;
	if (!records.count)
		resumption->none_in_version = store_version(writer->owned);
	for (size_t left = records.count; done && left; left--) {
		const struct removal_record *record =
			&records.items[resumption->turn++ % records.count];

		if (!has_work(writer, live, record))
			continue;
		if (!writer_may_go_on(writer, 0, 0)) {
			*only_waits = false;
			break;
		}

		const struct site_assoc *assoc = find_assoc(live, record);
		const bool was_prepared = assoc && is_prepared(writer, live, assoc, record);

		done = removal_advance(writer, record->user, NULL, &goes_on, err);
		*only_waits &=
			!goes_on && was_prepared &&
			removal_record_find(writer->owned, assoc, &(struct removal_record){0});
		if (clock_ms() >= deadline)
			break;
	}
	site_destroy(live);
	free(users);
	free(records.items);
	return done;
}
