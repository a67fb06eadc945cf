/* steward enroll: what a first job would do, for many users and ahead of time. */
#include <stdlib.h>
#include <string.h>

#include "common/access/closure.h"
#include "common/access/seen.h"
#include "tools/client/agent_socket.h"
#include "tools/command/progress.h"
#include "tools/command/user_verb.h"
#include "tools/nss/identity.h"
#include "tools/report/output.h"
#include "tools/write/audit_lines.h"
#include "tools/write/enroll.h"

struct run {
	const struct user_verb *verb;
	const char *account;    /* of --account, or NULL */
	struct enrollment *all; /* one for each user. DONE without grants: nothing was missing. */
	size_t count;
	struct store *seen; /* as it was before this run */
};

/* Under use_client_ids, slurmctld learns the uid from the user's first request. */
static bool identify(const struct run *run, const char *name, struct map *group_names,
                     struct enrollment *one)
{
	if (identity_of_listed_name(name, group_names, &one->identity, &one->reason))
		return true;
	if (!run->verb->context.cluster->config.uses_client_ids)
		return false;
	if (!run->account)
		return error_set(&one->reason, "%s, so no group line can apply. Give --account",
		                 one->reason.text);
	one->identity = (struct identity){.uid = UID_UNKNOWN, .name = must_strdup(name)};
	return true;
}

/* Two names can be one user's, where the name service ignores case. */
static bool look_up(struct run *run, struct error *err)
{
	const struct names *names = &run->verb->users.names;
	struct map found = {0}, group_names = {0};
	bool going = true;

	for (size_t i = 0; i < names->count && (going = user_verb_progress(i, names->count, err));
	     i++) {
		struct enrollment *one = &run->all[i];

		if (!identify(run, names->items[i], &group_names, one)) {
			one->outcome = ENROLL_REFUSED;
			if (strpbrk(names->items[i], ",; \t"))
				error_set(&one->reason,
				          "%s (write one name a line, and nothing else)",
				          one->reason.text);
		} else if (map_add(&found, one->identity.name)->number++) {
			one->outcome = ENROLL_DONE;
		}
	}
	map_clear(&group_names, free);
	map_clear(&found, NULL);
	return going;
}

static struct site *load_site(const struct run *run, struct error *err)
{
	const char **names = must_alloc(run->count, sizeof(*names));
	struct scope scope = {.users = names};

	for (size_t i = 0; i < run->count; i++)
		if (run->all[i].outcome == ENROLL_PENDING)
			names[scope.user_count++] = run->all[i].identity.name;

	struct site *site = controller_load_site(&scope, err);

	free(names);
	return site;
}

static bool decide(struct run *run, struct error *err)
{
	static const enum enroll_outcome outcomes[] = {[GRANT_SOME] = ENROLL_PENDING,
	                                               [GRANT_NOTHING_MORE] = ENROLL_DONE,
	                                               [GRANT_REFUSED] = ENROLL_REFUSED};
	struct site *site = load_site(run, err);
	struct store *owned = run->verb->context.writer->owned;
	struct error unread;
	struct grant_query query = {
		.view = run->verb->context.view,
		.site = site,
		.account = run->account,
		.partition = verb_option(run->verb->call, "partition"),
		.for_admin = true,
	};

	if (!site)
		return false;
	store_refresh(owned, &unread); /* the write meets a failure too, and reports it */
	closure_mark(site, NULL, query.view, owned);
	for (struct enrollment *one = run->all; one < run->all + run->count; one++) {
		size_t count = 0;
		const struct site_assoc *assocs =
			one->outcome == ENROLL_PENDING
				? site_user_assocs(site, one->identity.name, &count)
				: NULL;

		if (count && one->identity.uid == UID_UNKNOWN)
			one->identity.uid = assocs->uid;
		query.identity = &one->identity;
		one->account_is_named = query.account != NULL;
		if (one->outcome == ENROLL_PENDING)
			one->outcome = outcomes[grant_decide(&query, &one->grants, &one->reason)];
	}
	site_destroy(site);
	return true;
}

/* Leaves those in the list who are pending. */
static size_t keep_pending(struct enrollment **list, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (list[i]->outcome == ENROLL_PENDING)
			list[kept++] = list[i];
	return kept;
}

/* Needs no rests. Other writers get the lock while slurmctld takes a batch, and slurmctld serves
 * others while slurmdbd takes the next. */
static bool write_batches(struct writer *writer, struct enrollment **list, size_t total,
                          struct error *err)
{
	for (size_t left = total; left; left = keep_pending(list, left))
		if (!user_verb_progress(total - left, total, err) ||
		    !enroll_batch(writer, list, left, err))
			return false;
	return true;
}

static bool rehearse(struct writer *writer, struct enrollment **list, size_t count,
                     struct error *err)
{
	if (count && (!enroll_settle_names(writer, list, count, err) ||
	              !enroll_check_history(writer, list, count, err)))
		return false;
	for (size_t i = keep_pending(list, count); i > 0; i--)
		list[i - 1]->outcome = ENROLL_DONE;
	return true;
}

