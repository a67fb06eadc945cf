/* What enroll, move and remove share. */
#ifndef STEWARD_USER_VERB_H
#define STEWARD_USER_VERB_H

#include "common/access/user_list.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/write/move.h"

#define OPTION_USER_FILE                                                                           \
	{                                                                                          \
		"file", 0, "FILE", "the users in FILE, one a line; - is standard input"            \
	}

struct user_verb {
	const struct invocation *call;
	size_t first_user; /* among the operands */
	struct user_list users;
	struct admin_context context;
	bool dry_run; /* by --dry-run, or by Mode=shadow */
};

/* Whether there are operands for users, a --file or a --group. */
bool user_verb_names_users(const struct user_verb *verb);

/* Gathers the users, opens the context and, unless the policy has Mode=off, calls act. */
enum exit_status user_verb_run(struct user_verb *verb,
                               enum exit_status (*act)(const struct user_verb *verb));

/* Draws the progress bar. False once the admin has interrupted. */
bool user_verb_progress(size_t done, size_t total, struct error *err);

/* Takes these users' recorded removals and moves as far as they go without waiting for jobs. Unless
 * NULL, moves has one item for each user. */
bool user_verb_advance(const struct user_verb *verb, const struct names *users, struct move *moves,
                       struct error *err);

#endif
