/* What the next start of slurmctld, or the next sbatch, would load. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tools/client/plugstack.h"
#include "tools/command/doctor.h"
#include "tools/launcher/release.h"

#define AGENT_PATH STEWARD_LIBEXECDIR "/stewardd"
#define JOBS_PASS "jobs pass unchecked, and the limits stay in force"

static bool is_steward(struct span item)
{
	return span_equals(item, "steward") || span_equals(item, "job_submit/steward");
}

static void check_submit_plugin(const struct local_config *config, uint32_t installed,
                                struct findings *found)
{
	const bool listed = site_lists_steward(config->job_submit_plugins);
	const char *no_start =
		listed ? "slurmctld will not start" : "slurmctld would not start with it";
	struct names *list = listed ? &found->problems : &found->warnings;
	char *path = plugin_dir_find(config->plugin_dir, SUBMIT_PLUGIN_FILE);
	const char *cure;
	struct error why;

	if (!path) {
		names_add_line(list,
		               SUBMIT_PLUGIN_FILE
		               " is not in PluginDir (%s): %s. Install it there, "
		               "or add its folder to PluginDir.",
		               config->plugin_dir, no_start);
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

void check_plugin_order(struct checked_site *checked, struct findings *found)
{
	const char *plugins = checked->config->job_submit_plugins;
	char others[512] = "";
	struct span last = {0};

	for (const char *rest = plugins; text_next_item(&rest, &last);)
		if (!is_steward(last))
			text_append(others, sizeof(others), "%.*s,", SPAN_ARGS(last));

	const char *final = plugins ? strrchr(plugins, ',') : NULL;

	if (!site_lists_steward(plugins))
		names_add_line(&found->problems,
		               "slurmctld does not load steward. In slurm.conf set "
		               "JobSubmitPlugins=%ssteward, and restart slurmctld.",
		               others);
	else if (final && final[1] && !is_steward(span_of(final + 1)))
		names_add_line(
			&found->warnings,
			"%s runs after steward, and can change a job's partition once its "
			"account is chosen. In slurm.conf set JobSubmitPlugins=%ssteward, so "
			"that steward is last.",
			final + 1, others);
}
