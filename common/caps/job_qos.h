/* What one of steward's partition QOS would do to the site's own job QOS. Slurm tests the
 * partition's limit in place of the job QOS's, even where the job QOS's is tighter. The cure is
 * always OverPartQOS on the job QOS, which only the admin may set. */
#ifndef STEWARD_JOB_QOS_H
#define STEWARD_JOB_QOS_H

#include "common/policy/pools.h"
#include "common/site/value.h"

/* A pause is a QOS with a limit of 0 that no job can meet. Portals hand one out to stop an account.
 */
bool job_qos_is_pause(const struct site_qos *qos);
/* Whether its jobs would run all the same, on a partition that has partition_qos. */
bool job_qos_pause_is_cancelled(const struct site_qos *qos, const struct site_qos *partition_qos);

/* The job QOS in use whose own value Slurm would pass over if the pool's QOS had this field.
 * A NULL pool stands for the cluster's QOS. Pauses are left to the hook. The caller
 * frees the array, which ends with NULL. */
const struct site_qos **job_qos_replaced(const struct site *site, const struct site *cluster,
                                         const struct pool *pool, enum field field,
                                         uint32_t tres_id);

/* Adds a line, with the cure, for each such QOS whose own value is tighter than this one. */
void job_qos_cancelled(const struct site *site, const struct site *cluster, const struct pool *pool,
                       const struct setting *value, struct names *clauses);

/* The command that sets the flag, after each looser limit that the flag would free. The caller
 * frees it. */
char *job_qos_cure(const struct site *site, const struct site *cluster, const struct site_qos *qos);

#endif
