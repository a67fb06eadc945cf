#include "common/site/walk.h"

#include <stdlib.h>

struct links {
	const struct site_assoc *first_child, *next_sibling;
};

/* top gets no parent, so that a tree read in the middle of a change cannot loop. */
static struct links *link_accounts(const struct site *site, const struct site_assoc *top)
{
	struct links *links = must_alloc(site->account_count + 1, sizeof(*links));

	for (size_t i = site->account_count; i--;) {
		const struct site_assoc *row = &site->assocs[i];
		const struct site_assoc *parent = row == top ? NULL : site_parent(site, row);

		if (parent) {
			links[i].next_sibling = links[parent - site->assocs].first_child;
			links[parent - site->assocs].first_child = row;
		}
	}
	return links;
}

const struct site_assoc **site_accounts_top_down(const struct site *site, const char *top,
                                                 size_t *count)
{
	const struct site_assoc *first = site_find_account(site, top), *row = first;
	const struct site_assoc **order = must_alloc(site->account_count + 1, sizeof(void *));
	struct links *links = link_accounts(site, first);

	for (*count = 0; row;) {
		const struct site_assoc *next = links[row - site->assocs].first_child;

		order[(*count)++] = row;
		for (; !next && row != first; row = site_parent(site, row))
			next = links[row - site->assocs].next_sibling;
		row = next;
	}
	free(links);
	return order;
}
