/* Why a job waits: the limit that Slurm applies, the jobs that fill it, and the next step. */
#include <string.h>

#include "common/access/blocked.h"
#include "common/budget/wording.h"
#include "common/site/own_qos.h"
#include "plugins/decide/wording.h"
#include "tools/report/explain_parts.h"

enum { MAX_JOBS_NAMED = 10 };

struct job_report {
	const struct subject *subject;
	struct queued_job queued;
	struct json_object *entry, *causes;
};

/* A limit, and how much of it the asker may know. */
struct finding {
	struct job_limit limit;
	struct setting wanted; /* what the policy says of it, with the line */
	struct label source;
	bool shows_value, shows_use;
	struct json_object *entry; /* NULL unless it is the limit that Slurm applies */
};

/* Limits on spent time are filled by jobs that have ended, which slurmctld no longer has. */
static bool is_filled_by_jobs(const struct job_limit *limit)
{
	const enum limit_counts counts = field_counts(limit->field);

	return counts == COUNTS_RUNNING_JOBS || counts == COUNTS_TRES ||
	       counts == COUNTS_BOOKED_MINUTES;
}

static void say_jobs(const struct job_report *report, const struct finding *finding, char *text)
{
	const struct job_limit *limit = &finding->limit;
	const struct subject *subject = report->subject;
	const bool is_shared = limit->counter.holder.assoc ? !limit->counter.holder.assoc->user
	                                                   : !limit->counter.is_per_user;
	/* Others' jobs are named to a coordinator, and else only mentioned beside the use. */
	const bool needs_queue =
		is_shared && (finding->shows_use || subject->viewer->accounts.count);
	struct json_object *ids = finding->entry ? json_put_array(finding->entry, "jobs") : NULL;
	struct jobs queue = {0};
	const struct jobs *jobs = needs_queue ? &queue : &subject->jobs;
	struct error unlisted;
	size_t named = 0;
	bool has_hidden = false;

	if (!is_filled_by_jobs(limit) || !limit->in_use)
		return;
	if (needs_queue)
		jobs_load(subject->site, UID_UNKNOWN, &queue, &unlisted);
	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *other = &jobs->items[i];

		if (!job_limit_counts(limit, subject->site, other))
			continue;
		has_hidden |= !viewer_sees_job(subject->viewer, other);
		if (!viewer_sees_job(subject->viewer, other))
			continue;
		if (ids)
			json_put_number(ids, NULL, other->id);
		if (named++ >= MAX_JOBS_NAMED)
			continue;
		SAY(text, "%s%u", named > 1 ? ", " : ", by jobs ", other->id);
		if (limit->tres)
			SAY(text, " (%s)",
			    tres_amount_text(limit->tres->id,
			                     tres_set_used(other->allocated, limit->tres->id))
			            .text);
	}
	if (named > MAX_JOBS_NAMED)
		SAY(text, " and %zu more", named - MAX_JOBS_NAMED);
	if (has_hidden && finding->shows_use)
		SAY(text, "%s by %s", named ? ", and" : ",",
		    is_shared ? "other users' jobs" : "jobs in other accounts");
	jobs_clear(&queue);
}

static void say_use(const struct job_report *report, const struct finding *finding, char *text)
{
	const struct job_limit *limit = &finding->limit;

	if (!field_counting(limit->field)->is_total)
		return;
	if (finding->shows_use)
		SAY(text, " In use: %s", limit_amount(limit, limit->in_use).text);
	else
		SAY(text, " In use: an amount that PrivateData hides");
	say_jobs(report, finding, text);
	if (finding->shows_use && limit->booked)
		SAY(text, ", and running jobs may spend %s more",
		    limit_amount(limit, limit->booked).text);
	SAY(text, ".");
}

/* For GrpTRESMins and GrpWall. qos is NULL where the limit is an association's. */
static const char *describe_refill(const struct site *site, const struct site_qos *qos)
{
	if (site->config.decay_half_life && !(qos && text_list_has(qos->flags, "NoDecay")))
		return "It waits until enough of that use has decayed.";
	if (site->config.resets_usage)
		return "It waits until Slurm next resets that use.";
	return "That use neither decays nor is reset.";
}

static struct error step_while_full(const struct job_report *report, const struct finding *finding)
{
	const struct job_limit *limit = &finding->limit;
	const enum limit_counts counts = field_counts(limit->field);
	struct error step;

	if (field_counting(limit->field)->is_budget)
		error_set(&step, "%s For more, ask %s.",
		          describe_refill(report->queued.site, limit->counter.holder.qos),
		          limit_contact(report->subject->request->view));
	else if (!finding->shows_use || counts == COUNTS_SUBMITTED_JOBS)
		error_set(&step, "It can start when enough of those jobs have ended.");
	else if (!job_limit_is_exceeded(limit))
		error_set(&step,
		          "Its request fits. If Slurm keeps this reason when it tries the job "
		          "again, it would allocate more than was asked for: whole cores "
		          "or nodes, or default memory.");
	else if (limit->value == limit->need)
		error_set(&step,
		          "It needs all of that, so it can start once those jobs have ended.");
	else
		error_set(&step, "It can start once that use has fallen to %s.%s",
		          limit_amount(limit, limit->value - limit->need).text,
		          counts == COUNTS_BOOKED_MINUTES
		                  ? " It falls as those jobs run, and a job with a shorter time "
		                    "limit needs less."
		                  : "");
	return step;
}

