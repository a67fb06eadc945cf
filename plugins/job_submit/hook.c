#include "plugins/job_submit/hook.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/wire/heartbeat.h"
#include "plugins/decide/wording.h"
#include "plugins/job_submit/description.h"

enum entry { ENTRY_SUBMIT_EARLY, ENTRY_SUBMIT, ENTRY_UPDATE };

/* One call of the hook. */
struct call {
	enum entry entry;
	struct plugin_state *shared;
	const struct snapshot *snap;
	enum freshness freshness;
	job_desc_msg_t *desc;
	char **message;
	const struct job_request *request;
	struct verdict verdict;
};

static void tell_user(const struct call *call, const char *text)
{
	/* The plugins of a chain share one message. */
	if (call->message)
		slurm_xstrfmtcat(call->message, "%ssteward: %s", *call->message ? "\n" : "", text);
}

static void post_event(const struct call *call, enum event_kind kind, const char *prefix)
{
	const struct user_row *user = snapshot_find_user(call->snap, call->request->uid);
	struct event event = {.kind = kind, .uid = call->request->uid};

	if (kind != EVENT_SHADOWED && call->verdict.action != ACTION_PEND_OVERSIZE)
		event.sibling_job_id = call->request->sibling_job_id;
	text_copy(event.user, sizeof(event.user),
	          user ? snapshot_text(call->snap, user->name) : NULL);
	text_copy(event.policy_line, sizeof(event.policy_line), call->verdict.policy_line);
	SAY(event.message, "%s%s", prefix, call->verdict.message);
	text_defuse(event.user);
	text_defuse(event.policy_line);
	text_defuse(event.message);
	if (!queue_push(call->shared->events, &event))
		plugin_state_count(call->shared, COUNTER_DROPPED);
}

static void report(struct call *call, enum event_kind kind)
{
	text_defuse(call->verdict.message);
	tell_user(call, call->verdict.message);
	post_event(call, kind, "");
	plugin_state_count(call->shared, kind == EVENT_REFUSED ? COUNTER_REFUSED : COUNTER_ADVISED);
}

/* A miss tells the agent of a job for which the user has no association. */
static struct miss miss_of(const struct call *call)
{
	struct miss miss = {.uid = call->request->uid};

	text_copy(miss.account, sizeof(miss.account), call->request->account);
	text_copy(miss.partitions, sizeof(miss.partitions), call->verdict.partitions);
	text_copy(miss.qos, sizeof(miss.qos), call->request->qos);
	text_copy(miss.reservation, sizeof(miss.reservation), call->request->reservation);
	return miss;
}

static enum wait_state enter_wait(const struct call *call, struct miss *miss, bool may_extend)
{
	/* A new user gets all that they are granted at once, so their jobs share one wait. */
	const uint64_t hash = snapshot_find_user(call->snap, miss->uid)
	                              ? hash_bytes(HASH_SEED, miss, sizeof(*miss))
	                              : hash_bytes(HASH_SEED, &miss->uid, sizeof(miss->uid));

	return waiters_enter(&call->shared->waiters, (uint32_t)(hash ^ hash >> 32), clock_ms(),
	                     call->snap->settings.enroll_timeout * INT64_C(1000), may_extend,
	                     &miss->wait_id);
}

static void post_miss(const struct call *call, const struct miss *miss)
{
	/* If the queue is full, the client's retry brings the miss again. */
	if (queue_push(call->shared->misses, miss))
		plugin_state_wake(call->shared);
	else
		plugin_state_count(call->shared, COUNTER_DROPPED);
}

/* For a job that does not wait for the answer. */
static void notify_agent(const struct call *call)
{
	struct miss miss = miss_of(call);

	if (enter_wait(call, &miss, false) == WAIT_BEGUN)
		post_miss(call, &miss);
}

/* The agent is to see whether a group line gives the user a better account. The job does not wait,
 * and makes no system call: the plugin's thread finds the miss at its next tick. */
static void ask_for_recheck(const struct call *call)
{
	const uid_t uid = call->request->uid;

	if (plugin_state_first_in_second(call->shared, uid))
		queue_push(call->shared->misses,
		           &(struct miss){.wait_id = WAIT_ID_RECHECK, .uid = uid});
}

static void say_delay(struct call *call, const struct heartbeat *heartbeat,
                      const struct answer *answer)
{
	const char *cause = "slurmdbd, the accounting database, is still busy";

	if (answer && answer->text[0])
		cause = answer->text;
	else if (heartbeat && heartbeat->trouble[0])
		cause = heartbeat->trouble;

	call->verdict.message[0] = '\0';
	SAY(call->verdict.message, "your account on %s is not ready: %s. Try again in a minute.",
	    snapshot_text(call->snap, call->snap->settings.cluster), cause);
}

