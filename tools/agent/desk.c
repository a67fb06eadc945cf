#include "tools/agent/desk.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/heartbeat.h"
#include "tools/agent/channel.h"
#include "tools/agent/clerk.h"
#include "tools/agent/edition.h"
#include "tools/agent/federation.h"
#include "tools/agent/link.h"
#include "tools/agent/server.h"
#include "tools/agent/watcher.h"
#include "tools/nss/identity.h"

enum {
	MAX_APPLICANTS = 2048,
	MAX_LOOKUPS = 256,
	/* So that one whom the name service hangs on cannot take them all. */
	MAX_LOOKUPS_PER_USER = 4,
};

struct kept_answer {
	struct answer answer;
	struct callers callers;
	int64_t until;
	uint64_t edition_number;
};

static struct channel *returns;
static struct applicant *applicants[MAX_APPLICANTS];
static _Atomic size_t applicant_count; /* the clerk reads it too, as a hint */
static _Atomic size_t recheck_count;   /* those of them for whom nobody waits */
static struct kept_answer kept[MAX_ANSWERS - MAX_LOOKUPS];
static size_t kept_count;
static int64_t heartbeat_due;
static atomic_bool has_news; /* the channel's wake orders it */

void desk_open(void)
{
	returns = channel_create();
}

int desk_fd(void)
{
	return channel_fd(returns);
}

void desk_return(struct applicant *applicant, enum applicant_end end)
{
	applicant->end = end;
	channel_put(returns, applicant);
}

void desk_announce(void)
{
	atomic_store(&has_news, true);
	channel_wake(returns);
}

size_t desk_waiting_count(void)
{
	const size_t all = applicant_count, rechecks = recheck_count;

	return all > rechecks ? all - rechecks : 0;
}

size_t desk_recheck_count(void)
{
	return recheck_count;
}

static size_t count_lookups(uid_t uid)
{
	size_t count = 0;

	for (size_t i = 0; i < applicant_count; i++)
		count += atomic_load(&applicants[i]->is_looking_up) &&
		         (uid == UID_UNKNOWN || applicants[i]->miss.uid == uid);
	return count;
}

bool desk_is_looking_up(uid_t uid)
{
	return count_lookups(uid) > 0;
}

static void *look_up(void *argument)
{
	struct applicant *applicant = argument;
	struct enrollment *enrollment = &applicant->enrollment;
	const bool found =
		identity_of_uid(applicant->miss.uid, &enrollment->identity, &enrollment->reason);

	atomic_store(&applicant->is_looking_up, false);
	if (found) {
		watcher_submit(applicant);
		return NULL;
	}

	struct edition *edition = edition_hold();

	if (edition)
		grant_add_contact(edition->view, &enrollment->reason);
	edition_release(edition);
	desk_return(applicant, APPLICANT_REFUSED);
	return NULL;
}

static struct callers *find_callers(const struct miss *miss)
{
	for (size_t i = 0; i < applicant_count; i++)
		if (applicants[i]->miss.wait_id == miss->wait_id &&
		    applicants[i]->miss.uid == miss->uid)
			return &applicants[i]->callers;
	for (size_t i = 0; i < kept_count; i++)
		if (kept[i].answer.wait_id == miss->wait_id && kept[i].answer.uid == miss->uid)
			return &kept[i].callers;
	return NULL;
}

/* False if the wait is a new one. */
static bool note_repeat(const struct miss *miss)
{
	struct callers *callers = find_callers(miss);

	if (!callers)
		return false;
	if (!callers->are_several && clock_ms() - callers->heard_at < SOONEST_RETRY_MS) {
		callers->are_several = true;
		atomic_store(&has_news, true);
	}
	callers->heard_at = clock_ms();
	return true;
}

void desk_receive(const struct miss *miss)
{
	/* What is passed over here comes again with the client's next retry. */
	if ((miss->wait_id != WAIT_ID_SIBLING && note_repeat(miss)) ||
	    applicant_count == MAX_APPLICANTS || count_lookups(UID_UNKNOWN) >= MAX_LOOKUPS ||
	    count_lookups(miss->uid) >= MAX_LOOKUPS_PER_USER)
		return;

	struct applicant *applicant = must_alloc(1, sizeof(*applicant));

	applicant->miss = *miss;
	applicant->since = applicant->callers.heard_at = clock_ms();
	atomic_init(&applicant->is_looking_up, true);
	recheck_count += applicant_is_recheck(applicant);
	applicants[applicant_count++] = applicant;
	if (!thread_start(look_up, applicant))
		desk_return(applicant, APPLICANT_DROPPED);
}

static uint64_t edition_number(void)
{
	struct edition *edition = edition_hold();
	const uint64_t number = edition ? edition->number : 0;

	edition_release(edition);
	return number;
}

