/* The QOS that steward keeps for partitions to name. QOS are shared by all clusters, so it changes
 * no others.
 *
 * Cluster c1's pool gpu and cluster c1-gpu would both have steward-c1-gpu. Whichever gives way
 * takes the second form, with two dashes, and keeps it for as long as that QOS exists. */
#ifndef STEWARD_OWN_QOS_H
#define STEWARD_OWN_QOS_H

#include "common/site/value.h"

enum own_qos_form { OWN_QOS_USUAL, OWN_QOS_APART };

/* steward-CLUSTER-POOL or, for a NULL pool, steward-CLUSTER. */
struct label own_qos_spell(enum own_qos_form form, const char *cluster, const char *pool);
/* The pool in a name of either form: "" for none, and NULL if the name is not of that shape.
 */
const char *own_qos_pool(const char *cluster, const char *qos);

/* These two go by the QOS that the site has. */
struct label own_qos_name(const struct site *site, const char *pool);
bool own_qos_is(const struct site *site, const char *qos);

#endif
