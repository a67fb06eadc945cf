/* slurmdbd's transaction log as evidence. It is a table of the same database, so a restore takes
 * it back in time along with the limits, and it names the user who made each change. */
#ifndef STEWARD_SLURM_TXN_LOG_H
#define STEWARD_SLURM_TXN_LOG_H

#include <time.h>

#include "tools/slurm/database.h"

/* A restored database gives out ids again, so only an id and a time together name a transaction. */
struct txn_position {
	uint32_t id; /* 0: before the first */
	time_t time; /* by slurmdbd's clock */
};

/* The newest transaction that is no later than this time; id 0 if there is none. */
bool txn_log_find(struct database *db, time_t latest, struct txn_position *found,
                  struct error *err);

struct txn_tail {
	bool has_start;  /* the log still has the transaction that was asked for */
	bool reuses_ids; /* a later transaction has its id or a lower one */
	struct txn_position end;
	bool has_additions;  /* of associations */
	bool has_slurm_user; /* SlurmUser changed this cluster's associations, or what all share */
};

/* What follows start. The log has an index on ids only, so unless scans is set, this may stop at a
 * long run of ids that were rolled back. */
bool txn_log_read_tail(struct database *db, struct txn_position start, bool scans,
                       struct txn_tail *tail, struct error *err);

/* Who last changed a value. */
struct txn_author {
	uint32_t slurm_user_txn; /* the transaction's id if SlurmUser did; else 0 */
	uint64_t by_others;      /* what another user had set there before, or AMOUNT_UNSET */
	/* The log shows a list of TRES whole, and the list before it has been purged. So the
	 * transaction may have changed another of its items. */
	bool is_guess;
};

/* Reads the whole log. stored is from slurmdbd. Clear authors with map_clear and free. added gets
 * the names of the associations that were added after the transaction since, those that have gone
 * too. */
bool txn_log_read_authors(struct database *db, const struct site *stored, struct map *authors,
                          uint32_t since, struct site *added, struct error *err);
struct txn_author txn_author_of(const struct map *authors, struct holder holder,
                                const struct setting *value);
/* The id of the transaction that added the association; 0 if it has been purged. */
uint32_t txn_of_addition(const struct map *authors, const struct site_assoc *assoc,
                         bool *is_by_slurm_user);

#endif
