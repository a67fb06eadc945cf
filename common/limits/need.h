/* Slurm's rule for how much of a limit a job takes. It allocates nothing, so the hook asks it too.
 *
 * Limits count what a job is given, which can be more than it asks for:
 *
 *   -N 3 -n 3        cores have two threads                 6 CPUs, a whole core on each node
 *   -N 2 --exclusive one node has 8 CPUs, the others 32     40 CPUs, the two smallest nodes
 *   -t 60            UsageFactor=0.5 with UsageFactorSafe   30 minutes
 *
 * Each result is the least that Slurm could count, whichever nodes it picks.
 *
 * The two callers differ in what they start from. A queued job has its nodes, CPUs, memory and GRES
 * added up by slurmctld, and job_limits.c takes those. The hook runs before slurmctld has done so,
 * and plugins/decide/demand.c has to work them out from the options. */
#ifndef STEWARD_NEED_H
#define STEWARD_NEED_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

/* Arithmetic on requests stops here, far above any cap. */
#define NEED_MOST (UINT64_C(1) << 62)

/* Inline, since the hook makes dozens of these calls for every job. */
static inline uint64_t need_times(uint64_t a, uint64_t b)
{
	uint64_t product;

	return __builtin_mul_overflow(a, b, &product) ? NEED_MOST : MIN(product, NEED_MOST);
}

static inline uint64_t need_plus(uint64_t a, uint64_t b)
{
	return MIN(MIN(a, NEED_MOST) + MIN(b, NEED_MOST), NEED_MOST);
}

/* How many parts of this size it takes. 0 if the size is not known. */
static inline uint64_t need_parts(uint64_t total, uint64_t size)
{
	if (!size || !total)
		return 0;
	return total <= size ? 1 : (total - 1) / size + 1; /* most jobs are spared the division */
}

/* The CPUs of a job that gets whole cores of core_size CPUs. threads is how many of each core's it
 * may use, or 0 for all. */
uint64_t need_whole_cores(uint64_t cpus, uint64_t nodes, uint32_t core_size, uint32_t threads);

/* The core_size for a job that may get nodes of several kinds. Start from 0, and add each kind. */
uint32_t need_core_size(uint32_t so_far, uint32_t threads_per_core);

/* Nodes that each have the same amount of some TRES. */
struct like_nodes {
	uint64_t count, amount;
};

/* Gives the next nodes that the job could get, or false at the end. *cursor starts at 0. */
typedef bool nodes_reader(const void *context, uint32_t *cursor, struct like_nodes *next);

/* What this many whole nodes have in all, if they are the smallest. */
uint64_t need_whole_nodes(uint64_t nodes, nodes_reader *read, const void *context);

/* The minutes that Slurm tests for a time limit, where UINT32_MAX is no end. factor is from
 * qos_time_factor. */
uint32_t need_minutes(uint32_t time_limit, double factor);

#endif