static bool is_refusal(const struct answer *answer)
{
	return answer && (answer->kind == ANSWER_REFUSED || answer->kind == ANSWER_REFUSED_ALL);
}

/* True if the client is to try again. Otherwise the verdict's message says why not. */
static bool await_agent(struct call *call)
{
	struct miss miss = miss_of(call);
	const struct cache_lease lease = cache_acquire(&call->shared->heartbeat);
	const enum wait_state state =
		enter_wait(call, &miss, heartbeat_has_backlog(lease.value, miss.uid, clock_ms()));
	const struct answer *answer = heartbeat_find(lease.value, miss.wait_id, miss.uid);
	const int64_t age = waiters_age(miss.wait_id, clock_ms());
	const bool refused = is_refusal(answer);
	/* If only one job waited, it ends the wait, so that the user's next job is judged afresh.
	 * If several did (ANSWER_REFUSED_ALL), the refusal stays, or the others would wait anew. */
	const bool used_up = refused && answer->kind == ANSWER_REFUSED && age >= SOONEST_RETRY_MS;
	const bool waits = !refused && (state == WAIT_BEGUN || state == WAIT_ONGOING) &&
	                   age < COMPAT_LAST_RETRY_MS(call->desc->script);

	if (refused && answer->text[0] && !call->verdict.is_closed)
		text_copy(call->verdict.message, MESSAGE_SIZE, answer->text);
	else if (!refused && !waits && !call->verdict.is_closed)
		say_delay(call, lease.value, answer);
	cache_release(lease);
	/* The later "steward" hook reaches the same verdict, and needs this wait to explain it. */
	if (!waits && call->entry == ENTRY_SUBMIT_EARLY)
		return false;
	if (waits)
		miss.sibling_job_id = call->request->sibling_job_id;
	if (used_up)
		waiters_forget(&call->shared->waiters, miss.wait_id);
	else if (state != WAIT_NO_ROOM)
		post_miss(call, &miss);
	return waits;
}

static int try_again(const struct call *call)
{
	if (!COMPAT_RETRY_IS_SILENT)
		tell_user(call, snapshot_has(call->snap, SNAPSHOT_ENROLLS)
		                        ? "setting up your account; this takes a moment. If the "
		                          "command ends now, submit again."
		                        : "looking for your account; this takes a moment.");
	plugin_state_count(call->shared, COUNTER_RETRIES);
	return COMPAT_TRY_AGAIN;
}

/* Whether the job is to wait while the agent looks for a new primary group. Mostly the cause is
 * newgrp, so a user's jobs wait once for each gid, briefly, and go on whatever the answer. */
static bool awaits_new_group(const struct call *call)
{
	enum { LONGEST_WAIT_MS = 5000 };
	const struct job_request *request = call->request;
	const uint64_t pair = (uint64_t)request->uid << 32 | request->gid;
	const uint64_t hash = hash_bytes(HASH_SEED, &pair, sizeof(pair));
	_Atomic uint64_t *known =
		&call->shared->known_gids[hash % COUNT_OF(call->shared->known_gids)];

	if (request->sibling_job_id || atomic_load(known) == pair)
		return false;

	struct miss miss = {.uid = request->uid, .gid = request->gid};
	const enum wait_state state = enter_wait(call, &miss, false);
	const struct cache_lease lease = cache_acquire(&call->shared->heartbeat);
	const struct heartbeat *heartbeat = lease.value;
	const struct answer *answer = heartbeat_find(heartbeat, miss.wait_id, miss.uid);
	const bool can_write = heartbeat && !heartbeat->trouble[0];
	const bool waits = !is_refusal(answer) && can_write &&
	                   (state == WAIT_BEGUN || state == WAIT_ONGOING) &&
	                   waiters_age(miss.wait_id, clock_ms()) < LONGEST_WAIT_MS;

	cache_release(lease);
	if (waits)
		post_miss(call, &miss);
	else if (can_write)
		atomic_store(known, pair);
	return waits;
}

/* A federation cannot send an interactive job again. */
static bool can_be_sent_again(const struct call *call)
{
	return !call->request->sibling_job_id || call->desc->script;
}

