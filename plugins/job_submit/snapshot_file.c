#include "plugins/job_submit/snapshot_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void *read_snapshot(int fd)
{
	struct stat info;
	struct error ignored;

	if (fstat(fd, &info) != 0 || info.st_size <= 0 || info.st_size > (off_t)SNAPSHOT_MAX_SIZE)
		return NULL;

	const size_t size = (size_t)info.st_size;
	void *bytes = malloc(size);

	if (bytes && read(fd, bytes, size) == info.st_size && snapshot_check(bytes, size, &ignored))
		return bytes;
	free(bytes);
	return NULL;
}

void snapshot_file_load(struct plugin_state *shared, const char *state_save_location)
{
	char path[PATH_MAX] = "";

	text_append(path, sizeof(path), "%s/steward/snapshot", state_save_location);

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return;
	free(cache_publish(&shared->snapshot, read_snapshot(fd)));
	close(fd);
}