static int64_t refusal_life_ms(void)
{
	struct edition *edition = edition_hold();
	const uint32_t timeout = edition ? edition->view->settings.enroll_timeout : 0;

	edition_release(edition);
	return heartbeat_refusal_life_ms(timeout);
}

static void keep_answer(const struct applicant *applicant)
{
	const bool refused = applicant->end == APPLICANT_REFUSED;
	size_t slot = kept_count;

	if (kept_count < COUNT_OF(kept)) {
		kept_count++;
	} else {
		slot = 0;
		for (size_t i = 1; i < kept_count; i++)
			if (kept[i].until < kept[slot].until)
				slot = i;
	}
	kept[slot] = (struct kept_answer){
		.answer = {applicant->miss.wait_id, applicant->miss.uid,
	                   refused ? ANSWER_REFUSED : ANSWER_DONE, ""},
		.callers = applicant->callers,
		.until = refused ? clock_ms() + refusal_life_ms() : 0,
		.edition_number = edition_number(),
	};
	if (refused)
		text_copy(kept[slot].answer.text, MESSAGE_SIZE, applicant->enrollment.reason.text);
	atomic_store(&has_news, true);
}

static const char *outcome_for_sibling(const struct applicant *applicant)
{
	if (applicant->end == APPLICANT_SERVED)
		return "your account here is ready now, but too late for this job. Submit it "
		       "again.";
	if (applicant->end == APPLICANT_DROPPED)
		return "your account here is not ready. Try again in a minute.";
	return applicant->enrollment.reason.text[0] ? applicant->enrollment.reason.text
	                                            : "you have no account here for this job.";
}

static void close_case(struct applicant *applicant)
{
	const bool is_hooks = applicant->miss.wait_id != WAIT_ID_CLIENT;

	if (applicant_is_recheck(applicant))
		recheck_count--;
	else if (applicant->miss.wait_id == WAIT_ID_SIBLING)
		federation_follow_up(applicant->miss.sibling_job_id,
		                     outcome_for_sibling(applicant));
	else if (is_hooks && applicant->end != APPLICANT_DROPPED)
		keep_answer(applicant);
	else if (applicant->end == APPLICANT_REFUSED)
		server_note_refusal(applicant->miss.uid);
	for (size_t i = 0; i < applicant_count; i++)
		if (applicants[i] == applicant)
			applicants[i] = applicants[--applicant_count];
	identity_clear(&applicant->enrollment.identity);
	grants_clear(&applicant->enrollment.grants);
	free(applicant);
}

/* A refusal that is old, or from another policy, ends its wait: the next job asks anew. */
static void add_kept_answers(struct heartbeat *heartbeat)
{
	const uint64_t present_edition = edition_number();

	for (size_t i = kept_count; i-- > 0;) {
		struct answer *answer = &heartbeat->answers[heartbeat->answer_count++];

		*answer = kept[i].answer;
		if (kept[i].until <= clock_ms() || kept[i].edition_number != present_edition) {
			*answer = (struct answer){answer->wait_id, answer->uid, ANSWER_DONE, ""};
			kept[i] = kept[--kept_count];
		} else if (kept[i].callers.are_several) {
			answer->kind = ANSWER_REFUSED_ALL;
		}
	}
}

static void send_heartbeat(void)
{
	struct heartbeat *heartbeat = must_alloc(
		1, sizeof(*heartbeat) + (kept_count + applicant_count) * sizeof(struct answer));

	heartbeat->current_checksum = watcher_state().current_checksum;
	clerk_trouble(heartbeat->trouble, sizeof(heartbeat->trouble));
	add_kept_answers(heartbeat);
	for (size_t i = 0; i < applicant_count && heartbeat->answer_count < MAX_ANSWERS; i++)
		if (atomic_load(&applicants[i]->is_looking_up))
			heartbeat->answers[heartbeat->answer_count++] = (struct answer){
				applicants[i]->miss.wait_id, applicants[i]->miss.uid,
				ANSWER_DELAYED, "the controller's name service is not answering"};
	link_send(FRAME_HEARTBEAT, heartbeat,
	          sizeof(*heartbeat) + heartbeat->answer_count * sizeof(struct answer));
	free(heartbeat);
	heartbeat_due = clock_ms() + HEARTBEAT_INTERVAL_MS;
}

void desk_step(void)
{
	const struct batch returned = channel_take(returns, 0);

	for (size_t i = 0; i < returned.count; i++)
		close_case(returned.items[i]);
	free(returned.items);
	if (atomic_exchange(&has_news, false) || clock_ms() >= heartbeat_due)
		send_heartbeat();
}
