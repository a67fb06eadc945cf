#include "tests/unit/kit.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/memory.h"

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)((*seed >> 32) * bound >> 32);
}

int scratch_enter(void **state)
{
	char *folder = must_format("%s/steward-test-XXXXXX", P_tmpdir);

	*state = folder;
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
	(void)info, (void)type, (void)walk;
	return remove(path);
}

int scratch_leave(void **state)
{
	const int result = chdir("/") ? -1 : nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return result;
}

void scratch_write(const char *path, const char *text)
{
	FILE *out = fopen(path, "w");

	assert_non_null(out);
	assert_true(fputs(text, out) >= 0);
	assert_int_equal(fclose(out), 0);
}
