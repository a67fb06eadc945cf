/* An exception QOS is a copy of a job QOS that also carries a user's own values. Its name,
 * steward-CLUSTER[.POOL].SUBJECT.ORIGINAL, is the only record of what it is, so it needs no state
 * file and survives any restore. A part that is too long for slurmdbd is cut, and ends in a hash.
 * Format 1 also has copies with no subject, and cuts every original to 12 characters. */
#ifndef STEWARD_EXCEPTION_NAME_H
#define STEWARD_EXCEPTION_NAME_H

#include "common/site/site.h"

struct qos_name {
	char text[42 + 1]; /* slurmdbd tells names apart by their first 42 bytes */
};

/* pool may be NULL. A variant other than 0 gives another name for the same subject. */
struct qos_name exception_name(const char *cluster, const char *pool, const char *subject,
                               uint64_t variant, const char *original);

/* What the name of a copy has besides the cluster and the original. */
enum exception_scope { EXCEPTION_NO_SUBJECT, EXCEPTION_ON_CLUSTER, EXCEPTION_IN_POOL };
enum exception_scope exception_scope(const struct site_qos *copy);

/* Sets is_exception and original on each of the site's QOS. */
void exception_recognize(struct site *site);

#endif
