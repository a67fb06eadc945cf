/* What follows from a QOS's fields. */
#ifndef STEWARD_QOS_H
#define STEWARD_QOS_H

#include "common/site/site.h"

#define QOS_OVER_PARTITION "OverPartQOS"

bool qos_is_over_partition(const struct site_qos *qos);
bool qos_is_relative(const struct site_qos *qos);    /* its limits are percentages */
double qos_limit_factor(const struct site_qos *qos); /* 1 if unset */
double qos_usage_factor(const struct site_qos *qos); /* likewise, and for NULL */
/* What Slurm multiplies a job's time limit by before it tests a limit. qos may be NULL. */
double qos_time_factor(const struct site_qos *qos);

/* Whether it has a limit that counts in this way. */
bool qos_has_limit(const struct site_qos *qos, enum on_qos counting);

/* An exception QOS that has no values of its own, and no id yet. It shares the original's strings.
 */
struct site_qos qos_copy(const struct site_qos *original, const char *name);

/* But for their descriptions. */
bool qos_same_values(const struct site_qos *a, const struct site_qos *b);

/* Once the site has all its QOS: sets is_preemptee, is_exception and original on each. */
void qos_relate(struct site *site);

#endif