static void put_limit(const struct job_report *report, const struct finding *finding)
{
	const struct job_limit *limit = &finding->limit;
	const struct holder holder = limit->counter.holder;
	const struct origin *origin = finding->shows_value ? finding->wanted.origin : NULL;
	struct json_object *entry = finding->entry;

	json_put_text(entry, "field", field_name(limit->field));
	json_put_text(entry, "tres", limit->tres ? limit->tres->name : NULL);
	json_put_text(entry, "account",
	              holder.assoc ? holder.assoc->account : limit->counter.account);
	json_put_text(entry, "user",
	              holder.assoc                 ? holder.assoc->user
	              : limit->counter.is_per_user ? report->queued.assoc->user
	                                           : NULL);
	json_put_text(entry, "qos", holder.qos ? holder.qos->name : NULL);
	json_put_text(entry, "partition", limit->partition->name);
	json_put_text(entry, "pool", limit_pool(report->queued.site, limit->partition).text);
	json_put_number(entry, "needs", limit->need);
	json_put_text(entry, "policy_file", origin ? origin->file : NULL);
	json_put_number(entry, "policy_line", origin ? origin->line : AMOUNT_UNSET);
}

static void say_override(const struct job_report *report, const struct job_limit *limit)
{
	const struct site_qos *qos = limit->counter.holder.qos;
	struct error cause;

	if (!limit->replaces_assoc || qos->is_exception ||
	    own_qos_is(report->queued.site, qos->name))
		return;
	error_set(&cause, "QOS %s sets %s, which overrides the association's cap on %s.", qos->name,
	          field_name(limit->field), limit_subject(limit).text);
	json_put_text(report->causes, NULL, cause.text);
}

static void say_limit(const struct job_report *report, const struct finding *finding)
{
	const struct view *view = report->subject->request->view;
	const struct job_limit *limit = &finding->limit;
	const bool is_too_low = finding->shows_value && job_limit_is_never_met(limit);
	const day_t day =
		is_too_low ? limit_lifts_on(report->subject->sources, &report->queued, limit) : 0;
	struct error cause = limit_sentence(limit, finding->source.text), step;
	char use[MESSAGE_SIZE] = "";

	say_use(report, finding, use);
	if (!finding->shows_value)
		error_set(&cause, "PrivateData hides that cap on %s", limit_subject(limit).text);
	if (day)
		error_set(&step, "It can start on %s, when the policy raises that limit.",
		          day_text(day).text);
	else if (is_too_low)
		step = limit_cure(limit, report->queued.job, view);
	else
		step = step_while_full(report, finding);
	error_set(&cause, "%s%s.%s", cause.text, is_too_low && !day ? ": it can never start" : "",
	          is_too_low ? "" : use);
	json_put_text(report->causes, NULL, cause.text);
	json_put_text(report->entry, "next_step", step.text);
	json_put_text(report->entry, "can_start_on", day ? day_text(day).text : NULL);
}

static void say_budget(const struct job_report *report, const struct finding *finding,
                       const struct balance *budget)
{
	const uint64_t need = finding->limit.need;
	const char *contact = limit_contact(report->subject->request->view);
	const bool is_paid_later = budget->later && need <= budget->later;
	const struct day_text day = from_text(
		budget->state == BUDGET_TO_COME ? budget->dates.from : budget->dates.until);
	struct error cause, step;

	if (need == AMOUNT_UNSET)
		error_set(&cause, "It has no time limit");
	else
		error_set(&cause, "It needs %s %s hours", hours_text((int64_t)need).text,
		          budget->tres);
	error_set(&cause, "%s, and %s.", cause.text,
	          finding->shows_value ? balance_text(budget, finding->shows_use).text
	                               : "PrivateData hides the budget");
	if (is_paid_later)
		error_set(&step,
		          "It can start on %s, or once what is left covers it. For more hours, ask "
		          "%s.",
		          day.text, contact);
	else
		error_set(&step,
		          "Cancel it and ask for less, or for less time with -t. For more hours, "
		          "ask %s.",
		          contact);
	json_put_text(report->causes, NULL, cause.text);
	json_put_text(report->entry, "next_step", step.text);
	json_put_text(report->entry, "can_start_on", is_paid_later ? day.text : NULL);
}

