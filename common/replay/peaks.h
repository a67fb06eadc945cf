/* The most that each user held at once, on the cluster and in each pool or partition, over all
 * their accounts and QOS. */
#ifndef STEWARD_PEAKS_H
#define STEWARD_PEAKS_H

#include "common/policy/pools.h"
#include "common/replay/history.h"

enum peak_kind { PEAK_CPUS, PEAK_GPUS, PEAK_MEMORY, PEAK_RUNNING, PEAK_QUEUED, PEAK_KINDS };

struct peak_kind_info {
	const char *name; /* a TRES's, if field is a list of TRES */
	const char *label;
	enum field field; /* whose key would limit it */
};
extern const struct peak_kind_info peak_kinds[PEAK_KINDS];

enum { POWERS_OF_TWO = 64 };

/* Of one kind, in one area. */
struct peaks {
	uint32_t tres_id;
	uint64_t *of_users; /* rising; only of users who had any */
	size_t user_count;
	/* Sums over the times in which a user held more than 2^(i-1) and at most 2^i: of their
	 * CPU-seconds, and of those divided by what they held. */
	double cpu_seconds[POWERS_OF_TWO], cpu_seconds_per_unit[POWERS_OF_TWO];
};

enum area_kind { AREA_CLUSTER, AREA_POOL, AREA_PARTITION };

struct area {
	enum area_kind kind;
	char *name;
	uint64_t cpu_seconds;
	struct peaks peaks[PEAK_KINDS];
};

/* The cluster, then by name each pool that had a job, and each such partition outside them. */
struct areas {
	struct area *items;
	size_t count;
};

struct areas areas_measure(const struct history *history, const struct pools *pools,
                           const struct tres_table *tres);
void areas_clear(struct areas *areas);

/* The least peak that this many percent of the users did not pass. There must be a user. */
uint64_t peaks_percentile(const struct peaks *peaks, double percent);
size_t peaks_users_above(const struct peaks *peaks, uint64_t value);
/* What lay above a limit of 2^power. While a user holds 40 against 32, a fifth of their CPUs do. */
double peaks_cpu_seconds_above(const struct peaks *peaks, unsigned power);

/* The least power for which 2^power is at least value. */
unsigned power_to_hold(uint64_t value);

#endif
