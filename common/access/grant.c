#include "common/access/grant.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/blocked.h"
#include "common/access/lines.h"
#include "common/access/seen.h"
#include "common/base/text.h"

void identity_clear(struct identity *identity)
{
	free(identity->name);
	free(identity->primary_group);
	names_clear(&identity->groups);
	*identity = (struct identity){0};
}

static void grant_clear(struct grant *grant)
{
	free(grant->account);
	free(grant->partition);
	free(grant->parent);
	free(grant->cause);
}

void grants_clear(struct grants *grants)
{
	for (size_t i = 0; i < grants->count; i++)
		grant_clear(&grants->items[i]);
	free(grants->items);
	*grants = (struct grants){0};
}

void grant_add_contact(const struct view *view, struct error *reason)
{
	const char *contact = view->settings.contact.text;
	const size_t length = strlen(reason->text);

	error_set(reason, "%s%s Ask %s.", reason->text,
	          length && reason->text[length - 1] == '.' ? "" : ".",
	          contact ? contact : "your cluster's administrator");
}

bool grant_assoc_is_own(const struct site_assoc *assoc, const struct identity *identity,
                        struct error *reason)
{
	if (assoc->uid == identity->uid)
		return true;
	if (strcmp(assoc->user, identity->name) == 0)
		return error_set(reason,
		                 "slurmctld has an association for %s, but does not know that this "
		                 "is uid %u. An admin must run \"scontrol reconfigure\"",
		                 assoc->user, identity->uid);
	if (assoc->uid == UID_UNKNOWN)
		return error_set(reason,
		                 "Slurm has stored %s as %s, which is nobody's name. An admin must "
		                 "set Parameters=PreserveCaseUser in slurmdbd.conf and correct it",
		                 identity->name, assoc->user);
	return error_set(reason,
	                 "Slurm cannot tell %s from %s, who is someone else: even with "
	                 "PreserveCaseUser, user names must differ in more than letter case",
	                 identity->name, assoc->user);
}

static bool is_in_any(const struct names *groups, const char *list)
{
	for (size_t i = 0; i < groups->count; i++)
		if (text_list_has(list, groups->items[i]))
			return true;
	return false;
}

bool grant_may_enroll(const struct settings *settings, const struct identity *who,
                      struct error *why_not)
{
	const struct text_rule *denied = &settings->deny_users, *allowed = &settings->allow_groups;

	if (who->uid == 0 || who->uid == UID_NOBODY || who->uid == UID_SLURM_NOBODY ||
	    text_list_has("root,nobody,nfsnobody", who->name))
		return error_set(why_not, "root and nobody are never enrolled");
	if (who->uid < settings->min_uid)
		return error_set(why_not, "uid %u is below MinUid=%u", who->uid, settings->min_uid);
	if (text_list_has(denied->text, who->name))
		return error_set(why_not, "the name is in DenyUsers (%s:%u)", denied->origin.file,
		                 denied->origin.line);
	if (allowed->text && !is_in_any(&who->groups, allowed->text))
		return error_set(why_not, "no group of theirs is in AllowGroups (%s:%u)",
		                 allowed->origin.file, allowed->origin.line);
	return true;
}

/* Slurm marks each association with the default account, whatever its partition. */
static void make_default(struct grants *grants, const char *account)
{
	for (size_t i = 0; i < grants->count; i++)
		grants->items[i].is_default =
			account && strcmp(grants->items[i].account, account) == 0;
}

static const char *default_account(const struct grants *grants)
{
	for (size_t i = 0; i < grants->count; i++)
		if (grants->items[i].is_default)
			return grants->items[i].account;
	return NULL;
}

typedef bool grant_test(const struct grant_query *query, const struct grant *grant,
                        struct error *why_not);

/* Keeps the grants that pass, with a default among them if there was one. False if none is left,
 * and then why_none says why the first was dropped. */
static bool grants_keep(const struct grant_query *query, struct grants *grants, grant_test *passes,
                        struct error *why_none)
{
	const struct grants all = *grants;
	const bool had_default = default_account(grants) != NULL;
	struct error unheard;

