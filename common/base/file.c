#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"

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

char *file_read(const char *path, size_t limit, size_t *size, struct error *err)
{
	char *content = NULL;
	FILE *out = must_have(open_memstream(&content, size));
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	/* Only the open must not block: a pipe with a writer is read to its end. */
	const int cause = fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ? errno : copy_out(fd, limit, out);

	fclose(out);
	if (fd >= 0)
		close(fd);
	if (!cause)
		return must_have(content);
	free(content);
	if (cause == EFBIG)
		error_set(err, "%s: larger than the limit of %zu bytes", path, limit);
	else
		error_set(err, "%s: %s", path, strerror(cause));
	errno = cause;
	return NULL;
}

static bool sync_folder_of(const char *path)
{
	char *copy = must_format("%s", path);
	const int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const bool synced = fd >= 0 && fsync(fd) == 0;

	if (fd >= 0)
		close(fd);
	free(copy);
	return synced;
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *err)
{
	char *draft = must_format("%s.new-XXXXXX", path);
	const int fd = mkostemp(draft, O_CLOEXEC);
	FILE *out = fd < 0 ? NULL : must_have(fdopen(fd, "w"));
	const bool done = out && fwrite(bytes, 1, size, out) == size && fflush(out) == 0 &&
	                  fsync(fd) == 0 && rename(draft, path) == 0 && sync_folder_of(path);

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
