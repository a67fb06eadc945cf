/* steward enroll: what a first job would do, for many users and ahead of time. */
#include <stdlib.h>
#include <string.h>

#include "common/access/closure.h"
#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/client/agent_socket.h"
#include "tools/command/progress.h"
#include "tools/command/user_verb.h"
#include "tools/nss/identity.h"
#include "tools/report/output.h"
#include "tools/write/audit_lines.h"
#include "tools/write/enroll.h"

struct run {
	const struct invocation *call;
	struct admin_context context;
	bool dry_run;
	struct user_list users;
	struct enrollment *all; /* one for each user. DONE without grants: nothing was missing. */
	struct store *seen;     /* as it was before this run */
};

static bool gather_groups(const char *groups, struct user_list *users)
{
	bool done = true;

	for (struct span item; done && text_next_item(&groups, &item);) {
		char *group = must_format("%.*s", SPAN_ARGS(item));
		struct names members = {0};
		struct error err;

		done = identity_group_members(group, &members, &err) &&
		       (members.count ||
		        error_set(&err,
		                  "group %s lists no members. If it is their primary group, "
		                  "name them with --file",
		                  group));
		if (!done)
			verb_failed("%s", err.text);
		else
			output_line(stderr,
			            "steward: the members of %s are those that its entry and "
			            "/etc/passwd list. If it is the primary group of others, "
			            "name them with --file",
			            group);
		for (size_t i = 0; i < members.count; i++)
			user_list_add(users, members.items[i]);
		names_clear(&members);
		free(group);
	}
	return done;
}

static bool report_progress(size_t done, size_t total, struct error *err)
{
	return progress_report(done, total, NULL) || error_set(err, "interrupted");
}

/* Under use_client_ids, slurmctld learns the uid from the user's first request. */
static bool identify(const struct run *run, const char *name, struct enrollment *one)
{
	if (identity_of_name(name, &one->identity, &one->reason))
		return true;
	if (!run->context.cluster->config.uses_client_ids)
		return false;
	if (!verb_option(run->call, "account"))
		return error_set(&one->reason, "%s, so no group line can apply. Give --account",
		                 one->reason.text);
	one->identity = (struct identity){.uid = UID_UNKNOWN, .name = must_strdup(name)};
	return true;
}

/* Two names can be one user's, where the name service ignores case. */
static bool look_up(struct run *run, struct error *err)
{
	const struct names *names = &run->users.names;
	struct map found = {0};
	bool going = true;

	for (size_t i = 0; i < names->count && (going = report_progress(i, names->count, err));
	     i++) {
		struct enrollment *one = &run->all[i];

		if (!identify(run, names->items[i], one)) {
			one->outcome = ENROLL_REFUSED;
			if (strpbrk(names->items[i], ",; \t"))
				error_set(&one->reason,
				          "%s (write one name a line, and nothing else)",
				          one->reason.text);
		} else if (map_add(&found, one->identity.name)->number++) {
			one->outcome = ENROLL_DONE;
		}
	}
	map_clear(&found, NULL);
	return going;
}

static struct site *load_site(const struct run *run, struct error *err)
{
	const char **names = must_alloc(run->users.names.count, sizeof(*names));
	struct scope scope = {.users = names};

	for (size_t i = 0; i < run->users.names.count; i++)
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
	struct grant_query query = {
		.view = run->context.view,
		.site = site,
		.account = verb_option(run->call, "account"),
		.partition = verb_option(run->call, "partition"),
		.for_admin = true,
	};

