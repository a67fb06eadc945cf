/* A cap QOS is a copy of a job QOS that also carries a user's totals. Its name,
 * steward-CLUSTER[[.POOL].SUBJECT].ORIGINAL, is the only record of what it is, so it needs no state
 * file and survives any restore. A part that is too long for slurmdbd is cut, and ends in a hash.
 */
#ifndef STEWARD_CAP_QOS_NAME_H
#define STEWARD_CAP_QOS_NAME_H

#include "common/site/site.h"

struct qos_name {
	char text[42 + 1]; /* slurmdbd tells names apart by their first 42 bytes */
};

/* subject may be empty. A variant other than 0 gives another name for the same subject. */
struct qos_name cap_qos_name(const char *cluster, const char *subject, uint64_t variant,
                             const char *original);

struct qos_name cap_qos_name_in_pool(const char *cluster, const char *pool, const char *subject,
                                     uint64_t variant, const char *original);

/* Whether a cap QOS is for this pool; or for NULL, for none. */
bool cap_qos_is_for_pool(const char *cluster, const struct site_qos *copy, const char *pool);

/* Sets is_cap and original on each of the site's QOS. */
void cap_qos_recognize(struct site *site);

#endif
