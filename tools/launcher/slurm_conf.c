#include "tools/launcher/slurm_conf.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"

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
		const char *slash = *value == '/' ? NULL : strrchr(path, '/');
		char *included =
			must_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, value);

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

void slurm_conf_read(struct slurm_settings *settings)
{
	const char *named = getenv("SLURM_CONF");

	*settings = (struct slurm_settings){"unknown", SLURM_DEFAULT_PLUGIN_DIR};
	if (!read_file(settings, named ? named : SLURM_DEFAULT_CONF, 0) && !named)
		read_file(settings, CONFIGLESS_COPY, 0);
	text_lower(settings->cluster);
}
