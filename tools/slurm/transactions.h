/* Which of slurmdbd's transactions a connection has seen. Zeroed, it has seen none. */
#ifndef STEWARD_SLURM_TRANSACTIONS_H
#define STEWARD_SLURM_TRANSACTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* An id below the highest that has not shown: it is not committed yet, or was rolled back. */
struct transaction_gap {
	uint32_t id;
	bool filled;
	int64_t noticed_ms;
};

struct transactions {
	bool started;
	uint32_t highest_id;
	time_t newest;                /* by slurmdbd's clock */
	struct transaction_gap *gaps; /* sorted by id */
	size_t gap_count, next_gap;
	int64_t last_seen_ms, last_sweep_ms;
};

#endif
