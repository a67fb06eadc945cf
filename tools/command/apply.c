/* steward apply: makes the plan's changes in this process, whether or not an agent runs. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/state/saved_policy.h"
#include "tools/client/agent_socket.h"
#include "tools/command/plan_report.h"
#include "tools/command/progress.h"
#include "tools/write/apply_lease.h"
#include "tools/write/exception_cleanup.h"
#include "tools/write/prune.h"
#include "tools/write/reconcile.h"
#include "tools/write/split_migration.h"

enum { AGENT_PATIENCE_MS = 10000, AGENT_PAUSE_MS = 50, PREVIEW_LIFE_MS = 2000 };

static bool agent_answers(const struct local_config *config)
{
	struct reply reply;
	struct error unheard;
	const bool answers =
		agent_socket_ask(config, 0, &(struct query){.verb = "status"}, &reply, &unheard);

	free(reply.payload);
	return answers;
}

static bool agent_is_behind(const struct local_config *config)
{
	const struct query query = {.verb = "status", .format = "json"};
	struct reply reply;
	struct error no_agent;

	if (!agent_socket_ask(config, 0, &query, &reply, &no_agent))
		return false;

	struct json_object *status = reply.output ? json_tokener_parse(reply.output) : NULL;
	struct json_object *applied = NULL;
	const bool behind = !reply.elsewhere &&
	                    json_pointer_get(status, "/policy/applied", &applied) == 0 &&
	                    !json_object_get_boolean(applied);

	json_object_put(status);
	free(reply.payload);
	return behind;
}

/* Until the agent has the policy too, the plugin would refuse a job that fits a raised cap. */
static void wait_for_agent(const struct local_config *config)
{
	const int64_t deadline = clock_ms() + AGENT_PATIENCE_MS;

	while (agent_is_behind(config) && clock_ms() < deadline && progress_report(0, 0, NULL))
		clock_sleep_ms(AGENT_PAUSE_MS);
}

static bool between_batches(size_t done, size_t total, void *writer)
{
	apply_lease_renew(((const struct writer *)writer)->config->state_folder);
	return progress_report(done, total, NULL);
}

/* The policy is saved first: an agent that kept an older one would undo each change. */
static bool write_changes(const struct admin_context *context,
                          const struct reconcile_options *options, size_t *written,
                          struct error *err)
{
	struct reconcile_result result = {0};

	if (!saved_policy_write(context->config->state_folder, context->policy, err))
		return false;
	context->writer->on_progress = between_batches;
	context->writer->context = context->writer;
	progress_begin("Applying");

	bool done = reconcile(context->writer, options, &result, err);

	progress_end();
	if (done && result.repair.difference.text[0])
		done = error_set(err, "%s", result.repair.difference.text);
	else if (done && result.repair.stopped)
		done = error_set(err, "interrupted after %zu changes. Run it again to finish%s.",
		                 result.changed,
		                 options->plan.adopt ? "" : ", or leave the rest to the agent");
	else if (done && reconcile_adopts_all(options))
		done = split_migrate(context->writer, true, &result.problems, err);
	*written += result.changed;
	reconcile_result_clear(&result);
	return done;
}

/* What apply does for exception QOS once the values are written. */
struct upkeep {
	bool prunes;
	struct cleanup_result cleanup;
	struct names deleted;
	size_t too_recent;
};

/* After the agent has the policy, since the hook must stop using a copy before its entry can go.
 * Entries are left to the agent, which waits a while, unless there is none or the admin prunes. */
static bool keep_up(const struct admin_context *context, struct upkeep *upkeep, size_t *written,
                    struct error *err)
{
	const bool at_once = upkeep->prunes || !totals_hook_is_loaded(context->cluster);

	if (!exception_cleanup(context->writer, at_once, &upkeep->cleanup, err))
		return false;
	if (upkeep->cleanup.needs_plan &&
	    !write_changes(context, &(struct reconcile_options){0}, written, err))
		return false;
	return !upkeep->prunes ||
	       prune_exception_qos(context->writer, &upkeep->deleted, &upkeep->too_recent, err);
}

static void print_upkeep(const struct upkeep *upkeep)
{
	const struct cleanup_result *result = &upkeep->cleanup;

	if (result->jobs_moved)
		output_line(stdout, "Moved %zu waiting job%s to the QOS that new ones get.",
		            result->jobs_moved, text_plural(result->jobs_moved));
	if (result->entries_removed)
		output_line(stdout, "Took unused exception QOS off %zu association%s.",
		            result->entries_removed, text_plural(result->entries_removed));
	if (result->entries_staying)
		output_line(stdout,
		            "Jobs keep their QOS. An exception that has ended leaves the QOS lists "
		            "once slurmctld has forgotten them.");
	for (size_t i = 0; i < upkeep->deleted.count; i++)
		output_line(stdout, "Deleted QOS %s.", upkeep->deleted.items[i]);
	if (upkeep->too_recent)
		output_line(stdout, "Kept %zu unlisted QOS that a job has used within %d days.",
		            upkeep->too_recent, PRUNE_AFTER_DAYS);
}

