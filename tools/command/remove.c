/* steward remove: takes each removal as far as it can go now. The agent does the rest. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/access/grant_record.h"
#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/client/agent_socket.h"
#include "tools/command/progress.h"
#include "tools/command/user_verb.h"
#include "tools/report/output.h"
#include "tools/write/access.h"
#include "tools/write/removal.h"

enum { USERS_TO_CLOSE = 50, PAUSE_MS = 200, JOBS_PATIENCE_MS = 15000 };

struct run {
	struct admin_context context;
	const char *account;
	bool dry_run, lapsed, all, cancels;
	struct user_list named;
	struct site *site;       /* slurmctld's, at the start */
	struct site_assoc *rows; /* of site, that are to go */
	size_t count;
	struct names users; /* theirs */
};

static bool is_wanted(const struct run *run, const struct site_assoc *row)
{
	struct grant_record record;

	if (strcmp(row->user, "root") == 0 ||
	    (run->account && !span_matches(span_of(run->account), row->account)) ||
	    (run->named.names.count && !map_find(&run->named.index, row->user)))
		return false;
	return !run->lapsed || (grant_record_find(run->context.writer->owned, row, &record) &&
	                        record.state == GRANT_LAPSED);
}

static void choose_rows(struct run *run)
{
	for (size_t i = run->site->account_count; i < run->site->assoc_count; i++) {
		const struct site_assoc *row = &run->site->assocs[i];

		if (!is_wanted(run, row))
			continue;
		if (!run->count || run->rows[run->count - 1].user != row->user)
			names_add(&run->users, row->user);
		*ARRAY_ADD(run->rows, run->count) = *row;
	}
}

/* A name that was removed before is no error, so that the command can be run again. */
static bool report_unmatched(const struct run *run)
{
	const struct writer *writer = run->context.writer;
	bool all_known = true;

	for (size_t i = 0; i < run->named.names.count; i++) {
		const char *user = run->named.names.items[i];
		size_t count;

		if (names_has(&run->users, user))
			continue;
		site_user_assocs(run->site, user, &count);

		struct names former = seen_accounts_of(writer->seen, user);
		const bool was_there =
			run->account ? names_has(&former, run->account) : former.count > 0;

		names_clear(&former);
		if (strcmp(user, "root") == 0)
			verb_failed("%sroot cannot be removed", run->named.places.items[i]);
		else if (was_there || (run->lapsed && count))
			output_line(stdout, "%s: %s", user,
			            run->lapsed && count ? "nothing has lapsed"
			                                 : "already removed");
		else
			verb_failed("%s%s has no association%s%s on %s", run->named.places.items[i],
			            user, run->account ? " with account " : "",
			            run->account ? run->account : "", run->site->cluster);
		all_known &= strcmp(user, "root") != 0 && (was_there || (run->lapsed && count));
	}
	return all_known;
}

static struct site *load_users(const struct run *run, struct error *err)
{
	return controller_load_assocs(
		&(struct scope){.users = (const char *const *)run->users.items,
	                        .user_count = run->users.count,
	                        .with_usage = true},
		err);
}

static bool report_progress(size_t done, size_t total, struct error *err)
{
	return progress_report(done, total, NULL) || error_set(err, "interrupted");
}

/* All are closed first, which is quick, since each deletion makes slurmctld rebuild its tree. */
static bool close_all(struct run *run, struct error *err)
{
	const char *const *users = (const char *const *)run->users.items;

	for (size_t at = 0; at < run->users.count; at += USERS_TO_CLOSE) {
		const int64_t began = clock_ms();

		if (!report_progress(0, run->users.count, err) ||
		    !access_write(run->context.writer, users + at,
		                  MIN(USERS_TO_CLOSE, run->users.count - at), err))
			return false;
		user_verb_rest(began);
	}
	agent_socket_await_hook(run->context.config);
	return true;
}

/* For all users or, with now, for those who can get further. Sets idle if there was none. */
static bool advance_all(struct run *run, const struct site *now, bool *idle, struct error *err)
{
	const char *const *users = (const char *const *)run->users.items;

	*idle = true;
	for (size_t i = 0; i < run->users.count; i++) {
		const int64_t began = clock_ms();

		if (now && !removal_has_work(run->context.writer, now, users[i]))
			continue;
		*idle = false;
		if (!report_progress(i, run->users.count, err) ||
		    !removal_advance(run->context.writer, users[i], err))
			return false;
		user_verb_rest(began);
	}
	return true;
}

static bool carry_out(struct run *run, struct error *err)
{
	bool idle;
	bool going = removal_begin(run->context.writer, run->rows, run->count, run->cancels,
	                           run->lapsed, err) &&
	             close_all(run, err) && advance_all(run, NULL, &idle, err);
	const int64_t deadline = clock_ms() + JOBS_PATIENCE_MS;

	while (going && !idle && clock_ms() < deadline) {
		struct site *now = load_users(run, err);

		going = now && advance_all(run, now, &idle, err);
		site_destroy(now);
		if (!idle)
			clock_sleep_ms(PAUSE_MS);
	}
	return going;
}

