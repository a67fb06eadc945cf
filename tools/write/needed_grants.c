/* Runs the hook's choice of account twice, with the grants and without, so that an old member gets
 * the account that a new one would. */
#include "tools/write/needed_grants.h"

#include <stdlib.h>
#include <strings.h>

#include "common/policy/desired.h"
#include "common/site/access.h"
#include "common/site/qos_list.h"
#include "common/snapshot/snapshot_build.h"
#include "plugins/decide/choice.h"

/* An association that the grant would make, with the QOS that it would have. */
static struct site_assoc assoc_of_grant(const struct grant_query *query, struct site *trial,
                                        const struct grant *grant)
{
	const struct site_assoc *account = site_find_account(trial, grant->account);
	const struct rules *rules = rules_find(&query->view->users, query->identity->name);
	const char *default_qos = desired_default_qos(rules).text;
	struct site_assoc assoc = site_assoc_blank();

	assoc.user = query->identity->name;
	assoc.uid = query->identity->uid;
	assoc.account = grant->account;
	assoc.partition = grant->partition;
	assoc.qos = qos_list_in_force(trial, account ? account->qos : NULL,
	                              desired_qos(trial, rules, NULL).text);
	assoc.default_qos = default_qos || !account ? default_qos : account->default_qos;
	return assoc;
}

static void add_grant(const struct grant_query *query, struct site *trial,
                      const struct grant *grant)
{
	if (site_find_assoc(trial, query->identity->name, grant->account, grant->partition))
		return;

	const struct site_assoc *parent =
		grant->parent ? site_find_account(trial, grant->parent) : NULL;

	if (parent && !site_find_account(trial, grant->account)) {
		struct site_assoc account = *parent;

		account.account = grant->account;
		account.parent = grant->parent;
		site_add_assoc(trial, &account);
		site_sort(trial);
	}

	const struct site_assoc assoc = assoc_of_grant(query, trial, grant);

	site_add_assoc(trial, &assoc);
	site_sort(trial);
}

/* A snapshot of the cluster with only this user on it, who has the grants too. The caller frees it.
 */
static struct snapshot *snapshot_with(const struct grant_query *query, const struct grants *grants)
{
	const struct site *site = query->site;
	struct site trial = *site;
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, query->identity->name, &count);

	trial.assocs = NULL;
	trial.assoc_count = 0;
	trial.interned = (struct map){0};
	for (size_t i = 0; i < site->account_count; i++)
		site_add_assoc(&trial, &site->assocs[i]);
	for (size_t i = 0; i < count; i++)
		site_add_assoc(&trial, &assocs[i]);
	for (size_t i = 0; i < grants->count; i++)
		add_grant(query, &trial, &grants->items[i]);

	struct snapshot *snap = snapshot_build(&trial, query->view, POLICY_APPLIED);

	free(trial.assocs);
	map_clear(&trial.interned, free);
	return snap;
}

static bool is_assoc_of(const struct snapshot *snap, const struct assoc_row *assoc,
                        const struct grant *grant)
{
	const char *partition = assoc->partition == ROW_NONE
	                                ? ""
	                                : snapshot_name(snap, TABLE_PARTITIONS, assoc->partition);

	return strcasecmp(snapshot_name(snap, TABLE_ACCOUNTS, assoc->account), grant->account) ==
	               0 &&
	       span_matches(span_of(grant->partition), partition);
}

struct trial {
	const struct grant_query *query;
	struct grants *grants;
	struct snapshot *before, *after;
};

/* An admin has tied the user to some partitions in this account, and the grant is for all. */
static bool widens_binding(const struct grant_query *query, const struct grant *grant)
{
	return !grant->partition &&
	       site_has_user(query->site, query->identity->name, grant->account);
}

/* A job that has no account gets every one that it could use, as a new member would have them. */
static void mark_for_job(const struct trial *trial, const char *partitions)
{
	const struct job_need *need = trial->query->need;
	const struct job_request request = {.uid = trial->query->identity->uid,
	                                    .partitions = partitions,
	                                    .qos = need->qos,
	                                    .reservation = need->reservation};
	struct placement before, after;

	if (!placement_resolve(&before, trial->before, &request) ||
	    !placement_resolve(&after, trial->after, &request) || !before.user)
		return;

	const bool has_account = choice_make(&before).reason != CHOICE_NONE;
	const struct choice choice = choice_make(&after);

	if (choice.reason == CHOICE_NONE || (!has_account && need->is_ahead))
		return;
	for (size_t i = 0; i < trial->grants->count; i++) {
		struct grant *grant = &trial->grants->items[i];
		const uint32_t account =
			snapshot_find(trial->after, TABLE_ACCOUNTS, span_of(grant->account));
		const struct assoc_row *assoc = choice.assoc;

		if (has_account ? !widens_binding(trial->query, grant)
		                : access_is_accepted(choice_access(&after, account, &assoc)))
			grant->is_needed |= is_assoc_of(trial->after, assoc, grant);
	}
}

/* For a job that names its account. Only the partition is tested: if something else is wrong with
 * the job, the user should hear that, and not that they are no member. */
static bool serves_named_account(const struct grant_query *query, const struct grant *grant)
{
	const struct site *site = query->site;
	const char *partitions = query->need->partitions;

	if (strcasecmp(query->need->account, grant->account) != 0)
		return false;
	for (const struct site_partition *at = site->partitions;
	     at < site->partitions + site->partition_count; at++)
		if (text_list_has(partitions, at->name) &&
		    (!grant->partition || strcasecmp(grant->partition, at->name) == 0) &&
		    (access_partition_account(site, at, grant->account) ||
		     (grant->parent && access_partition_account(site, at, grant->parent))))
			return true;
	return !partitions || !*partitions;
}

void needed_grants_mark(const struct grant_query *query, struct grants *grants)
{
	const struct site *site = query->site;

	if (query->need->account || !grants->count) {
		for (size_t i = 0; i < grants->count; i++)
			grants->items[i].is_needed = serves_named_account(query, &grants->items[i]);
		return;
	}

	const struct trial trial = {query, grants, snapshot_with(query, &(struct grants){0}),
	                            snapshot_with(query, grants)};

	for (size_t i = 0; query->need->is_ahead && i < site->partition_count; i++)
		mark_for_job(&trial, site->partitions[i].name);
	if (!query->need->is_ahead)
		mark_for_job(&trial, query->need->partitions);
	free(trial.before);
	free(trial.after);
}