static int ask_agent(struct call *call)
{
	/* Slurm takes the job without the association, so there is nothing to wait for. */
	if (!snapshot_has(call->snap, SNAPSHOT_ENFORCES_ASSOCS) && !call->verdict.is_closed) {
		notify_agent(call);
		return SLURM_SUCCESS;
	}
	if (!can_be_sent_again(call)) {
		struct miss miss = miss_of(call);

		miss.wait_id = WAIT_ID_SIBLING;
		miss.sibling_job_id = call->request->sibling_job_id;
		post_miss(call, &miss);
		return call->verdict.is_closed ? ESLURM_ACCOUNTING_POLICY : SLURM_SUCCESS;
	}
	if (await_agent(call))
		return try_again(call);
	report(call, call->verdict.is_closed ? EVENT_REFUSED : EVENT_ADVISED);
	return call->verdict.is_closed ? ESLURM_ACCOUNTING_POLICY : SLURM_SUCCESS;
}

static void charge_account(const struct call *call)
{
	description_set_account(call->desc, call->verdict.account);
	plugin_state_count(call->shared, COUNTER_ACCOUNTS_CHOSEN);
}

/* Whether the account that the job has by now is not the user's word or the filter's, but ours. */
static bool was_chosen_early(const struct call *call)
{
	struct job_request unnamed = *call->request;
	struct verdict verdict;

	if (!call->shared->has_early || !description_got_account(call->desc))
		return false;
	unnamed.account = NULL;
	unnamed.tally = NULL;
	decide_submit(call->snap, call->freshness, &unnamed, &verdict);
	return verdict.account && strcmp(verdict.account, call->desc->account) == 0;
}

/* Only under Notify=yes: tools parse sbatch's output, and others own the AdminComment. */
static void note_account(const struct call *call)
{
	char note[MESSAGE_SIZE] = "";

	SAY(note, "chose account %s", call->desc->account);
	text_defuse(note);
	description_add_note(call->desc, note);
	tell_user(call, note);
}

static int enforce(struct call *call)
{
	if (call->verdict.has_new_gid && call->verdict.action != ACTION_ASK_AGENT &&
	    awaits_new_group(call))
		return try_again(call);
	switch (call->verdict.action) {
	case ACTION_ASK_AGENT:
		return ask_agent(call);
	case ACTION_REFUSE_AMBIGUOUS:
		report(call, EVENT_REFUSED);
		return ESLURM_INVALID_ACCOUNT;
	case ACTION_REFUSE_CLOSED:
	case ACTION_REFUSE_OVERSIZE:
		report(call, EVENT_REFUSED);
		return ESLURM_ACCOUNTING_POLICY;
	case ACTION_REFUSE_QOS:
		report(call, EVENT_REFUSED);
		return ESLURM_INVALID_QOS;
	case ACTION_PEND_OVERSIZE:
		report(call, EVENT_ADVISED);
		description_add_note(call->desc, call->verdict.message);
		break;
	case ACTION_ADVISE:
		if (snapshot_has(call->snap, SNAPSHOT_ENFORCES_ASSOCS))
			report(call, EVENT_ADVISED);
		break;
	case ACTION_PASS:
		break;
	}
	if (call->verdict.account)
		charge_account(call);
	if (snapshot_has(call->snap, SNAPSHOT_NOTIFY) && call->entry == ENTRY_SUBMIT &&
	    (call->verdict.account || was_chosen_early(call)))
		note_account(call);
	if (call->verdict.time_limit)
		call->desc->time_limit = call->verdict.time_limit;
	if (call->verdict.wants_recheck)
		ask_for_recheck(call);
	return SLURM_SUCCESS;
}

static int shadow(struct call *call)
{
	static const char *const prefixes[] = {
		[ACTION_ADVISE] = "would advise: ",
		[ACTION_REFUSE_AMBIGUOUS] = "would refuse: ",
		[ACTION_REFUSE_OVERSIZE] = "would refuse: ",
		[ACTION_REFUSE_CLOSED] = "would refuse: ",
		[ACTION_REFUSE_QOS] = "would refuse: ",
		[ACTION_PEND_OVERSIZE] = "would note: ",
	};
	struct verdict *verdict = &call->verdict;

	if (verdict->action == ACTION_ASK_AGENT)
		notify_agent(call); /* it logs what it would grant */
	else if (verdict->action != ACTION_PASS)
		post_event(call, EVENT_SHADOWED, prefixes[verdict->action]);
	if (verdict->account) {
		text_copy(verdict->message, MESSAGE_SIZE, verdict->account);
		verdict->policy_line = NULL;
		post_event(call, EVENT_SHADOWED, "would choose account ");
	}
	return SLURM_SUCCESS;
}

/* steward_early's part. It either has the client try again, or passes the job on in silence:
 * Slurm's Lua plugin would replace a message, and leak it. steward says and logs the rest
 * afterwards. */
