/* The tree of accounts, and the values that Slurm hands down it: slurmdbd stores only what is set
 * on an association itself, and slurmctld shows it with what it inherits. */
#ifndef STEWARD_ACCOUNT_TREE_H
#define STEWARD_ACCOUNT_TREE_H

#include "common/site/site.h"

/* The associations of top and all accounts below it, depth first, siblings by name. The caller
 * frees the array. It is empty if there is no such account. */
const struct site_assoc **site_accounts_top_down(const struct site *site, const char *top,
                                                 size_t *count);

/* The associations of a site from slurmdbd as slurmctld should have them, with what each inherits,
 * in the same order. Lists are interned in stored. The caller frees the array. */
struct site_assoc *site_assocs_in_force(struct site *stored);

/* Gives an association what it inherits. above is its parent with the values in force, or NULL for
 * root. */
void site_inherit(struct site *site, struct site_assoc *assoc, const struct site_assoc *above);

#endif
