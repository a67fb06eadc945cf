/* What the next start of slurmctld, or the next sbatch, would load. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/site/lua_filter.h"
#include "tools/client/plugstack.h"
#include "tools/command/doctor.h"
#include "tools/launcher/release.h"

#define AGENT_PATH STEWARD_LIBEXECDIR "/stewardd"
#define JOBS_PASS "jobs pass unchecked, and the limits stay in force"

static bool is_plugin(struct span item, const char *name)
{
	static const char prefix[] = "job_submit/";
	const size_t skipped = strlen(prefix);

	if (item.length > skipped && strncmp(item.start, prefix, skipped) == 0)
		item = (struct span){item.start + skipped, item.length - skipped};
	return span_equals(item, name);
}

/* Where JobSubmitPlugins has the plugin, counting from 1; 0 if it lacks it. */
static unsigned position_of(const struct local_config *config, const char *name)
{
	const char *rest = config->job_submit_plugins;
	struct span item;

	for (unsigned position = 1; text_next_item(&rest, &item); position++)
		if (is_plugin(item, name))
			return position;
	return 0;
}

static void check_loader(const struct local_config *config, const char *file, bool listed,
                         uint32_t installed, struct findings *found)
{
	const char *no_start =
		listed ? "slurmctld will not start" : "slurmctld would not start with it";
	struct names *list = listed ? &found->problems : &found->warnings;
	char *path = plugin_dir_find(config->plugin_dir, file);
	const char *cure;
	struct error why;

	if (!path) {
		names_add_line(list,
		               "%s is not in PluginDir (%s): %s. Install it there, "
		               "or add its folder to PluginDir.",
		               file, config->plugin_dir, no_start);
		return;
	}

	const enum plugin_fitness fitness = plugin_dir_judge(path, installed, &why, &cure);

	if (fitness != PLUGIN_WORKS)
		names_add_line(list, "%s: %s. %s, and restart slurmctld.", why.text,
		               fitness == PLUGIN_IS_OFF ? JOBS_PASS : no_start, cure);
	else if (access(AGENT_PATH, F_OK) != 0)
		names_add_line(list,
		               AGENT_PATH " is missing: " JOBS_PASS ". Install steward again.");
	free(path);
}

static void check_submit_plugin(const struct local_config *config, uint32_t installed,
                                struct findings *found)
{
	check_loader(config, SUBMIT_PLUGIN_FILE, position_of(config, "steward"), installed, found);
	/* The two loaders share the rest, so a fault there is named once. */
	if (position_of(config, "steward_early") && !found->problems.count)
		check_loader(config, "job_submit_steward_early.so", true, installed, found);
}

void doctor_submit_plugin_problems(const struct local_config *config, struct names *problems)
{
	struct findings found = {0};
	uint32_t installed;

	if (plugin_dir_release(config->plugin_dir, &installed))
		check_submit_plugin(config, installed, &found);
	names_add_all(problems, &found.problems, NULL);
	names_clear(&found.problems);
	names_clear(&found.warnings);
}

static void check_spank_plugin(const struct local_config *config, const char *name, bool required,
                               uint32_t installed, struct findings *found)
{
	static const char goes_without[] = "sbatch, srun and salloc will go without it";
	const char *unloaded = required ? "sbatch, srun and salloc will fail" : goes_without;
	char *path = *name == '/' ? must_strdup(name) : plugin_dir_find(config->plugin_dir, name);
	const char *cure;
	struct error why;

	if (!path) {
		names_add_line(&found->problems,
		               "%s is not in PluginDir (%s): %s. Install it there.", name,
		               config->plugin_dir, unloaded);
	} else {
		const enum plugin_fitness fitness = plugin_dir_judge(path, installed, &why, &cure);

		if (fitness != PLUGIN_WORKS)
			names_add_line(&found->problems, "%s: %s. %s.", why.text,
			               fitness == PLUGIN_IS_OFF ? goes_without : unloaded, cure);
	}
	if (required)
		names_add_line(&found->warnings,
		               "plugstack.conf requires " SPANK_PLUGIN_FILE
		               ", so removing steward would stop "
		               "every submission. Write \"optional\" in place of \"required\".");
	free(path);
}

void check_plugin_releases(struct checked_site *checked, struct findings *found)
{
	const struct local_config *config = checked->config;
	uint32_t installed;

	if (!plugin_dir_release(config->plugin_dir, &installed)) {
		names_add_line(&found->warnings,
		               "PluginDir (%s) has none of Slurm's own plugins, so the installed "
		               "release is not known. Run this on the controller.",
		               config->plugin_dir ? config->plugin_dir : "unset");
		return;
	}
	check_submit_plugin(config, installed, found);

	struct plugstack stack = plugstack_read(config->plugstack_path);

	for (size_t i = 0; i < stack.count; i++)
		check_spank_plugin(config, stack.lines[i].plugin, stack.lines[i].is_required,
		                   installed, found);
	plugstack_clear(&stack);
}

