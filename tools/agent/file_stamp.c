#include "tools/agent/file_stamp.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/text.h"

static uint64_t stamp_file(uint64_t stamp, const char *path)
{
	struct stat info = {0};
	const int cause = stat(path, &info) == 0 ? 0 : errno;
	const int64_t facts[] = {cause,
	                         (int64_t)info.st_ino,
	                         info.st_size,
	                         info.st_mtim.tv_sec,
	                         info.st_mtim.tv_nsec,
	                         info.st_ctim.tv_sec,
	                         info.st_ctim.tv_nsec};

	return hash_bytes(stamp, facts, sizeof(facts));
}

uint64_t stamp_files(const struct names *paths)
{
	uint64_t stamp = HASH_SEED;

	for (size_t i = 0; i < paths->count; i++)
		stamp = stamp_file(stamp, paths->items[i]);
	return stamp;
}

uint64_t stamp_in_folder(const char *folder, const char *name)
{
	char *path = must_format("%s/%s", folder, name);
	const uint64_t stamp = stamp_file(HASH_SEED, path);

	free(path);
	return stamp;
}

int64_t stamp_age(const struct names *paths)
{
	int64_t age = INT64_MAX;
	struct stat info;

	for (size_t i = 0; i < paths->count; i++)
		if (stat(paths->items[i], &info) == 0)
			age = MIN(age, clock_age_ms(info.st_ctim));
	return age;
}
