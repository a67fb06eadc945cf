/* The fields of fields.def in libslurm's records: read from either daemon's, and put into one for
 * slurmdbd. */
#ifndef STEWARD_SLURM_VALUES_H
#define STEWARD_SLURM_VALUES_H

#include "common/site/value.h"
#include "tools/slurm/session.h"

/* slurmdbd spells TRES with ids of its own, which db has. A NULL db stands for slurmctld. site has
 * its TRES, and for an association its QOS. The lists of QOS are left to records.c. */
void values_read_assoc(struct site *site, const struct database *db,
                       const slurmdb_assoc_rec_t *record, struct site_assoc *assoc);
void values_read_qos(struct site *site, const struct database *db, const slurmdb_qos_rec_t *record,
                     struct site_qos *qos);

/* From slurmdbd's "1=32,1001=4". Leaves out energy, which would give each job a set of its own. */
const struct tres_set *values_read_job_tres(struct site *site, const struct database *db,
                                            const char *text);

/* slurmctld's arrays are in the order of the site's TRES. Zero is a limit, but not a use. */
const struct tres_set *values_read_array(struct site *site, const uint64_t *array, bool keep_zero);

/* After session_names. Each fails on a TRES or QOS that slurmdbd lacks. An association's parent,
 * lists of QOS and standing as the default need requests of their own, and are left to the caller.
 */
bool values_put_assoc(struct session *session, const struct setting *value,
                      slurmdb_assoc_rec_t *record);
bool values_put_qos(struct session *session, const struct setting *value,
                    slurmdb_qos_rec_t *record);

#endif
