#include "plugins/decide/decide.h"

#include "common/site/site.h"
#include "plugins/decide/grantable.h"
#include "plugins/decide/job_caps.h"
#include "plugins/decide/oversize.h"
#include "plugins/decide/qos_choice.h"
#include "plugins/decide/wording.h"

/* Starts from a verdict that changes nothing. False under Mode=off, where that is the answer. */
static bool verdict_begin(const struct snapshot *snap, struct verdict *verdict)
{
	verdict->action = ACTION_PASS;
	verdict->account = verdict->policy_line = NULL;
	verdict->wants_recheck = verdict->is_closed = verdict->has_new_gid = false;
	verdict->message[0] = verdict->partitions[0] = verdict->qos[0] = '\0';
	verdict->time_limit = 0;
	return !snapshot_has(snap, SNAPSHOT_OFF);
}

static void ask_agent(const struct placement *place, struct verdict *verdict)
{
	verdict->action = ACTION_ASK_AGENT;
	for (uint32_t i = 0; i < place->partition_count; i++)
		text_append(verdict->partitions, sizeof(verdict->partitions), "%s%s", i ? "," : "",
		            snapshot_name(place->snap, TABLE_PARTITIONS, place->partitions[i]));
}

static void decide_unknown_user(const struct placement *place, uid_t uid, struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;

	/* Slurm may know the user by this very request, and waiting could enroll nobody. */
	if (snapshot_has(snap, SNAPSHOT_LACKS_DIRECTORY)) {
		verdict->wants_recheck = true;
		return;
	}
	verdict->action = ACTION_ADVISE;
	SAY(verdict->message, "you have no account on %s",
	    snapshot_text(snap, snap->settings.cluster));
	if (uid == 0 || uid == UID_SLURM_NOBODY || uid == UID_NOBODY)
		SAY(verdict->message, ", and %s is never enrolled", uid ? "nobody" : "root");
	else if (snapshot_has(snap, SNAPSHOT_ENROLLS) && uid < snap->settings.min_uid)
		SAY(verdict->message, ", and uid %u is not enrolled: it is below MinUid=%u", uid,
		    snap->settings.min_uid);
	else if (snapshot_has(snap, SNAPSHOT_ENROLLS) || snapshot_has(snap, SNAPSHOT_LACKS_UIDS))
		ask_agent(place, verdict);
	SAY(verdict->message, ".");
	say_contact(verdict->message, snap);
}

static void advise_against(const struct placement *place, const char *account, enum access access,
                           struct verdict *verdict)
{
	verdict->action = ACTION_ADVISE;
	say_fault(verdict->message, place, account, access);
	SAY(verdict->message, ".");
	say_way_out(verdict->message, place,
	            snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(account)));
}

/* This and decide_unnamed give the association under which the job will run, or NULL. */
static const struct assoc_row *decide_named(const struct placement *place, const char *name,
                                            struct verdict *verdict)
{
	const uint32_t account = snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(name));
	const struct assoc_row *assoc;
	const enum access access = choice_access(place, account, &assoc);

	if (access_is_accepted(access))
		return assoc;
	advise_against(place, name, access, verdict);
	if (grantable_account(place, account))
		ask_agent(place, verdict);
	return NULL;
}

static void advise_none_valid(const struct placement *place, struct verdict *verdict)
{
	verdict->action = ACTION_ADVISE;
	SAY(verdict->message, "none of your %saccounts can run this job on %s",
	    snapshot_has(place->snap, SNAPSHOT_LISTED_CHOICE) ? "default " : "",
	    place->partition_count > 1 ? "all of " : "");
	say_partitions(verdict->message, place);

	const uint32_t usual = place->user->default_account;
	const enum access access = choice_access(place, usual, NULL);

	if (access_depends_on_qos(access)) {
		SAY(verdict->message, ": ");
		say_fault(verdict->message, place,
		          snapshot_name(place->snap, TABLE_ACCOUNTS, usual), access);
	}
	SAY(verdict->message, ".");
	say_way_out(verdict->message, place, usual);
	if (grantable_any(place))
		ask_agent(place, verdict);
}

static void refuse_ambiguous(const struct placement *place, struct verdict *verdict)
{
	verdict->action = ACTION_REFUSE_AMBIGUOUS;
	SAY(verdict->message, "several of your accounts can use ");
	say_partitions(verdict->message, place);
	SAY(verdict->message, ". Name one with -A: ");
	say_valid_accounts(verdict->message, place);
	SAY(verdict->message, ".");
}

