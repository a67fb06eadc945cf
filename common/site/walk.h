/* Walks the tree of accounts. */
#ifndef STEWARD_WALK_H
#define STEWARD_WALK_H

#include "common/site/site.h"

/* The associations of top and all accounts below it, depth first, siblings by name. The caller
 * frees the array. It is empty if there is no such account. */
const struct site_assoc **site_accounts_top_down(const struct site *site, const char *top,
                                                 size_t *count);

#endif
