#include "tools/report/explain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/access/closure.h"
#include "common/access/seen.h"
#include "common/budget/saved_balances.h"
#include "common/state/ownership.h"
#include "tools/nss/identity.h"
#include "tools/nss/uid_check.h"
#include "tools/report/asker.h"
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
		const struct site_assoc *assoc = &site->assocs[i];
		const bool is_first = !assoc[-1].user || assoc[-1].user != assoc->user;

		if (assoc->uid != subject->uid)
			continue;
		if (assoc->default_is_lost && (is_first || assoc[-1].account != assoc->account))
			explain_note(subject,
			             "slurmctld has lost the default account, %s, so steward names "
			             "it in each job that has no -A.",
			             assoc->account);
		if (is_first && uid_check(assoc, &site->config, &finding) == UID_WRONG)
			explain_note(subject, "%s", finding.text);
	}
}

static void note_first_job(const struct subject *subject, const struct identity *identity)
{
	struct store *seen = seen_create(subject->request->config->state_folder);
	struct grant_query query = {
		.view = subject->request->view, .site = subject->site, .identity = identity};
	const bool is_known = snapshot_find_user(subject->snap, subject->uid) != NULL;
	struct enrollment enrollment = {.identity = *identity};
	const struct grants *grants = &enrollment.grants;
	enum grant_outcome outcome = grant_decide(&query, &enrollment.grants, &enrollment.reason);

	/* The record of what was seen is large, and bears only on someone who lacks an account. */
	if (outcome != GRANT_NOTHING_MORE) {
		grants_clear(&enrollment.grants);
		store_refresh(seen, &enrollment.reason);
		query.seen = seen;
		outcome = grant_decide(&query, &enrollment.grants, &enrollment.reason);
	}
	if (outcome == GRANT_SOME && !is_known && subject->request->may_ask_database &&
	    !history_allows(subject->request, &enrollment))
		outcome = GRANT_REFUSED;
	if (outcome == GRANT_REFUSED && !is_known)
		explain_note(subject, "A job would be refused: %s", enrollment.reason.text);
	for (size_t i = 0; outcome == GRANT_SOME && i < grants->count; i++) {
		const struct grant *grant = &grants->items[i];

		explain_note(subject, "%s would %s account %s%s%s (%s).",
		             grant->moves_default ? "The next job"
		             : is_known           ? "A job that needs it"
		                                  : "The first job",
		             grant->moves_default ? "move the default to"
		             : grant->is_there    ? "open"
		                                  : "add",
		             grant->account, grant->partition ? " on partition " : "",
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

	/* slurmctld will learn the uid from the user's next request. */
	for (size_t i = site ? site->account_count : 0;
	     site && site->config.uses_client_ids && i < site->assoc_count; i++)
		if (site->assocs[i].uid == UID_UNKNOWN)
			site->assocs[i].uid = identity->uid;

	const struct user_row *user =
		request->hook_snapshot ? snapshot_find_user(request->hook_snapshot, identity->uid)
				       : NULL;

	if (!site || !user || user->assocs.count <= site->assoc_count - site->account_count)
		return site;
	site_destroy(site);
	scope = (struct scope){.all_users = true, .with_usage = true};
	return controller_load_site(&scope, err);
}

/* A key of the record of ownership ends in its user's name, and the site nearly always has one. */
static struct store *load_records(const struct site *site, const char *state_folder)
{
	struct store *owned = ownership_create(state_folder);
	const size_t first = site->account_count, count = site->assoc_count - first;

	if (count && site_assocs_of_user(site, first) == count)
		store_keep_only(owned, site->assocs[first].user);
	if (count)
		store_refresh(owned, &(struct error){""});
	return owned;
}

/* Leaves the user's associations in the accounts that the viewer coordinates. */
static void drop_hidden_assocs(struct site *site, const struct viewer *viewer)
{
	size_t kept = site->account_count;

	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (viewer_coordinates(viewer, site->assocs[i].account))
			site->assocs[kept++] = site->assocs[i];
	site->assoc_count = kept;
}

/* Someone whom the name service does not know. Anyone else has a gid. */
static bool identity_is_gone(const struct identity *identity)
{
	return identity->gid == (gid_t)-1;
}

static bool fill_report(struct subject *subject, const struct identity *identity,
                        const struct job *job, struct error *err)
{
	const bool is_whole = viewer_sees_all_of(subject->viewer, subject->uid);

	begin_report(subject);
	note_controller_faults(subject);
	explain_access(subject);
	if (job)
		explain_job(subject, job);
	if (!job && is_whole && !explain_accounts(subject, err))
		return false;
	if (is_whole)
		explain_totals(subject);
	else
		explain_note(subject,
		             "PrivateData hides all but the accounts that you coordinate.");
	explain_limits(subject, job);
	if (identity_is_gone(identity) && !subject->site->config.uses_client_ids)
		explain_note(subject,
		             "The login is gone: the controller's name service does not know %s.",
		             identity->name);
	else if (!job && is_whole && !identity_is_gone(identity))
		note_first_job(subject, identity);
	return true;
}

static bool describe(const struct explain_request *request, const struct viewer *viewer,
                     const struct identity *identity, const struct job *job, FILE *out,
                     struct error *err)
{
	struct subject subject = {
		.request = request, .viewer = viewer, .name = identity->name, .uid = identity->uid};

	subject.site = load_site(request, identity, err);
	if (!subject.site || (subject.uid != UID_UNKNOWN &&
	                      !jobs_load(subject.site, subject.uid, &subject.jobs, err))) {
		site_destroy(subject.site);
		return false;
	}
	if (!viewer_sees_all_of(viewer, subject.uid))
		drop_hidden_assocs(subject.site, viewer);
	subject.owned = load_records(subject.site, request->config->state_folder);
	closure_mark(subject.site, NULL, request->view, subject.owned);

	struct balances *balances = balances_in_force(request->view, request->config->state_folder);

	balances_mark(balances, subject.site);

	struct snapshot *snap = snapshot_build(subject.site, request->view, request->progress);

	subject.snap = snap;
	subject.sources = limit_sources_create(request->view, subject.site);

	const bool explained = fill_report(&subject, identity, job, err);

	if (explained && request->query->format && strcmp(request->query->format, "json") == 0)
		output_json(out, json_object_get(subject.report));
	else if (explained)
		explain_print(subject.report, out);
	json_object_put(subject.report);
	limit_sources_destroy(subject.sources);
	free(snap);
	balances_destroy(balances);
	store_destroy(subject.owned);
	jobs_clear(&subject.jobs);
	site_destroy(subject.site);
	return explained;
}

/* Where the name service does not know a uid, as under use_client_ids, Slurm's name for it will do.
 */
static bool identify_uid(const struct explain_request *request, uid_t uid,
                         struct identity *identity, struct error *err)
{
	const char *name = asker_name_in(request->hook_snapshot, uid);

	if (identity_of_uid(uid, identity, err))
		return true;
	*identity = (struct identity){.uid = uid, .gid = (gid_t)-1, .name = must_strdup(name)};
	return name != NULL;
}

static bool identify_name(const struct explain_request *request, const char *name,
                          struct identity *identity, struct error *err)
{
	const struct snapshot *snap = request->hook_snapshot;

	if (identity_of_name(name, identity, err))
		return true;
	for (uint32_t i = 0; snap && i < snapshot_count(snap, TABLE_USERS); i++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, i);

		if (user->uid != ROW_NONE && strcmp(snapshot_text(snap, user->name), name) == 0) {
			*identity = (struct identity){
				.uid = user->uid, .gid = (gid_t)-1, .name = must_strdup(name)};
			return true;
		}
	}
	return false;
}

/* Gives one answer for a stranger and for a name that nobody has, so that it tells nothing. */
static bool identify_member(const struct explain_request *request, const struct viewer *viewer,
                            const char *name, struct identity *identity, struct error *err)
{
	struct site *site =
		controller_load_assocs(&(struct scope){.users = &name, .user_count = 1}, err);
	uid_t uid = UID_UNKNOWN;

	if (!site)
		return false;
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (viewer_coordinates(viewer, site->assocs[i].account))
			uid = site->assocs[i].uid;
	site_destroy(site);
	return uid != UID_UNKNOWN
	               ? identify_uid(request, uid, identity, err)
	               : error_set(err, "you may ask about yourself and the members of the "
	                                "accounts that you coordinate");
}

/* Someone whose login is gone, by their associations. Leaves err alone. */
static bool identify_departed(const char *name, struct identity *identity)
{
	struct error unheard;
	struct site *site =
		identity_is_unknown(name)
			? controller_load_assocs(&(struct scope){.users = &name, .user_count = 1},
	                                         &unheard)
			: NULL;
	size_t count = 0;
	const struct site_assoc *assocs = site ? site_user_assocs(site, name, &count) : NULL;

	if (count)
		*identity = (struct identity){assocs->uid, (gid_t)-1,
		                              .name = must_strdup(assocs->user)};
	site_destroy(site);
	return count > 0;
}

/* An ordinary user's text never reaches the name service, or they could learn who exists. */
static bool identify(const struct explain_request *request, const struct viewer *viewer,
                     const char *named, struct identity *identity, struct error *err)
{
	if (named && viewer->sees_all)
		return identify_name(request, named, identity, err) ||
		       identify_departed(named, identity);
	if (!identify_uid(request, viewer->uid, identity, err))
		return false;
	if (!named || strcmp(named, identity->name) == 0)
		return true;
	identity_clear(identity);
	return viewer->accounts.count ? identify_member(request, viewer, named, identity, err)
	                              : error_set(err, "you may ask about yourself only");
}

/* Of an array's records, one that waits is the one to explain. */
static const struct job *record_to_explain(const struct jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].phase == JOB_PHASE_PENDING)
			return &jobs->items[i];
	return jobs->count ? jobs->items : NULL;
}

