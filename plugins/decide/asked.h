/* Counts in the lists that Slurm's clients make of a user's options. What is not understood counts
 * as 0, and is left for Slurm to judge. */
#ifndef STEWARD_ASKED_H
#define STEWARD_ASKED_H

#include <stdint.h>

/* Of "gpu", which takes in all types, or of "gpu:a100". list is spelled "gres:gpu:a100:2" or, by
 * later versions, "gres/gpu:a100:2" or "gres/gpu:a100=2". */
uint64_t asked_gres_in(const char *list, const char *name);

/* The same, where list may be NULL. Inline, since it is NULL for most jobs. */
static inline uint64_t asked_gres(const char *list, const char *name)
{
	return list ? asked_gres_in(list, name) : 0;
}

/* list is as for --licenses. */
uint64_t asked_licenses(const char *list, const char *name);

#endif
