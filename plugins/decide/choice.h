/* Which of a user's accounts can run a job, and which of those it gets. Pure and allocation-free.
 */
#ifndef STEWARD_CHOICE_H
#define STEWARD_CHOICE_H

#include "common/snapshot/snapshot.h"
#include "plugins/decide/request.h"

enum { MAX_JOB_PARTITIONS = 64, MAX_JOB_QOS = 16, MAX_JOB_RESERVATIONS = 16 };

/* A request's names, as rows of the snapshot. */
struct placement {
	const struct snapshot *snap;
	const struct user_row *user; /* NULL if unknown */
	uint32_t partitions[MAX_JOB_PARTITIONS], partition_count;
	uint32_t qos[MAX_JOB_QOS],
		qos_count;      /* none: each association's default. No exception QOS. */
	bool takes_default_qos; /* that of its partitions' lines, if it names none */
	uint32_t reservations[MAX_JOB_RESERVATIONS], reservation_count;
};

/* False if the request names what the snapshot lacks. Such a job is Slurm's to judge. */
bool placement_resolve(struct placement *place, const struct snapshot *snap,
                       const struct job_request *request);
const struct partition_row *placement_partition(const struct placement *place, uint32_t index);

/* The first QOS on the DefaultQOS lines of the job's partitions that the association holds and with
 * which the job can run on all of them; or NULL. Sets *index to the partition whose line has it. */
const uint32_t *placement_default_qos(const struct placement *place, const struct assoc_row *assoc,
                                      uint32_t *index);

/* The QOS that the job may run under with this association. */
const uint32_t *placement_qos(const struct placement *place, const struct assoc_row *assoc,
                              uint32_t *count);

/* The user's association that Slurm would use on that partition, or NULL. */
const struct assoc_row *choice_find_assoc(const struct placement *place, uint32_t account,
                                          uint32_t partition);

enum access {
	ACCESS_FULL,
	ACCESS_PARTIAL, /* Slurm accepts it, but some of its partitions would never run it */
	ACCESS_NOT_A_MEMBER,
	ACCESS_CLOSED, /* lapsed, blocked or being removed */
	ACCESS_BOUND_ELSEWHERE,
	ACCESS_SPLIT_BY_PARTITIONS, /* the list would need more than one association */
	ACCESS_PARTITION_DENIES,
	ACCESS_QOS_NOT_HELD,
	ACCESS_QOS_NEEDS_RESERVATION,
	ACCESS_QOS_DENIED,
	ACCESS_RESERVATION_DENIES,
};

static inline bool access_is_accepted(enum access access)
{
	return access == ACCESS_FULL || access == ACCESS_PARTIAL;
}

/* Whether the user has the association, and another QOS might get the job in. */
static inline bool access_depends_on_qos(enum access access)
{
	return access == ACCESS_QOS_NOT_HELD || access == ACCESS_QOS_NEEDS_RESERVATION ||
	       access == ACCESS_QOS_DENIED || access == ACCESS_RESERVATION_DENIES;
}

/* Sets *assoc, unless it is NULL, to the association that Slurm would use, if there is one. */
enum access choice_access(const struct placement *place, uint32_t account,
                          const struct assoc_row **assoc);

enum choice_reason {
	CHOICE_NONE,
	CHOICE_USER_LINE,
	CHOICE_PARTITION_LINE,
	CHOICE_SLURM_DEFAULT,
	CHOICE_ONLY_ONE,
	CHOICE_FIRST_OF_SEVERAL,
};

struct choice {
	enum choice_reason reason;
	uint32_t account;
	enum access access;            /* these two as choice_access gives them */
	const struct assoc_row *assoc; /* NULL with CHOICE_NONE */
};

/* For a job that names no account. Settles for ACCESS_PARTIAL only if no account has more. */
struct choice choice_make(const struct placement *place);

/* The DefaultAccount list of the user's or the partition's line, for the job's partition at index;
 * and the account that one of its items stands for, or ROW_NONE. */
text_ref choice_list(const struct placement *place, enum choice_reason reason, uint32_t index);
uint32_t choice_expand_item(const struct placement *place, struct span item);

/* Whether a job that is left without an account gets one that it can use. */
bool choice_default_works(const struct placement *place);

/* Steps through the user's accounts by name. *cursor starts at 0; ROW_NONE is the end. */
uint32_t choice_next_account(const struct placement *place, uint32_t *cursor);

#endif