static void print_outcome(const struct plan_report *report, size_t written)
{
	if (report->plan->changes.count || written)
		output_colored(stdout, COLOR_GREEN,
		               "Applied%s: slurmctld has the values. This command made %zu %s%s.",
		               report->plan->errors.count ? " but for that" : "", written,
		               written == 1 ? "change" : "changes",
		               written < report->plan->changes.count ? ", and the agent the rest"
		                                                     : "");
	plan_print_notes("To do", &report->conf_lines);
}

static enum exit_status apply(const struct admin_context *context,
                              const struct plan_request *request, bool prunes)
{
	const int64_t began = clock_ms();
	struct plan_report report;
	struct error err = {""};
	size_t written = 0;

	/* Before the plan, which an agent in the middle of the same change would outdate. */
	apply_lease_renew(context->config->state_folder);
	if (!plan_report_create(&report, context, request)) {
		apply_lease_release(context->config->state_folder);
		return EXIT_FAILED;
	}
	if (!request->json)
		plan_print(&report, request->all);
	fflush(stdout);

	/* A pager may have kept us for any time. */
	struct reconcile_options options = request->options;

	options.preview = clock_ms() - began < PREVIEW_LIFE_MS ? report.plan : NULL;
	options.compares = true;
	struct upkeep upkeep = {.prunes = prunes};
	const bool is_whole = !report.plan->errors.count;
	bool applied = write_changes(context, &options, &written, &err);

	apply_lease_release(context->config->state_folder);
	if (applied)
		wait_for_agent(context->config);
	if (applied)
		agent_socket_await_hook(context->config);
	applied = applied && keep_up(context, &upkeep, &written, &err);
	apply_lease_release(context->config->state_folder);
	if (!applied)
		names_clear(&report.conf_lines);
	if (request->json) {
		struct json_object *document = plan_json(&report);

		json_put_bool(document, "applied", applied && is_whole);
		json_put_number(document, "written", written);
		json_put_lines(document, "pruned", &upkeep.deleted);
		output_json(stdout, document);
	} else if (applied) {
		print_outcome(&report, written);
		print_upkeep(&upkeep);
	}
	if (!applied)
		verb_failed("%s", err.text);
	names_clear(&upkeep.deleted);
	plan_report_clear(&report);
	return applied && is_whole ? EXIT_DONE : EXIT_FAILED;
}

/* An agent does this by itself, and one of the first release would still be dividing. */
static bool migrate_without_agent(const struct admin_context *context)
{
	struct names problems = {0};
	struct error err;

	if (!split_migration_is_due(context->config->state_folder) ||
	    agent_answers(context->config))
		return true;

	const bool done = split_migrate(context->writer, false, &problems, &err);

	if (!done)
		verb_failed("%s", err.text);
	for (size_t i = 0; i < problems.count; i++)
		output_line(stderr, "%s", problems.items[i]);
	names_clear(&problems);
	return done;
}

static enum exit_status run(const struct invocation *call)
{
	const struct plan_request request = plan_request_of(call);
	struct admin_context context;

	if (plan_request_check(call) != EXIT_DONE)
		return EXIT_USAGE;
	if (!admin_context_open(&context, NULL))
		return EXIT_FAILED;

	const bool writes = context.policy && context.view->settings.mode == MODE_ENFORCE &&
	                    !verb_option(call, "dry-run");
	const bool is_whole = verb_option(call, "dry-run") || migrate_without_agent(&context);
	const enum exit_status status =
		!is_whole ? EXIT_FAILED
		: writes  ? apply(&context, &request, verb_option(call, "prune"))
			  : plan_show(&context, &request);

	admin_context_close(&context);
	return status;
}

const struct verb verb_apply = {
	.name = "apply",
	.summary = "Make the database agree with the policy, and wait until slurmctld has it",
	.options =
		{
			{"adopt", 0, NULL, "take over values that were set by hand"},
			{"reclaim", 0, NULL, "after a restore: values in doubt are steward's"},
			{"disclaim", 0, NULL, "values in doubt were set by hand"},
			{"all", 'a', NULL, "list every association, and all that is set by hand"},
			{"prune", 0, NULL, "delete exception QOS that no job has used for 30 days"},
			OPTION_DRY_RUN,
			OPTIONS_TO_NARROW,
			OPTION_JSON,
		},
	.example = "steward apply --adopt --dry-run",
	.run = run,
};
