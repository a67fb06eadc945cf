/* The record of which values steward wrote, one entry for each value and TRES. It is written
 * ahead: ownership_intend and store_commit come before the write to slurmdbd, and
 * ownership_settle after it is read back. An intent that was never settled counts for the old
 * value and the new one until the next plan settles it. Callers hold the writer's lock from
 * before they read the row. */
#ifndef STEWARD_OWNERSHIP_H
#define STEWARD_OWNERSHIP_H

#include "common/site/value.h"
#include "common/state/store.h"

/* Stands in a record that was rebuilt after a loss. */
#define OWNERSHIP_REBUILT "rebuilt"
/* Stands from the intent to change an inherited value until slurmctld has it on every row. */
#define OWNERSHIP_SPREADING "spreading"
/* Where slurmdbd's transaction log stood when the record was last committed, and from where on
 * steward may have written without this record: see tools/write/restore.h. */
#define OWNERSHIP_POSITION "txn"
#define OWNERSHIP_UNWATCHED "unwatched"
/* Stands while the owner of some value is unsure. Holds the ids of associations, with commas, that
 * steward may have added for a group without a record of that. */
#define OWNERSHIP_UNSURE "unsure"

/* A limit on the TRES "pages" that no job can reach. steward sets and clears it to make slurmdbd
 * send a list of TRES again, so it is steward's by its value, wherever a kill or a backup left it.
 */
#define OWNERSHIP_PAGES_PROBE ((uint64_t)INT64_MAX)

struct store *ownership_create(const char *state_folder);

/* An entry, for the planner. The key is for the caller to free. */
char *ownership_key(struct holder holder, const struct setting *value);
/* Whether the entry, which may be NULL, says that steward wrote this value. */
bool ownership_entry_covers(const char *entry, const struct setting *value);
/* What stood there before steward wrote; NULL if nothing did. The caller frees it. */
char *ownership_entry_original(const char *entry);
/* A settled entry, for the caller to free. original may be NULL. */
char *ownership_entry_make(const struct setting *value, const char *original);

/* Whether steward wrote the value, which is the one that the holder has now. */
bool ownership_covers(const struct store *owned, struct holder holder, const struct setting *value);

/* steward is about to replace before with after. Unless NULL, original is what a later release
 * of the value will bring back. */
void ownership_intend(struct store *owned, struct holder holder, const struct setting *before,
                      const struct setting *after, const char *original);
/* found was read back after the write. */
void ownership_settle(struct store *owned, struct holder holder, const struct setting *found);

/* A 0 that closes or blocks a row (zeros.c) has an original of its own form, which holds the value
 * that an admin had set there, or AMOUNT_UNSET. */
struct zero_record {
	bool closes; /* the value is such a 0 */
	uint64_t by_hand;
};
struct label ownership_zero_original(uint64_t by_hand);
struct zero_record ownership_zero(const struct store *owned, struct holder holder,
                                  const struct setting *value);

/* The record does not cover the value, but slurmdbd's log says that SlurmUser wrote it. original is
 * as for ownership_intend. */
void ownership_note_unsure(struct store *owned, struct holder holder, const struct setting *value,
                           const char *original);
bool ownership_entry_is_unsure(const char *entry, const struct setting *value);
bool ownership_is_unsure(const struct store *owned, struct holder holder,
                         const struct setting *value);
/* The admin's answer for all such values: they are steward's, or were set by hand. */
void ownership_resolve_unsure(struct store *owned, bool are_ours);

/* A copy of a row from slurmdbd without the values that steward wrote. Sets are interned in site.
 */
struct site_assoc ownership_hand_set(const struct store *owned, struct site *site,
                                     const struct site_assoc *assoc);

#endif
