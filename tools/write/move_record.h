/* The store of unfinished moves. It is changed under the writer's lock. */
#ifndef STEWARD_MOVE_RECORD_H
#define STEWARD_MOVE_RECORD_H

#include "tools/write/move.h"

/* NULL on failure. */
struct store *move_record_open(const struct writer *writer, struct error *err);

/* Takes the writer's lock first. */
struct store *move_record_lock(struct writer *writer, struct error *err);
/* Commits if all went well so far, and passes that on. record may be NULL. */
bool move_record_unlock(struct writer *writer, struct store *record, bool well, struct error *err);

/* Keeps a move that is switching or draining, and drops any other. */
void move_record_put(struct store *record, const struct move *move);

/* Fills in found, which the caller clears, if the user is being moved out of this account. */
bool move_record_find(const struct store *record, const char *user, const char *from,
                      struct move *found);

/* The caller clears each, and frees the array. */
struct move *move_record_list(const struct store *record, size_t *count);

/* Takes the stage from the record. False if someone else has ended the move or changed its aim. */
bool move_record_follow(const struct store *record, struct move *move);

/* The user's rows in one account, which stand together. */
const struct site_assoc *move_rows_in(const struct site *site, const char *user,
                                      const char *account, size_t *count);

bool move_is_default(const struct site *site, const char *user, const char *account);
/* Whether each old row has a new one, for the same partition. */
bool move_has_counterparts(const struct site *site, const struct move *move);
/* The same, and the old account is not the default. */
bool move_is_switched(const struct site *site, const struct move *move);

#endif
