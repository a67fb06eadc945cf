/* The budgets that stop jobs, from site->balances, with the words for each. */
#ifndef STEWARD_SNAPSHOT_BUDGETS_H
#define STEWARD_SNAPSHOT_BUDGETS_H

#include "common/site/site.h"
#include "common/snapshot/packer.h"

/* With those of the accounts above. */
struct rows budgets_pack_account(struct packer *packer, const struct site *site,
                                 const struct site_assoc *account);
struct rows budgets_pack_user(struct packer *packer, const struct site *site, const char *user);

#endif
