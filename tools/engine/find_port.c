#include "tools/engine/find_port.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/client/spank_settings.h"
#include "common/policy/view.h"

/* Files that include each other end here. */
enum { MAX_FILES = 256, MAX_FILE_SIZE = 1024 * 1024 };

static const char blanks[] = " \t\r";

struct search {
	size_t files_read;
	bool is_found;
	struct spank_settings settings;
};

uint16_t find_port_in_policy(const char *path, const char *cluster)
{
	struct names errors = {0};
	struct policy *policy = policy_load(path, &errors, NULL);
	struct view *view = view_create(policy, cluster, day_of(time(NULL)));
	const uint16_t port = view->settings.port;

	view_destroy(view);
	policy_destroy(policy);
	names_clear(&errors);
	return port;
}

static void search_file(struct search *search, const char *path);

static void search_included(struct search *search, const char *including, const char *pattern)
{
	const char *slash = *pattern == '/' ? NULL : strrchr(including, '/');
	char *whole =
		must_format("%.*s%s", slash ? (int)(slash + 1 - including) : 0, including, pattern);
	glob_t found = {0};

	if (glob(whole, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc && !search->is_found; i++)
			search_file(search, found.gl_pathv[i]);
	globfree(&found);
	free(whole);
}

static void search_line(struct search *search, const char *path, char *line)
{
	char *rest;
	struct error ignored; /* the plugin reports it */

	line[strcspn(line, "#")] = '\0';

	const char *kind = strtok_r(line, blanks, &rest);
	const char *subject = kind ? strtok_r(NULL, blanks, &rest) : NULL;

	if (!subject)
		return;
	if (strcasecmp(kind, "include") == 0) {
		search_included(search, path, subject);
	} else if (strcmp(basename(subject), "spank_steward.so") == 0) {
		search->is_found = true;
		for (const char *argument; (argument = strtok_r(NULL, blanks, &rest));)
			spank_settings_take(&search->settings, argument, &ignored);
	}
}

static void search_file(struct search *search, const char *path)
{
	struct error ignored;
	size_t size;
	char *text = search->files_read++ < MAX_FILES
	                     ? file_read(path, MAX_FILE_SIZE, &size, &ignored)
	                     : NULL;

	for (char *rest = text; rest && !search->is_found;)
		search_line(search, path, strsep(&rest, "\n"));
	free(text);
}

uint16_t find_port_in_plugstack(const char *path)
{
	struct search search = {0};

	search_file(&search, path);
	return search.settings.port;
}
