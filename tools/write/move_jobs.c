/* slurmctld lets an admin give a job an account under which it can never start. Such a job keeps
 * its old account here, and runs under that. */
#include "tools/write/move_jobs.h"

#include <stdlib.h>
#include <strings.h>

#include "common/access/closure.h"
#include "common/base/text.h"
#include "common/caps/totals.h"
#include "common/site/access.h"
#include "common/snapshot/snapshot_build.h"
#include "common/waiting/limit_wording.h"
#include "common/waiting/plan_effects.h"
#include "plugins/decide/choice.h"
#include "tools/slurm/jobs.h"
#include "tools/write/audit_lines.h"

struct mover {
	const struct writer *writer;
	struct site site;      /* borrowed: the user's associations, with the cluster's layout */
	struct totals *totals; /* made at first use */
	struct audit_lines audit;
};

static struct mover mover_start(const struct writer *writer, const struct site *live)
{
	struct mover mover = {writer, .site = *live};

	mover.site.config = writer->cluster->config;
	mover.site.partitions = writer->cluster->partitions;
	mover.site.partition_count = writer->cluster->partition_count;
	return mover;
}

static bool mover_finish(struct mover *mover, struct error *err)
{
	totals_destroy(mover->totals);
	return audit_lines_write(&mover->audit, mover->writer, err);
}

/* Slurm looks the association up by the job's first partition. */
static const struct site_assoc *assoc_for(const struct site *live, const char *user,
                                          const char *account, const struct job *job)
{
	const char *list = job->partitions;
	struct label first = {""};

	text_next_name(&list, &first);
	return site_assoc_on(live, user, account, first.text);
}

static bool some_partition_admits(const struct site *cluster, const struct job *job,
                                  const char *account)
{
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (text_list_has(job->partitions, cluster->partitions[i].name) &&
		    access_partition_account(cluster, &cluster->partitions[i], account))
			return true;
	return false;
}

/* One that is newer than our copy of the cluster may not admit the account, so the job stays. */
static bool reservation_admits(const struct site *cluster, const struct job *job,
                               const char *account)
{
	bool is_known = !job->reservation || !*job->reservation;

	for (size_t i = 0; i < cluster->reservation_count; i++) {
		if (!text_list_has(job->reservation, cluster->reservations[i].name))
			continue;
		if (!access_reservation_account(cluster, &cluster->reservations[i], account))
			return false;
		is_known = true;
	}
	return is_known;
}

static const char *qos_asked(const struct site *live, const struct move *move,
                             const struct job *job)
{
	const struct site_qos *qos = site_find_qos(live, job->qos);

	if (move->renews_default_qos && !job->named_qos)
		return access_default_qos(live, assoc_for(live, move->user, move->to, job));
	return qos && qos->original ? qos->original : job->qos;
}

/* A job that could never start under either account is no worse off under the new one. */
static bool fits_limits(struct mover *mover, const struct queued_job *old,
                        const struct queued_job *new, struct error *why_not)
{
	const struct site *site = &mover->site;
	const struct view *view = mover->writer->view;
	struct job_limit limit, any;

	if (!mover->totals)
		mover->totals = totals_create(view, mover->writer->cluster, site,
		                              totals_hook_acts(view, site));
	if (!job_limit_once_placed(mover->totals, new, job_limit_is_never_met, &limit))
		return true;

	/* A block ends some day, so it is no excuse for an account that is too small. */
	const bool is_stranded =
		job_limit_once_placed(mover->totals, new, job_limit_strands, &limit) &&
		!site_assoc_is_blocked(site, new->assoc);

	if (old->assoc && !(is_stranded && site_assoc_is_blocked(site, old->assoc)) &&
	    job_limit_everywhere(old, job_limit_is_never_met, &any))
		return true;
	return error_set(
		why_not, "it is %s in %s: it needs %s, and %s is %s",
		fields[limit.field].limit.is_minimum ? "below the minimum" : "larger than the cap",
		new->assoc->account, limit_amount(&limit, limit.need).text,
		limit_full_name(site, &limit).text, limit_amount(&limit, limit.value).text);
}

static bool can_run_moved(struct mover *mover, const struct move *move, const struct job *job,
                          struct error *why_not)
{
	const struct site *cluster = mover->writer->cluster, *live = &mover->site;
	const struct site_assoc *old = assoc_for(live, move->user, move->from, job);
	const struct site_assoc *new = assoc_for(live, move->user, move->to, job);

	if (!new || !some_partition_admits(cluster, job, move->to))
		return error_set(why_not, "%s cannot use partition %s", move->to, job->partitions);
	if (!site_assoc_is_open(new) && old && site_assoc_is_open(old))
		return error_set(why_not, "%s takes no new job of theirs", move->to);
	if (!reservation_admits(cluster, job, move->to))
		return error_set(why_not, "%s cannot use reservation %s", move->to,
		                 job->reservation);

	const char *asked = qos_asked(live, move, job);

