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
		const struct site_assoc *assoc = &site->assocs[i];
		const struct site_assoc *parent = assoc == top ? NULL : site_parent(site, assoc);

		if (parent) {
			links[i].next_sibling = links[parent - site->assocs].first_child;
			links[parent - site->assocs].first_child = assoc;
		}
	}
	return links;
}

const struct site_assoc **site_accounts_top_down(const struct site *site, const char *top,
                                                 size_t *count)
{
	const struct site_assoc *first = site_find_account(site, top), *assoc = first;
	const struct site_assoc **order = must_alloc(site->account_count + 1, sizeof(void *));
	struct links *links = link_accounts(site, first);

	for (*count = 0; assoc;) {
		const struct site_assoc *next = links[assoc - site->assocs].first_child;

		order[(*count)++] = assoc;
		for (; !next && assoc != first; assoc = site_parent(site, assoc))
			next = links[assoc - site->assocs].next_sibling;
		assoc = next;
	}
	free(links);
	return order;
}
