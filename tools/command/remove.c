/* steward remove: takes each removal as far as it can go now. The agent does the rest. */
#include <stdlib.h>
#include <string.h>

#include "common/access/seen.h"
#include "common/base/text.h"
#include "tools/command/progress.h"
#include "tools/command/user_verb.h"
#include "tools/report/output.h"
#include "tools/write/removal.h"

struct run {
	const struct user_verb *verb;
	struct writer *writer;
	const char *account;
	bool lapsed, cancels;
	struct site *site;         /* slurmctld's at the start, with the users named or else all */
	struct site_assoc *assocs; /* of site, that are to go */
	size_t count;
	struct names users; /* theirs */
};

static bool is_wanted(const struct run *run, const struct site_assoc *assoc)
{
	const struct user_list *named = &run->verb->users;

	if (strcmp(assoc->user, "root") == 0 ||
	    (run->account && !span_matches(span_of(run->account), assoc->account)) ||
	    (named->names.count && !map_find(&named->index, assoc->user)))
		return false;
	return !run->lapsed || grant_has_lapsed(run->writer->owned, assoc);
}

static void choose_assocs(struct run *run)
{
	for (size_t i = run->site->account_count; i < run->site->assoc_count; i++) {
		const struct site_assoc *assoc = &run->site->assocs[i];

		if (!is_wanted(run, assoc))
			continue;
		if (!run->count || run->assocs[run->count - 1].user != assoc->user)
			names_add(&run->users, assoc->user);
		*ARRAY_ADD(run->assocs, run->count) = *assoc;
	}
}

/* For a user who was named and has nothing to remove. One who was removed before is no error, so
 * that the command can be run again. */
static bool report_unmatched(const struct run *run, const char *user, const char *place)
{
	struct names former = seen_accounts_of(run->writer->seen, user);
	const bool was_there = run->account ? names_has(&former, run->account) : former.count > 0;
	bool is_known = false;

	names_clear(&former);
	if (strcmp(user, "root") == 0) {
		verb_failed("%sroot cannot be removed", place);
	} else if (run->lapsed && site_has_user(run->site, user, NULL)) {
		output_line(stdout, "%s: nothing has lapsed", user);
		is_known = true;
	} else if (was_there) {
		output_line(stdout, "%s: already removed", user);
		is_known = true;
	} else {
		verb_failed("%s%s has no association%s%s on %s", place, user,
		            run->account ? " with account " : "", run->account ? run->account : "",
		            run->site->cluster);
	}
	return is_known;
}

static void print_assoc(const struct run *run, const struct site_assoc *assoc,
                        const struct site *now)
{
	const char *user = assoc->user;
	const struct site_assoc *left =
		site_find_assoc(now, user, assoc->account, assoc->partition);
	const uint32_t jobs = left ? left->submitted_jobs : 0;
	struct removal_record record;
	char *place = must_format("%s%s%s", assoc->account, assoc->partition ? " on " : "",
	                          assoc->partition ? assoc->partition : "");

	if (!left)
		output_line(stdout, "%s: removed from %s", user, place);
	else if (run->verb->dry_run && !jobs)
		output_line(stdout, "%s: would be removed from %s", user, place);
	else if (run->verb->dry_run)
		output_line(stdout, "%s: would be removed from %s, once its %u job%s %s", user,
		            place, jobs, jobs == 1 ? " has" : "s have",
		            run->cancels ? "been cancelled" : "ended");
	else if (!removal_record_find(run->writer->owned, assoc, &record))
		output_line(stdout, "%s: stays in %s", user, place);
	else if (jobs)
		output_line(stdout, "%s: %s is closed, and goes when its %u job%s ended", user,
		            place, jobs, jobs == 1 ? " has" : "s have");
	else if (left->is_default && !removal_can_advance(run->writer, now, &record))
		output_line(stdout,
		            "%s: %s is closed; slurmdbd keeps it while it is their default account "
		            "and they have other associations",
		            user, place);
	else
		output_line(stdout, "%s: %s goes once slurmdbd shows no job in its way", user,
		            place);
	free(place);
}

