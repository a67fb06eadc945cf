/* The fields of a QOS that a site_qos holds as text or as a summary. */
#ifndef STEWARD_SLURM_QOS_FIELDS_H
#define STEWARD_SLURM_QOS_FIELDS_H

#include "common/site/site.h"
#include "tools/slurm/compat.h"

struct session;

/* Fills in the flags and what kinds of limit it has, from either daemon's record. */
void qos_fields_summarize(struct site *site, const slurmdb_qos_rec_t *record, struct site_qos *qos);

/* Once the site has the QOS of all these records, which end with NULL. */
void qos_fields_relate(struct site *site, void *const *records);

/* site_qos.settings, from slurmdbd's record. After all QOS have their names. */
const char *qos_settings_read(struct session *session, const slurmdb_qos_rec_t *record);

/* Into values for slurmdbd. Whatever only the present settings have is cleared. */
bool qos_settings_put(struct session *session, const char *present, const char *wanted,
                      slurmdb_qos_rec_t *values);
void qos_flags_put(const char *flags, slurmdb_qos_rec_t *values);

#endif
