#include "common/site/access.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/site/qos.h"

/* From this release on, a partition's lists name associations, and so cover the accounts below
 * them. */
enum { VERSION_WITH_ACCOUNT_TREES = 2302 };
enum { VERSION_WITH_ROOT_EXEMPT = 2311 };

/* How an account in a list is matched. MATCH_BELOW takes the accounts below it too. */
enum match { MATCH_EXACT, MATCH_ANY_CASE, MATCH_BELOW };

static bool covers(const struct site *site, const char *entry, const char *account,
                   enum match match)
{
	if (match == MATCH_EXACT)
		return strcmp(entry, account) == 0;
	if (match == MATCH_ANY_CASE)
		return strcasecmp(entry, account) == 0;
	return site_find_account(site, entry) && site_account_within(site, account, entry);
}

/* sign is 1 if each name has a '-' before it, and else 0. */
static bool list_covers(const struct site *site, const char *list, size_t sign, const char *account,
                        enum match match)
{
	for (struct label entry; text_next_name(&list, &entry);)
		if (covers(site, entry.text + sign, account, match))
			return true;
	return false;
}

static bool names_an_account(const struct site *site, const char *list)
{
	for (struct label entry; text_next_name(&list, &entry);)
		if (site_find_account(site, entry.text))
			return true;
	return false;
}

bool access_partition_account(const struct site *site, const struct site_partition *partition,
                              const char *account)
{
	const char *allowed = partition->allow_accounts;
	enum match match = MATCH_EXACT;

	if (site->config.version >= VERSION_WITH_ACCOUNT_TREES) {
		if (!site->config.enforces_associations)
			return true;
		if (!names_an_account(site, allowed))
			allowed = NULL;
		match = MATCH_BELOW;
	}
	return allowed ? list_covers(site, allowed, 0, account, match)
	               : !list_covers(site, partition->deny_accounts, 0, account, match);
}

bool access_partition_qos(const struct site_partition *partition, const char *qos)
{
	if (partition->allow_qos)
		return qos && text_list_has(partition->allow_qos, qos);
	return !qos || !text_list_has(partition->deny_qos, qos);
}

static bool lets_in(const char *list)
{
	return list && *list != '-';
}

/* A reservation's list either allows names or, with '-', denies them. Slurm refuses a mix. */
bool access_reservation_account(const struct site *site, const struct site_reservation *reservation,
                                const char *account)
{
	const char *accounts = reservation->accounts;
	enum match match = site->config.enforces_associations ? MATCH_BELOW : MATCH_EXACT;

	if (!accounts)
		return true;
	if (!lets_in(accounts))
		return !list_covers(site, accounts, 1, account, match);

	/* If it lists users or groups as well, Slurm matches their associations in exactly these
	 * accounts. */
	if (match == MATCH_BELOW && (lets_in(reservation->users) || lets_in(reservation->groups)))
		match = MATCH_ANY_CASE;
	return list_covers(site, accounts, 0, account, match);
}

bool access_reservation_qos(const struct site_reservation *reservation, const char *qos)
{
	const char *rest = reservation->qos;

	if (lets_in(rest))
		return text_list_has(rest, qos);
	for (struct span entry; text_next_item(&rest, &entry);)
		if (span_matches((struct span){entry.start + 1, entry.length - 1}, qos))
			return false;
	return true;
}

bool access_root_is_exempt(const struct site *site)
{
	return site->config.version >= VERSION_WITH_ROOT_EXEMPT;
}

bool access_job_qos(const struct site *site, const struct site_qos *qos)
{
	for (size_t i = 0; qos_is_relative(qos) && i < site->partition_count; i++)
		if (site->partitions[i].qos && strcasecmp(site->partitions[i].qos, qos->name) == 0)
			return false;
	return true;
}

const char *access_default_qos(const struct site *site, const struct site_assoc *assoc)
{
	if (assoc->default_qos)
		return assoc->default_qos;
	if (assoc->qos && !strchr(assoc->qos, ','))
		return assoc->qos;

	const struct site_assoc *root = site_find_account(site, "root");

	return root && root->default_qos ? root->default_qos : "normal";
}
