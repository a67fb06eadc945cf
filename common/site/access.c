#include "common/site/access.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/site/qos.h"

/* From here on, a partition's lists name associations, and so cover the accounts below them. */
enum { VERSION_WITH_ACCOUNT_TREES = 2302 };
enum { VERSION_WITH_ROOT_EXEMPT = 2311 };

enum reach { REACH_EXACT, REACH_ANY_CASE, REACH_BELOW };

static const struct site_assoc *find_account(const struct site *site, struct span name)
{
	char text[256] = "";

	text_append(text, sizeof(text), "%.*s", SPAN_ARGS(name));
	return name.length < sizeof(text) ? site_find_account(site, text) : NULL;
}

static bool covers(const struct site *site, struct span entry, const char *account,
                   enum reach reach)
{
	if (reach == REACH_EXACT)
		return span_equals(entry, account);
	if (reach == REACH_ANY_CASE)
		return span_matches(entry, account);

	const struct site_assoc *ancestor = find_account(site, entry);

	return ancestor && site_account_within(site, account, ancestor->account);
}

/* sign is the length of what stands before each name. */
static bool list_covers(const struct site *site, const char *list, size_t sign, const char *account,
                        enum reach reach)
{
	struct span entry;

	while (text_next_item(&list, &entry))
		if (covers(site, (struct span){entry.start + sign, entry.length - sign}, account,
		           reach))
			return true;
	return false;
}

static bool names_an_account(const struct site *site, const char *list)
{
	struct span entry;

	while (text_next_item(&list, &entry))
		if (find_account(site, entry))
			return true;
	return false;
}

bool access_partition_account(const struct site *site, const struct site_partition *partition,
                              const char *account)
{
	const char *allowed = partition->allow_accounts;
	enum reach reach = REACH_EXACT;

	if (site->config.version >= VERSION_WITH_ACCOUNT_TREES) {
		if (!site->config.enforces_associations)
			return true;
		if (!names_an_account(site, allowed))
			allowed = NULL;
		reach = REACH_BELOW;
	}
	return allowed ? list_covers(site, allowed, 0, account, reach)
	               : !list_covers(site, partition->deny_accounts, 0, account, reach);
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

/* Slurm takes no list that both lets in and shuts out. */
bool access_reservation_account(const struct site *site, const struct site_reservation *reservation,
                                const char *account)
{
	const char *accounts = reservation->accounts;
	enum reach reach = site->config.enforces_associations ? REACH_BELOW : REACH_EXACT;

	if (!accounts)
		return true;
	if (!lets_in(accounts))
		return !list_covers(site, accounts, 1, account, reach);

	/* With users as well, it is open to their own associations with just these accounts. */
	if (reach == REACH_BELOW && (lets_in(reservation->users) || lets_in(reservation->groups)))
		reach = REACH_ANY_CASE;
	return list_covers(site, accounts, 0, account, reach);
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
