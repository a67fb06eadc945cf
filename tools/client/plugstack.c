#include "tools/client/plugstack.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/client/spank_settings.h"

/* MAX_FILES ends a cycle of includes in which the path is spelled differently each time. */
enum { MAX_FILES = 256, MAX_FILE_SIZE = 1024 * 1024 };

static const char blanks[] = " \t\r";

static void read_file(struct plugstack *stack, const char *path);

static void read_included(struct plugstack *stack, const char *including, const char *pattern)
{
	char *whole = file_beside(including, pattern);
	glob_t found = {0};

	if (glob(whole, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_file(stack, found.gl_pathv[i]);
	globfree(&found);
	free(whole);
}

static void read_line(struct plugstack *stack, const char *path, char *text)
{
	char *rest;

	text[strcspn(text, "#")] = '\0';

	const char *kind = strtok_r(text, blanks, &rest);
	const char *subject = kind ? strtok_r(NULL, blanks, &rest) : NULL;

	if (!subject)
		return;
	if (strcasecmp(kind, "include") == 0) {
		read_included(stack, path, subject);
	} else if (strcmp(basename(subject), SPANK_PLUGIN_FILE) == 0) {
		struct spank_settings settings = {0};
		struct error ignored; /* the plugin reports a bad argument */

		for (const char *argument; (argument = strtok_r(NULL, blanks, &rest));)
			spank_settings_take(&settings, argument, &ignored);
		*ARRAY_ADD(stack->lines, stack->count) = (struct plugstack_line){
			strcasecmp(kind, "required") == 0, must_strdup(subject), settings.port};
	}
}

static void read_file(struct plugstack *stack, const char *path)
{
	struct error ignored;
	size_t size;

	if (stack->files.count == MAX_FILES || names_has(&stack->files, path))
		return;
	names_add(&stack->files, path);

	char *text = file_read(path, MAX_FILE_SIZE, &size, &ignored);

	for (char *rest = text; rest;)
		read_line(stack, path, strsep(&rest, "\n"));
	free(text);
}

struct plugstack plugstack_read(const char *path)
{
	struct plugstack stack = {0};

	read_file(&stack, path);
	return stack;
}

void plugstack_clear(struct plugstack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		free(stack->lines[i].plugin);
	free(stack->lines);
	names_clear(&stack->files);
}

uint16_t plugstack_port(const char *path)
{
	struct plugstack stack = plugstack_read(path);
	const uint16_t port = stack.count ? stack.lines[0].port : 0;

	plugstack_clear(&stack);
	return port;
}