/* The files do not tell where each release has a prefix of its own, and this one is still there. */
void check_running_release(struct checked_site *checked, struct findings *found)
{
	const uint32_t number = checked->cluster->config.version;
	const uint32_t running = number / 100 << 16 | number % 100 << 8;

	if (!release_is_same(running, release_built_for()))
		names_add_line(&found->problems,
		               "slurmctld runs Slurm %s, but steward was built for %s: " JOBS_PASS
		               ". Rebuild and install steward, and restart slurmctld.",
		               release_text(running).text, release_text(release_built_for()).text);
}

/* JobSubmitPlugins with the site's own plugins in their order, and steward's where they belong. */
static struct error fitting_order(const struct local_config *config, bool with_early)
{
	const char *rest = config->job_submit_plugins;
	struct error order;

	error_set(&order, "JobSubmitPlugins=%s", with_early ? "steward_early," : "");
	for (struct span item; text_next_item(&rest, &item);)
		if (!is_plugin(item, "steward") && !is_plugin(item, "steward_early"))
			text_append(order.text, sizeof(order.text), "%.*s,", SPAN_ARGS(item));
	text_append(order.text, sizeof(order.text), "steward");
	return order;
}

/* A filter that does nothing if the site has none, or if err says why it cannot be read. */
static struct lua_filter read_filter(const struct local_config *config, struct error *err)
{
	enum { MAX_SCRIPT_SIZE = 16 << 20 };
	char *path = file_beside(config->policy_path, "job_submit.lua");
	size_t size;
	char *script =
		position_of(config, "lua") ? file_read(path, MAX_SCRIPT_SIZE, &size, err) : NULL;
	const struct lua_filter filter = lua_filter_scan(script ? script : "", config->slurm_uid);

	free(script);
	free(path);
	return filter;
}

void check_plugin_order(struct checked_site *checked, struct findings *found)
{
	const struct local_config *config = checked->config;
	struct error unread; /* check_lua_filter reports it */
	const struct lua_filter filter = read_filter(config, &unread);
	const unsigned early = position_of(config, "steward_early");
	const unsigned steward = position_of(config, "steward");
	/* A filter that does both gets steward_early: a check on the wrong account is the worse. */
	const bool wants_early = filter.account_field || (early && !filter.routing_field);
	const struct error order = fitting_order(config, wants_early);
	const char *last = steward ? strrchr(config->job_submit_plugins, ',') : NULL;

	if (!steward)
		names_add_line(&found->problems,
		               "slurmctld does not load steward. In slurm.conf set %s, and restart "
		               "slurmctld.",
		               order.text);
	else if (filter.account_field && !(early && early < position_of(config, "lua")))
		names_add_line(&found->warnings,
		               "job_submit.lua reads %s before steward has enrolled the user and "
		               "chosen the account, so it may judge another account than is "
		               "charged. In slurm.conf set %s, and restart slurmctld.%s",
		               filter.account_field, order.text,
		               filter.routing_field
		                       ? " The account is then chosen for the partition "
		                         "and QOS that the user asked for."
		                       : "");
	else if (last && last[1] && !is_plugin(span_of(last + 1), "steward"))
		names_add_line(&found->warnings,
		               "%s runs after steward, and can change a job's partition once its "
		               "account is chosen. In slurm.conf set %s, so that steward is last, "
		               "and restart slurmctld.",
		               last + 1, order.text);
	else if (early && !wants_early)
		names_add_line(&found->warnings,
		               "job_submit.lua sets %s after steward_early has chosen the account, "
		               "which may not fit then. It reads no account, so in slurm.conf set "
		               "%s, and restart slurmctld.",
		               filter.routing_field, order.text);
}

void check_lua_filter(struct checked_site *checked, struct findings *found)
{
	struct error unread = {""};
	const struct lua_filter filter = read_filter(checked->config, &unread);

	if (unread.text[0])
		names_add_line(
			&found->warnings,
			"%s, so what it does with jobs is not known. Run this on the controller.",
			unread.text);
	if (filter.reads_only_default)
		names_add_line(
			&found->warnings,
			"job_submit.lua reads default_account and never account, so it misses "
			"the account that -A names or steward chooses. Have it test "
			"\"job_desc.account or job_desc.default_account\".");
	if (filter.refuses_updates)
		names_add_line(
			&found->warnings,
			"slurm_job_modify in job_submit.lua can refuse the agent's updates, and "
			"waiting jobs then keep their old account or QOS. Begin it with: if "
			"modify_uid == %u then return slurm.SUCCESS end",
			checked->config->slurm_uid);
}
