/* Why a job waits: the limit that it would pass, and the jobs that take up the room. */
#include <string.h>

#include "common/hook/wording.h"
#include "common/plan/limits.h"
#include "common/plan/own_qos.h"
#include "common/site/qos.h"
#include "tools/report/explain_parts.h"

enum { MAX_JOBS_NAMED = 10 };

struct job_check {
	const struct subject *subject;
	const struct job *job;
	const struct site_assoc *assoc;
	const struct site_qos
		*qos[2]; /* the partition's and the job's, in Slurm's order; or NULL */
	struct json_object *causes;
	bool is_held_back;
};

/* One limit, and the jobs that count against it. */
struct job_limit {
	const struct tres_kind *kind; /* NULL for a count of jobs */
	uint64_t limit;
	const struct site_qos *qos; /* NULL: the association's */
	const char *source;
};

static uint64_t amount_of(const struct tres_set *set, const struct tres_kind *kind)
{
	return kind ? tres_set_used(set, kind->id) : 1;
}

static const struct site_qos *partition_qos(const struct site *site, const struct job *job)
{
	char name[NEED_SIZE];

	text_copy(name, sizeof(name), job->partitions);
	name[strcspn(name, ",")] = '\0';

	const struct site_partition *partition = site_find_partition(site, name);

	return partition && partition->qos ? site_find_qos(site, partition->qos) : NULL;
}

static bool counts_against(const struct job_check *check, const struct job_limit *limit,
                           const struct job *other)
{
	const struct site *site = check->subject->site;

	if (other->phase != JOB_PHASE_RUNNING || !amount_of(other->allocated, limit->kind))
		return false;
	if (!limit->qos)
		return other->assoc_id == check->job->assoc_id;
	return partition_qos(site, other) == limit->qos ||
	       (other->qos && site_find_qos(site, other->qos) == limit->qos);
}

/* What is in use, with the jobs that use it in users. */
static uint64_t add_up(const struct job_check *check, const struct job_limit *limit, char *users)
{
	uint64_t in_use = 0;
	size_t named = 0;

	for (size_t i = 0; i < check->subject->jobs.count; i++) {
		const struct job *other = &check->subject->jobs.items[i];

		if (!counts_against(check, limit, other))
			continue;

		const uint64_t amount = amount_of(other->allocated, limit->kind);

		in_use += amount;
		if (named++ >= MAX_JOBS_NAMED)
			continue;
		SAY(users, "%s%u", named > 1 ? ", " : "", other->id);
		if (limit->kind)
			SAY(users, " (%s)", tres_amount_text(limit->kind->id, amount).text);
	}
	if (named > MAX_JOBS_NAMED)
		SAY(users, " and %zu more", named - MAX_JOBS_NAMED);
	return in_use;
}

static void test_limit(struct job_check *check, const struct job_limit *limit)
{
	const uint32_t id = limit->kind ? limit->kind->id : 0;
	const char *name = limit->kind ? limit->kind->name : "running jobs";
	const uint64_t need = amount_of(check->job->requested, limit->kind);
	char users[MESSAGE_SIZE] = "";
	const uint64_t in_use = add_up(check, limit, users);
	struct error cause;

	if (limit->limit == AMOUNT_UNSET || need + in_use <= limit->limit)
		return;
	error_set(&cause, "The cap on %s is %s (%s), and it needs %s", name,
	          tres_amount_text(id, limit->limit).text, limit->source,
	          tres_amount_text(id, need).text);
	if (need > limit->limit)
		error_set(&cause, "%s: it can never start. Cancel it and ask for less.",
		          cause.text);
	else
		error_set(&cause, "%s. In use: %s, by jobs %s.", cause.text,
		          tres_amount_text(id, in_use).text, users);
	json_put_text(check->causes, NULL, cause.text);
	check->is_held_back = true;
}

static struct error source_of(const struct limit *wanted, uint64_t in_force)
{
	struct error source;

	if (wanted->origin && wanted->amount == in_force)
		error_set(&source, "%s, %s:%u", wanted->origin->subject, wanted->origin->file,
		          wanted->origin->line);
	else
		error_set(&source, "not the policy's value");
	return source;
}

static void test_qos_limit(struct job_check *check, const struct tres_kind *kind, uint64_t limit,
                           const struct site_qos *qos, const char *key, const struct limit *wanted)
{
	struct error source;

	error_set(&source, "%s of QOS %s", key, qos->name);
	if (qos->is_cap && wanted->origin && wanted->amount == limit)
		error_set(&source, "%s; over all accounts, in QOS %s",
		          source_of(wanted, limit).text, qos->name);
	test_limit(check, &(struct job_limit){kind, limit, qos, source.text});
}

static void say_override(const struct job_check *check, const struct site_qos *qos, const char *key,
                         const char *what)
{
	struct error cause;

	error_set(&cause, "QOS %s sets %s, which overrides the association's cap on %s.", qos->name,
	          key, what);
	json_put_text(check->causes, NULL, cause.text);
}

