#include "tools/command/user_verb.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/client/agent_socket.h"
#include "tools/command/progress.h"
#include "tools/nss/identity.h"
#include "tools/report/output.h"
#include "tools/write/removal.h"

enum { USERS_TO_PREPARE = 50, DAEMONS_TIMEOUT_MS = 15000 };

static bool gather_group(const char *group, struct user_list *users, struct error *err)
{
	struct names members = {0};

	if (!identity_group_members(group, &members, err))
		return false;
	if (!members.count)
		return error_set(
			err,
			"group %s lists no members. If it is their primary group, name them "
			"with --file",
			group);
	output_line(
		stderr,
		"steward: the members of %s are those that its entry and /etc/passwd list. If it "
		"is the primary group of others, name them with --file",
		group);
	for (size_t i = 0; i < members.count; i++)
		user_list_add(users, members.items[i]);
	names_clear(&members);
	return true;
}

bool user_verb_names_users(const struct user_verb *verb)
{
	return verb->call->operand_count > verb->first_user || verb_option(verb->call, "file") ||
	       verb_option(verb->call, "group");
}

static bool gather(struct user_verb *verb, struct error *err)
{
	const struct invocation *call = verb->call;
	const char *path = verb_option(call, "file"), *groups = verb_option(call, "group");

	for (size_t i = verb->first_user; i < call->operand_count; i++)
		user_list_add(&verb->users, call->operands[i]);

	bool done = !path || user_list_read(&verb->users, path, err);

	for (struct label group; done && text_next_name(&groups, &group);)
		done = gather_group(group.text, &verb->users, err);
	if (done && user_verb_names_users(verb) && !verb->users.names.count)
		return error_set(err, "the list names no user");
	return done;
}

enum exit_status user_verb_run(struct user_verb *verb,
                               enum exit_status (*act)(const struct user_verb *verb))
{
	enum exit_status status = EXIT_FAILED;
	struct error err;

	if (!gather(verb, &err)) {
		verb_failed("%s", err.text);
	} else if (admin_context_open(&verb->context, NULL)) {
		const enum mode mode = verb->context.view->settings.mode;

		verb->dry_run = verb_option(verb->call, "dry-run") || mode == MODE_SHADOW;
		if (mode == MODE_SHADOW)
			output_line(stderr,
			            "steward: the policy has Mode=shadow, so nothing is changed");
		if (mode == MODE_OFF)
			verb_failed("the policy has Mode=off on %s", verb->context.config->cluster);
		else
			status = act(verb);
		admin_context_close(&verb->context);
	}
	user_list_clear(&verb->users);
	return status;
}

bool user_verb_progress(size_t done, size_t total, struct error *err)
{
	return progress_report(done, total, NULL) || error_set(err, "interrupted");
}

/* After a write that began at this clock_ms: lets slurmctld and the agent catch up. */
static void rest_after(int64_t began)
{
	enum { LEAST_MS = 4 * WRITER_RETRY_MS, MOST_MS = 1000 };
	const int64_t rest = LEAST_MS + (clock_ms() - began) / 4;

	clock_sleep_ms(MIN(rest, MOST_MS));
}

/* All are prepared first, which is quick, since each deletion makes slurmctld rebuild its tree. */
static bool prepare_all(const struct user_verb *verb, const struct names *users, struct move *moves,
                        struct error *err)
{
	for (size_t at = 0; at < users->count; at += USERS_TO_PREPARE) {
		const int64_t began = clock_ms();

		if (!user_verb_progress(0, users->count, err) ||
		    !removal_prepare(verb->context.writer, (const char *const *)&users->items[at],
		                     MIN(USERS_TO_PREPARE, users->count - at),
		                     moves ? &moves[at] : NULL, err))
			return false;
		rest_after(began);
	}
	agent_socket_await_hook(verb->context.config);
	return true;
}

/* The first round is for every user. Later ones are for users who wait only for cancelled jobs to
 * end or for the daemons to agree. */
bool user_verb_advance(const struct user_verb *verb, const struct names *users, struct move *moves,
                       struct error *err)
{
	bool *is_finished = must_alloc(users->count, sizeof(*is_finished));
	bool done = prepare_all(verb, users, moves, err), goes_on;
	size_t finished = 0;
	int64_t deadline = INT64_MAX, pause = 0;

	while (done && finished < users->count && clock_ms() < deadline) {
		clock_back_off(&pause);
		for (size_t i = 0; done && i < users->count; i++) {
			const int64_t began = clock_ms();

			if (is_finished[i])
				continue;
			done = user_verb_progress(finished, users->count, err) &&
			       removal_advance(verb->context.writer, users->items[i],
			                       moves ? &moves[i] : NULL, &goes_on, err);
			is_finished[i] = done && !goes_on;
			finished += is_finished[i];
			rest_after(began);
		}
		deadline = MIN(deadline, clock_ms() + DAEMONS_TIMEOUT_MS);
	}
	free(is_finished);
	agent_socket_await_hook(verb->context.config);
	return done;
}