static bool carry_out(struct run *run, struct error *err)
{
	struct enrollment **list = must_alloc(run->count, sizeof(struct enrollment *));

	for (size_t i = 0; i < run->count; i++)
		list[i] = &run->all[i];

	const size_t count = keep_pending(list, run->count);
	const bool done = (run->verb->dry_run ? rehearse : write_batches)(run->verb->context.writer,
	                                                                  list, count, err);

	free(list);
	return done;
}

static void print_enrolled(const struct run *run, const struct enrollment *one)
{
	struct names places = {0};

	for (const struct grant *at = one->grants.items; at < one->grants.items + one->grants.count;
	     at++)
		names_add_line(
			&places, "%s%s%s%s%s%s", at->account, at->partition ? " on " : "",
			at->partition ? at->partition : "",
			at->is_default || at->moves_default ? " (default)" : "",
			at->parent ? " (new account)" : "",
			at->is_there ? (at->moves_default ? "" : " (open again)")
			: seen_has_assoc(run->seen, one->identity.name, at->account, at->partition)
				? " (removed earlier)"
				: "");

	char *joined = names_join(&places, ", ");

	output_line(stdout, "%s: %s in %s", one->identity.name,
	            run->verb->dry_run ? "would be enrolled" : "enrolled", joined);
	free(joined);
	names_clear(&places);
}

static void log_refusals(const struct run *run)
{
	const struct writer *writer = run->verb->context.writer;
	struct audit_lines audit = {0};
	struct error err;

	for (const struct enrollment *one = run->all; one < run->all + run->count; one++)
		if (one->outcome == ENROLL_REFUSED && one->identity.name)
			audit_lines_add(&audit, &(struct audit_record){.kind = AUDIT_REFUSED,
			                                               .user = one->identity.name,
			                                               .what = one->reason.text,
			                                               .actor = writer->actor});
	if (!audit_lines_write(&audit, writer, &err))
		verb_failed("%s", err.text);
}

/* stopped_by is NULL if the work ran to its end. */
static enum exit_status report(const struct run *run, const char *stopped_by)
{
	size_t enrolled = 0, already = 0, failed = 0, left = 0;

	for (size_t i = 0; i < run->count; i++) {
		const struct enrollment *one = &run->all[i];

		if (one->outcome == ENROLL_PENDING) {
			left++;
		} else if (one->outcome == ENROLL_REFUSED) {
			failed++;
			verb_failed("%s%s", run->verb->users.places.items[i], one->reason.text);
		} else if (one->grants.count) {
			enrolled++;
			print_enrolled(run, one);
		} else {
			already++;
		}
	}
	output_line(stdout, "%zu %s, %zu already so, %zu failed.", enrolled,
	            run->verb->dry_run ? "to enroll" : "enrolled", already, failed);
	if (stopped_by)
		return verb_failed("%s; %zu to go. Run the command again to go on.", stopped_by,
		                   left);
	return failed ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_status carry_out_and_report(struct run *run)
{
	struct error err;

	if (!store_refresh(run->seen, &err))
		return verb_failed("%s", err.text);
	progress_begin("enroll");

	const bool done = look_up(run, &err) && decide(run, &err) && carry_out(run, &err);

	progress_end();
	if (!run->verb->dry_run) {
		log_refusals(run);
		agent_socket_await_hook(run->verb->context.config);
	}
	return report(run, done ? NULL : err.text);
}

static enum exit_status enroll_all(const struct user_verb *verb)
{
	const struct admin_context *context = &verb->context;
	const char *account = verb_option(verb->call, "account");
	const size_t count = verb->users.names.count;

	if (!account && !context->policy)
		return verb_failed(
			"there is no %s to say who goes where: write one, or give --account",
			context->config->policy_path);
	if (account && !site_find_account(context->cluster, account) &&
	    !rules_find(&context->view->accounts, account))
		return verb_failed("%s has no account %s", context->config->cluster, account);

	struct run run = {verb, account, must_alloc(count, sizeof(*run.all)), count,
	                  seen_create(context->config->state_folder)};
	const enum exit_status status = carry_out_and_report(&run);

	for (size_t i = 0; i < count; i++) {
		identity_clear(&run.all[i].identity);
		grants_clear(&run.all[i].grants);
	}
	free(run.all);
	store_destroy(run.seen);
	return status;
}

static enum exit_status run_enroll(const struct invocation *call)
{
	struct user_verb verb = {.call = call};

	if (!user_verb_names_users(&verb))
		return verb_misused(call, "enroll needs users, --group or --file");
	if (verb_option(call, "partition") && !verb_option(call, "account"))
		return verb_misused(call, "--partition needs --account");
	return user_verb_run(&verb, enroll_all);
}

const struct verb verb_enroll = {
	.name = "enroll",
	.summary = "Enroll users ahead of their first jobs",
	.operands = "[USER]...",
	.max_operands = SIZE_MAX,
	.options = {{"group", 'g', "GROUP,...", "the members of these Unix groups"},
                    OPTION_USER_FILE,
                    {"account", 'A', "ACCOUNT", "this account, in place of the group lines'"},
                    {"partition", 'p', "NAME", "with --account: for this partition only"},
                    OPTION_DRY_RUN},
	.example = "steward enroll --file course.txt --account teaching",
	.run = run_enroll,
};