	if (cluster->config.enforces_qos && asked && !text_list_has(new->qos, asked))
		return error_set(why_not, "%s cannot use QOS %s", move->to, asked);

	struct job moved = *job;

	moved.qos = asked;
	return fits_limits(mover, &(struct queued_job){live, job, old},
	                   &(struct queued_job){live, &moved, new}, why_not);
}

/* Named in the update, since the hook cannot read it from the job. */
static const char *qos_after_move(const struct site *live, const struct move *move,
                                  const struct job *job)
{
	const struct site_qos *qos = site_find_qos(live, job->qos);
	const struct site_assoc *assoc = assoc_for(live, move->user, move->to, job);
	const bool keeps_copy =
		qos && text_list_has(assoc->exception_qos, qos->name) && !move->renews_default_qos;

	return keeps_copy ? job->qos : qos_asked(live, move, job);
}

static void move_job(struct mover *mover, struct move *move, const struct job *job)
{
	struct error why_not;

	if (!can_run_moved(mover, move, job, &why_not) ||
	    !job_update(job,
	                &(struct job_change){.config = &mover->writer->cluster->config,
	                                     .account = move->to,
	                                     .qos = qos_after_move(&mover->site, move, job)},
	                &why_not)) {
		names_add_line(&move->notes, "job %u stays under %s: %s", job->id, move->from,
		               why_not.text);
		move->jobs_left += job->task_count;
		return;
	}
	move->jobs_moved += job->task_count;
	audit_lines_add(&mover->audit,
	                &(struct audit_record){.kind = AUDIT_CHANGED,
	                                       .user = move->user,
	                                       .what = label_of("Account of job %u", job->id).text,
	                                       .before = move->from,
	                                       .after = move->to,
	                                       .actor = move->actor});
}

/* Someone who has left the name service has none. slurmdbd still guards their jobs' assocs. */
static uid_t uid_of(const struct site *live, const char *user)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(live, user, &count);

	for (size_t i = 0; i < count; i++)
		if (assocs[i].uid != UID_UNKNOWN)
			return assocs[i].uid;
	return UID_UNKNOWN;
}

bool move_jobs(const struct writer *writer, struct site *live, struct move *move, struct error *err)
{
	const uid_t uid = uid_of(live, move->user);
	struct jobs jobs = {0};

	if (uid != UID_UNKNOWN && !jobs_load(live, uid, &jobs, err))
		return false;

	struct mover mover = mover_start(writer, live);

	move->jobs_left = 0;
	names_clear(&move->notes);
	for (size_t i = 0; i < jobs.count; i++) {
		const struct job *job = &jobs.items[i];

		if (!job->account || strcasecmp(job->account, move->from) != 0)
			continue;
		if (job->phase == JOB_PHASE_PENDING)
			move_job(&mover, move, job);
		else
			move->jobs_left++;
	}
	jobs_clear(&jobs);
	return mover_finish(&mover, err);
}

/* The account that the job would get if it were sent now; NULL if that is in doubt. */
static const char *account_by_now(const struct snapshot *snap, const struct job *job)
{
	const struct job_request request = {.uid = job->uid,
	                                    .partitions = job->partitions,
	                                    .qos = job->qos,
	                                    .reservation = job->reservation};
	struct placement place;

	if (!placement_resolve(&place, snap, &request) || !place.user)
		return NULL;
	place.qos_count = job->named_qos ? place.qos_count : 0;

	const struct choice choice = choice_make(&place);

	return choice.reason == CHOICE_NONE ? NULL
	                                    : snapshot_name(snap, TABLE_ACCOUNTS, choice.account);
}

bool move_recent_jobs(const struct writer *writer, const struct identity *who, time_t since,
                      struct error *err)
{
	const char *const users[] = {who->name};
	struct site *live =
		controller_load_site(&(struct scope){.users = users, .user_count = 1}, err);
	struct jobs jobs = {0};

	if (!live || !jobs_load(live, who->uid, &jobs, err)) {
		site_destroy(live);
		return false;
	}

	closure_mark(live, NULL, writer->view, writer->owned);

	struct snapshot *snap = snapshot_build(live, writer->view, POLICY_APPLIED);
	struct mover mover = mover_start(writer, live);

	for (const struct job *job = jobs.items; job && job < jobs.items + jobs.count; job++) {
		const bool is_open = job->phase == JOB_PHASE_PENDING && !job->named_account &&
		                     job->account && job->submit_time >= since;
		struct move move = {.to = is_open ? account_by_now(snap, job) : NULL};

		if (move.to && strcasecmp(move.to, job->account) != 0) {
			move.renews_default_qos = true;
			move.user = who->name;
			move.from = job->account;
			move_job(&mover, &move, job);
		}
		move_clear(&move);
	}

	const bool is_logged = mover_finish(&mover, err);

	free(snap);
	jobs_clear(&jobs);
	site_destroy(live);
	return is_logged;
}
