/* The known users to whom a group line could give a better account than a plain job of theirs gets,
 * on some partition. */
#ifndef STEWARD_USERS_TO_RECHECK_H
#define STEWARD_USERS_TO_RECHECK_H

#include "common/snapshot/snapshot.h"

/* The caller frees the array. */
uid_t *users_to_recheck(const struct snapshot *snap, size_t *count);

#endif
