/* Slurm's rule (see rule.h) for the associations and QOS of a site: which of them hold a job, and
 * at what value. Needs no job and no usage, and allocates nothing. */
#ifndef STEWARD_HOLDERS_H
#define STEWARD_HOLDERS_H

#include "common/site/value.h"

/* Where a job runs. Each member may be NULL; without a site, no account above assoc is tested.
 * assoc must have what it inherits, as slurmctld and site_assocs_in_force give it. */
struct job_holders {
	const struct site *site;
	const struct site_assoc *assoc;
	const struct site_qos *partition_qos, *job_qos;
};

/* One limit of one holder. */
struct tested_limit {
	enum field field;
	uint32_t tres_id; /* 0 for a limit on jobs or time */
	struct holder holder;
	uint64_t stored; /* from slurmdbd, a percentage if the holder is a Relative QOS */
	uint64_t value;  /* that Slurm tests; AMOUNT_UNSET if it tests none here */
	const struct site_qos *by_qos; /* the QOS that replaces or scales it, or NULL */
	enum field by_field;           /* with which field: FIELD_LIMIT_FACTOR if it scales */
	size_t depth;                  /* for limit_next: how many accounts it has gone up */
};

/* holder is one of the two QOS, the job's association or an account above it. by_qos names a QOS
 * that would replace the limit even if the holder sets none. */
struct tested_limit limit_tested(const struct job_holders *job, struct holder holder,
                                 enum field field, uint32_t tres_id);

/* The limit of whichever QOS Slurm tests. Its holder is empty if neither sets it. */
struct tested_limit limit_of_qos(const struct job_holders *job, enum field field, uint32_t tres_id);

/* Steps through the holders that Slurm tests for one field and TRES: a QOS, or else the association
 * and the accounts above it. Start with only field and tres_id set. */
bool limit_next(const struct job_holders *job, struct tested_limit *limit);

#endif
