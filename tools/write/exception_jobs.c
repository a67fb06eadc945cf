#include "tools/write/exception_jobs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/limits/job_limits.h"
#include "common/site/qos.h"
#include "common/snapshot/snapshot_build.h"
#include "plugins/decide/qos_choice.h"
#include "tools/slurm/jobs.h"
#include "tools/write/audit_lines.h"

enum { UPDATES_PER_PAUSE = 50 };

/* Slurm does not test an admin's update against the association's list, so a job whose QOS the user
 * has lost must stay where it is. The jobs of a closed association keep the limits that they had.
 */
static bool may_move(const struct site *site, const struct site_assoc *assoc, const struct job *job)
{
	if (job->phase != JOB_PHASE_PENDING || !job->qos || !assoc || !assoc->exception_qos ||
	    !site_assoc_is_open(assoc))
		return false;
	for (size_t i = 0; i < site->qos_count; i++)
		if (site->qos[i].original && text_list_has(job->qos, site->qos[i].name))
			return false;
	/* The hook would drop a drained partition from the list, but a waiting job keeps it. */
	for (size_t i = 0; i < site->partition_count; i++)
		if (!site->partitions[i].takes_jobs &&
		    text_list_has(job->partitions, site->partitions[i].name))
			return false;
	return true;
}

/* A job that was accepted before a lower line, and could never start under it, stays as it is. */
static bool can_start_in(const struct site *site, const struct site_assoc *assoc,
                         const struct job *job, const char *qos)
{
	struct site later = *site;
	struct job moved = *job;
	struct job_limit limit;

	/* A lower copy may still wait for its flag. */
	later.qos = must_alloc(site->qos_count, sizeof(*later.qos));
	for (size_t i = 0; i < site->qos_count; i++) {
		later.qos[i] = site->qos[i];
		if (later.qos[i].is_exception)
			later.qos[i].flags = QOS_OVER_PARTITION;
	}
	moved.qos = qos;

	const bool is_stranded = job_limit_everywhere(&(struct queued_job){&later, &moved, assoc},
	                                              job_limit_is_never_met, &limit);

	free(later.qos);
	return !is_stranded;
}

static void log_move(const struct writer *writer, const struct site_assoc *assoc,
                     const struct job *job, const char *qos, struct audit_lines *audit)
{
	char what[32];

	snprintf(what, sizeof(what), "QOS of job %" PRIu32, job->id);
	audit_lines_add(audit, &(struct audit_record){.kind = AUDIT_CHANGED,
	                                              .user = assoc->user,
	                                              .account = assoc->account,
	                                              .partition = assoc->partition,
	                                              .what = what,
	                                              .before = job->qos,
	                                              .after = qos,
	                                              .actor = writer->actor});
}

/* The QOS that the hook would give the job now, if that is another. */
static bool choose_qos(const struct snapshot *snap, const struct site_assoc *assoc,
                       const struct job *job, struct verdict *verdict)
{
	const struct job_request request = {.uid = assoc->uid,
	                                    .account = job->account,
	                                    .partitions = job->partitions,
	                                    .qos = job->qos};
	struct placement place;

	*verdict = (struct verdict){0};
	if (placement_resolve(&place, snap, &request))
		qos_choose_submitted(&place, &request, NULL, verdict);
	return verdict->qos[0];
}

struct job_moves exception_move_jobs(const struct writer *writer, const struct site *site,
                                     const struct jobs *jobs, const struct site_assoc **assocs)
{
	struct snapshot *snap = NULL;
	struct audit_lines audit = {0};
	struct job_moves moves = {0};
	struct verdict verdict;
	struct error
		ignored; /* the job has started, or it is scrontab's, which nobody can change */

	/* A sibling would get the update too, and has copies of its own. */
	for (size_t i = 0; !site->has_siblings && !moves.stopped && i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];

		if (!may_move(site, assocs[i], job))
			continue;
		if (!snap)
			snap = snapshot_build(site, writer->view, POLICY_APPLIED);
		if (!choose_qos(snap, assocs[i], job, &verdict) ||
		    !can_start_in(site, assocs[i], job, verdict.qos) ||
		    !job_update(job,
		                &(struct job_change){.qos = verdict.qos, .config = &site->config},
		                &ignored))
			continue;
		log_move(writer, assocs[i], job, verdict.qos, &audit);
		moves.stopped =
			++moves.moved % UPDATES_PER_PAUSE == 0 && !writer_may_go_on(writer, 0, 0);
	}
	audit_lines_write(&audit, writer, &ignored);
	free(snap);
	return moves;
}
