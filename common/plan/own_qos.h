/* The QOS that steward keeps. QOS are shared by all clusters, so it changes no others. */
#ifndef STEWARD_OWN_QOS_H
#define STEWARD_OWN_QOS_H

#include "common/plan/value.h"
#include "common/policy/view.h"

/* steward-CLUSTER-PARTITION or, for a NULL partition, steward-CLUSTER. */
struct label own_qos_name(const char *cluster, const char *partition);
bool own_qos_is(const char *cluster, const char *qos);

/* The line for which a partition needs a QOS of its own, or NULL. */
const struct origin *own_qos_cause(const struct view *view, const char *partition);

#endif
