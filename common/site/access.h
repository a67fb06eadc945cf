/* Which accounts and QOS a partition or reservation lets in, as the site's Slurm version decides.
 */
#ifndef STEWARD_ACCESS_H
#define STEWARD_ACCESS_H

#include "common/site/site.h"

bool access_partition_account(const struct site *site, const struct site_partition *partition,
                              const char *account);
bool access_partition_qos(const struct site_partition *partition, const char *qos);

/* Judges the account alone. Whether the user is let in does not depend on which account is chosen.
 */
bool access_reservation_account(const struct site *site, const struct site_reservation *reservation,
                                const char *account);

bool access_reservation_qos(const struct site_reservation *reservation, const char *qos);
/* Whether root may use any reservation. */
bool access_root_is_exempt(const struct site *site);

/* False for a QOS that only partitions may have. */
bool access_job_qos(const struct site *site, const struct site_qos *qos);

/* The QOS of a job that names none. assoc is from slurmctld. */
const char *access_default_qos(const struct site *site, const struct site_assoc *assoc);

#endif
