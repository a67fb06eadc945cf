/* Counts in the lists that Slurm's clients make of a user's options. What is not understood counts
 * as 0, and is left for Slurm to judge. */
#ifndef STEWARD_ASKED_H
#define STEWARD_ASKED_H

#include <stdint.h>
#include <sys/param.h>

/* Arithmetic on requests stops here, far above any cap. */
#define ASKED_MOST (UINT64_C(1) << 62)

/* Inline, like asked_gres: every job makes dozens of these calls. */
static inline uint64_t asked_times(uint64_t a, uint64_t b)
{
	uint64_t product;

	return __builtin_mul_overflow(a, b, &product) ? ASKED_MOST : MIN(product, ASKED_MOST);
}

static inline uint64_t asked_plus(uint64_t a, uint64_t b)
{
	return MIN(MIN(a, ASKED_MOST) + MIN(b, ASKED_MOST), ASKED_MOST);
}

/* Of "gpu", which takes in all types, or of "gpu:a100". list is spelled "gres:gpu:a100:2" or, by
 * later versions, "gres/gpu:a100:2" or "gres/gpu:a100=2". */
uint64_t asked_gres_in(const char *list, const char *name);

/* The same, where list may be NULL, as it is for most jobs. */
static inline uint64_t asked_gres(const char *list, const char *name)
{
	return list ? asked_gres_in(list, name) : 0;
}

/* list is as for --licenses. */
uint64_t asked_licenses(const char *list, const char *name);

#endif
