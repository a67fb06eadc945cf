/* The record of every association that steward has seen. One that was seen and is gone was removed
 * by an admin, even if that happened while the agent was away. */
#ifndef STEWARD_SEEN_H
#define STEWARD_SEEN_H

#include "common/site/site.h"
#include "common/state/store.h"

struct store *seen_create(const char *state_folder);

void seen_note(struct store *seen, const struct site_assoc *assocs, size_t count);
/* Notes them, and commits if any is new. */
bool seen_record(struct store *seen, const struct site_assoc *assocs, size_t count,
                 struct error *err);
/* After a restore of the database, slurmctld keeps associations that slurmdbd has lost. Until the
 * two agree again, seen_record notes nothing. The caller commits. */
void seen_pause(struct store *seen, bool pauses);

/* Whether the user was ever in the account or, for NULL, whether it ever existed; whether they had
 * this very association. partition may be NULL. */
bool seen_has_account(const struct store *seen, const char *user, const char *account);
bool seen_has_assoc(const struct store *seen, const char *user, const char *account,
                    const char *partition);

/* Whether the user's associations in this account were removed only because they had lapsed. Such a
 * removal keeps nobody out whom a group line names later. */
void seen_note_lapse(struct store *seen, const char *user, const char *account, bool had_lapsed);
bool seen_had_lapsed(const struct store *seen, const char *user, const char *account);
/* For the users and accounts of these associations. */
void seen_copy_lapses(struct store *to, const struct store *from, const struct site_assoc *assocs,
                      size_t count);

/* Sorted. */
struct names seen_accounts_of(const struct store *seen, const char *user);

#endif
