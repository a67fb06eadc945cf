/* Of what the lines offer (lines.c): who may have it, what they lack, and what a job needs. */
#include "common/enroll/grant.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/enroll/lines.h"
#include "common/enroll/seen.h"
#include "common/site/access.h"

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

bool grant_row_is_own(const struct site_assoc *row, const struct identity *identity,
                      struct error *reason)
{
	if (row->uid == identity->uid)
		return true;
	if (strcmp(row->user, identity->name) == 0)
		return error_set(reason,
		                 "slurmctld has an association for %s, but does not know that this "
		                 "is uid %u. An admin must run \"scontrol reconfigure\"",
		                 row->user, identity->uid);
	if (row->uid == UID_UNKNOWN)
		return error_set(reason,
		                 "Slurm has stored %s as %s, which is nobody's name. An admin must "
		                 "set Parameters=PreserveCaseUser in slurmdbd.conf and correct it",
		                 identity->name, row->user);
	return error_set(reason,
	                 "Slurm cannot tell %s from %s, who is someone else: even with "
	                 "PreserveCaseUser, user names must differ in more than letter case",
	                 identity->name, row->user);
}

static bool is_in_any(const struct names *groups, const char *list)
{
	for (size_t i = 0; i < groups->count; i++)
		if (text_list_has(list, groups->items[i]))
			return true;
	return false;
}