	if (!site)
		return false;
	closure_mark_from(site, query.view, run->context.config->state_folder);
	for (struct enrollment *one = run->all; one < run->all + run->users.names.count; one++) {
		size_t count = 0;
		const struct site_assoc *rows =
			one->outcome == ENROLL_PENDING
				? site_user_assocs(site, one->identity.name, &count)
				: NULL;

		if (count && one->identity.uid == UID_UNKNOWN)
			one->identity.uid = rows->uid;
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

static bool write_batches(struct writer *writer, struct enrollment **list, size_t total,
                          struct error *err)
{

	for (size_t left = total; left;) {
		const int64_t began = clock_ms();

		if (!report_progress(total - left, total, err) ||
		    !enroll_batch(writer, list, left, err))
			return false;
		left = keep_pending(list, left);
		if (left)
			user_verb_rest(began);
	}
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
	struct enrollment **list = must_alloc(run->users.names.count, sizeof(struct enrollment *));

	for (size_t i = 0; i < run->users.names.count; i++)
		list[i] = &run->all[i];

	const size_t count = keep_pending(list, run->users.names.count);
	const bool done =
		(run->dry_run ? rehearse : write_batches)(run->context.writer, list, count, err);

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
			: seen_has_row(run->seen, one->identity.name, at->account, at->partition)
				? " (removed earlier)"
				: "");

	char *joined = names_join(&places, ", ");

	output_line(stdout, "%s: %s in %s", one->identity.name,
	            run->dry_run ? "would be enrolled" : "enrolled", joined);
	free(joined);
	names_clear(&places);
}

static void log_refusals(const struct run *run)
{
	const struct writer *writer = run->context.writer;
	struct audit_lines audit = {0};
	struct error err;

	for (const struct enrollment *one = run->all; one < run->all + run->users.names.count;
	     one++)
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

	for (size_t i = 0; i < run->users.names.count; i++) {
		const struct enrollment *one = &run->all[i];

		if (one->outcome == ENROLL_PENDING) {
			left++;
		} else if (one->outcome == ENROLL_REFUSED) {
			failed++;
			verb_failed("%s%s", run->users.places.items[i], one->reason.text);
		} else if (one->grants.count) {
			enrolled++;
			print_enrolled(run, one);
		} else {
			already++;
		}
	}
	output_line(stdout, "%zu %s, %zu already so, %zu failed.", enrolled,
	            run->dry_run ? "to enroll" : "enrolled", already, failed);
	if (stopped_by)
		return verb_failed("%s; %zu to go. Run the command again to go on.", stopped_by,
		                   left);
	return failed ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_status enroll_all(struct run *run)
{
	const char *account = verb_option(run->call, "account");
	struct error err;

	if (!account && !run->context.policy)
		return verb_failed(
			"there is no %s to say who goes where: write one, or give --account",
			run->context.config->policy_path);
	if (account && !site_find_account(run->context.cluster, account) &&
	    !rules_find(&run->context.view->accounts, account))
		return verb_failed("%s has no account %s", run->context.config->cluster, account);
	run->seen = seen_create(run->context.config->state_folder);
	if (!store_refresh(run->seen, &err))
		return verb_failed("%s", err.text);
	progress_begin("enroll");

	const bool done = look_up(run, &err) && decide(run, &err) && carry_out(run, &err);

	progress_end();
	if (!run->dry_run) {
		log_refusals(run);
		agent_socket_await_hook(run->context.config);
	}
	return report(run, done ? NULL : err.text);
}

static enum exit_status open_and_enroll(struct run *run)
{
	enum exit_status status = EXIT_FAILED;

	if (!admin_context_open(&run->context, NULL))
		return EXIT_FAILED;
	run->all = must_alloc(run->users.names.count, sizeof(*run->all));
	if (user_verb_may_run(run->call, &run->context, &run->dry_run))
		status = enroll_all(run);
	for (size_t i = 0; i < run->users.names.count; i++) {
		identity_clear(&run->all[i].identity);
		grants_clear(&run->all[i].grants);
	}
	free(run->all);
	store_destroy(run->seen);
	admin_context_close(&run->context);
	return status;
}

static enum exit_status run_enroll(const struct invocation *call)
{
	const char *groups = verb_option(call, "group");
	struct run run = {.call = call};
	enum exit_status status = EXIT_FAILED;

	if (!call->operand_count && !groups && !verb_option(call, "file"))
		return verb_misused(call, "enroll needs users, --group or --file");
	if (verb_option(call, "partition") && !verb_option(call, "account"))
		return verb_misused(call, "--partition needs --account");
	if (user_verb_gather(call, 0, &run.users) && gather_groups(groups, &run.users))
		status = run.users.names.count ? open_and_enroll(&run)
		                               : verb_failed("the list names no user");
	user_list_clear(&run.users);
	return status;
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
