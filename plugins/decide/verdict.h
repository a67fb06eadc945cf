/* What the hook is to do with one request. */
#ifndef STEWARD_VERDICT_H
#define STEWARD_VERDICT_H

#include <stdbool.h>

enum { MESSAGE_SIZE = 512, NEED_SIZE = 256, QOS_LIST_SIZE = 1024 };

enum action {
	ACTION_PASS,
	ACTION_ASK_AGENT, /* the policy may grant what is missing; else as ACTION_ADVISE */
	ACTION_ADVISE,    /* pass with the message: if it is true, Slurm refuses */
	ACTION_REFUSE_AMBIGUOUS,
	ACTION_REFUSE_OVERSIZE,
	ACTION_REFUSE_CLOSED,
	ACTION_REFUSE_QOS,    /* no one QOS is sure to be right for the job */
	ACTION_PEND_OVERSIZE, /* pass, with the message in AdminComment */
};

struct verdict {
	enum action action;
	const char *account;        /* to charge in place of the default, or NULL */
	char qos[QOS_LIST_SIZE];    /* in place of the job's own, unless it is empty */
	uint32_t time_limit;        /* for a job that has none; 0 leaves that to Slurm */
	char message[MESSAGE_SIZE]; /* may hold the user's text as it was typed */
	const char *policy_line;    /* behind a refusal, or NULL */
	char partitions[NEED_SIZE]; /* for ACTION_ASK_AGENT: where the job would go */
	bool is_closed;   /* the job is refused at any freshness, unless the agent opens a way */
	bool has_new_gid; /* it may mean a new primary group, and with it another default account */
	bool wants_recheck; /* the job goes on, but a group line could give a better account */
};

#endif
