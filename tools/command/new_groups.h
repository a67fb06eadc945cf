/* Whom the group lines of a policy would let in, beyond those of the one in force. */
#ifndef STEWARD_NEW_GROUPS_H
#define STEWARD_NEW_GROUPS_H

#include "common/policy/view.h"
#include "common/site/site.h"

/* site has the accounts. A sentence for each new line, which names at most most_named groups or
 * members. */
void new_groups_find(const struct view *view, const struct site *site, const char *state_folder,
                     size_t most_named, struct names *lines);

#endif