static void print_row(const struct run *run, const struct site_assoc *row, const struct site *now)
{
	const struct site_assoc *left =
		site_find_assoc(now, row->user, row->account, row->partition);
	const uint32_t jobs = left ? left->submitted_jobs : 0;
	struct removal_record record;
	char *place = must_format("%s%s%s", row->account, row->partition ? " on " : "",
	                          row->partition ? row->partition : "");

	if (!left)
		output_line(stdout, "%s: removed from %s", row->user, place);
	else if (run->dry_run && !jobs)
		output_line(stdout, "%s: would be removed from %s", row->user, place);
	else if (run->dry_run)
		output_line(stdout, "%s: would be removed from %s, once its %u job%s %s", row->user,
		            place, jobs, jobs == 1 ? " has" : "s have",
		            run->cancels ? "been cancelled" : "ended");
	else if (!removal_record_find(run->context.writer->owned, row, &record))
		output_line(stdout, "%s: stays in %s", row->user, place);
	else if (jobs)
		output_line(stdout, "%s: %s is closed, and goes when its %u job%s ended", row->user,
		            place, jobs, jobs == 1 ? " has" : "s have");
	else if (left->is_default && !removal_has_work(run->context.writer, now, row->user))
		output_line(stdout,
		            "%s: %s is closed; slurmdbd keeps it while it is their default account "
		            "and they have other associations",
		            row->user, place);
	else
		output_line(stdout, "%s: %s goes once slurmdbd shows no job in its way", row->user,
		            place);
	free(place);
}

static const char *default_account(const struct site *site, const char *user)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(site, user, &count);

	while (count && !rows[count - 1].is_default)
		count--;
	return count ? rows[count - 1].account : NULL;
}

static void print_outcome(const struct run *run, const struct site *now)
{
	for (const struct site_assoc *row = run->rows; row < run->rows + run->count; row++) {
		const char *before = default_account(run->site, row->user);
		const char *after = default_account(now, row->user);
		const bool is_last = row + 1 == run->rows + run->count || row[1].user != row->user;

		print_row(run, row, now);
		if (is_last && before && after && strcmp(before, after) != 0)
			output_line(stdout, "  their default account is now %s", after);
	}
}

static enum exit_status remove_rows(struct run *run)
{
	struct error err, unread;

	if (run->dry_run) {
		print_outcome(run, run->site);
		return EXIT_DONE;
	}
	progress_begin("remove");

	const bool done = carry_out(run, &err);

	progress_end();
	agent_socket_await_hook(run->context.config);

	struct site *now = load_users(run, &unread);

	if (now)
		print_outcome(run, now);
	site_destroy(now);
	if (!done)
		return verb_failed("%s. Run the command again to go on; what has begun, the agent "
		                   "finishes too.",
		                   err.text);
	return now ? EXIT_DONE : verb_failed("%s", unread.text);
}

static enum exit_status choose_and_remove(struct run *run)
{
	const struct writer *writer = run->context.writer;
	struct error err;

	if (run->account && !site_find_account(run->context.cluster, run->account))
		return verb_failed("%s has no account %s", run->context.config->cluster,
		                   run->account);
	if (!store_refresh(writer->owned, &err) || !store_refresh(writer->seen, &err) ||
	    !(run->site = controller_load_assocs(
		      &(struct scope){.all_users = true, .with_usage = true}, &err)))
		return verb_failed("%s", err.text);
	choose_rows(run);

	const enum exit_status status = run->count ? remove_rows(run) : EXIT_DONE;

	if (!run->count && !run->named.names.count)
		output_line(stdout, "Nothing to remove.");
	return report_unmatched(run) ? status : EXIT_FAILED;
}

static enum exit_status open_and_remove(struct run *run, const struct invocation *call)
{
	enum exit_status status = EXIT_FAILED;

	if (!admin_context_open(&run->context, NULL))
		return EXIT_FAILED;
	if (user_verb_may_run(call, &run->context, &run->dry_run))
		status = choose_and_remove(run);
	names_clear(&run->users);
	free(run->rows);
	site_destroy(run->site);
	admin_context_close(&run->context);
	return status;
}

static enum exit_status run_remove(const struct invocation *call)
{
	struct run run = {
		.account = verb_option(call, "account"),
		.lapsed = verb_option(call, "lapsed"),
		.all = verb_option(call, "all"),
		.cancels = verb_option(call, "cancel"),
		.named.index.ignore_case =
			true, /* Slurm has one user for all spellings of a name */
	};
	const bool names_users = call->operand_count || verb_option(call, "file");
	enum exit_status status = EXIT_FAILED;

	if (run.all && (!run.account || names_users || run.lapsed))
		return verb_misused(call,
		                    "--all goes with --account, and with no user and no --lapsed");
	if (!names_users && !run.lapsed && !run.all)
		return verb_misused(
			call, "remove needs users, --file, --lapsed, or --account with --all");
	if (user_verb_gather(call, 0, &run.named))
		status = names_users && !run.named.names.count
		                 ? verb_failed("the list names no user")
		                 : open_and_remove(&run, call);
	user_list_clear(&run.named);
	return status;
}

const struct verb verb_remove = {
	.name = "remove",
	.summary = "Delete users' associations, once their jobs have ended",
	.operands = "[USER]...",
	.max_operands = SIZE_MAX,
	.options = {{"account", 'A', "ACCOUNT", "only those with this account"},
                    {"lapsed", 0, NULL, "only those that have lapsed; with no user, all of them"},
                    {"all", 0, NULL, "with --account: those of all its users"},
                    {"cancel", 0, NULL, "cancel their jobs, in place of waiting"},
                    OPTION_USER_FILE,
                    OPTION_DRY_RUN},
	.example = "steward remove --lapsed --account cs101 --dry-run",
	.run = run_remove,
};