static bool may_enroll(const struct settings *settings, const struct identity *who,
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

/* One decision in the making. */
struct hearing {
	const struct grant_query *query;
	const struct site_assoc *rows; /* the user's */
	size_t row_count;
	struct grants *grants;
};

typedef bool grant_test(const struct hearing *hearing, const struct grant *grant);

static void keep_those(const struct hearing *hearing, grant_test *passes)
{
	const struct grants all = *hearing->grants;
	struct grants kept = {0};

	for (size_t i = 0; i < all.count; i++) {
		if (passes(hearing, &all.items[i]))
			*ARRAY_ADD(kept.items, kept.count) = all.items[i];
		else
			grant_clear(&all.items[i]);
	}
	free(all.items);
	*hearing->grants = kept;
}

/* A row for all partitions covers each: a bound one beside it would escape its limits. */
static bool is_missing(const struct hearing *hearing, const struct grant *grant)
{
	const struct site *site = hearing->query->site;
	const char *user = hearing->query->identity->name;

	return !site_find_assoc(site, user, grant->account, grant->partition) &&
	       !site_find_assoc(site, user, grant->account, NULL);
}

/* Whether a job on the partition of this name could use such an association. */
static bool serves(const struct grant_query *query, const char *account, const char *bound_to,
                   const char *parent, struct span name)
{
	const struct site *site = query->site;

	if (query->need->account && strcasecmp(query->need->account, account) != 0)
		return false;
	if (bound_to && name.length && !span_matches(name, bound_to))
		return false;
	for (size_t i = 0; i < site->partition_count; i++)
		if (span_equals(name, site->partitions[i].name))
			return access_partition_account(site, &site->partitions[i], account) ||
			       (parent &&
			        access_partition_account(site, &site->partitions[i], parent));
	return name.length == 0;
}

static bool is_needed_on(const struct hearing *hearing, const struct grant *grant,
                         struct span partition)
{
	for (size_t i = 0; i < hearing->row_count; i++)
		if (serves(hearing->query, hearing->rows[i].account, hearing->rows[i].partition,
		           NULL, partition))
			return false;
	return serves(hearing->query, grant->account, grant->partition, grant->parent, partition);
}

static bool is_needed(const struct hearing *hearing, const struct grant *grant)
{
	const char *rest = hearing->query->need->partitions;

	if (!rest || !*rest)
		return is_needed_on(hearing, grant, span_of(NULL));
	for (struct span partition; text_next_item(&rest, &partition);)
		if (is_needed_on(hearing, grant, partition))
			return true;
	return false;
}

/* Someone who was taken out of an account does not get back in through another partition. */
static bool was_never_removed(const struct hearing *hearing, const struct grant *grant)
{
	const struct store *seen = hearing->query->seen;
	const char *user = hearing->query->identity->name;

	for (size_t i = 0; i < hearing->row_count; i++)
		if (strcasecmp(hearing->rows[i].account, grant->account) == 0)
			return !seen_has_row(seen, user, grant->account, grant->partition);
	return !seen_has_account(seen, user, grant->account);
}

static bool drop_removed(const struct hearing *hearing, struct error *why_none)
{
	const struct grant *first = &hearing->grants->items[0];

	error_set(why_none,
	          "an admin removed them from account %s%s%s, and only \"steward enroll\" brings "
	          "that back",
	          first->account, first->partition ? " on partition " : "",
	          first->partition ? first->partition : "");
	keep_those(hearing, was_never_removed);
	return hearing->grants->count > 0;
}

/* Until now is_default has marked the primary group's. Slurm flags every row of the account. */
static void choose_default(const struct hearing *hearing)
{
	const struct grants *grants = hearing->grants;
	size_t first = 0;

	while (first < grants->count && !grants->items[first].is_default)
		first++;

	const char *account = grants->items[first < grants->count ? first : 0].account;

	for (size_t i = 0; i < grants->count; i++)
		grants->items[i].is_default =
			!hearing->row_count && strcmp(grants->items[i].account, account) == 0;
}

static void gather_offers(const struct hearing *hearing, struct error *why_none)
{
	const struct grant_query *query = hearing->query;
	const struct text_rule *fallback = &query->view->settings.fallback_account;

	if (query->account) {
		lines_offer_one(query, query->account, query->partition, NULL, hearing->grants,
		                why_none);
		return;
	}
	lines_offer(query, hearing->grants, why_none);
	if (!hearing->grants->count && !hearing->row_count && fallback->text &&
	    !lines_offer_one(query, fallback->text, NULL, &fallback->origin, hearing->grants,
	                     why_none))
		error_set(why_none, "%s, which is the FallbackAccount (%s:%u)", why_none->text,
		          fallback->origin.file, fallback->origin.line);
}

static enum grant_outcome judge_new(const struct hearing *hearing, struct error *why)
{
	const struct grant_query *query = hearing->query;

	if (!may_enroll(&query->view->settings, query->identity, why))
		return GRANT_REFUSED;
	gather_offers(hearing, why);
	if (!hearing->grants->count || (query->seen && !drop_removed(hearing, why)))
		return GRANT_REFUSED;
	return GRANT_SOME;
}

static enum grant_outcome judge_known(const struct hearing *hearing, struct error *why)
{
	const struct grant_query *query = hearing->query;

	gather_offers(hearing, why);
	if (query->account && !hearing->grants->count)
		return GRANT_REFUSED;
	keep_those(hearing, is_missing);
	if (query->need)
		keep_those(hearing, is_needed);
	if (!hearing->grants->count)
		return GRANT_NOTHING_MORE;
	/* Someone whom an admin added by hand keeps what they have; only an admin is told why. */
	if (!may_enroll(&query->view->settings, query->identity, why))
		return query->for_admin ? GRANT_REFUSED : GRANT_NOTHING_MORE;
	if (query->seen && !drop_removed(hearing, why))
		return query->need ? GRANT_REFUSED : GRANT_NOTHING_MORE;
	return GRANT_SOME;
}

static enum grant_outcome judge(const struct hearing *hearing, struct error *reason)
{
	const struct grant_query *query = hearing->query;
	size_t foreign = 0;

	while (foreign < hearing->row_count &&
	       !grant_row_is_own(&hearing->rows[foreign], query->identity, reason))
		foreign++;
	if (foreign && foreign == hearing->row_count)
		return GRANT_REFUSED;

	const enum grant_outcome outcome =
		hearing->row_count ? judge_known(hearing, reason) : judge_new(hearing, reason);

	if (outcome == GRANT_REFUSED)
		error_set(reason, "%s cannot be enrolled on %s: %s", query->identity->name,
		          query->site->cluster, reason->text);
	return outcome;
}

enum grant_outcome grant_decide(const struct grant_query *query, struct grants *grants,
                                struct error *reason)
{
	struct hearing hearing = {.query = query, .grants = grants};

	*grants = (struct grants){0};
	hearing.rows = site_user_assocs(query->site, query->identity->name, &hearing.row_count);

	const enum grant_outcome outcome = judge(&hearing, reason);

	if (outcome == GRANT_SOME)
		choose_default(&hearing);
	else
		grants_clear(grants);
	if (outcome != GRANT_REFUSED)
		reason->text[0] = '\0';
	else if (!query->for_admin)
		grant_add_contact(query->view, reason);
	return outcome;
}
