/* Keeps the state folder and slurmdbd's database at the same moment in time, whichever of them was
 * restored from a backup. The record of ownership notes the newest transaction that it accounts
 * for, and each writer holds that against slurmdbd's log when it takes the lock.
 *
 * Say steward wrote a cap of 8 in transaction 10, and a cap of 4 in transaction 20.
 *
 *   The database went back: its log ends at 15, and the record says 20. All stores are rewound to
 *   how they stood at 15. The 8 is steward's again, and whoever was enrolled since was never seen.
 *
 *   The folder went back: the record says 10, and the log shows that SlurmUser wrote a 4 while no
 *   agent was watching. That was steward, or else an admin who runs sacctmgr as SlurmUser, so the
 *   value's owner is unsure. The planner takes it if the policy says 4, and otherwise reports it.
 *
 * All of these need the writer's lock. */
#ifndef STEWARD_RESTORE_H
#define STEWARD_RESTORE_H

#include "tools/write/writer.h"

/* Before the record is used. */
bool restore_check(struct writer *writer, struct error *err);

/* After the writer's own changes. If it fails they must stay intents: a record that had only the
 * new values at the old position would be wrong for a backup of that position. */
bool restore_note_writes(struct writer *writer, struct error *err);

/* For the agent: whether restore_check has something to do though slurmdbd's log shows nothing. */
bool restore_is_suspected(const struct writer *writer);

/* The admin's answer about all that is unsure. The caller commits the record. */
void restore_resolve(struct writer *writer, const struct site *stored, bool are_ours);

#endif
