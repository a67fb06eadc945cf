/* A claim is the time of an empty file. */
#include "tools/write/apply_lease.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

static char *path_in(const char *state_folder)
{
	return must_format("%s/applying", state_folder);
}

void apply_lease_renew(const char *state_folder)
{
	char *path = path_in(state_folder);
	const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
	struct timespec now;

	free(path);
	if (fd < 0)
		return;
	/* By this host's clock, which a file server's need not match. */
	clock_gettime(CLOCK_REALTIME, &now);
	futimens(fd, (const struct timespec[]){now, now});
	close(fd);
}

void apply_lease_release(const char *state_folder)
{
	char *path = path_in(state_folder);

	unlink(path);
	free(path);
}

static bool writer_is_locked(const char *state_folder)
{
	char *path = must_format("%s/writer.lock", state_folder);
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	const bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;

	if (fd >= 0)
		close(fd);
	free(path);
	return is_locked;
}

bool apply_lease_is_held(const char *state_folder)
{
	char *path = path_in(state_folder);
	struct stat info;
	const int64_t age_ms = stat(path, &info) == 0 ? clock_age_ms(info.st_mtim) : -1;

	free(path);
	if (age_ms < 0 || age_ms >= APPLY_BATCH_MS)
		return false;
	return age_ms < APPLY_LEASE_MS || writer_is_locked(state_folder);
}
