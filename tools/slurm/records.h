/* Turns libslurm's records into a site's rows. Both daemons send the same records. */
#ifndef STEWARD_SLURM_RECORDS_H
#define STEWARD_SLURM_RECORDS_H

#include "tools/slurm/controller.h"
#include "tools/slurm/lists.h"

/* slurmctld never tells slurmdbd's id of a TRES such as gres/gpu. So that sites from both daemons
 * agree, such a TRES has an id that follows from its name. */
uint32_t records_tres_id(const char *name);
void records_add_tres(struct site *site, const char *name);

/* From "cpu=4,mem=1.50G", as slurmctld describes nodes and jobs. */
const struct tres_set *records_named_tres(struct site *site, const char *text);

/* Each leaves the TRES limits, which the daemons spell differently, to the caller. */
struct site_qos records_qos(struct site *site, const slurmdb_qos_rec_t *record);
struct site_assoc records_assoc(struct site *site, const slurmdb_assoc_rec_t *record);

/* Fills in a row's two lists from one of ids: with their '+' and '-', or with those carried out. */
enum qos_form { QOS_AS_SET, QOS_IN_FORCE };
void records_qos_lists(struct site *site, compat_list ids, enum qos_form form,
                       struct site_assoc *row);

/* The users to ask for, of which "" stands for the accounts' rows. NULL asks for everyone, which
 * is also cheaper than a long list: keep only the rows that records_in_scope admits. */
compat_list records_user_filter(struct scratch *scratch, const struct scope *scope);
compat_list records_account_filter(struct scratch *scratch, const struct scope *scope);
struct map records_scope_users(const struct scope *scope);
bool records_in_scope(const struct scope *scope, const struct map *users, const char *user);

#endif
