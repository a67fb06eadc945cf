/*
 * Linked into every program and plugin of a coverage build, and into no other. It maps a file over
 * gcov's counters, so that they outlast _exit and SIGKILL. All processes of one build share that
 * file, whoever runs them. Started with COUNTERS_DUMP set, a program only adds it to gcov's files.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* From counters.ld. */
extern char counters_start[], counters_end[];
extern const uint32_t counters_build_id[];

/* From libgcov, whose header only gcc has. */
void counters_dump(void) __asm__("__gcov_dump");

/* In place of the dump at exit, which would count every other process again. */
void counters_skip_dump(void) __asm__("__wrap___gcov_exit");
void counters_skip_dump(void)
{
}

__attribute__((constructor)) static void share_counters(void)
{
	const size_t size = (uintptr_t)counters_end - (uintptr_t)counters_start;
	char path[64];

	if (size == 0)
		return;
	snprintf(path, sizeof(path), "/opt/build/counters/%08" PRIx32 "%08" PRIx32,
	         counters_build_id[0], counters_build_id[1]);

	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (fd >= 0) {
		fchmod(fd, 0666);
		if (ftruncate(fd, (off_t)size) != 0 ||
		    mmap(counters_start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
		         0) == MAP_FAILED)
			perror(path);
		close(fd);
	}
	if (getenv("COUNTERS_DUMP")) {
		counters_dump();
		_exit(fd < 0);
	}
}