static void test_tres(struct job_check *check, const struct tres_kind *kind, struct limit wanted)
{
	uint64_t cap = tres_set_get(check->assoc->grp_tres, kind->id);
	const struct error source = source_of(&wanted, cap);
	bool per_user_is_set = false;

	for (size_t i = 0; i < COUNT_OF(check->qos); i++) {
		const struct site_qos *qos = check->qos[i];
		const uint64_t per_user =
			qos ? tres_set_get(qos->max_tres_per_user, kind->id) : AMOUNT_UNSET;

		if (per_user != AMOUNT_UNSET && !per_user_is_set && !qos_is_relative(qos))
			test_qos_limit(check, kind, per_user, qos, "MaxTRESPerUser", &wanted);
		per_user_is_set |= per_user != AMOUNT_UNSET;
		if (qos && cap != AMOUNT_UNSET &&
		    tres_set_get(qos->grp_tres, kind->id) != AMOUNT_UNSET) {
			say_override(check, qos, "GrpTRES", kind->name);
			cap = AMOUNT_UNSET;
		} else if (qos && cap != AMOUNT_UNSET && qos_limit_factor(qos) != 1) {
			say_override(check, qos, "LimitFactor", kind->name);
			cap = AMOUNT_UNSET;
		}
	}
	test_limit(check, &(struct job_limit){kind, cap, NULL, source.text});
}

static void test_job_count(struct job_check *check, const struct limit *wanted)
{
	const uint32_t cap = check->assoc->max_jobs;

	for (size_t i = 0; i < COUNT_OF(check->qos); i++) {
		const struct site_qos *qos = check->qos[i];

		if (!qos || (qos->max_jobs_per_user == COUNT_UNSET &&
		             qos->max_jobs_per_account == COUNT_UNSET))
			continue;

		const bool per_user = qos->max_jobs_per_user != COUNT_UNSET;
		const char *key = per_user ? "MaxJobsPerUser" : "MaxJobsPerAccount";

		if (cap != COUNT_UNSET && !qos->is_cap &&
		    !own_qos_is(check->subject->site, qos->name))
			say_override(check, qos, key, "running jobs");
		if (per_user)
			test_qos_limit(check, NULL, qos->max_jobs_per_user, qos, key, wanted);
		/* steward repeats MaxJobs as GrpJobs, which its QOS does not replace. */
		if (check->assoc->grp_jobs == cap)
			break;
		return;
	}
	test_limit(check, &(struct job_limit){NULL, cap, NULL, source_of(wanted, cap).text});
}

static void test_limits(struct job_check *check)
{
	const struct site *site = check->subject->site;
	const struct site_qos *own = check->job->qos ? site_find_qos(site, check->job->qos) : NULL;
	const bool own_first = own && qos_is_over_partition(own);
	struct limits *limits = limits_create(check->subject->request->view, site, site);
	const struct user_limits *wanted =
		limits_for(limits, check->assoc->user, check->assoc->account, NULL);

	check->qos[own_first ? 0 : 1] = own;
	check->qos[own_first ? 1 : 0] = partition_qos(site, check->job);
	for (size_t i = 0; i < site->tres.count; i++)
		test_tres(check, &site->tres.items[i], limits_cap(wanted, site->tres.items[i].id));
	const struct limit jobs = limits_get(wanted, FIELD_MAX_JOBS_PER_USER, 0);

	test_job_count(check, &jobs);
	limits_destroy(limits);
}

/* For where the request's own numbers show nothing. */
static const char *reading_of(const struct job *job)
{
	const char *reason = job->reason ? job->reason : "";

	if (job->held)
		return "It is held, and starts only after \"scontrol release\".";
	if (strncmp(reason, "Assoc", strlen("Assoc")) == 0)
		return "Its request fits the user's own caps. Either Slurm would allocate more "
		       "than "
		       "it asks for (whole cores or nodes), or the limit is an account's or the "
		       "cluster's, shared with other users.";
	if (strncmp(reason, "QOS", strlen("QOS")) == 0)
		return "A limit of its QOS, or of its partition's, holds it back.";
	return "No cap holds it back.";
}

static const struct site_assoc *assoc_of(const struct subject *subject, const struct job *job)
{
	const struct site_assoc *assocs = subject->site->assocs;

	for (size_t i = subject->site->account_count; i < subject->site->assoc_count; i++)
		if (assocs[i].id == job->assoc_id)
			return &assocs[i];
	return NULL;
}

void explain_job(const struct subject *subject, const struct job *job)
{
	static const char *const phases[] = {"pending", "running", "ended"};
	struct json_object *entry = json_put_object(subject->report, "job");
	struct job_check check = {.subject = subject, .job = job, .assoc = assoc_of(subject, job)};

	json_put_number(entry, "id", job->id);
	json_put_text(entry, "name", job->name);
	json_put_text(entry, "state", phases[job->phase]);
	json_put_text(entry, "reason", job->phase == JOB_PHASE_PENDING ? job->reason : NULL);
	json_put_text(entry, "account", job->account);
	json_put_text(entry, "partition", job->partitions);
	json_put_text(entry, "qos", job->qos);
	check.causes = json_put_array(entry, "causes");
	if (job->phase != JOB_PHASE_PENDING)
		return;
	if (check.assoc && subject->site->config.enforces_limits)
		test_limits(&check);
	if (!check.is_held_back || job->held)
		json_put_text(check.causes, NULL, reading_of(job));
}
