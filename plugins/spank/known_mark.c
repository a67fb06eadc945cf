#include "plugins/spank/known_mark.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FRESH_S = 60 };

struct path {
	char text[256];
};

static struct path path_of(const char *cluster)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "/dev/shm/steward.%u.%s", geteuid(), cluster);
	return path;
}

bool known_mark_is_fresh(const char *cluster)
{
	struct stat mark;

	if (lstat(path_of(cluster).text, &mark) != 0 || mark.st_uid != geteuid())
		return false;

	const time_t age = time(NULL) - mark.st_mtime;

	return age >= 0 && age < FRESH_S;
}

/* Anybody can write in the folder, so nothing that is already there is ever opened. */
void known_mark_renew(const char *cluster)
{
	const struct path path = path_of(cluster);

	unlink(path.text);

	const int fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		close(fd);
}
