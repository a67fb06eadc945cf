#include "tools/launcher/release.h"

#include <slurm/slurm_version.h>
#include <stdio.h>

struct release_text release_text(uint32_t version)
{
	struct release_text result;

	snprintf(result.text, sizeof(result.text), "%u.%02u", SLURM_VERSION_MAJOR(version),
	         SLURM_VERSION_MINOR(version));
	return result;
}

bool release_is_same(uint32_t one, uint32_t other)
{
	return one >> 8 == other >> 8;
}

uint32_t release_built_for(void)
{
	return SLURM_VERSION_NUMBER;
}

void release_print(void)
{
	printf(PACKAGE_STRING " for Slurm %s\n", release_text(release_built_for()).text);
}