static void print_outcome(const struct run *run, const struct site *now)
{
	const struct site_assoc *end = run->assocs + run->count;

	for (const struct site_assoc *assoc = run->assocs; assoc < end; assoc++) {
		const char *before = site_default_account(run->site, assoc->user);
		const char *after = site_default_account(now, assoc->user);
		const bool is_last = assoc + 1 == end || assoc[1].user != assoc->user;

		print_assoc(run, assoc, now);
		if (is_last && before && after && strcmp(before, after) != 0)
			output_line(stdout, "  their default account is now %s", after);
	}
}

static enum exit_status carry_out_and_report(const struct run *run)
{
	struct error err, unread;

	if (run->verb->dry_run) {
		print_outcome(run, run->site);
		return EXIT_DONE;
	}
	progress_begin("remove");

	const bool done = removal_begin(run->writer, run->assocs, run->count, run->cancels,
	                                run->lapsed, &err) &&
	                  user_verb_advance(run->verb, &run->users, NULL, &err);
	struct site *now = controller_load_assocs(
		&(struct scope){.users = (const char *const *)run->users.items,
	                        .user_count = run->users.count,
	                        .with_usage = true},
		&unread);

	progress_end();
	if (now)
		print_outcome(run, now);
	site_destroy(now);
	if (!done)
		return verb_failed("%s. Run the command again to go on; what has begun, the agent "
		                   "finishes too.",
		                   err.text);
	return now ? EXIT_DONE : verb_failed("%s", unread.text);
}

static enum exit_status remove_all(const struct user_verb *verb)
{
	const struct user_list *named = &verb->users;
	struct run run = {.verb = verb,
	                  .writer = verb->context.writer,
	                  .account = verb_option(verb->call, "account"),
	                  .lapsed = verb_option(verb->call, "lapsed"),
	                  .cancels = verb_option(verb->call, "cancel")};
	const struct scope scope = {.all_users = !named->names.count,
	                            .users = (const char *const *)named->names.items,
	                            .user_count = named->names.count,
	                            .with_usage = true};
	struct error err;

	if (run.account && !site_find_account(verb->context.cluster, run.account))
		return verb_failed("%s has no account %s", verb->context.config->cluster,
		                   run.account);
	if (!store_refresh(run.writer->owned, &err) || !store_refresh(run.writer->seen, &err) ||
	    !(run.site = controller_load_assocs(&scope, &err)))
		return verb_failed("%s", err.text);
	choose_assocs(&run);

	enum exit_status status = run.count ? carry_out_and_report(&run) : EXIT_DONE;

	if (!run.count && !named->names.count)
		output_line(stdout, "Nothing to remove.");
	for (size_t i = 0; i < named->names.count; i++)
		if (!names_has(&run.users, named->names.items[i]) &&
		    !report_unmatched(&run, named->names.items[i], named->places.items[i]))
			status = EXIT_FAILED;
	names_clear(&run.users);
	free(run.assocs);
	site_destroy(run.site);
	return status;
}

static enum exit_status run_remove(const struct invocation *call)
{
	/* Slurm has one user for all spellings of a name. */
	struct user_verb verb = {call, .users.index.ignore_case = true};
	const bool names_users = user_verb_names_users(&verb);
	const bool lapsed = verb_option(call, "lapsed"), all = verb_option(call, "all");

	if (all && (!verb_option(call, "account") || names_users || lapsed))
		return verb_misused(call,
		                    "--all goes with --account, and with no user and no --lapsed");
	if (!names_users && !lapsed && !all)
		return verb_misused(
			call, "remove needs users, --file, --lapsed, or --account with --all");
	return user_verb_run(&verb, remove_all);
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
