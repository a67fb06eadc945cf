#include "common/state/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/memory.h"

enum { LOCK_PATIENCE_MS = 10 * 1000, LOCK_POLL_MS = 2 };

/* Polled, since the holder may be a command that an admin has suspended. */
static bool take_lock(int fd, const char *path, struct error *err)
{
	const int64_t deadline = clock_ms() + LOCK_PATIENCE_MS;

	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK)
			return error_set(err, "cannot lock %s: %s", path, strerror(errno));
		if (clock_ms() > deadline)
			return error_set(err, "another process has held %s for %d s", path,
			                 LOCK_PATIENCE_MS / 1000);
		clock_sleep_ms(LOCK_POLL_MS);
	}
	return true;
}

int folder_lock(const char *folder, const char *name, struct error *err)
{
	if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) {
		error_set(err, "cannot make %s: %s", folder, strerror(errno));
		return -1;
	}

	char *path = must_format("%s/%s", folder, name);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd < 0) {
		error_set(err, "cannot write %s: %s", path, strerror(errno));
	} else if (!take_lock(fd, path, err)) {
		close(fd);
		fd = -1;
	}
	free(path);
	return fd;
}

bool folder_append(const char *path, const void *bytes, size_t size, bool sync, struct error *err)
{
	const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	FILE *out = fd < 0 ? NULL : must_have(fdopen(fd, "a"));
	const bool done = out && fwrite(bytes, 1, size, out) == size && fflush(out) == 0 &&
	                  (!sync || fdatasync(fd) == 0);

	if (!done)
		error_set(err, "cannot write %s: %s", path, strerror(errno));
	if (out)
		fclose(out);
	return done;
}

void folder_save_time_zone(const char *folder)
{
	const char *zone = getenv("TZ");
	char *path = must_format("%s/timezone", folder);

	if (zone) {
		mkdir(folder, S_IRWXU);
		file_replace(path, zone, strlen(zone), &(struct error){""});
	} else {
		unlink(path);
	}
	free(path);
}

void folder_use_time_zone(const char *folder)
{
	char *path = must_format("%s/timezone", folder);
	size_t size;
	char *zone = file_read(path, PATH_MAX, &size, &(struct error){""});

	if (zone)
		setenv("TZ", zone, true);
	tzset();
	free(zone);
	free(path);
}
