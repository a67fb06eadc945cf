/* steward move: takes each move as far as it can go now. The agent does the rest. */
#include <stdlib.h>
#include <strings.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/client/agent_socket.h"
#include "tools/command/progress.h"
#include "tools/command/user_verb.h"
#include "tools/report/output.h"
#include "tools/write/confirm.h"
#include "tools/write/move.h"

struct run {
	struct admin_context context;
	bool dry_run;
	struct user_list users;
	struct move *moves;
	size_t count;
};

/* With no job in its way, a draining move waits only for the two daemons to agree. */
static bool can_advance(const struct move *move)
{
	return move->stage == MOVE_SWITCHING || (move->stage == MOVE_DRAINING && !move->jobs_left);
}

static bool report_progress(const struct run *run, struct error *err)
{
	size_t steps = 0;

	for (size_t i = 0; i < run->count; i++)
		steps += (run->moves[i].stage != MOVE_SWITCHING) + !can_advance(&run->moves[i]);
	return progress_report(steps / 2, run->count, NULL) || error_set(err, "interrupted");
}

/* One step for each move that can take one. Sets idle if none could. */
static bool advance_all(struct run *run, bool *idle, struct error *err)
{
	struct writer *writer = run->context.writer;

	*idle = true;
	for (size_t i = 0; i < run->count; i++) {
		struct move *move = &run->moves[i];
		const int64_t began = clock_ms();

		if (!can_advance(move))
			continue;
		*idle = false;
		if (!report_progress(run, err) ||
		    (move->stage == MOVE_SWITCHING &&
		     !move_switch(writer, move, run->count - i, err)) ||
		    (move->stage == MOVE_DRAINING && !move_drain(writer, move, err)))
			return false;
		user_verb_rest(began);
	}
	return true;
}

static bool carry_out(struct run *run, struct error *err)
{
	enum { PAUSE_MS = 200 };
	bool idle;
	bool going = advance_all(run, &idle, err);
	const int64_t deadline = clock_ms() + CONFIRM_ROWS_S * INT64_C(1000);

	while (going && clock_ms() < deadline && (going = advance_all(run, &idle, err)) && !idle)
		clock_sleep_ms(PAUSE_MS);
	return going;
}

static void print_moved(const struct move *move)
{
	char jobs[64] = "";

	if (move->jobs_moved)
		snprintf(jobs, sizeof(jobs), ", with %zu pending job%s", move->jobs_moved,
		         text_plural(move->jobs_moved));
	output_line(stdout, "%s: moved from %s to %s%s", move->user, move->from, move->to, jobs);
	for (size_t i = 0; i < move->notes.count; i++)
		output_line(stdout, "  %s", move->notes.items[i]);
	if (move->stage == MOVE_DRAINING && move->jobs_left)
		output_line(stdout, "  the association with %s goes when its %zu job%s ended",
		            move->from, move->jobs_left, move->jobs_left == 1 ? " has" : "s have");
	else if (move->stage == MOVE_DRAINING)
		output_line(stdout,
		            "  the association with %s goes once slurmdbd shows no job under it",
		            move->from);
}

/* False if the move did not happen. */
static bool report_one(const struct run *run, const struct move *move, const char *place)
{
	if (move->stage == MOVE_FAILED) {
		verb_failed("%s%s", place, move->reason.text);
		return false;
	}
	if (move->stage == MOVE_NOT_NEEDED) {
		output_line(stdout, "%s: already in %s", move->user, move->to);
		return true;
	}
	if (move->stage != MOVE_SWITCHING)
		print_moved(move);
	else
		output_line(stdout, "%s: %s moved from %s to %s", move->user,
		            run->dry_run ? "would be" : "yet to be", move->from, move->to);
	if (move->was_member)
		output_line(stdout, "  what they had in %s already keeps its own limits", move->to);
	return run->dry_run || move->stage != MOVE_SWITCHING;
}

static enum exit_status move_all(struct run *run)
{
	struct error err;
	bool all_well = true;

	if (!move_begin(run->context.writer, run->moves, run->count, run->dry_run, &err))
		return verb_failed("%s", err.text);
	progress_begin("move");

	const bool done = run->dry_run || carry_out(run, &err);

	progress_end();
	if (!run->dry_run)
		agent_socket_await_hook(run->context.config);
	for (size_t i = 0; i < run->count; i++)
		all_well &= report_one(run, &run->moves[i], run->users.places.items[i]);
	if (!done)
		return verb_failed(
			"%s. The agent finishes the move, and so does running the command "
			"again.",
			err.text);
	return all_well ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status move_between(struct run *run, char *const accounts[2])
{
	const struct site *cluster = run->context.cluster;
	const struct site_assoc *from = site_find_account(cluster, accounts[0]);
	const struct site_assoc *to = site_find_account(cluster, accounts[1]);

	if (!from || !to)
		return verb_failed("%s has no account %s", cluster->cluster,
		                   accounts[from ? 1 : 0]);
	run->count = run->users.names.count;
	run->moves = must_alloc(run->count, sizeof(*run->moves));
	for (size_t i = 0; i < run->count; i++)
		run->moves[i] = (struct move){
			.user = must_strdup(run->users.names.items[i]),
			.from = must_strdup(from->account),
			.to = must_strdup(to->account),
			.actor = must_strdup(run->context.writer->actor),
		};

	const enum exit_status status = move_all(run);

	for (size_t i = 0; i < run->count; i++)
		move_clear(&run->moves[i]);
	free(run->moves);
	return status;
}

static enum exit_status open_and_move(struct run *run, const struct invocation *call)
{
	enum exit_status status = EXIT_FAILED;

	if (!admin_context_open(&run->context, NULL))
		return EXIT_FAILED;
	if (user_verb_may_run(call, &run->context, &run->dry_run))
		status = move_between(run, call->operands);
	admin_context_close(&run->context);
	return status;
}

static enum exit_status run_move(const struct invocation *call)
{
	/* Slurm has one user for all spellings of a name. */
	struct run run = {.users.index.ignore_case = true};
	enum exit_status status = EXIT_FAILED;

	if (call->operand_count == 2 && !verb_option(call, "file"))
		return verb_misused(call, "move needs users or --file after the two accounts");
	if (strcasecmp(call->operands[0], call->operands[1]) == 0)
		return verb_misused(call, "FROM and TO are the same account");
	if (user_verb_gather(call, 2, &run.users))
		status = run.users.names.count ? open_and_move(&run, call)
		                               : verb_failed("the list names no user");
	user_list_clear(&run.users);
	return status;
}

const struct verb verb_move = {
	.name = "move",
	.summary = "Move users, with their pending jobs, to another account",
	.operands = "FROM TO USER...",
	.min_operands = 2,
	.max_operands = SIZE_MAX,
	.options = {OPTION_USER_FILE, OPTION_DRY_RUN},
	.example = "steward move guests physics alice bob",
	.run = run_move,
};
