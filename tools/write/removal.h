/*
 * Takes users out of accounts, for "steward remove" and "steward move". Both first record each
 * association in one journal (struct removal_record), and then take the same three steps:
 *
 *             steward remove -A lab ada                 steward move lab bio ada
 *   prepare   close lab, and move the default off it    add bio, with the default (move.h)
 *   jobs      wait for them, or cancel them             hand the pending ones to bio, and wait
 *   delete    lab, once no job is left under it         the same, once slurmctld has bio
 *
 * Each step may be taken again, so whoever comes next finishes the work: the verb or the agent.
 * Functions that take an err are false if slurmdbd, slurmctld or the state folder failed.
 */
#ifndef STEWARD_REMOVAL_H
#define STEWARD_REMOVAL_H

#include "tools/write/move.h"

/* Records the removals. With had_lapsed, an association that has opened again is passed over. */
bool removal_begin(struct writer *writer, const struct site_assoc *assocs, size_t count,
                   bool cancels, bool had_lapsed, struct error *err);

/* The first step alone, which costs little more for many users than for one. Unless NULL, moves has
 * one item for each user. */
bool removal_prepare(struct writer *writer, const char *const *users, size_t count,
                     struct move *moves, struct error *err);

/* Takes all of the user's records as far as they can go now. Unless NULL, move gets the outcome of
 * the move that it names. *goes_on says that another call may get further before any job ends. */
bool removal_advance(struct writer *writer, const char *user, struct move *move, bool *goes_on,
                     struct error *err);

/* Whether the record waits for nothing that is up to the user or the admin. live is from slurmctld,
 * with the user's associations and their usage. */
bool removal_can_advance(const struct writer *writer, const struct site *live,
                         const struct removal_record *record);

/* What removal_resume keeps from call to call. Zeroed at first. */
struct resumption {
	size_t turn;              /* so that a record that is stuck does not starve the others */
	uint64_t none_in_version; /* of the record of ownership, which is long to walk */
};

/* For the agent: about a second of work on the whole journal. *only_waits says that the work got
 * nowhere, since all wait for jobs. slurmdbd is then asked nothing. */
bool removal_resume(struct writer *writer, struct resumption *resumption, bool *only_waits,
                    struct error *err);

#endif