static int enroll_and_choose(struct call *call)
{
	const struct verdict *verdict = &call->verdict;
	const bool is_shadow = snapshot_has(call->snap, SNAPSHOT_SHADOW);

	if (verdict->action == ACTION_ASK_AGENT) {
		if (is_shadow || !snapshot_has(call->snap, SNAPSHOT_ENFORCES_ASSOCS))
			notify_agent(call);
		else if (can_be_sent_again(call) && await_agent(call))
			return try_again(call);
	}
	if (verdict->action == ACTION_ASK_AGENT || is_shadow)
		return SLURM_SUCCESS;
	if (verdict->has_new_gid && awaits_new_group(call))
		return try_again(call);
	if (verdict->account)
		charge_account(call);
	if (verdict->wants_recheck)
		ask_for_recheck(call);
	return SLURM_SUCCESS;
}

/* After steward_early, a job without an account has been judged by the site's filter under the
 * user's default. So it is decided as if it named that. */
static void decide_after_early(struct call *call, struct job_request *request)
{
	const struct user_row *user = snapshot_find_user(call->snap, request->uid);

	if (!request->account && user && user->default_account != ROW_NONE &&
	    user->other_default == ROW_NONE)
		request->account = snapshot_name(call->snap, TABLE_ACCOUNTS, user->default_account);
	decide_submit(call->snap, call->freshness, request, &call->verdict);
	call->verdict.account = NULL;
}

static int decide_and_act(struct call *call, struct job_request *request)
{
	const bool is_shadow = snapshot_has(call->snap, SNAPSHOT_SHADOW);
	const struct verdict *verdict = &call->verdict;

	if (call->entry == ENTRY_UPDATE)
		decide_update(call->snap, call->freshness, request, &call->verdict);
	else if (call->entry == ENTRY_SUBMIT && call->shared->has_early && !is_shadow)
		decide_after_early(call, request);
	else
		decide_submit(call->snap, call->freshness, request, &call->verdict);
	if (call->entry == ENTRY_SUBMIT_EARLY)
		return enroll_and_choose(call);
	if (call->freshness != FRESHNESS_LIVE && verdict->action == ACTION_ADVISE)
		SAY(call->verdict.message,
		    " This may be out of date: steward's agent is starting or away.");
	if (is_shadow)
		return shadow(call);

	const int result = enforce(call);

	/* Last, since the request points into the job's QOS string. */
	if (result == SLURM_SUCCESS && verdict->qos[0])
		description_set_qos(call->desc, verdict->qos);
	return result;
}

static int run(struct plugin_state *shared, enum entry entry, job_desc_msg_t *desc,
               struct job_request *request, char **message)
{
	struct call call; /* deciding sets the verdict, which is too large to clear first */

	call.freshness = plugin_state_freshness(shared);

	const struct cache_lease lease = cache_acquire(&shared->snapshot);

	call.entry = entry;
	call.shared = shared;
	call.snap = lease.value;
	call.desc = desc;
	call.message = message;
	call.request = request;

	const int result = call.snap ? decide_and_act(&call, request) : SLURM_SUCCESS;

	cache_release(lease);
	return result;
}

static struct job_request read_submission(const job_desc_msg_t *desc, uid_t asker)
{
	struct job_request request = description_read(desc);

	/* slurmctld submits a sibling's job as root, with the clusters that may run it. */
	if (asker == 0 && desc->fed_siblings_viable && COMPAT_JOB_ID(desc) != NO_VAL)
		request.sibling_job_id = COMPAT_JOB_ID(desc);
	return request;
}

int hook_submit_early(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker,
                      char **message)
{
	struct job_request request = read_submission(desc, asker);

	plugin_state_count(shared, COUNTER_JOBS);
	return run(shared, ENTRY_SUBMIT_EARLY, desc, &request, message);
}

int hook_submit(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker, char **message)
{
	struct job_request request = read_submission(desc, asker);

	if (!shared->has_early)
		plugin_state_count(shared, COUNTER_JOBS);
	if (desc->het_job_offset != NO_VAL)
		request.tally = components_enter(request.uid, desc->het_job_offset);

	const int result = run(shared, ENTRY_SUBMIT, desc, &request, message);

	components_leave(request.tally);
	return result;
}

int hook_update(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker, char **message)
{
	struct job_request request = description_read(desc);

	request.is_by_admin = asker == 0 || asker == slurm_conf.slurm_user_id;
	/* Slurm exempts a size that an operator sets from the limits. */
	if (asker != request.uid)
		request.size = (struct job_size){0};
	/* Advice names the owner's accounts, and goes into the owner's log. */
	if (!COMPAT_MODIFY_IS_VETTED(shared->slurm_version) && asker != request.uid &&
	    !request.is_by_admin)
		request.partitions = NULL;
	return run(shared, ENTRY_UPDATE, desc, &request, message);
}
