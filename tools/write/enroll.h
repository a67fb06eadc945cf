/* Writes the associations that users were granted, limits included. */
#ifndef STEWARD_ENROLL_H
#define STEWARD_ENROLL_H

#include "common/access/grant.h"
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
};

/* A batch is the next pending users by account. Each commit stalls slurmctld for a rebuild of its
 * tree, whatever its size, and for two look-ups of each user. First jobs get short stalls, and an
 * admin's long list few of them. Before 23.11 slurmdbd renumbers its whole table for each account.
 */
enum { BATCH_FIRST_JOBS = 20, BATCH_LISTED_USERS = 200, BATCH_ACCOUNTS = 20 };

/* Moves the batch to the front of the list, and gives its size. */
size_t enroll_choose_batch(struct enrollment **list, size_t count, size_t most_users);

/* Takes one batch, and may reorder the list. One user may be in it twice. False if slurmdbd or
 * slurmctld failed; nothing is then half made. In the agent, a state folder that cannot be written
 * does not stop it. */
bool enroll_batch(struct writer *writer, struct enrollment **list, size_t count, struct error *err);

/* A batch's first step, which writes nothing: refuses each user whose name Slurm cannot keep, or
 * would take for someone else's, and gives the other names the letter case that slurmdbd will have.
 */
bool enroll_settle_names(struct writer *writer, struct enrollment *const *list, size_t count,
                         struct error *err);

/* Its second step, which writes nothing either: holds the grants against removals and blocks that
 * only slurmdbd shows. In the agent it drops or refuses what an admin removed. */
bool enroll_check_history(struct writer *writer, struct enrollment *const *list, size_t count,
                          struct error *err);

/* For an enrollment whose reason has been set. In the agent, adds whom to ask. */
void enroll_refuse(const struct writer *writer, struct enrollment *enrollment);
/* The names of the users who are pending, in an array that the caller frees. */
const char **enroll_list_pending(struct enrollment *const *list, size_t count, size_t *pending);

#endif