static void report_limit(const struct job_report *report, const struct job_limit *limit,
                         bool is_applied)
{
	const struct subject *subject = report->subject;
	const struct site_assoc *assoc = limit->counter.holder.assoc;
	struct finding finding = {
		.limit = *limit,
		.wanted = limit_in_policy(subject->sources, &report->queued, limit),
		.shows_value = !assoc || viewer_sees_limits(subject->viewer, assoc),
		.shows_use = !assoc || viewer_sees_usage(subject->viewer, assoc),
	};
	const struct balance *budget = job_limit_budget(subject->site, limit);
	struct error lead;

	finding.source =
		limit_source(subject->site, limit, finding.wanted, explain_is_applied(subject));
	if (is_applied) {
		finding.entry = json_put_object(report->entry, "limit");
		job_limit_put(finding.entry, subject->site, subject->viewer, limit,
		              finding.source.text);
		put_limit(report, &finding);
		say_override(report, limit);
	} else {
		error_set(&lead, "It also fails %s.", limit_full_name(subject->site, limit).text);
		json_put_text(report->causes, NULL, lead.text);
	}
	if (budget)
		say_budget(report, &finding, budget);
	else
		say_limit(report, &finding);
}

static const char *reason_in_words(const struct job *job)
{
	static const struct {
		const char *reason, *reading;
	} readings[] = {
		{"None", "Slurm has not tried to start it yet."},
		{"Priority", "Jobs of a higher priority are ahead of it."},
		{"Resources", "It waits for nodes to come free."},
		{"Dependency", "It waits for the jobs that it depends on."},
		{"DependencyNeverSatisfied",
	         "A job that it depends on ended otherwise. Cancel it."},
		{"BeginTime", "It waits for the time of its --begin."},
		{"JobArrayTaskLimit", "Its array runs as many tasks as its own % allows."},
		{"QOSUsageThreshold",
	         "Its fairshare is below the UsageThreshold of its QOS. Use another QOS, or wait."},
		{"QOSNotAllowed", "Its partition does not take its QOS. Change one of them."},
		{"InvalidQOS", "Its account no longer has its QOS. Give it another."},
		{"InvalidAccount", "Its association is gone. Give it another account."},
	};

	if (job->held)
		return "It is held, and starts only after \"scontrol release\".";
	for (size_t i = 0; job->reason && i < COUNT_OF(readings); i++)
		if (strcmp(job->reason, readings[i].reason) == 0)
			return readings[i].reading;
	return reason_is_limit(job->reason) ? "No such limit holds it now. Slurm renews the reason "
	                                      "when it tries the job again."
	                                    : "That reason is no limit of an association or a QOS.";
}

/* steward enforces the policy's Blocked with limits of 0. Explained as limits, they would seem to
 * be set by hand and to hold for ever. False if the job is not blocked. */
static bool explain_block(const struct job_report *report)
{
	const struct view *view = report->subject->request->view;
	const struct text_rule *block = blocked_by(view, report->queued.site, report->queued.assoc);
	struct error text;

	if (!block || view->settings.mode != MODE_ENFORCE)
		return false;
	error_set(&text, "It waits because %s (%s:%u).", blocked_text(block).text,
	          block->origin.file, block->origin.line);
	json_put_text(report->causes, NULL, text.text);
	error_set(&text, "It can start once the block has ended. Ask %s.", limit_contact(view));
	json_put_text(report->entry, "next_step", text.text);
	return true;
}

static void explain_pending(const struct job_report *report)
{
	const struct queued_job *queued = &report->queued;
	struct job_limit limit;

	if (explain_block(report))
		return;
	if (queued->assoc && job_limit_holding(queued, &limit)) {
		report_limit(report, &limit, true);
		return;
	}
	json_put_text(report->causes, NULL, reason_in_words(queued->job));
	if (!queued->assoc)
		return;
	if (job_limit_foreseen(queued, &limit)) {
		const struct site_assoc *holder = limit.counter.holder.assoc;

		if (!holder || viewer_sees_usage(report->subject->viewer, holder))
			report_limit(report, &limit, false);
	} else if (!reason_is_limit(queued->job->reason)) {
		json_put_text(report->causes, NULL, "No cap holds it back.");
	}
}

static const struct site_assoc *assoc_of(const struct site *site, const struct job *job)
{
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (site->assocs[i].id == job->assoc_id)
			return &site->assocs[i];
	return NULL;
}

void explain_job(const struct subject *subject, const struct job *job)
{
	static const char *const phases[] = {"pending", "running", "ended"};
	static const char *const found_later[] = {"limit", "next_step", "can_start_on"};
	struct json_object *entry = json_put_object(subject->report, "job");
	struct job_report report = {.subject = subject,
	                            .queued = {subject->site, job, assoc_of(subject->site, job)},
	                            .entry = entry};

	json_put_number(entry, "id", job->id);
	json_put_text(entry, "name", job->name);
	json_put_text(entry, "state", phases[job->phase]);
	json_put_text(entry, "reason", job->phase == JOB_PHASE_PENDING ? job->reason : NULL);
	json_put_text(entry, "account", job->account);
	json_put_text(entry, "partition", job->partitions);
	json_put_text(entry, "qos", job->qos);
	report.causes = json_put_array(entry, "causes");
	for (size_t i = 0; i < COUNT_OF(found_later); i++)
		json_put_text(entry, found_later[i], NULL);
	if (job->phase == JOB_PHASE_PENDING)
		explain_pending(&report);
}
