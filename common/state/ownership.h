/* The record of which values steward wrote, one entry for each value and TRES. It is written
 * ahead: ownership_intend and store_commit come before the write to slurmdbd, and
 * ownership_settle after it is read back. An intent that was never settled counts for the old
 * value and the new one until the next plan settles it. Callers hold the writer's lock from
 * before they read the association. */
#ifndef STEWARD_OWNERSHIP_H
#define STEWARD_OWNERSHIP_H

#include "common/site/value.h"
#include "common/state/store.h"

/* Keys that are not for a value. This one is set once a plan has rebuilt a lost record. */
#define OWNERSHIP_REBUILT "rebuilt"
/* Set from the intent to change an inherited value until slurmctld has it on every association. */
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

/* For the planner, which works on the entries themselves. The caller frees the key. */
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

/* A limit of 0 that closes or blocks an association may replace a value set by hand. Its entry then
 * has "=" and that value as its original, so that the value can come back. by_hand is
 * AMOUNT_UNSET if there was none. */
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

/* A copy of an association from slurmdbd without the values that steward wrote. Sets are interned
 * in site.
 */
struct site_assoc ownership_hand_set(const struct store *owned, struct site *site,
                                     const struct site_assoc *assoc);

#endif
