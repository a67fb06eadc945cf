/* steward move: takes each move as far as it can go now. The agent does the rest. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "tools/command/progress.h"
#include "tools/command/user_verb.h"
#include "tools/report/output.h"

static void print_moved(const struct move *move, bool is_in_old_account)
{
	char jobs[64] = "";

	if (move->jobs_moved)
		snprintf(jobs, sizeof(jobs), ", with %zu pending job%s", move->jobs_moved,
		         text_plural(move->jobs_moved));
	output_line(stdout, "%s: moved from %s to %s%s", move->user, move->from, move->to, jobs);
	for (size_t i = 0; i < move->notes.count; i++)
		output_line(stdout, "  %s", move->notes.items[i]);
	if (is_in_old_account && move->jobs_left)
		output_line(stdout, "  the association with %s goes when its %zu job%s ended",
		            move->from, move->jobs_left, move->jobs_left == 1 ? " has" : "s have");
	else if (is_in_old_account)
		output_line(stdout,
		            "  the association with %s goes once slurmdbd shows no job under it",
		            move->from);
}

/* False if the move did not happen. stored has the user's associations as slurmdbd has them now. */
static bool report_one(const struct user_verb *verb, const struct site *stored,
                       const struct move *move, const char *place)
{
	size_t count;
	const struct site_assoc *old = site_user_assocs_in(stored, move->user, move->from, &count);
	struct removal_record record = {0};

	if (move->reason.text[0]) {
		verb_failed("%s%s", place, move->reason.text);
		return false;
	}
	if (move->was_not_needed) {
		output_line(stdout, "%s: already in %s", move->user, move->to);
		return true;
	}
	if (old && !verb->dry_run &&
	    !removal_record_find(verb->context.writer->owned, old, &record)) {
		verb_failed("%s%s stays in %s: the move was ended meanwhile (see steward log)",
		            place, move->user, move->from);
		return false;
	}

	const bool is_moved = !old || record.has_added;

	if (is_moved)
		print_moved(move, old != NULL);
	else
		output_line(stdout, "%s: %s moved from %s to %s", move->user,
		            verb->dry_run ? "would be" : "yet to be", move->from, move->to);
	if (move->was_member)
		output_line(stdout, "  what they had in %s already keeps its own limits", move->to);
	return verb->dry_run || is_moved;
}

static enum exit_status carry_out_and_report(const struct user_verb *verb,
                                             const struct site *before, struct move *moves)
{
	const struct names *users = &verb->users.names;
	struct writer *writer = verb->context.writer;
	struct error err, unread;

	if (!move_begin(writer, before, moves, users->count, verb->dry_run, &err))
		return verb_failed("%s", err.text);
	progress_begin("move");

	const bool done = verb->dry_run || user_verb_advance(verb, users, moves, &err);
	/* The journal is read first, since the agent deletes an association before its record. */
	const bool has_journal = store_refresh(writer->owned, &unread);
	struct site *stored =
		writer_load_users(writer, (const char *const *)users->items, users->count, &unread);
	const bool is_read = has_journal && stored;
	bool all_well = true;

	progress_end();
	for (size_t i = 0; is_read && i < users->count; i++)
		all_well &= report_one(verb, stored, &moves[i], verb->users.places.items[i]);
	site_destroy(stored);
	if (!done)
		return verb_failed(
			"%s. The agent finishes the move, and so does running the command again.",
			err.text);
	if (!is_read)
		return verb_failed("%s", unread.text);
	return all_well ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status move_all(const struct user_verb *verb)
{
	char *const *accounts = verb->call->operands;
	const struct site *cluster = verb->context.cluster;
	const struct site_assoc *from = site_find_account(cluster, accounts[0]);
	const struct site_assoc *to = site_find_account(cluster, accounts[1]);
	char *const *users = verb->users.names.items;
	const size_t count = verb->users.names.count;

	if (!from || !to)
		return verb_failed("%s has no account %s", cluster->cluster,
		                   accounts[from ? 1 : 0]);

	struct error err;
	struct site *stored =
		writer_load_users(verb->context.writer, (const char *const *)users, count, &err);

	if (!stored)
		return verb_failed("%s", err.text);

	struct move *moves = must_alloc(count, sizeof(*moves));

	for (size_t i = 0; i < count; i++) {
		size_t found;
		const struct site_assoc *assocs = site_user_assocs(stored, users[i], &found);

		/* The letter case that Slurm has. */
		if (found)
			memcpy(users[i], assocs->user, strlen(users[i]));
		moves[i] = (struct move){users[i], from->account, to->account,
		                         .actor = verb->context.writer->actor};
	}

	const enum exit_status status = carry_out_and_report(verb, stored, moves);

	for (size_t i = 0; i < count; i++)
		move_clear(&moves[i]);
	free(moves);
	site_destroy(stored);
	return status;
}

static enum exit_status run_move(const struct invocation *call)
{
	/* Slurm has one user for all spellings of a name. */
	struct user_verb verb = {call, .first_user = 2, .users.index.ignore_case = true};

	if (!user_verb_names_users(&verb))
		return verb_misused(call, "move needs users or --file after the two accounts");
	if (strcasecmp(call->operands[0], call->operands[1]) == 0)
		return verb_misused(call, "FROM and TO are the same account");
	return user_verb_run(&verb, move_all);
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
