#include "tools/client/plugstack.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/memory.h"

/* Files that include each other under ever new names end here. */
enum { MAX_FILES = 256, MAX_FILE_SIZE = 1024 * 1024 };

static const char blanks[] = " \t\r";

struct reading {
	struct names files;
	plugstack_visitor *visit;
	void *context;
};

static void read_file(struct reading *reading, const char *path);

static void read_included(struct reading *reading, const char *including, const char *pattern)
{
	const char *slash = *pattern == '/' ? NULL : strrchr(including, '/');
	char *whole =
		must_format("%.*s%s", slash ? (int)(slash + 1 - including) : 0, including, pattern);
	glob_t found = {0};

	if (glob(whole, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_file(reading, found.gl_pathv[i]);
	globfree(&found);
	free(whole);
}

static void read_line(struct reading *reading, const char *path, char *text)
{
	char *rest;

	text[strcspn(text, "#")] = '\0';

	const char *kind = strtok_r(text, blanks, &rest);
	const char *subject = kind ? strtok_r(NULL, blanks, &rest) : NULL;

	if (!subject)
		return;
	if (strcasecmp(kind, "include") == 0) {
		read_included(reading, path, subject);
	} else if (strcmp(basename(subject), SPANK_PLUGIN_FILE) == 0) {
		struct plugstack_line line = {.is_required = strcasecmp(kind, "required") == 0,
		                              .plugin = subject};

		for (const char *argument; (argument = strtok_r(NULL, blanks, &rest));)
			names_add(&line.arguments, argument);
		reading->visit(&line, reading->context);
		names_clear(&line.arguments);
	}
}

static void read_file(struct reading *reading, const char *path)
{
	struct error ignored;
	size_t size;

	if (reading->files.count == MAX_FILES || names_has(&reading->files, path))
		return;
	names_add(&reading->files, path);

	char *text = file_read(path, MAX_FILE_SIZE, &size, &ignored);

	for (char *rest = text; rest;)
		read_line(reading, path, strsep(&rest, "\n"));
	free(text);
}

void plugstack_read(const char *path, plugstack_visitor *visit, void *context)
{
	struct reading reading = {.visit = visit, .context = context};

	read_file(&reading, path);
	names_clear(&reading.files);
}
