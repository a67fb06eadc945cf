#include "common/access/removals.h"

#include <strings.h>

#include "common/access/seen.h"

#define WAY_BACK ", and only \"steward enroll\" brings that back"

/* Someone who was taken out of an account does not get back in through another partition. */
static bool was_removed(const struct grant_query *query, const struct grant *grant)
{
	const char *user = query->identity->name;
	size_t count;
	const struct site_assoc *rows = site_user_assocs(query->site, user, &count);

	if (site_find_assoc(query->site, user, grant->account, grant->partition) ||
	    seen_had_lapsed(query->seen, user, grant->account))
		return false;
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(rows[i].account, grant->account) == 0)
			return seen_has_row(query->seen, user, grant->account, grant->partition);
	return seen_has_account(query->seen, user, grant->account);
}

/* An AccountName line with a Parent is the admin's own word that the account is to exist. */
static bool account_was_removed(const struct grant_query *query, const char *account)
{
	const struct rules *rules = rules_find(&query->view->accounts, account);

	return !site_find_account(query->site, account) && !(rules && rules->parent.text) &&
	       seen_has_account(query->seen, NULL, account);
}

static bool undoes_nothing(const struct grant_query *query, const struct grant *grant,
                           struct error *why_not)
{
	if (account_was_removed(query, grant->account))
		return error_set(why_not, "an admin removed account %s" WAY_BACK, grant->account);
	return !was_removed(query, grant) ||
	       error_set(why_not, "an admin removed them from account %s%s%s" WAY_BACK,
	                 grant->account, grant->partition ? " on partition " : "",
	                 grant->partition ? grant->partition : "");
}

/* Whoever lost their last association was removed as a user. If it went with its account or had
 * lapsed, that was not about them, and a group line may give them another. */
static bool may_return(const struct grant_query *query, const struct grants *grants,
                       struct error *why_not)
{
	struct names former = seen_accounts_of(query->seen, query->identity->name);
	bool may = true;

	for (size_t i = 0; may && i < former.count; i++)
		if (grants->items[0].is_fallback ||
		    (site_find_account(query->site, former.items[i]) &&
		     !seen_had_lapsed(query->seen, query->identity->name, former.items[i])))
			may = error_set(why_not, "an admin removed them from account %s" WAY_BACK,
			                former.items[i]);
	names_clear(&former);
	return may && (!query->user_was_deleted ||
	               error_set(why_not, "an admin removed them from Slurm" WAY_BACK));
}

bool removals_respect(const struct grant_query *query, struct grants *grants,
                      struct error *why_none)
{
	size_t row_count;

	site_user_assocs(query->site, query->identity->name, &row_count);
	return (row_count || may_return(query, grants, why_none)) &&
	       grants_keep(query, grants, undoes_nothing, why_none);
}
