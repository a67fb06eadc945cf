#include "tools/agent/respond.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/agent/desk.h"
#include "tools/agent/edition.h"
#include "tools/agent/health.h"
#include "tools/agent/policy_watch.h"
#include "tools/agent/watcher.h"
#include "tools/report/explain.h"
#include "tools/report/log_report.h"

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
		                         !policy_watch_sees_edit() &&
		                         !policy_watch_sees_approval(config);
	}
	edition_release(edition);
}

static bool answer_status(const struct query *query, const struct asker *asker, FILE *out,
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
	else if (state.role == ROLE_ACTIVE && !state.vouched_checksum)
		names_add(&status.problems, "the snapshot is stale, so jobs pass unchecked. See "
		                            "whether slurmctld answers \"scontrol ping\"");
	health_list(&status.problems, asker->is_admin);
	status_print(&status, query->format, out);

	const bool healthy = !status.problems.count;

	names_clear(&status.problems);
	err->text[0] = '\0'; /* the report says it all */
	return healthy;
}

static bool answer_explain(const struct query *query, const struct asker *asker, FILE *out,
                           struct error *err)
{
	struct edition *edition = edition_hold();

	if (!edition || watcher_state().role != ROLE_ACTIVE) {
		edition_release(edition);
		return error_set(err, "this controller is starting or stands by");
	}

	const struct explain_request request = {query,
	                                        asker->uid,
	                                        asker->is_admin,
	                                        edition->view,
	                                        edition_progress(edition),
	                                        config->state_folder};
	const bool explained = explain(&request, out, err);

	edition_release(edition);
	return explained;
}

static bool answer_log(const struct query *query, const struct asker *asker, FILE *out,
                       struct error *err)
{
	return log_answer(out, config->state_folder, query, asker->uid, asker->is_admin, err);
}

static const struct question {
	const char *verb;
	bool is_quick;
	bool (*answer)(const struct query *, const struct asker *, FILE *, struct error *);
} questions[] = {
	{"status", true, answer_status},
	{"explain", false, answer_explain},
	{"log", false, answer_log},
};

static const struct question *find_question(const struct query *query)
{
	for (size_t i = 0; i < COUNT_OF(questions); i++)
		if (strcmp(questions[i].verb, query->verb) == 0)
			return &questions[i];
	return NULL;
}

bool respond_is_quick(const struct query *query)
{
	const struct question *question = find_question(query);

	return !question || question->is_quick;
}

char *respond(const struct query *query, const struct asker *asker, size_t *size)
{
	const struct question *question = find_question(query);
	char *output = NULL;
	size_t output_size;
	FILE *out = must_have(open_memstream(&output, &output_size));
	struct error err;
	const bool done =
		question ? question->answer(query, asker, out, &err)
			 : error_set(&err, "the agent does not take \"%.64s\"", query->verb);

	fclose(out);

	char *encoded = reply_encode(&(struct reply){output, done ? NULL : err.text}, size);

	free(output);
	return must_have(encoded);
}