static bool describe_job(const struct explain_request *request, const struct viewer *viewer,
                         FILE *out, struct error *err)
{
	struct site *site = controller_load_assocs(&(struct scope){0}, err);
	struct identity owner = {0};
	struct jobs jobs = {0};
	const bool loaded = site && jobs_load_one(site, request->query->job, &jobs, err);
	const struct job *job = loaded ? record_to_explain(&jobs) : NULL;
	bool explained = false;

	/* One answer for another's job and for none, so that it tells nothing. */
	if (site && !viewer->sees_all && !(job && viewer_sees_job(viewer, job)))
		error_set(err, "you have no job %.64s", request->query->job);
	else if (loaded && !job)
		error_set(err, "there is no job %.64s", request->query->job);
	else if (job)
		explained = identify_uid(request, job->uid, &owner, err) &&
		            describe(request, viewer, &owner, job, out, err);
	identity_clear(&owner);
	jobs_clear(&jobs);
	site_destroy(site);
	return explained;
}

bool explain(const struct explain_request *request, FILE *out, struct error *err)
{
	const struct query *query = request->query;
	struct viewer viewer;
	struct identity identity = {0};
	/* After a failure the viewer sees nothing private, which will do for their own report. */
	bool explained = asker_identify(request->asker, request->asker_is_admin,
	                                request->hook_snapshot, &viewer, err) ||
	                 !(query->job || query->user);

	if (explained && query->job)
		explained = describe_job(request, &viewer, out, err);
	else if (explained)
		explained = identify(request, &viewer, query->user, &identity, err) &&
		            describe(request, &viewer, &identity, NULL, out, err);
	identity_clear(&identity);
	viewer_clear(&viewer);
	return explained;
}
