/* The steward in PATH. It runs the real command, which links libslurm and so cannot even start
 * under another major release of Slurm. In that case this program prints the cause, in the verb's
 * own format. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "tools/command/verb.h"
#include "tools/launcher/release.h"
#include "tools/report/output.h"
#include "tools/report/status.h"

/* The two settings of slurm.conf that are needed here, read without libslurm. */
struct slurm_settings {
	char cluster[256];
	char plugin_dir[PATH_MAX];
};

enum { LARGEST_FILE = 64 << 20, DEEPEST_INCLUDE = 8 };

#define CONFIGLESS_COPY "/run/slurm/conf/slurm.conf"

static bool read_file(struct slurm_settings *settings, const char *path, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_INCLUDE bounds it */
static void read_line(struct slurm_settings *settings, char *line, const char *path, int depth)
{
	static const char separators[] = " \t\r=\"";
	char *rest;

	line[strcspn(line, "#")] = '\0';

	const char *key = strtok_r(line, separators, &rest);
	const char *value = key ? strtok_r(NULL, separators, &rest) : NULL;

	if (!value)
		return;
	if (strcasecmp(key, "ClusterName") == 0) {
		text_copy(settings->cluster, sizeof(settings->cluster), value);
	} else if (strcasecmp(key, "PluginDir") == 0) {
		text_copy(settings->plugin_dir, sizeof(settings->plugin_dir), value);
	} else if (strcasecmp(key, "Include") == 0 && depth < DEEPEST_INCLUDE) {
		char *included = file_beside(path, value);

		read_file(settings, included, depth + 1);
		free(included);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_INCLUDE bounds it */
static bool read_file(struct slurm_settings *settings, const char *path, int depth)
{
	struct error unread;
	size_t size;
	char *text = file_read(path, LARGEST_FILE, &size, &unread);

	if (!text)
		return false;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		read_line(settings, line, path, depth);
	free(text);
	return true;
}

/* Finds slurm.conf as Slurm's commands do. */
static void slurm_conf_read(struct slurm_settings *settings)
{
	const char *named = getenv("SLURM_CONF");

	*settings = (struct slurm_settings){"unknown", SLURM_DEFAULT_PLUGIN_DIR};
	if (!read_file(settings, named ? named : SLURM_DEFAULT_CONF, 0) && !named)
		read_file(settings, CONFIGLESS_COPY, 0);
	text_lower(settings->cluster);
}

static bool has_argument(char **arguments, const char *word)
{
	while (*arguments && strcmp(*arguments, word) != 0)
		arguments++;
	return *arguments;
}

static void print_status(const char *cluster, const char *format, const char *fault)
{
	struct status away = {.cluster = cluster, .role = ROLE_AWAY};

	names_add(&away.problems, fault);
	status_print(&away, format, stdout);
	names_clear(&away.problems);
}

static void print_doctor(bool json, const char *fault)
{
	if (!json) {
		output_colored(stdout, COLOR_RED, "problem  plugin-release");
		output_line(stdout, "         %s", fault);
		return;
	}

	struct json_object *document = json_object_new_object();
	struct json_object *check = json_put_object(json_put_array(document, "checks"), NULL);

	json_put_text(check, "check", "plugin-release");
	json_put_text(check, "status", "problem");
	json_put_text(json_put_array(check, "findings"), NULL, fault);
	json_put_number(document, "problems", 1);
	json_put_number(document, "warnings", 0);
	output_json(stdout, document);
}

static void report_fault(char **arguments, const char *cluster, const char *fault)
{
	const char *verb = *arguments ? *arguments : "";
	const bool json = has_argument(arguments, "--json");
	const char *other_format = has_argument(arguments, "--prometheus") ? "prometheus" : NULL;

	if (strcmp(verb, "status") == 0)
		print_status(cluster, json ? "json" : other_format, fault);
	else if (strcmp(verb, "doctor") == 0)
		print_doctor(json, fault);
	else
		output_line(stderr, "steward: %s", fault);
}

/* Looks for the real command under the same root as this program first, so that a tree installed
 * with DESTDIR runs where it is. Returns only if it fails. */
static void run_command(char **argv, struct error *err)
{
	static const char installed_as[] = STEWARD_BINDIR "/steward";
	char path[PATH_MAX] = "";
	const ssize_t root_length =
		readlink("/proc/self/exe", path, sizeof(path) - 1) - (ssize_t)strlen(installed_as);

	if (root_length > 0 && strcmp(path + root_length, installed_as) == 0) {
		path[root_length] = '\0';
		text_append(path, sizeof(path), STEWARD_LIBEXECDIR "/steward");
		execv(path, argv);
	}
	execv(STEWARD_LIBEXECDIR "/steward", argv);
	error_set(err, "cannot run " STEWARD_LIBEXECDIR "/steward: %s. Install steward again.",
	          strerror(errno));
}

int main(int argc, char **argv)
{
	struct slurm_settings settings;
	struct error fault;
	uint32_t installed;

	if (argc > 1 && (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)) {
		release_print();
		return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
	}
	slurm_conf_read(&settings);
	if (plugin_dir_release(settings.plugin_dir, &installed) &&
	    !release_is_same(installed, release_built_for()))
		error_set(
			&fault,
			"steward was built for Slurm %s, but %s is installed: it does nothing on "
			"this host, and the limits stay in force. Rebuild and install steward, and "
			"on a controller restart slurmctld.",
			release_text(release_built_for()).text, release_text(installed).text);
	else
		run_command(argv, &fault);
	report_fault(argv + (argc > 0), settings.cluster, fault.text);
	return EXIT_FAILED;
}
