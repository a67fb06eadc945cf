#include "common/state/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/memory.h"

enum { LOCK_PATIENCE_MS = 10 * 1000, LOCK_POLL_MS = 2 };

/* 0 if the kernel does not show it, as when it is on another host. */
static int lock_holder(int fd)
{
	FILE *locks = fopen("/proc/locks", "re");
	char line[256], file[64];
	struct stat info = {0};
	int holder = 0;

	fstat(fd, &info);
	snprintf(file, sizeof(file), " %02x:%02x:%ju ", major(info.st_dev), minor(info.st_dev),
	         (uintmax_t)info.st_ino);
	/* Such as "1: FLOCK  ADVISORY  WRITE 4711 08:01:393219 0 EOF". A waiter's line has "->". */
	while (locks && !holder && fgets(line, sizeof(line), locks))
		if (strstr(line, file) && strstr(line, "WRITE") && !strstr(line, "->"))
			holder = (int)strtol(strstr(line, "WRITE") + strlen("WRITE"), NULL, 10);
	if (locks)
		fclose(locks);
	return holder;
}

bool folder_name_holder(int fd, const char *path, struct error *err)
{
	const int holder = lock_holder(fd);
	char *name_path = must_format("/proc/%d/comm", holder);
	size_t size;
	char *name = file_read(name_path, NAME_MAX, &size, err);

	if (name)
		error_set(
			err,
			"process %d (%.*s) holds %s, and does not let go. Let it go on, or end it",
			holder, (int)strcspn(name, "\n"), name, path);
	else
		error_set(err,
		          "another process holds %s, and does not let go. Run lslocks on each "
		          "controller",
		          path);
	free(name);
	free(name_path);
	return false;
}

/* Polled, since the holder may be a command that an admin has suspended. */
static bool take_lock(int fd, const char *path, struct error *err)
{
	const int64_t deadline = clock_ms() + LOCK_PATIENCE_MS;

	while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK)
			return error_set(err, "cannot lock %s: %s", path, strerror(errno));
		if (clock_ms() > deadline)
			return folder_name_holder(fd, path, err);
		clock_sleep_ms(LOCK_POLL_MS);
	}
	return true;
}

int folder_open_lock(const char *folder, const char *path, struct error *err)
{
	if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) {
		error_set(err, "cannot make %s: %s", folder, strerror(errno));
		return -1;
	}

	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);

	if (fd < 0)
		error_set(err, "cannot write %s: %s", path, strerror(errno));
	return fd;
}

int folder_lock(const char *folder, const char *name, struct error *err)
{
	char *path = must_format("%s/%s", folder, name);
	int fd = folder_open_lock(folder, path, err);

	if (fd >= 0 && !take_lock(fd, path, err)) {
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