	*grants = (struct grants){0};
	for (size_t i = 0; i < all.count; i++) {
		if (passes(query, &all.items[i], i ? &unheard : why_none))
			*ARRAY_ADD(grants->items, grants->count) = all.items[i];
		else
			grant_clear(&all.items[i]);
	}
	free(all.items);
	if (had_default && grants->count && !default_account(grants))
		make_default(grants, grants->items[0].account);
	return grants->count > 0;
}

#define WAY_BACK ", and only \"steward enroll\" brings that back"

/* Someone who was taken out of an account does not get back in through another partition. */
static bool was_removed(const struct grant_query *query, const struct grant *grant)
{
	const char *user = query->identity->name;

	if (site_find_assoc(query->site, user, grant->account, grant->partition) ||
	    seen_had_lapsed(query->seen, user, grant->account))
		return false;
	if (site_has_user(query->site, user, grant->account))
		return seen_has_assoc(query->seen, user, grant->account, grant->partition);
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

bool grant_respect_removals(const struct grant_query *query, struct grants *grants,
                            struct error *why_none)
{
	return (site_has_user(query->site, query->identity->name, NULL) ||
	        may_return(query, grants, why_none)) &&
	       grants_keep(query, grants, undoes_nothing, why_none);
}

bool grant_is_first(const struct view *view, const struct site *site, const char *user)
{
	const char *fallback = view->settings.fallback_account.text;
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, user, &count);

	return !count || (count == 1 && fallback && !assocs->partition &&
	                  strcmp(assocs->account, fallback) == 0);
}

/* An association that has lapsed is as good as missing. Only an admin takes back a removal under
 * way. */
static bool can_open(const struct grant_query *query, const struct site_assoc *assoc)
{
	return assoc->access.closed_for &&
	       (query->for_admin || site_assoc_state(assoc) != ASSOC_REMOVING);
}

/* An association for all partitions covers each: one for a single partition beside it would escape
 * its limits. */
static bool is_missing_or_default(const struct grant_query *query, const struct grant *grant,
                                  struct error *why_not)
{
	const struct site_assoc *own =
		site_assoc_on(query->site, query->identity->name, grant->account, grant->partition);

	(void)why_not;
	return grant->moves_default || !own || can_open(query, own);
}

/* The account of the user's primary group, if they had another when their default account was
 * chosen. Else NULL. */
static const char *new_default(const struct grant_query *query, const struct grants *offers)
{
	const char *account = default_account(offers);
	size_t count;
	const struct site_assoc *assocs =
		site_user_assocs(query->site, query->identity->name, &count);
	bool has_changed = false;

	for (size_t i = 0; account && i < count; i++) {
		if (strcmp(assocs[i].account, account) == 0 &&
		    (assocs[i].is_default || site_assoc_state(&assocs[i]) == ASSOC_REMOVING))
			return NULL;
		has_changed |= assocs[i].is_default && assocs[i].access.is_granted &&
		               assocs[i].access.gid != query->identity->gid;
	}
	return has_changed ? account : NULL;
}

static void mark_offers(const struct grant_query *query, struct grants *offers)
{
	const char *account = new_default(query, offers);

	for (size_t i = 0; i < offers->count; i++) {
		struct grant *offer = &offers->items[i];

		offer->is_there = site_find_assoc(query->site, query->identity->name,
		                                  offer->account, offer->partition) != NULL;
		offer->moves_default = account && strcmp(offer->account, account) == 0;
	}
}

static bool is_needed(const struct grant_query *query, const struct grant *grant,
                      struct error *why_not)
{
	(void)query, (void)why_not;
	return grant->is_needed || grant->moves_default || grant->is_there;
}

static void gather_offers(const struct grant_query *query, bool is_new, struct grants *grants,
                          struct error *why_none)
{
	const struct text_rule *fallback = &query->view->settings.fallback_account;

