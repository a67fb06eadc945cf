/* The budgets that stop jobs, from site->balances, with the words for each. */
#include "common/snapshot/snapshot_parts.h"

#include <sys/param.h>

#include "common/budget/wording.h"

/* account is the only one whose jobs it pays for, or ROW_NONE. */
static void add_budget(struct packer *packer, const struct site *site,
                       const struct balance *balance, uint32_t account)
{
	const struct tres_kind *kind = tres_by_id(&site->tres, balance->tres_id);
	struct error why;

	if (!kind || !balance_stops_jobs(balance) ||
	    balance_cannot_hold(balance, &site->config, &why))
		return;

	const bool is_open = balance->state == BUDGET_OPEN;
	const bool is_private = balance->account && site->config.hides_usage;
	const struct budget_row row = {
		.account = account,
		.tres_id = kind->id,
		.tres = (uint32_t)(kind - site->tres.items),
		.left = is_open ? (uint64_t)MAX(balance_left(balance), 0) : 0,
		.unspent = is_open ? balance->granted - MIN(balance->spent, balance->granted) : 0,
		.later = balance->later,
		.is_private = is_private,
		.status = packer_share_text(packer, balance_text(balance, !is_private).text),
		.renewal = packer_share_text(
			packer,
			from_text(is_open ? balance->dates.until : balance->dates.from).text),
		.line = packer_share_text(packer, balance_source(balance).text),
	};

	packer_add(packer, TABLE_BUDGETS, &row, 1);
}

static struct rows rows_since(const struct packer *packer, uint32_t first)
{
	return (struct rows){first, packer_count(packer, TABLE_BUDGETS) - first};
}

struct rows budgets_pack_account(struct packer *packer, const struct site *site,
                                 const struct site_assoc *account)
{
	const uint32_t first = packer_count(packer, TABLE_BUDGETS);

	for (size_t depth = 0, count; site->balances && account && depth < site->account_count;
	     depth++, account = site_parent(site, account)) {
		const struct balance *balances =
			balances_of(site->balances, account->account, NULL, &count);

		for (size_t i = 0; i < count; i++)
			add_budget(packer, site, &balances[i], ROW_NONE);
	}
	return rows_since(packer, first);
}

struct rows budgets_pack_user(struct packer *packer, const struct site *site, const char *user)
{
	const uint32_t first = packer_count(packer, TABLE_BUDGETS);
	size_t count, assoc_count = 0;
	const struct balance *balances = balances_of(site->balances, NULL, user, &count);
	const struct site_assoc *assocs = count ? site_user_assocs(site, user, &assoc_count) : NULL;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < assoc_count; j++) {
			const struct site_assoc *account =
				site_find_account(site, assocs[j].account);

			if (account && balance_assoc(&balances[i], &assocs[j]))
				add_budget(packer, site, &balances[i],
				           (uint32_t)(account - site->assocs));
		}
	}
	return rows_since(packer, first);
}
