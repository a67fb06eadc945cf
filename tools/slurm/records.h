/* Turns libslurm's records into a site's associations, QOS and TRES. Both daemons send the same
 * records. */
#ifndef STEWARD_SLURM_RECORDS_H
#define STEWARD_SLURM_RECORDS_H

#include "tools/slurm/controller.h"
#include "tools/slurm/request.h"

/* slurmctld never tells slurmdbd's id of a TRES such as gres/gpu. So that sites from both daemons
 * agree, such a TRES has an id that follows from its name. */
uint32_t records_tres_id(const char *name);
void records_add_tres(struct site *site, const char *name);

/* From "cpu=4,mem=1.50G", as slurmctld describes nodes and jobs. */
const struct tres_set *records_named_tres(struct site *site, const char *text);

/* db is slurmdbd's connection, or NULL for slurmctld's records. records end with NULL. A list of
 * QOS from slurmdbd keeps its '+' and '-', and one from slurmctld has those carried out. */
struct database;
void records_add_qos(struct site *site, const struct database *db, void *const *records);
struct site_assoc records_assoc(struct site *site, const struct database *db,
                                const slurmdb_assoc_rec_t *record);

/* The users to ask for, of which "" stands for the accounts' associations. NULL asks for everyone,
 * which is also cheaper than a long list: keep only the associations that records_in_scope admits.
 */
compat_list records_user_filter(struct scratch *scratch, const struct scope *scope);
compat_list records_account_filter(struct scratch *scratch, const struct scope *scope);
/* One of that many filters which together have all the accounts. Neighbors by name tend to be of a
 * size, so they go into different parts. */
compat_list records_part_of(struct scratch *scratch, const struct names *accounts, size_t part,
                            size_t parts);
struct map records_scope_users(const struct scope *scope);
bool records_in_scope(const struct scope *scope, const struct map *users, const char *user);

#endif
