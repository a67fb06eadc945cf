#include "common/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"

#define DRAFT_MARK ".new-"
#define DRAFT_BLANK "XXXXXX"

/* 0, or the errno that ended the copy. */
static int copy_out(int fd, size_t limit, FILE *out)
{
	char block[16 * 1024];
	size_t total = 0;

	for (ssize_t got; (got = read(fd, block, sizeof(block))) != 0;) {
		if (got < 0)
			return errno;
		total += (size_t)got;
		if (total > limit)
			return EFBIG;
		if (fwrite(block, 1, (size_t)got, out) != (size_t)got)
			return ENOMEM;
	}
	return 0;
}

static char *refuse_read(const char *name, size_t limit, int cause, struct error *err)
{
	if (cause == EFBIG)
		error_set(err, "%s: larger than the limit of %zu bytes", name, limit);
	else
		error_set(err, "%s: %s", name, strerror(cause));
	errno = cause;
	return NULL;
}

char *file_read_open(int fd, const char *name, size_t limit, size_t *size, struct error *err)
{
	char *content = NULL;
	FILE *out = must_have(open_memstream(&content, size));
	const int cause = copy_out(fd, limit, out);

	fclose(out);
	if (!cause)
		return must_have(content);
	free(content);
	return refuse_read(name, limit, cause, err);
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *err)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	*size = 0;
	if (fd < 0)
		return refuse_read(path, limit, errno, err);
	/* Only the open must not block: a pipe with a writer is read to its end. */
	fcntl(fd, F_SETFL, 0);

	char *content = file_read_open(fd, path, limit, size, err);
	const int cause = errno;

	close(fd);
	errno = cause;
	return content;
}

char *file_beside(const char *file, const char *path)
{
	const char *slash = path[0] == '/' ? NULL : strrchr(file, '/');

	return must_format("%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path);
}

static void remove_drafts(DIR *folder, const char *name)
{
	char *prefix = must_format("%s" DRAFT_MARK, name);
	const size_t length = strlen(prefix);

	for (const struct dirent *entry; (entry = readdir(folder));)
		if (strncmp(entry->d_name, prefix, length) == 0 &&
		    strlen(entry->d_name) == length + strlen(DRAFT_BLANK))
			unlinkat(dirfd(folder), entry->d_name, 0);
	free(prefix);
}

static bool replace_in(DIR *folder, const char *path, const void *bytes, size_t size,
                       struct error *err)
{
	char *draft = must_format("%s" DRAFT_MARK DRAFT_BLANK, path);
	const int fd = mkostemp(draft, O_CLOEXEC);
	FILE *out = fd < 0 ? NULL : must_have(fdopen(fd, "w"));
	const bool done = out && fwrite(bytes, 1, size, out) == size && fflush(out) == 0 &&
	                  fsync(fd) == 0 && rename(draft, path) == 0 && fsync(dirfd(folder)) == 0;

	if (!done)
		error_set(err, "cannot write %s: %s", path, strerror(errno));
	if (out) {
		fclose(out);
		if (!done)
			unlink(draft);
	}
	free(draft);
	return done;
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *err)
{
	char *folder_path = file_beside(path, ".");
	DIR *folder = opendir(folder_path);
	bool done = false;

	if (folder) {
		remove_drafts(folder, basename(path));
		done = replace_in(folder, path, bytes, size, err);
		closedir(folder);
	} else {
		error_set(err, "cannot write %s: %s", path, strerror(errno));
	}
	free(folder_path);
	return done;
}

/* The path with its links resolved or, if there is no such file, those of its folder. The caller
 * frees it. */
static char *resolve(const char *path)
{
	char *whole = realpath(path, NULL);

	if (whole)
		return whole;

	char *folder = file_beside(path, ".");
	char *above = realpath(folder, NULL);

	whole = above ? must_format("%s/%s", above, basename(path)) : must_strdup(path);
	free(above);
	free(folder);
	return whole;
}

bool file_is_same(const char *a, const char *b)
{
	char *first = resolve(a), *second = resolve(b);
	const bool is_same = strcmp(first, second) == 0;

	free(first);
	free(second);
	return is_same;
}
