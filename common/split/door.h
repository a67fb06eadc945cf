/* Which jobs the hook lets in at once under CapScope=user. The ledger knows of all jobs but the
 * latest; for those, the door remembers the association that each user's last job went to. One
 * atomic exchange decides between two that come at the same moment. Free of locks, allocation and
 * system calls. */
#ifndef STEWARD_DOOR_H
#define STEWARD_DOOR_H

#include <stdatomic.h>

#include "common/split/ledger.h"

enum { DOOR_SLOTS = 1 << 16 };

/* Zeroed, it is empty. A slot stays its user's for good. */
struct door {
	struct door_slot {
		_Atomic uint64_t owner; /* uid + 1 */
		_Atomic uint64_t last_pass;
	} slots[DOOR_SLOTS];
};

struct arrival {
	uint32_t uid, key;
	int64_t at;
	bool is_denied_on_limit;
	bool must_be_startable; /* Slurm refuses it unless it could start in the empty association
	                         */
	/* What Slurm would hold against the share. */
	uint64_t cpus; /* UINT64_MAX if that cannot be told */
	bool needs_gres;
};

enum admission {
	ADMIT,
	ADMIT_AND_KNOCK,
	ADMIT_WITH_DELAY, /* it must not start before the window is over */
	AWAIT_SPLIT,
	AWAIT_WINDOW,
};

enum admission door_decide(struct door *door, const struct ledger *ledger,
                           const struct arrival *arrival);

/* For a job that goes in whatever the ledger says. True if the agent is due a knock. */
bool door_let_in(struct door *door, const struct arrival *arrival);

/* For a user whose cap needs no dividing, in case that changes. It costs the agent nothing. */
void door_note(struct door *door, const struct arrival *arrival);

#endif
