/* Writes the associations that users were granted, limits included. */
#ifndef STEWARD_ENROLL_H
#define STEWARD_ENROLL_H

#include "common/enroll/grant.h"
#include "tools/engine/writer.h"

enum enroll_outcome {
	ENROLL_PENDING, /* not tried yet, or slurmdbd was away: try again */
	ENROLL_DONE,    /* slurmctld has every association, by uid */
	ENROLL_REFUSED, /* reason says why, to the user */
};

struct enrollment {
	struct identity identity;
	struct grants grants;
	enum enroll_outcome outcome;
	struct error reason;
};

/* How large the next batch may be. Zeroed before the first. */
struct enroll_pace {
	size_t users, accounts;
};

/* Takes one batch from those that are pending, sorted by account, and may reorder the list. One
 * user may be in it twice. False if slurmdbd or slurmctld failed; nothing is then half made. */
bool enroll_batch(struct writer *writer, struct enrollment **list, size_t count,
                  struct enroll_pace *pace, struct error *err);

#endif
