/* "steward import": a policy that matches the live database. */
#include "common/import/import.h"

#include "common/state/ownership.h"
#include "common/state/saved_policy.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/output.h"
#include <string.h>

static void print_text(const struct import *import, const char *cluster)
{
	output_line(stdout,
	            "# The accounts and limits of cluster %s. To enroll new users, add GroupName "
	            "lines.",
	            cluster);
	for (size_t i = 0; i < import->lines.count; i++)
		output_line(stdout, "%s", import->lines.items[i]);

	/* A policy without a line would be taken for a file that was emptied by accident. */
	if (!import->lines.count)
		output_line(stdout, "ClusterName=%s UserCap=cpu=unlimited", cluster);
	if (import->keeps_scope)
		output_line(stdout, "# CapScope=association keeps each association counted by "
		                    "itself, as it is now. Remove it to give each user one total.");
	for (size_t i = 0; i < import->left_out.count; i++)
		output_line(stdout, "# Left out: %s.", import->left_out.items[i]);
}

static void print_json(const struct import *import, const char *cluster)
{
	struct json_object *document = json_object_new_object();

	json_put_text(document, "cluster", cluster);
	json_put_lines(document, "lines", &import->lines);
	json_put_lines(document, "left_out", &import->left_out);
	output_json(stdout, document);
}

static void print_import(const struct invocation *call, const struct local_config *config,
                         struct import_input input)
{
	struct policy *policy = NULL;
	struct error unread;
	struct site *cluster = controller_load_site(&(struct scope){0}, &unread);
	char *absence = cluster ? NULL : must_format("the partitions' QOS, since %s", unread.text);

	saved_policy_read(config->state_folder, &policy, &unread);

	struct view *view = view_create(policy, config->cluster, minute_of(time(NULL)));
	const bool is_enforced = policy && view->settings.mode == MODE_ENFORCE;

	input.cluster = cluster;
	input.in_force = is_enforced ? view : NULL;
	input.has_totals = is_enforced && view->settings.cap_scope == CAP_SCOPE_USER;
	input.names_cluster = input.database->clusters && strchr(input.database->clusters, ',');

	struct import import = import_policy(&input);

	if (absence)
		names_add(&import.left_out, absence);
	(verb_option(call, "json") ? print_json : print_text)(&import, input.database->cluster);
	import_clear(&import);
	view_destroy(view);
	policy_destroy(policy);
	site_destroy(cluster);
	free(absence);
}

static enum exit_status run(const struct invocation *call)
{
	const struct local_config *config = context_admin_config();

	if (!config)
		return EXIT_FAILED;

	struct database *db = database_create(config->cluster);
	struct store *owned = ownership_create(config->state_folder);
	struct map descriptions = {.ignore_case = true};
	struct error err;
	struct site *site = database_load(
		db, &(struct scope){.all_users = true, .with_coordinators = true}, &err);
	const bool ok = site && database_describe_accounts(db, &descriptions, &err) &&
	                store_refresh(owned, &err);

	if (ok)
		print_import(call, config,
		             (struct import_input){site, owned, .descriptions = &descriptions});
	map_clear(&descriptions, free);
	site_destroy(site);
	store_destroy(owned);
	database_destroy(db);
	return ok ? EXIT_DONE : verb_failed("%s", err.text);
}

const struct verb verb_import = {
	.name = "import",
	.summary = "Print a policy that matches the live database",
	.options = {OPTION_JSON},
	.example = "steward import > draft.conf && steward plan -f draft.conf",
	.run = run,
};
