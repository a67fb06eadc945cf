/* What "steward tree" shows about each account. */
#ifndef STEWARD_TREE_H
#define STEWARD_TREE_H

#include "common/access/standing.h"
#include "common/policy/inheritance.h"
#include "tools/report/output.h"

struct branch {
	const struct site_assoc *assoc; /* from slurmctld, with the use of all below it */
	const struct tres_table *tres;
	const struct branch *parent;      /* NULL for the first */
	const struct user_limits *limits; /* of a user who has no line */
	const struct investment **investments;
	size_t investment_count;
	size_t users;         /* in this very account */
	struct names access;  /* who is blocked or has lapsed in it, and then endings */
	struct names endings; /* of its group lines, soon */
};

struct tree {
	const struct site *site;
	struct limits *limits;
	struct branch *branches; /* each after its parent */
	size_t count;
	struct standings standings;
};

void tree_print_table(const struct tree *tree);

#endif