static const struct assoc_row *decide_unnamed(const struct placement *place,
                                              enum freshness freshness, struct verdict *verdict)
{
	const uint32_t usual = place->user->default_account;
	const bool is_lost = place->user->flags & USER_DEFAULT_IS_LOST;

	/* The account that we would prefer may be gone by now. */
	if (freshness == FRESHNESS_STALE && !is_lost && choice_default_works(place))
		return NULL;

	const struct choice choice = choice_make(place);

	if (choice.reason == CHOICE_FIRST_OF_SEVERAL &&
	    snapshot_has(place->snap, SNAPSHOT_UNIQUE_CHOICE)) {
		refuse_ambiguous(place, verdict);
		return NULL;
	}

	if (choice.reason == CHOICE_NONE) {
		advise_none_valid(place, verdict);
		return NULL;
	}

	const char *name = snapshot_name(place->snap, TABLE_ACCOUNTS, choice.account);
	const bool has_two_defaults = place->user->other_default != ROW_NONE;

	verdict->wants_recheck = freshness == FRESHNESS_LIVE && grantable_before(place, choice);
	if (choice.account != usual || is_lost ||
	    (has_two_defaults && !choice_default_works(place)))
		verdict->account = name;
	if (choice.access == ACCESS_PARTIAL)
		advise_against(place, name, ACCESS_PARTIAL, verdict);
	return verdict->account || !has_two_defaults ? choice.assoc : NULL;
}

/* Where the partition is not known, only an account that is closed on all of them counts. */
static const struct assoc_row *closed_in(const struct placement *place, bool is_placed,
                                         uint32_t account)
{
	const struct assoc_row *found = NULL;

	if (is_placed)
		return choice_access(place, account, &found) == ACCESS_CLOSED ? found : NULL;
	for (uint32_t i = 0; i < place->user->assocs.count; i++) {
		const struct assoc_row *assoc = snapshot_user_assoc(place->snap, place->user, i);

		if (assoc->account != account)
			continue;
		if (assoc->closure == CLOSURE_NONE)
			return NULL;
		found = assoc;
	}
	return found;
}

/* For a job of a known user that has found no open association. Slurm would as a rule refuse it
 * too, but gives no reason, and a QOS can make it ignore the association's limits. account may be
 * NULL. Without is_placed, the partition is not known. ACTION_ASK_AGENT stays unless the user is
 * blocked, since the agent may open the association again. */
static bool closed_refuse(const struct placement *place, bool is_placed, const char *account,
                          struct verdict *verdict)
{
	const char *name = account ? account : verdict->account;
	const struct assoc_row *closed =
		closed_in(place, is_placed,
	                  name ? snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(name))
	                       : place->user->default_account);
	char others[MESSAGE_SIZE] = "";

	if (!closed || verdict->action == ACTION_REFUSE_AMBIGUOUS)
		return false;
	verdict->is_closed = true;
	if (verdict->action != ACTION_ASK_AGENT || closed->closure == CLOSURE_USER_BLOCKED)
		verdict->action = ACTION_REFUSE_CLOSED;
	verdict->message[0] = '\0';
	/* Cut, so that whom to ask always fits. */
	SAY(verdict->message, "%.320s.", snapshot_text(place->snap, closed->closed_for));
	say_contact(verdict->message, place->snap);
	if (is_placed && say_valid_accounts(others, place))
		SAY(verdict->message, " You can use: %s.", others);
	return true;
}

static void advise_on_wckey(const struct placement *place, struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;

	verdict->action = ACTION_ADVISE;
	SAY(verdict->message,
	    "%s takes only jobs with a wckey, and you have none. An admin must run: sacctmgr add "
	    "user %s wckey=KEY cluster=%s.",
	    snapshot_text(snap, snap->settings.cluster), snapshot_text(snap, place->user->name),
	    snapshot_text(snap, snap->settings.cluster));
	say_contact(verdict->message, snap);
}

/* In a federation each cluster goes by its own caps, and a sibling's refusal would reach nobody. */
static void leave_to_siblings(const struct snapshot *snap, const struct job_request *request,
                              struct verdict *verdict)
{
	const bool may_leave = snapshot_has(snap, SNAPSHOT_HAS_SIBLINGS) && !request->stays_here &&
	                       !span_matches(span_of(request->clusters),
	                                     snapshot_text(snap, snap->settings.cluster));

