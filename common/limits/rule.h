/* Slurm's rule for which limits hold a job, as slurmctld/acct_policy.c applies it. This is the one
 * place that knows it. It allocates nothing, so the hook can ask it too.
 *
 * A job has two QOS: its partition's and its own. Take a job of ada's in account lab:
 *
 *   partition's QOS   MaxTRESPerUser=cpu=16  GrpJobs=100
 *   job's QOS         MaxTRESPerUser=cpu=4   LimitFactor=2
 *   ada in lab        GrpTRES=cpu=8          GrpJobs=1
 *   account lab       GrpTRES=cpu=32
 *
 * - The partition's QOS comes first, unless the job's has OverPartQOS. Of each limit, Slurm tests
 *   only the first QOS that sets it, even if the other is tighter: 16 CPUs, not 4.
 * - A QOS's limit replaces the same kind of limit on every association: 100 jobs, not 1.
 *   fields.def says which replaces which. MaxTRESPerUser replaces none.
 * - The first LimitFactor that is set scales some limits of the associations: 16 and 64 CPUs.
 * - A Grp limit is tested on the job's association and on each account above it. Any other is
 *   tested on the job's association only, which has inherited it.
 *
 * The hook keeps a QOS in a snapshot and everyone else in a site, so the rule reads it through a
 * function. With a site, use holders.h. */
#ifndef STEWARD_RULE_H
#define STEWARD_RULE_H

#include "common/site/field.h"
#include "common/site/tres.h"

/* A job's holders of limits, in the order in which Slurm tests them. */
enum limit_level { AT_FIRST_QOS, AT_SECOND_QOS, AT_ASSOC, AT_ACCOUNT_ABOVE, LIMIT_LEVELS };

/* The value that the QOS has, or AMOUNT_UNSET. */
typedef uint64_t qos_reader(const void *context, const void *qos, enum field field,
                            uint32_t tres_id);

struct rule_qos {
	const void *qos; /* NULL if the job or the partition has none */
	bool is_over_partition;
	double limit_factor; /* 0 if unset */
};

struct qos_order {
	qos_reader *read;
	const void *context;
	struct rule_qos at[AT_ASSOC];
	const void *job_qos;
};

/* Inline, since the hook asks for every job. */
static inline struct qos_order rule_order(qos_reader *read, const void *context,
                                          struct rule_qos of_partition, struct rule_qos of_job)
{
	if (of_job.qos == of_partition.qos)
		return (struct qos_order){read, context, {of_job}, of_job.qos};
	if (of_job.is_over_partition)
		return (struct qos_order){read, context, {of_job, of_partition}, of_job.qos};
	return (struct qos_order){read, context, {of_partition, of_job}, of_job.qos};
}

/* The value of whichever QOS Slurm tests, or AMOUNT_UNSET. */
uint64_t rule_of_qos(const struct qos_order *order, enum field field, uint32_t tres_id);

struct ruling {
	uint64_t value;      /* that Slurm tests; AMOUNT_UNSET if it passes over this limit */
	const void *by_qos;  /* the QOS that replaces or scales the limit, or NULL */
	enum field by_field; /* with which field: FIELD_LIMIT_FACTOR if it scales */
};

/* What Slurm makes of the value that the holder at this level has stored. */
struct ruling rule_apply(const struct qos_order *order, enum limit_level level, enum field field,
                         uint32_t tres_id, uint64_t stored);

#endif
