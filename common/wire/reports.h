/* What the plugin tells the agent. Both run on one host, so the structs go as they are. */
#ifndef STEWARD_REPORTS_H
#define STEWARD_REPORTS_H

#include <stdint.h>

#include "common/base/error.h"
#include "plugins/decide/verdict.h"

/* Identifies one wait of one user for enrollment. The agent's answer counts for that wait alone.
 * The lower 32 bits are its start, by clock_ms. The hook never uses the three values below. */
typedef uint64_t wait_id_t;

/* The user has asked the agent for enrollment before sending a job. */
#define WAIT_ID_CLIENT ((wait_id_t)0)
/* No job waits: the agent checks whether a known user is due another account. */
#define WAIT_ID_RECHECK ((wait_id_t)1)
/* An interactive federated job, which Slurm cannot send again. Its user is told the outcome. */
#define WAIT_ID_SIBLING ((wait_id_t)2)

/* A job found no association. */
struct miss {
	wait_id_t wait_id;
	uint32_t uid;
	uint32_t gid; /* unless 0, the job has an account, but this may be a new primary group */
	uint32_t sibling_job_id; /* unless 0, a job that another cluster has sent */
	char account[NEED_SIZE]; /* "": any */
	char partitions[NEED_SIZE], qos[NEED_SIZE], reservation[NEED_SIZE];
};

enum event_kind { EVENT_REFUSED, EVENT_ADVISED, EVENT_SHADOWED };

/* For slurmctld's log and the audit log. The strings have been defused. */
struct event {
	uint32_t kind, uid;
	uint32_t sibling_job_id; /* unless 0, a federated job whose user has not heard this */
	char user[64];           /* "" if Slurm does not know the uid */
	char policy_line[NEED_SIZE];
	char message[MESSAGE_SIZE];
};

/* As it stands in slurmctld's log. */
struct error event_line(const struct event *event);

enum counter {
	COUNTER_JOBS,
	COUNTER_ACCOUNTS_CHOSEN,
	COUNTER_RETRIES,
	COUNTER_ADVISED,
	COUNTER_REFUSED,
	COUNTER_DROPPED, /* misses and events that found their queue full */
	COUNTER_AGENT_STARTS,
	COUNTER_COUNT,
};

/* Since slurmctld loaded the plugin. */
struct counters {
	uint64_t values[COUNTER_COUNT];
};

#endif
