/* Writes the associations that users were granted, limits included. */
#ifndef STEWARD_ENROLL_H
#define STEWARD_ENROLL_H

#include "common/enroll/grant.h"
#include "tools/write/writer.h"

enum enroll_outcome {
	ENROLL_PENDING, /* not tried yet, or slurmdbd was away: try again */
	ENROLL_DONE,    /* slurmctld has every association, by uid */
	ENROLL_REFUSED, /* reason says why, to the user */
};

struct enrollment {
	struct identity identity;
	struct grants grants;
	bool account_is_named; /* by an admin, who thereby passes a block on another cluster */
	enum enroll_outcome outcome;
	struct error reason;

	/* For finding the one whom slurmdbd refuses. Zeroed at first. */
	size_t largest_batch;
	unsigned lone_failures;
};

/* How large the next batch may be. Zeroed before the first. */
struct enroll_pace {
	size_t users, accounts;
	int64_t small_write_ms, small_stall_ms; /* of the first batch, or the last small one */
};

/* Takes one batch from those that are pending, sorted by account, and may reorder the list. One
 * user may be in it twice. False if slurmdbd or slurmctld failed; nothing is then half made.
 * In the agent, a state folder that cannot be written does not stop it. */
bool enroll_batch(struct writer *writer, struct enrollment **list, size_t count,
                  struct enroll_pace *pace, struct error *err);

/* A batch's first step, which writes nothing: refuses those whose name Slurm cannot keep, or would
 * take for someone else's, and gives the other names the letter case that slurmdbd will have. */
bool enroll_settle_names(struct writer *writer, struct enrollment *const *list, size_t count,
                         struct error *err);

/* Its second step, which writes nothing either: holds the grants against removals and blocks that
 * only slurmdbd shows. In the agent it drops or refuses what an admin removed. */
bool enroll_check_history(struct writer *writer, struct enrollment *const *list, size_t count,
                          struct error *err);

/* For one whose reason has been set. */
void enroll_refuse(const struct writer *writer, struct enrollment *enrollment);
/* The same, with the user and the cluster put before the reason. */
void enroll_refuse_user(const struct writer *writer, struct enrollment *enrollment);

#endif
