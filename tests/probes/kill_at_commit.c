/* Preloaded into slurmctld, and so into its agents. Kills one agent just before its first commit to
 * the record of splits, and the next just after, so that each step of a split is cut at both ends.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TOGGLE "/tmp/killed-before-commit"

static int is_record(int fd)
{
	char link[64], path[4096] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

	const char *name = readlink(link, path, sizeof(path) - 1) > 0 ? strrchr(path, '/') : NULL;

	return name && strcmp(name, "/splits") == 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
FILE *fdopen(int fd, const char *mode)
{
	FILE *(*real)(int, const char *) = dlsym(RTLD_NEXT, "fdopen");

	if (mode[0] == 'a' && is_record(fd) && mkdir(TOGGLE, 0700) == 0)
		kill(getpid(), SIGKILL);
	return real(fd, mode);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int fd)
{
	if (is_record(fd) && rmdir(TOGGLE) == 0)
		kill(getpid(), SIGKILL);
	return (int)syscall(SYS_fdatasync, fd);
}
