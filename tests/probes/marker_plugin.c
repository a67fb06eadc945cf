/* A submit filter that makes one telltale system call. With one on each side of steward, strace
 * shows exactly what the hook does in between. The test builds it, once for each MARKER_NAME. */
#include <slurm/slurm.h>
#include <unistd.h>

#ifndef MARKER_NAME
#define MARKER_NAME "marker"
#endif

const char plugin_name[] = MARKER_NAME;
const char plugin_type[] = "job_submit/" MARKER_NAME;
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(void);
int job_modify(void);

int job_submit(void)
{
	return access("/" MARKER_NAME, F_OK) == 0;
}

int job_modify(void)
{
	return 0;
}
