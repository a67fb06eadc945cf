/* A policy for a database that exists already. Pure. */
#ifndef STEWARD_IMPORT_H
#define STEWARD_IMPORT_H

#include "common/base/names.h"
#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/state/store.h"

struct import_input {
	struct site *database;      /* from slurmdbd, with all users */
	const struct store *owned;  /* a value that steward wrote goes unless the policy has it */
	const struct site *cluster; /* from slurmctld, for its partitions; may be NULL */
	const struct map *descriptions; /* by account: its Description, a newline and its
	                                   Organization; may be NULL */
	const struct view *in_force;    /* may be NULL; for what no database shows */
	bool names_cluster; /* in each line, since the file may serve other clusters too */
	bool has_totals;    /* steward keeps the site under CapScope=user already */
};

struct import {
	struct names lines;
	struct names left_out; /* what no line can say, as sentences */
	bool keeps_scope; /* the lines have CapScope=association, since totals would be a change */
};

struct import import_policy(const struct import_input *input);
void import_clear(struct import *import);

#endif
