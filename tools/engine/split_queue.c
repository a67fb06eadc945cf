/* A user's waiting jobs: which of them count as demand, and which the hook has put off. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "tools/engine/split_parts.h"
#include "tools/slurm/job_updates.h"

/* Reasons that no share would cure. The scheduler replaces each once it no longer holds. */
static const char *const obstacles[] = {
	"AccountNotAllowed", "AssocGrpJobs",    "AssocMax",
	"BadConstraints",    "Dependency",      "Invalid",
	"JobArrayTaskLimit", "Partition",       "QOS",
	"Reservation",       "ReqNodeNotAvail",
};

bool seat_may_start(const struct patron *patron, const struct seat *seat, const struct round *round)
{
	if (seat->is_admitted || !round->divides || !round->can_write)
		return true;
	return !patron->is_divided && seat->key == patron->holder &&
	       round->now >= patron->doubt_until;
}

/* The hook's note in the job's AdminComment, or NULL. */
static const char *note_of(const struct job *job)
{
	return job->admin_comment ? strstr(job->admin_comment, "steward: " PUT_OFF_NOTE) : NULL;
}

/* Its owner may have chosen a later time since. */
static bool is_put_off(const struct job *job)
{
	return note_of(job) && job->phase == JOB_PHASE_PENDING &&
	       job->eligible_time <= job->submit_time + PUT_OFF_SECONDS;
}

static bool lift(const struct job *job)
{
	const char *note = note_of(job), *rest = note + strlen("steward: " PUT_OFF_NOTE);
	const int kept = (int)(note - job->admin_comment);
	char *comment = must_format("%.*s%s", kept >= 2 ? kept - 2 : 0, job->admin_comment,
	                            !kept && *rest == ';' ? rest + strspn(rest, "; ") : rest);
	struct error unheard; /* it has ended, or the next round tries again */
	const bool lifted = job_lift(job, comment, is_put_off(job), &unheard);

	free(comment);
	return lifted;
}

static bool could_start(const struct job *job, const struct seat *seat)
{
	if (job->held || (job->eligible_time > time(NULL) && !is_put_off(job)))
		return false;
	/* A window of our own leaves its reason behind. */
	if (seat->member.now.is_closed && job->reason && strncmp(job->reason, "Assoc", 5) == 0)
		return true;
	for (size_t i = 0; job->reason && i < COUNT_OF(obstacles); i++)
		if (strncmp(job->reason, obstacles[i], strlen(obstacles[i])) == 0)
			return false;
	return true;
}

/* Where jobs get whole cores, the fewest CPUs that any core has. */
static uint64_t core_size(const struct site *cluster)
{
	uint64_t size = UINT64_MAX;

	for (size_t i = 0; cluster->config.allocates_cores && i < cluster->nodes.count; i++)
		if (cluster->nodes.items[i].cores)
			size = MIN(size,
			           cluster->nodes.items[i].cpus / cluster->nodes.items[i].cores);
	return size == UINT64_MAX ? 1 : MAX(size, 1);
}

/* Adds the job to size. False if no share would do. */
static bool add_size(const struct patron *patron, const struct seat *seat, const struct job *job,
                     uint64_t core, struct amounts *size)
{
	for (size_t t = 0; t < patron->tres_count; t++) {
		const uint32_t id = patron->tres_ids[t];
		const uint64_t asked = tres_set_get(job->requested, id);

		if (asked == AMOUNT_UNSET || seat->outside & 1U << t)
			continue;
		if (size->of[t] + asked > seat->member.full.of[t])
			return false;
		size->of[t] += id == TRES_ID_CPU ? roundup(asked, core) : asked;
		size->of[t] = MIN(size->of[t], seat->member.full.of[t]);
	}
	return true;
}