	if (query->account) {
		lines_offer_one(query, query->account, query->partition, NULL, grants, why_none);
		return;
	}
	lines_offer(query, grants, why_none);
	if (grants->count || !is_new || !fallback->text)
		return;
	if (lines_offer_one(query, fallback->text, NULL, &fallback->origin, grants, why_none))
		grants->items[0].is_fallback = true;
	else
		error_set(why_none, "%s, which is the FallbackAccount (%s:%u)", why_none->text,
		          fallback->origin.file, fallback->origin.line);
}

static enum grant_outcome decide_new(const struct grant_query *query, struct grants *grants,
                                     struct error *why)
{
	if (!grant_may_enroll(&query->view->settings, query->identity, why))
		return GRANT_REFUSED;
	gather_offers(query, true, grants, why);
	return grants->count && (!query->seen || grant_respect_removals(query, grants, why))
	               ? GRANT_SOME
	               : GRANT_REFUSED;
}

static enum grant_outcome decide_known(const struct grant_query *query, struct grants *grants,
                                       struct error *why)
{
	gather_offers(query, false, grants, why);
	if (query->account && !grants->count)
		return GRANT_REFUSED;
	mark_offers(query, grants);
	if (!grants_keep(query, grants, is_missing_or_default, why))
		return GRANT_NOTHING_MORE;
	/* Someone whom an admin added by hand keeps what they have; only an admin is told why. */
	if (!grant_may_enroll(&query->view->settings, query->identity, why))
		return query->for_admin ? GRANT_REFUSED : GRANT_NOTHING_MORE;
	if (query->need && !grant_is_first(query->view, query->site, query->identity->name)) {
		query->mark_needed(query, grants);
		if (!grants_keep(query, grants, is_needed, why))
			return GRANT_NOTHING_MORE;
	}
	if ((!query->seen || grant_respect_removals(query, grants, why)) &&
	    grants_keep(query, grants, blocked_allows_grant, why))
		return GRANT_SOME;
	return query->for_admin || (query->need && !query->need->is_ahead) ? GRANT_REFUSED
	                                                                   : GRANT_NOTHING_MORE;
}

static enum grant_outcome decide(const struct grant_query *query, struct grants *grants,
                                 struct error *reason)
{
	size_t count, foreign = 0;
	const struct site_assoc *assocs =
		site_user_assocs(query->site, query->identity->name, &count);

	while (foreign < count && !grant_assoc_is_own(&assocs[foreign], query->identity, reason))
		foreign++;
	if (foreign && foreign == count)
		return GRANT_REFUSED;

	const struct text_rule *block =
		blocked_itself(query->view, &(struct site_assoc){.user = query->identity->name});

	/* An admin may enroll them: the new association is blocked from the start. */
	if (block && !query->for_admin) {
		*reason = blocked_text(block);
		return GRANT_REFUSED;
	}

	const enum grant_outcome outcome =
		(count ? decide_known : decide_new)(query, grants, reason);

	if (outcome == GRANT_REFUSED)
		error_set(reason, "%s cannot be enrolled on %s: %s", query->identity->name,
		          query->site->cluster, reason->text);
	return outcome;
}

/* Only a user's first real accounts bring a default: the primary group's, which is_default has
 * marked so far, or else the first. One that an admin names does not replace the FallbackAccount.
 */
static void choose_default(const struct grant_query *query, struct grants *grants)
{
	const char *user = query->identity->name, *account = default_account(grants);

	if (site_has_user(query->site, user, NULL) &&
	    (query->account || !grant_is_first(query->view, query->site, user)))
		account = NULL;
	else if (!account)
		account = grants->items[0].account;
	make_default(grants, account);
}

enum grant_outcome grant_decide(const struct grant_query *query, struct grants *grants,
                                struct error *reason)
{
	*grants = (struct grants){0};

	const enum grant_outcome outcome = decide(query, grants, reason);

	if (outcome == GRANT_SOME)
		choose_default(query, grants);
	else
		grants_clear(grants);
	if (outcome != GRANT_REFUSED)
		reason->text[0] = '\0';
	else if (!query->for_admin)
		grant_add_contact(query->view, reason);
	return outcome;
}
