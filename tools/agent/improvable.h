/* The known users to whom a group line could give a better account than a plain job of theirs gets,
 * on some partition. */
#ifndef STEWARD_IMPROVABLE_H
#define STEWARD_IMPROVABLE_H

#include "common/hook/snapshot.h"

/* The caller frees the array. */
uid_t *improvable_users(const struct snapshot *snap, size_t *count);

#endif