static struct seat *seat_of(const struct patron *patron, const struct job *job)
{
	for (size_t i = 0; i < patron->seat_count; i++)
		if (patron->seats[i].row && patron->seats[i].row->id == job->assoc_id)
			return &patron->seats[i];
	return NULL;
}

/* A heterogeneous job starts whole or not at all. Fills in its size in each seat, if it could. */
static bool size_components(const struct patron *patron, const struct jobs *jobs, uint32_t het_id,
                            uint64_t core, struct amounts *sizes)
{
	struct amounts whole = {0};

	for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		if (job->het_id != het_id)
			continue;

		const struct seat *seat = seat_of(patron, job);

		if (!seat || !seat->is_member || !could_start(job, seat) ||
		    !add_size(patron, seat, job, core, &sizes[seat - patron->seats]))
			return false;
	}
	for (size_t i = 0; i < patron->seat_count; i++)
		amounts_add(&whole, &sizes[i]);
	for (size_t t = 0; t < patron->tres_count; t++)
		if (whole.of[t] > patron->cap.of[t])
			return false;
	return true;
}

/* The first that spans several seats is the split's joint job. */
static void add_components(struct patron *patron, const struct jobs *jobs, uint32_t het_id,
                           uint64_t core)
{
	struct amounts *sizes = must_alloc(patron->seat_count, sizeof(*sizes));
	const bool counts = size_components(patron, jobs, het_id, core, sizes);
	size_t spanned = 0;
	bool is_first = true;

	for (size_t i = 0; counts && i < patron->seat_count; i++) {
		is_first &= !amounts_any(&patron->seats[i].member.joint);
		if (amounts_any(&sizes[i])) {
			backlog_add(&patron->seats[i].member.backlog, &sizes[i], 1);
			spanned++;
		}
	}
	for (size_t i = 0; is_first && spanned > 1 && i < patron->seat_count; i++)
		patron->seats[i].member.joint = sizes[i];
	free(sizes);
}

void queue_forget(struct patron *patron)
{
	for (size_t i = 0; i < patron->seat_count; i++) {
		patron->seats[i].member.backlog.count = 0;
		patron->seats[i].member.joint = (struct amounts){0};
	}
}

static void take_job(struct patron *patron, struct seat *seat, const struct job *job, uint64_t core)
{
	struct amounts size = {0};

	if (job->phase == JOB_PHASE_RUNNING) {
		seat->member.has_started |= job->start_time > seat->latest_start;
		seat->latest_start = MAX(seat->latest_start, job->start_time);
		return;
	}
	patron->waiting_job = job->id;
	if (!job->het_id && seat->is_member && could_start(job, seat) &&
	    add_size(patron, seat, job, core, &size))
		backlog_add(&seat->member.backlog, &size, job->task_count);
}

bool queue_read(struct patron *patron, struct round *round)
{
	const uint64_t core = core_size(round->writer->cluster);
	struct error unheard; /* the next round's first question fails too, and is reported */
	struct jobs jobs;
	bool all_lifted = true;

	round->queue_reads++;
	if (patron->uid == UID_UNKNOWN || !jobs_load(round->site, patron->uid, &jobs, &unheard))
		return false;
	patron->waiting_job = 0;
	queue_forget(patron);
	for (size_t i = 0; i < jobs.count; i++) {
		const struct job *job = &jobs.items[i];
		struct seat *seat = seat_of(patron, job);

		if (seat)
			take_job(patron, seat, job, core);
		if (job->het_id == job->id && job->phase == JOB_PHASE_PENDING)
			add_components(patron, &jobs, job->het_id, core);
		if (seat && note_of(job))
			all_lifted &= seat_may_start(patron, seat, round) && lift(job);
	}
	if (!all_lifted)
		patron->lift_until = MAX(patron->lift_until, round->now);
	else if (round->now >= patron->lift_until)
		patron->lift_until = 0;
	patron->queue_is_stale = false;
	patron->queue_read_at = round->now;
	jobs_clear(&jobs);
	return true;
}
