#include "common/state/marker.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/state/record.h"

enum { MARKER_LIMIT = 64 * 1024 };

static char *marker_path(const char *folder)
{
	return must_format("%s.marker", folder);
}

static char *marker_read(const char *folder)
{
	char *path = marker_path(folder);
	struct error ignored;
	size_t size;
	char *content = file_read(path, MARKER_LIMIT, &size, &ignored);

	free(path);
	return content;
}

bool marker_has(const char *folder, const char *store)
{
	char *content = marker_read(folder), *line = must_format("\n%s\n", store);
	const bool found = content && strstr(content, line);

	free(line);
	free(content);
	return found;
}

/* A failure is no reason to fail the commit: the next one tries again. */
void marker_add(const char *folder, const char *store)
{
	if (marker_has(folder, store))
		return;

	char *path = marker_path(folder), *old = marker_read(folder), *content = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&content, &size));
	const char *listed = old ? strchr(old, '\n') : NULL;
	struct error ignored;

	record_write_header(out, "marker");
	fprintf(out, "%s%s\n", listed ? listed + 1 : "", store);
	fclose(out);
	file_replace(path, must_have(content), size, &ignored);
	free(content);
	free(old);
	free(path);
}

bool marker_remove(const char *folder, const char *store, struct error *err)
{
	char *path = marker_path(folder), *content = marker_read(folder);
	char *line = must_format("\n%s\n", store), *found = content ? strstr(content, line) : NULL;

	if (found) {
		const char *rest = found + strlen(line);

		memmove(found + 1, rest, strlen(rest) + 1);
	}

	const bool removed = !found || file_replace(path, content, strlen(content), err);

	free(line);
	free(content);
	free(path);
	return removed;
}
