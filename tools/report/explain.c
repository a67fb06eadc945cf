#include "tools/report/explain.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/enroll/seen.h"
#include "tools/nss/identity.h"
#include "tools/nss/uid_check.h"
#include "tools/report/explain_parts.h"
#include "tools/slurm/controller.h"
#include "tools/write/enroll.h"

/* As the enrollment would: slurmdbd may show a removal or a block that slurmctld does not. */
static bool history_allows(const struct explain_request *request, struct enrollment *enrollment)
{
	struct writer *writer = writer_create(request->config);
	struct error unheard;

	writer->view = request->view;
	enroll_check_history(writer, &enrollment, 1, &unheard);
	writer_destroy(writer);
	return enrollment->outcome != ENROLL_REFUSED;
}

static void note_controller_faults(const struct subject *subject)
{
	const struct site *site = subject->site;
	struct error finding;

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[i];
		const bool is_first = !row[-1].user || row[-1].user != row->user;

		if (row->uid != subject->uid)
			continue;
		if (row->default_is_lost && (is_first || row[-1].account != row->account))
			explain_note(subject,
			             "slurmctld has lost the default account, %s, so steward names "
			             "it in "
			             "each job that has no -A.",
			             row->account);
		if (is_first && uid_check(row, &site->config, &finding) == UID_WRONG)
			explain_note(subject, "%s", finding.text);
	}
}

static void note_first_job(const struct subject *subject, const struct identity *identity)
{
	struct store *seen = seen_create(subject->request->config->state_folder);
	const struct grant_query query = {.view = subject->request->view,
	                                  .site = subject->site,
	                                  .identity = identity,
	                                  .seen = seen};
	const bool is_known = snapshot_find_user(subject->snap, subject->uid) != NULL;
	struct enrollment enrollment = {.identity = *identity};
	const struct grants *grants = &enrollment.grants;

	store_refresh(seen, &enrollment.reason);

	enum grant_outcome outcome = grant_decide(&query, &enrollment.grants, &enrollment.reason);

	if (outcome == GRANT_SOME && !is_known && subject->request->may_ask_database &&
	    !history_allows(subject->request, &enrollment))
		outcome = GRANT_REFUSED;
	if (outcome == GRANT_REFUSED && !is_known)
		explain_note(subject, "A job would be refused: %s", enrollment.reason.text);
	for (size_t i = 0; outcome == GRANT_SOME && i < grants->count; i++) {
		const struct grant *grant = &grants->items[i];

		explain_note(subject, "%s would add account %s%s%s (%s).",
		             is_known ? "A job that needs it" : "The first job", grant->account,
		             grant->partition ? " on partition " : "",
		             grant->partition ? grant->partition : "", grant->cause);
	}
	grants_clear(&enrollment.grants);
	store_destroy(seen);
}

static void begin_report(struct subject *subject)
{
	const struct user_row *user = snapshot_find_user(subject->snap, subject->uid);
	const enum mode mode = subject->request->view->settings.mode;

	subject->report = json_object_new_object();
	json_put_text(subject->report, "user", subject->name);
	json_put_number(subject->report, "uid", subject->uid);
	json_put_text(subject->report, "cluster", subject->site->cluster);
	json_put_text(subject->report, "default_account",
	              user && user->default_account != ROW_NONE
	                      ? snapshot_name(subject->snap, TABLE_ACCOUNTS, user->default_account)
	                      : NULL);
	json_put_array(subject->report, "notes");
	if (mode != MODE_ENFORCE)
		explain_note(subject, "Mode=%s: steward changes no job and no limit.",
		             mode_name(mode));
	if (!subject->site->config.enforces_limits)
		explain_note(subject, "No limit holds: AccountingStorageEnforce lacks \"limits\".");
}

/* Slurm goes by uid, but slurmctld can be asked by name only. */
static struct site *load_site(const struct explain_request *request,
                              const struct identity *identity, struct error *err)
{
	const char *const users[] = {identity->name};
	struct scope scope = {.users = users, .user_count = 1, .with_usage = true};
	struct site *site = controller_load_site(&scope, err);

	const struct user_row *user =
		request->hook_snapshot ? snapshot_find_user(request->hook_snapshot, identity->uid)
				       : NULL;

	if (!site || !user || user->assocs.count <= site->assoc_count - site->account_count)
		return site;
	site_destroy(site);
	scope = (struct scope){.all_users = true, .with_usage = true};
	return controller_load_site(&scope, err);
}

static bool describe(const struct explain_request *request, const struct identity *identity,
                     const struct job *job, FILE *out, struct error *err)
{
	struct subject subject = {.request = request, .name = identity->name, .uid = identity->uid};

	subject.site = load_site(request, identity, err);
	if (!subject.site || !jobs_load(subject.site, subject.uid, &subject.jobs, err)) {
		site_destroy(subject.site);
		return false;
	}

	struct snapshot *snap = snapshot_build(subject.site, request->view, request->progress);

	subject.snap = snap;
	begin_report(&subject);
	note_controller_faults(&subject);
	if (job)
		explain_job(&subject, job);

	const bool explained = job || explain_accounts(&subject, err);

	explain_totals(&subject);
	explain_limits(&subject);
	if (!job)
		note_first_job(&subject, identity);
	if (explained && request->query->format && strcmp(request->query->format, "json") == 0)
		output_json(out, json_object_get(subject.report));
	else if (explained)
		explain_print(subject.report, out);
	json_object_put(subject.report);
	free(snap);
	jobs_clear(&subject.jobs);
	site_destroy(subject.site);
	return explained;
}

/* An ordinary user's text never reaches the name service, or they could learn who exists. */
static bool identify(const struct explain_request *request, struct identity *identity,
                     struct error *err)
{
	const char *named = request->query->user;

	if (named && request->asker_is_admin)
		return identity_of_name(named, identity, err);
	if (!identity_of_uid(request->asker, identity, err))
		return false;
	return !named || strcmp(named, identity->name) == 0 ||
	       error_set(err, "you may ask about yourself only");
}

/* Of an array's records, one that waits is the one to explain. */
static const struct job *most_telling(const struct jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].phase == JOB_PHASE_PENDING)
			return &jobs->items[i];
	return jobs->count ? jobs->items : NULL;
}

static bool describe_job(const struct explain_request *request, FILE *out, struct error *err)
{
	struct site *site = controller_load_assocs(&(struct scope){0}, err);
	struct identity owner = {0};
	struct jobs jobs = {0};
	const bool loaded = site && jobs_load_one(site, request->query->job, &jobs, err);
	const struct job *job = loaded ? most_telling(&jobs) : NULL;
	bool explained = false;

	/* One answer for another's job and for none, so that it tells nothing. */
	if (site && !request->asker_is_admin && !(job && job->uid == request->asker))
		error_set(err, "you have no job %.64s", request->query->job);
	else if (loaded && !job)
		error_set(err, "there is no job %.64s", request->query->job);
	else if (job)
		explained = identity_of_uid(job->uid, &owner, err) &&
		            describe(request, &owner, job, out, err);
	identity_clear(&owner);
	jobs_clear(&jobs);
	site_destroy(site);
	return explained;
}

bool explain(const struct explain_request *request, FILE *out, struct error *err)
{
	if (request->query->job)
		return describe_job(request, out, err);

	struct identity identity = {0};
	const bool explained =
		identify(request, &identity, err) && describe(request, &identity, NULL, out, err);

	identity_clear(&identity);
	return explained;
}
