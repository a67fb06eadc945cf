/* What the next start of slurmctld, or the next sbatch, would load. Files only: no daemon is asked.
 */
#include "tools/command/doctor.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/site/plugin_version.h"
#include "tools/client/plugstack.h"

enum { LARGEST_PLUGIN = 256 << 20 };

#define SUBMIT_PLUGIN "job_submit_steward.so"

struct release_text {
	char text[16];
};

static struct release_text release_text(uint32_t version)
{
	struct release_text result;

	snprintf(result.text, sizeof(result.text), "%u.%02u.%u", version >> 16 & 0xff,
	         version >> 8 & 0xff, version & 0xff);
	return result;
}

/* The file that Slurm would take, for the caller to free, or NULL. */
static char *find_plugin(const struct local_config *config, const char *name)
{
	for (const char *rest = config->plugin_dir; rest && *rest;) {
		const size_t length = strcspn(rest, ":");
		char *path = must_format("%.*s/%s", (int)length, rest, name);

		if (access(path, F_OK) == 0)
			return path;
		free(path);
		rest += length + (rest[length] == ':');
	}
	return NULL;
}

static bool read_version(const char *path, uint32_t *version, struct error *err)
{
	size_t size;
	char *bytes = file_read(path, LARGEST_PLUGIN, &size, err);
	const bool ok = bytes && (plugin_version_read(bytes, size, version) ||
	                          error_set(err, "%s is not a Slurm plugin, or is damaged", path));

	free(bytes);
	return ok;
}

/* slurmctld loads only plugins of exactly its own release, so those that came with it tell which is
 * installed, whatever is running and wherever the program lies. */
static bool installed_release(const struct local_config *config, uint32_t *version)
{
	static const char *const its_own[] = {"sched_backfill.so", "sched_builtin.so",
	                                      "accounting_storage_slurmdbd.so"};
	struct error unread;
	bool known = false;

	for (size_t i = 0; !known && i < COUNT_OF(its_own); i++) {
		char *path = find_plugin(config, its_own[i]);

		known = path && read_version(path, version, &unread);
		free(path);
	}
	return known;
}

/* The bits of ignored may differ. */
static void check_release(const char *path, uint32_t installed, uint32_t ignored,
                          const char *consequence, struct names *found)
{
	struct error err;
	uint32_t built_for;

	if (!read_version(path, &built_for, &err))
		names_add_line(found, "%s: %s. Install steward again.", err.text, consequence);
	else if ((built_for ^ installed) & ~ignored)
		names_add_line(found,
		               "%s was built for Slurm %s, but %s is installed: %s. Rebuild and "
		               "install steward first.",
		               path, release_text(built_for).text, release_text(installed).text,
		               consequence);
}

static bool is_steward(struct span item)
{
	return span_equals(item, "steward") || span_equals(item, "job_submit/steward");
}

static void check_submit_plugin(const struct local_config *config, uint32_t installed,
                                struct findings *found)
{
	const bool listed = site_lists_steward(config->job_submit_plugins);
	const char *consequence =
		listed ? "slurmctld will not start" : "slurmctld would not start with it";
	struct names *list = listed ? &found->problems : &found->warnings;
	char *path = find_plugin(config, SUBMIT_PLUGIN);

	if (path)
		check_release(path, installed, 0, consequence, list);
	else
		names_add_line(list,
		               SUBMIT_PLUGIN " is not in PluginDir (%s): %s. Install it there, or "
		                             "add its folder to PluginDir.",
		               config->plugin_dir, consequence);
	free(path);
}

/* A SPANK plugin may be from another point release. */
static void check_spank_plugin(const struct local_config *config, const char *name, bool required,
                               uint32_t installed, struct findings *found)
{
	const char *consequence = required ? "sbatch, srun and salloc will fail"
	                                   : "sbatch, srun and salloc will go without it";
	char *path = *name == '/' ? must_strdup(name) : find_plugin(config, name);

	if (path)
		check_release(path, installed, 0xff, consequence, &found->problems);
	else
		names_add_line(&found->problems,
		               "%s is not in PluginDir (%s): %s. Install it there.", name,
		               config->plugin_dir, consequence);
	if (required)
		names_add_line(&found->warnings,
		               "plugstack.conf requires " SPANK_PLUGIN_FILE
		               ", so a Slurm upgrade can stop "
		               "every submission. Write \"optional\" in place of \"required\".");
	free(path);
}

struct spank_check {
	const struct local_config *config;
	uint32_t installed;
	struct findings *found;
};

static void check_spank_line(const struct plugstack_line *line, void *context)
{
	const struct spank_check *check = context;

	check_spank_plugin(check->config, line->plugin, line->is_required, check->installed,
	                   check->found);
}

void check_plugin_releases(struct checked_site *checked, struct findings *found)
{
	const struct local_config *config = checked->config;
	uint32_t installed;

	if (!installed_release(config, &installed)) {
		names_add_line(&found->warnings,
		               "PluginDir (%s) has none of Slurm's own plugins, so the installed "
		               "release is not known. Run this on the controller.",
		               config->plugin_dir ? config->plugin_dir : "unset");
		return;
	}
	check_submit_plugin(config, installed, found);
	plugstack_read(config->plugstack_path, check_spank_line,
	               &(struct spank_check){config, installed, found});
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
