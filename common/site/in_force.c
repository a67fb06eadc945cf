#include "common/site/in_force.h"

#include <stdlib.h>

#include "common/site/qos_list.h"
#include "common/site/walk.h"

static void inherit(struct site *site, struct site_assoc *rows, size_t at)
{
	const struct site_assoc *parent = site_parent(site, &site->assocs[at]);
	const struct site_assoc above = parent ? rows[parent - site->assocs] : site_assoc_blank();
	struct site_assoc *row = &rows[at];

	if (row->max_jobs == COUNT_UNSET)
		row->max_jobs = above.max_jobs;
	if (row->max_submit_jobs == COUNT_UNSET)
		row->max_submit_jobs = above.max_submit_jobs;
	if (!row->default_qos)
		row->default_qos = above.default_qos;
	row->qos = qos_list_in_force(site, above.qos, row->qos);
}

struct site_assoc *site_rows_in_force(struct site *stored)
{
	struct site_assoc *rows = must_alloc(stored->assoc_count, sizeof(*rows));
	size_t count;
	const struct site_assoc **accounts = site_accounts_top_down(stored, "root", &count);

	for (size_t i = 0; i < stored->assoc_count; i++)
		rows[i] = stored->assocs[i];
	for (size_t i = 0; i < count; i++)
		inherit(stored, rows, (size_t)(accounts[i] - stored->assocs));
	for (size_t i = stored->account_count; i < stored->assoc_count; i++)
		inherit(stored, rows, i);
	free(accounts);
	return rows;
}
