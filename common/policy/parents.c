#include "common/policy/parents.h"

#include <strings.h>

static bool is_root(const char *account)
{
	return strcasecmp(account, "root") == 0;
}

static const char *parent_by_line(const struct view *view, const char *account)
{
	const struct rules *rules = rules_find(&view->accounts, account);

	return rules ? rules->parent.text : NULL;
}

/* The loop ends, since a policy with a cycle of Parent lines does not load. */
static bool will_exist(const struct view *view, const struct site *tree, const char *account)
{
	while (account && !is_root(account) && !site_find_account(tree, account))
		account = parent_by_line(view, account);
	return account != NULL;
}

static const char *next_above(const struct view *view, const struct site *tree, const char *account)
{
	const char *wanted = parent_by_line(view, account);
	const struct site_assoc *assoc = site_find_account(tree, account);

	if (is_root(account))
		return NULL;
	if (wanted && will_exist(view, tree, wanted))
		return wanted;
	return assoc ? assoc->parent : NULL;
}

enum parent_fault parent_fault(const struct view *view, const struct site *tree,
                               const char *account)
{
	const char *above = parent_by_line(view, account);

	if (!above)
		return PARENT_HOLDS;
	if (is_root(account))
		return PARENT_OF_ROOT;
	if (!will_exist(view, tree, above))
		return parent_by_line(view, above) ? PARENT_WAITS : PARENT_MISSING;
	for (size_t left = tree->account_count + view->accounts.count + 1; above; left--) {
		if (strcasecmp(above, account) == 0)
			return PARENT_MAKES_CYCLE;
		if (!left)
			return PARENT_WAITS;
		above = next_above(view, tree, above);
	}
	return PARENT_HOLDS;
}
