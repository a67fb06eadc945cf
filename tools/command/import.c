/* "steward import": a policy that matches the live database. */
#include "common/import/import.h"
#include "common/plan/ownership.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/output.h"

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

static enum exit_status run(const struct invocation *call)
{
	const struct local_config *config = context_admin_config();

	if (!config)
		return EXIT_FAILED;

	struct database *db = database_create(config->cluster);
	struct store *owned = ownership_create(config->state_folder);
	struct error err;
	size_t cluster_count = 0;
	struct site *site = database_load(db, &(struct scope){.all_users = true}, &err);
	const bool ok = site && database_count_clusters(db, &cluster_count, &err) &&
	                store_refresh(owned, &err);

	if (ok) {
		struct import import =
			import_policy(&(struct import_input){site, owned, cluster_count > 1});

		(verb_option(call, "json") ? print_json : print_text)(&import, site->cluster);
		import_clear(&import);
	}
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