	if (verdict->action != ACTION_REFUSE_OVERSIZE || !(may_leave || request->sibling_job_id))
		return;
	verdict->action = ACTION_PEND_OVERSIZE;
	SAY(verdict->message, " Only another cluster of the federation could start it.");
}

/* A stale snapshot may show a QOS that the user has lost since. So then a partition's DefaultQOS
 * goes only to a job that Slurm would refuse without it. */
static void limit_default_qos(struct placement *place, const struct job_request *request)
{
	place->takes_default_qos = false;
	if (request->account) {
		const uint32_t account =
			snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(request->account));

		place->takes_default_qos = !access_is_accepted(choice_access(place, account, NULL));
	} else {
		place->takes_default_qos = !choice_default_works(place);
	}
}

void decide_submit(const struct snapshot *snap, enum freshness freshness,
                   const struct job_request *request, struct verdict *verdict)
{
	struct placement place;

	if (!verdict_begin(snap, verdict))
		return;

	const bool resolved = placement_resolve(&place, snap, request);
	const struct assoc_row *assoc = NULL;

	if (!place.user) {
		decide_unknown_user(&place, request->uid, verdict);
	} else if (resolved) {
		if (freshness == FRESHNESS_STALE)
			limit_default_qos(&place, request);
		assoc = request->account ? decide_named(&place, request->account, verdict)
		                         : decide_unnamed(&place, freshness, verdict);

		const struct default_time time = default_time_of(&place, assoc, request);

		verdict->time_limit = time.to_set;
		if (assoc && freshness == FRESHNESS_LIVE)
			oversize_submitted(&place, assoc, request, time.minutes, verdict);
		leave_to_siblings(snap, request, verdict);
		verdict->has_new_gid = freshness == FRESHNESS_LIVE && !request->account &&
		                       request->gid && place.user->gid != ROW_NONE &&
		                       request->gid != place.user->gid;
		if (verdict->action == ACTION_PASS && place.user->flags & USER_LACKS_WCKEY)
			advise_on_wckey(&place, verdict);
	}
	/* At any freshness: an exception is to hold while the agent is away. */
	qos_choose_submitted(&place, request, assoc, verdict);
	if (freshness != FRESHNESS_LIVE && verdict->action != ACTION_PASS)
		verdict->action = ACTION_ADVISE;
	if (place.user && !assoc)
		closed_refuse(&place, resolved, request->account, verdict);
	if (place.user && (verdict->action == ACTION_PASS || verdict->action == ACTION_ADVISE ||
	                   verdict->action == ACTION_PEND_OVERSIZE))
		qos_refuse_paused(&place, request, assoc, verdict);
}

/* The job's account cannot be read, so advise only if one of the user's would not do. */
static void advise_on_new_partition(const struct placement *place, struct verdict *verdict)
{
	bool all_valid = true;

	for (uint32_t cursor = 0, account;
	     (account = choice_next_account(place, &cursor)) != ROW_NONE;)
		all_valid &= access_is_accepted(choice_access(place, account, NULL));
	if (all_valid)
		return;

	const struct choice choice = choice_make(place);

	if (choice.reason == CHOICE_NONE) {
		advise_none_valid(place, verdict);
	} else {
		SAY(verdict->message, "not all of your accounts can use ");
		say_partitions(verdict->message, place);
		SAY(verdict->message, ". If this job's cannot, add Account=%s.",
		    snapshot_name(place->snap, TABLE_ACCOUNTS, choice.account));
	}
	verdict->action = ACTION_ADVISE;
}

void decide_update(const struct snapshot *snap, enum freshness freshness,
                   const struct job_request *request, struct verdict *verdict)
{
	struct placement place;

	if (!verdict_begin(snap, verdict))
		return;

	const bool resolved = placement_resolve(&place, snap, request);

	place.takes_default_qos = false; /* an update leaves the job the QOS that it has */
	/* Slurm does not hold a job that is past some limit already against those of its new
	 * account. */
	if (place.user && request->account && !request->is_by_admin &&
	    closed_refuse(&place, resolved && request->partitions, request->account, verdict))
		return;
	if (!qos_choose_updated(&place, request, verdict) || !place.user ||
	    freshness != FRESHNESS_LIVE)
		return;
	if (!snapshot_has(snap, SNAPSHOT_OVERSIZE_PENDS) &&
	    !snapshot_has(snap, SNAPSHOT_HAS_SIBLINGS) &&
	    oversize_updated(snap, place.user, &request->size, verdict))
		return;
	if (resolved && request->partitions && !request->account)
		advise_on_new_partition(&place, verdict);
}
