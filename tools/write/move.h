/* The first half of a move: the user gets a counterpart in the new account for each association
 * with the old one. From there on a move is a removal that hands jobs over: see removal.h. */
#ifndef STEWARD_MOVE_H
#define STEWARD_MOVE_H

#include "common/access/grant_record.h"
#include "tools/write/writer.h"

/* One user's move, and what has come of it. It owns only its notes. */
struct move {
	const char *user, *from, *to, *actor;
	bool renews_default_qos; /* a job that named no QOS gets the new account's */
	bool was_member;         /* of the new account, whose associations then keep their values */
	bool was_not_needed;     /* the user was in the new account only */
	size_t jobs_moved, jobs_left;
	struct names notes;  /* why pending jobs stay */
	struct error reason; /* why the user stays in the old account; else empty */
};

void move_clear(struct move *move);

/* The next three are false if slurmdbd, slurmctld or the state folder failed. */

/* Records the moves that are possible and needed or, in a dry run, only checks them. stored
 * has the users' associations, from slurmdbd. */
bool move_begin(struct writer *writer, const struct site *stored, struct move *moves, size_t count,
                bool dry_run, struct error *err);

/* Under the writer's lock: makes the counterparts that these users' recorded moves lack, and the
 * new account their default if the old one was. A move whose counterpart slurmdbd refuses, or an
 * admin has removed since, ends. Unless NULL, moves has one item for each user, to say so. */
bool move_add_counterparts(struct writer *writer, const char *const *users, size_t count,
                           struct move *moves, struct error *err);

/* Earlier versions kept unfinished moves in the store "moves". This takes them into the journal. */
bool move_take_over_old(struct writer *writer, struct error *err);

/* Whether the site has the association that the move leads to, and nobody is removing that. */
bool move_has_counterpart(const struct writer *writer, const struct site *site,
                          const struct removal_record *record);

#endif
