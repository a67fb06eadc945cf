/* What enroll and move share. Each function prints its own error. */
#ifndef STEWARD_USER_VERB_H
#define STEWARD_USER_VERB_H

#include "common/access/user_list.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"

#define OPTION_USER_FILE                                                                           \
	{                                                                                          \
		"file", 0, "FILE", "the users in FILE, one a line; - is standard input"            \
	}

/* Adds the operands from this one on, and the users in --file. */
bool user_verb_gather(const struct invocation *call, size_t first_operand, struct user_list *users);

/* Mode=shadow makes every run a dry one. False under Mode=off. */
bool user_verb_may_run(const struct invocation *call, const struct admin_context *context,
                       bool *dry_run);

/* After a write that began at this clock_ms: lets slurmctld and the agent catch up. */
void user_verb_rest(int64_t began);

#endif
