/* Moves users from one account to another. A move is recorded before anything is written, and each
 * step may be taken again, so whoever comes next finishes it: the verb or the agent. */
#ifndef STEWARD_MOVE_H
#define STEWARD_MOVE_H

#include "tools/write/writer.h"

enum move_stage {
	MOVE_ASKED,
	MOVE_SWITCHING, /* recorded; the new rows and the default come next */
	MOVE_DRAINING,  /* the old rows wait for their jobs */
	MOVE_DONE,
	MOVE_NOT_NEEDED, /* the user is in the new account only */
	MOVE_FAILED,     /* reason says why; the old rows are as they were */
};

/* Owns its strings. */
struct move {
	char *user, *from, *to, *actor;
	enum move_stage stage;
	size_t jobs_moved, jobs_left;
	struct names notes;      /* why pending jobs stay */
	bool renews_default_qos; /* a job that named no QOS gets the new account's */
	bool was_member;         /* of the new account, whose rows then keep their own values */
	struct error reason;
};

void move_clear(struct move *move);

/* Each is false if slurmdbd, slurmctld or the state folder failed. */

/* Takes asked moves to their next stage, and records them unless this is a dry run. */
bool move_begin(struct writer *writer, struct move *moves, size_t count, bool dry_run,
                struct error *err);

/* Takes one batch of the switching moves on. If there is none, it does nothing. */
bool move_switch(struct writer *writer, struct move *moves, size_t count, struct error *err);

/* Hands a draining move's pending jobs over and, if no job is left, removes the old rows. */
bool move_drain(struct writer *writer, struct move *move, struct error *err);

/* For the agent: a short spell of work on the recorded moves. Asks slurmdbd nothing while they all
 * wait for jobs. turn, zero at first, keeps a move that is stuck from starving the others. If
 * there is work, on_progress is asked first. */
bool move_resume(struct writer *writer, size_t *turn, struct error *err);

#endif
