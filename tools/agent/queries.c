#include "tools/agent/queries.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/agent/desk.h"
#include "tools/agent/edition.h"
#include "tools/agent/health.h"
#include "tools/agent/policy_watch.h"
#include "tools/agent/recheck.h"
#include "tools/agent/roster.h"
#include "tools/agent/watcher.h"
#include "tools/report/explain.h"
#include "tools/report/log_report.h"

enum { THREAD_WAIT_S = 10 };

static const struct local_config *config;
static struct counters hook_counters;

void respond_open(const struct local_config *local)
{
	config = local;
}

void respond_note_counters(const struct counters *counters)
{
	hook_counters = *counters;
}

static void describe_policy(struct status *status, const struct watcher_state *state)
{
	struct edition *edition = edition_hold();

	if (edition && state->role == ROLE_ACTIVE) {
		status->mode = edition->view->settings.mode;
		status->policy_path = edition->policy ? config->policy_path : NULL;
		status->policy_applied = state->settled_edition == edition->number &&
		                         recheck_has_covered(edition->number) &&
		                         !policy_watch_sees_edit() &&
		                         !policy_watch_sees_approval(config);
	}
	edition_release(edition);
}

static enum course answer_status(const struct query *query, const struct asker *asker, FILE *out,
                                 struct error *err)
{
	const struct watcher_state state = watcher_state();
	struct status status = {
		.cluster = config->cluster,
		.role = state.role,
		.snapshot_age_ms = state.confirmed_at ? clock_ms() - state.confirmed_at : -1,
		.users = state.users,
		.assocs = state.assocs,
		.snapshot_size = state.snapshot_size,
		.waiting = desk_waiting_count(),
		.counters = hook_counters,
	};

	describe_policy(&status, &state);
	for (enum tally tally = 0; tally < TALLY_COUNT; tally++)
		status.tallies[tally] = health_tallied(tally);
	if (state.role == ROLE_STARTING)
		names_add(&status.problems,
		          "there is no snapshot yet, so jobs pass unchecked. Wait "
		          "until slurmctld has started");
	else if (state.role == ROLE_ACTIVE && !state.current_checksum)
		names_add(&status.problems, "the snapshot is stale, so jobs pass unchecked. See "
		                            "whether slurmctld answers \"scontrol ping\"");
	health_list(&status.problems, asker->is_admin);
	status_print(&status, query->format, out);

	const bool healthy = !status.problems.count;

	names_clear(&status.problems);
	err->text[0] = '\0'; /* the report says it all */
	return healthy ? COURSE_DONE : COURSE_FAILED;
}

static enum course answer_explain(const struct query *query, const struct asker *asker, FILE *out,
                                  struct error *err)
{
	struct edition *edition = edition_hold();
	const struct explain_request request = {
		.query = query,
		.asker = asker->uid,
		.asker_is_admin = asker->is_admin,
		.view = edition->view,
		.progress = health_has(CONCERN_DIFFERENCE) ? POLICY_IN_TRANSIT
	                                                   : edition_progress(edition),
		.config = config,
		.may_ask_database = !health_has(CONCERN_DATABASE) && !health_has(CONCERN_STALL),
		.count_assocs = roster_count_assocs,
	};
	const bool explained = explain(&request, out, err);

	edition_release(edition);
	return explained ? COURSE_DONE : COURSE_FAILED;
}

static enum course answer_log(const struct query *query, const struct asker *asker, FILE *out,
                              struct error *err)
{
	return log_answer(out, config->state_folder, query, asker->uid, asker->is_admin, err)
	               ? COURSE_DONE
	               : COURSE_FAILED;
}

/* Every sbatch asks this, so it is answered from memory. */
static enum course answer_enroll(const struct query *query, const struct asker *asker, FILE *out,
                                 struct error *err)
{
	(void)out;
	if (query->user || query->account || query->partition) {
		error_set(err, "you may enroll yourself only, and as the policy says");
		return COURSE_FAILED;
	}
	return roster_standing(asker->uid) == STANDING_KNOWN ? COURSE_DONE : COURSE_ENROLLMENT;
}

/* For a verb that has written. The first call gives a time, with which later ones ask whether the
 * hook has all that slurmctld had by then. */
static enum course answer_refresh(const struct query *query, const struct asker *asker, FILE *out,
                                  struct error *err)
{
	const struct watcher_state state = watcher_state();
	uint64_t since;

	err->text[0] = '\0';
	if (!asker->is_admin)
		return COURSE_FAILED;
	if (!query->last || !text_to_number(query->last, &since))
		since = (uint64_t)clock_ms();
	else if (state.loaded_at > (int64_t)since &&
	         state.current_checksum == roster_received_checksum())
		return COURSE_DONE;
	if (!query->last || state.loaded_at == (int64_t)since)
		watcher_reload();
	fprintf(out, "%" PRIu64, since);
	return COURSE_DONE;
}

static const struct question {
	const char *verb;
	bool needs_thread;
	bool needs_active; /* and then there is an edition */
	enum course (*answer)(const struct query *, const struct asker *, FILE *, struct error *);
} questions[] = {
	{"status", .answer = answer_status},
	{"enroll", .needs_active = true, .answer = answer_enroll},
	{"refresh", .needs_active = true, .answer = answer_refresh},
	{"explain", .needs_thread = true, .needs_active = true, .answer = answer_explain},
	{"log", .needs_thread = true, .answer = answer_log},
};

static const struct question *find_question(const struct query *query)
{
	for (size_t i = 0; i < COUNT_OF(questions); i++)
		if (strcmp(questions[i].verb, query->verb) == 0)
			return &questions[i];
	return NULL;
}

void respond_in_full(const struct query *query, const struct asker *asker,
                     struct response *response)
{
	size_t size;
	FILE *out = must_have(open_memstream(&response->output, &size));

	response->course = find_question(query)->answer(query, asker, out, &response->err);
	fclose(out);
}

void respond(const struct query *query, const struct asker *asker, struct response *response)
{
	const struct question *question = find_question(query);
	struct edition *edition = edition_hold();

	*response = (struct response){.course = COURSE_FAILED, .wait_s = THREAD_WAIT_S};
	if (!question) {
		error_set(&response->err, "the agent does not take \"%.64s\"", query->verb);
	} else if (question->needs_active && (!edition || watcher_state().role != ROLE_ACTIVE)) {
		response->course = COURSE_ELSEWHERE;
		error_set(&response->err, "this controller is starting or stands by");
	} else if (question->needs_thread) {
		response->course = COURSE_THREAD;
	} else {
		respond_in_full(query, asker, response);
	}
	if (edition && response->course == COURSE_ENROLLMENT)
		response->wait_s = edition->view->settings.enroll_timeout;
	edition_release(edition);
}
