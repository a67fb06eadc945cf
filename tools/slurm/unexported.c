/* Functions that Slurm's plugins call but libslurm does not export. Slurm's own programs get them
 * from a private library; in ours, the dynamic linker would end the program at the first call.
 * configure links this file in by naming slurmdbd_msg_type_2_str. */
#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#include "common/base/clock.h"

enum { NS_PER_SECOND = 1000 * 1000 * 1000 };

#pragma GCC visibility push(default)
/* accounting_storage/slurmdbd, to word a lost connection or a refused request. */
const char *slurmdbd_msg_type_2_str(int type, int as_enum);

/* tls/s2n, to open and close a connection. Later releases call the second. 0, or -1. */
int wait_fd_readable(int fd, int seconds);
int wait_fd(int fd, int seconds, short events);

/* tls/s2n, after an error and under DebugFlags=TLS. */
const char *conn_mode_to_str(int mode);
struct timespec timespec_now(void);
struct timespec timespec_normalize(struct timespec time);
struct timespec timespec_add(struct timespec one, struct timespec other);
bool timespec_is_after(struct timespec one, struct timespec other);
int timespec_ctime(struct timespec time, bool is_absolute, char *buffer, size_t size);
#pragma GCC visibility pop

const char *slurmdbd_msg_type_2_str(int type, int as_enum)
{
	(void)type, (void)as_enum;
	return "request";
}

int wait_fd(int fd, int seconds, short events)
{
	const int64_t deadline = clock_ms() + seconds * INT64_C(1000);
	struct pollfd watched = {.fd = fd, .events = events};

	for (int64_t left; (left = deadline - clock_ms()) >= 0;) {
		const int ready = poll(&watched, 1, (int)left);

		if (ready >= 0 || errno != EINTR)
			return ready > 0 && watched.revents & (events | POLLHUP) ? 0 : -1;
	}
	return -1;
}

int wait_fd_readable(int fd, int seconds)
{
	return wait_fd(fd, seconds, POLLIN);
}

const char *conn_mode_to_str(int mode)
{
	(void)mode;
	return "client";
}

struct timespec timespec_now(void)
{
	struct timespec now = {0};

	clock_gettime(CLOCK_REALTIME, &now);
	return now;
}

struct timespec timespec_normalize(struct timespec time)
{
	return (struct timespec){time.tv_sec + time.tv_nsec / NS_PER_SECOND,
	                         time.tv_nsec % NS_PER_SECOND};
}

struct timespec timespec_add(struct timespec one, struct timespec other)
{
	return timespec_normalize(
		(struct timespec){one.tv_sec + other.tv_sec, one.tv_nsec + other.tv_nsec});
}

bool timespec_is_after(struct timespec one, struct timespec other)
{
	return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

int timespec_ctime(struct timespec time, bool is_absolute, char *buffer, size_t size)
{
	(void)is_absolute;
	return snprintf(buffer, size, "%lld s", (long long)time.tv_sec);
}
