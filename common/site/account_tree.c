#include "common/site/account_tree.h"

#include <stdlib.h>

#include "common/site/qos_list.h"
#include "common/site/value.h"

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

void site_inherit(struct site *site, struct site_assoc *assoc, const struct site_assoc *above)
{
	const char *own_qos = assoc->qos;

	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = above}, &value);) {
		const struct setting own =
			value_read((struct holder){.assoc = assoc}, value.field, value.tres_id);

		if (field_is_inherited(value.field) && value.field != FIELD_QOS &&
		    !value_is_set(&own))
			value_put_assoc(site, assoc, &value);
	}
	assoc->qos = qos_list_in_force(site, above ? above->qos : NULL, own_qos);
}

static void inherit(struct site *site, struct site_assoc *assocs, size_t at)
{
	const struct site_assoc *parent = site_parent(site, &site->assocs[at]);

	site_inherit(site, &assocs[at], parent ? &assocs[parent - site->assocs] : NULL);
}

struct site_assoc *site_assocs_in_force(struct site *stored)
{
	struct site_assoc *assocs = must_alloc(stored->assoc_count, sizeof(*assocs));
	size_t count;
	const struct site_assoc **accounts = site_accounts_top_down(stored, "root", &count);

	for (size_t i = 0; i < stored->assoc_count; i++)
		assocs[i] = stored->assocs[i];
	for (size_t i = 0; i < count; i++)
		inherit(stored, assocs, (size_t)(accounts[i] - stored->assocs));
	for (size_t i = stored->account_count; i < stored->assoc_count; i++)
		inherit(stored, assocs, i);
	free(accounts);
	return assocs;
}
