#include "common/access/lines.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"

enum { ACCOUNT_NAME_SIZE = 256 };

/* The parent of an account that exists, or that the policy is about to create. Counting the
 * second kind keeps a first job that outruns the agent's first pass out of the fallback. */
static const char *parent_of(const struct view *view, const struct site *site, const char *account)
{
	const struct site_assoc *assoc = site_find_account(site, account);
	const struct rules *rules = rules_find(&view->accounts, account);

	if (assoc)
		return assoc->parent;
	return rules ? rules->parent.text : NULL;
}

static bool lies_within(const struct view *view, const struct site *site, const char *account,
                        const char *ancestor)
{
	for (size_t left = site->account_count + view->accounts.count + 1; account && left;
	     left--) {
		if (strcasecmp(account, ancestor) == 0)
			return true;
		account = parent_of(view, site, account);
	}
	return false;
}

static bool is_in_tree(const struct view *view, const struct site *site, const char *account)
{
	return site_find_account(site, account) || lies_within(view, site, account, "root");
}

/* What sacctmgr, sbatch -A and slurm.conf's lists all take without quoting. */
static bool is_plain_name(const char *name)
{
	if (!isalnum((unsigned char)*name) && *name != '_')
		return false;
	while (isalnum((unsigned char)*name) || (*name && strchr("_-.@", *name)))
		name++;
	return *name == '\0';
}

/* Associations match partitions in any letter case. NULL if the cluster has no such partition. */
static const char *spell_partition(const struct site *site, const char *name)
{
	const struct site_partition *found = site_find_partition_any_case(site, name);

	if (site_find_partition(site, name))
		return name;
	return found ? found->name : NULL;
}

/* Gives the earlier offer, if there is one for the same account and partition. */
static struct grant *add_offer(struct grants *offers, const char *account, const char *partition,
                               const char *parent, const struct origin *origin)
{
	for (size_t i = 0; i < offers->count; i++) {
		struct grant *offer = &offers->items[i];

		if (strcasecmp(offer->account, account) == 0 &&
		    span_matches(span_of(offer->partition), partition ? partition : ""))
			return offer;
	}

	struct grant *offer = ARRAY_ADD(offers->items, offers->count);

	offer->account = must_strdup(account);
	text_lower(offer->account);
	offer->partition = must_strdup(partition);
	offer->parent = must_strdup(parent);
	if (origin && origin->file)
		offer->cause = must_format("%s:%u", origin->file, origin->line);
	return offer;
}

/* rule->account has its %g filled in. NULL if the rule offers nothing on this cluster. */
static struct grant *offer_rule(const struct grant_query *query, const struct group_rule *rule,
                                struct grants *offers, struct error *why_not)
{
	const struct site *site = query->site;
	const char *partition = rule->partition ? spell_partition(site, rule->partition) : NULL;
	const bool in_tree = is_in_tree(query->view, site, rule->account);
	const char *parent = in_tree ? parent_of(query->view, site, rule->account) : rule->parent;

	if (rule->partition && !partition)
		error_set(why_not, "%s has no partition %s", site->cluster, rule->partition);
	else if (!in_tree && !parent)
		error_set(why_not, "%s has no account %s", site->cluster, rule->account);
	else if (!in_tree && !is_in_tree(query->view, site, parent))
		error_set(why_not, "%s has no account %s to create %s under", site->cluster, parent,
		          rule->account);
	else
		return add_offer(offers, rule->account, partition,
		                 site_find_account(site, rule->account) ? NULL : parent,
		                 &rule->origin);
	return NULL;
}

bool lines_offer_one(const struct grant_query *query, const char *account, const char *partition,
                     const struct origin *origin, struct grants *offers, struct error *why_not)
{
	struct group_rule rule = {.account = account, .partition = partition};

	if (origin)
		rule.origin = *origin;
	return offer_rule(query, &rule, offers, why_not) != NULL;
}

/* For an account that %g makes of a group's name. Whoever names groups need not be Slurm's admin,
 * so a name cannot pick root, or an account outside the line's Parent. */
static bool may_come_from_group(const struct view *view, const struct site *site,
                                const struct group_rule *rule, const char *account,
                                struct error *why_not)
{
	if (strcmp(account, "root") == 0)
		return error_set(why_not, "a group's name never gives the account root");
	if (!is_in_tree(view, site, account))
		return is_plain_name(account) ||
		       error_set(why_not, "\"%s\" cannot be the name of an account", account);
	if (rule->parent && !lies_within(view, site, parent_of(view, site, account), rule->parent))
		return error_set(why_not, "account %s is not below %s", account, rule->parent);
	return true;
}

static bool name_account(const struct view *view, const struct site *site,
                         const struct group_rule *rule, const char *group,
                         char account[ACCOUNT_NAME_SIZE], struct error *why_not)
{
	if (!text_expand(account, ACCOUNT_NAME_SIZE, span_of(rule->account), 'g', group))
		return error_set(why_not, "its name is too long for an account");
	text_lower(account);
	return !strstr(rule->account, "%g") ||
	       may_come_from_group(view, site, rule, account, why_not);
}

static void offer_line(const struct grant_query *query, const struct group_rule *rule,
                       const char *group, struct grants *offers, struct error *why_none)
{
	const char *primary = query->identity->primary_group;
	char account[ACCOUNT_NAME_SIZE];
	struct group_rule filled = *rule;
	struct grant *offer = NULL;
	struct error why;

	filled.account = account;
	if (name_account(query->view, query->site, rule, group, account, &why))
		offer = offer_rule(query, &filled, offers, &why);
	if (offer)
		offer->is_default |= primary && strcasecmp(group, primary) == 0;
	else if (rule->group)
		error_set(why_none, "group %s gives no account (%s:%u): %s", group,
		          rule->origin.file, rule->origin.line, why.text);
	else
		error_set(why_none,
		          "group %s gives no account (%s:%u): %s. The policy line "
		          "GroupName=\"%s\" Account=NAME would map it",
		          group, rule->origin.file, rule->origin.line, why.text, group);
}

static bool has_own_line(const struct view *view, struct span group)
{
	for (size_t i = 0; i < view->group_count; i++)
		if (view->groups[i].group && span_matches(group, view->groups[i].group))
			return true;
	return false;
}

/* The group that GroupName=DEFAULT applies to, or NULL: the primary one, unless a line names it or
 * it is the user's private group and no account has that name. */
static const char *default_group(const struct grant_query *query)
{
	const char *group = query->identity->primary_group;

	if (!group || has_own_line(query->view, span_of(group)))
		return NULL;
	if (strcasecmp(group, query->identity->name) == 0 &&
	    !is_in_tree(query->view, query->site, group))
		return NULL;
	return group;
}

void lines_offer(const struct grant_query *query, struct grants *offers, struct error *why_none)
{
	const char *unnamed = default_group(query);

	error_set(why_none, "no group of theirs gives an account");
	for (size_t i = 0; i < query->view->group_count; i++) {
		const struct group_rule *rule = &query->view->groups[i];

		if (!rule->group && unnamed)
			offer_line(query, rule, unnamed, offers, why_none);
		else if (rule->group && names_has(&query->identity->groups, rule->group))
			offer_line(query, rule, rule->group, offers, why_none);
	}
}

/* Whether a group that no line names could give this account. */
static bool could_expand_to(const struct view *view, const char *pattern, const char *account)
{
	const struct label group = text_unexpand(pattern, 'g', account);

	return group.text[0] && !has_own_line(view, span_of(group.text));
}

static void each_expansion(const struct view *view, const struct site *site,
                           const struct group_rule *rule, grant_visitor *visit, void *context)
{
	if (rule->parent) {
		visit(NULL, rule->partition, context);
		return;
	}
	for (size_t i = 0; i < site->account_count; i++) {
		const char *account = site->assocs[i].account;
		struct error ignored;

		if (could_expand_to(view, rule->account, account) &&
		    may_come_from_group(view, site, rule, account, &ignored))
			visit(account, rule->partition, context);
	}
}

void lines_each_possible(const struct view *view, const struct site *site, grant_visitor *visit,
                         void *context)
{
	for (size_t i = 0; i < view->group_count; i++) {
		struct group_rule rule = view->groups[i];
		char account[ACCOUNT_NAME_SIZE];
		struct error ignored;

		if (rule.partition && !(rule.partition = spell_partition(site, rule.partition)))
			continue;
		if (!rule.group && strstr(rule.account, "%g"))
			each_expansion(view, site, &rule, visit, context);
		else if (name_account(view, site, &rule, rule.group ? rule.group : "", account,
		                      &ignored) &&
		         (rule.parent || is_in_tree(view, site, account)))
			visit(account, rule.partition, context);
	}
}

static bool gives_account(const struct group_rule *rule, const char *group, const char *account)
{
	char name[ACCOUNT_NAME_SIZE];

	return text_expand(name, sizeof(name), span_of(rule->account), 'g', group) &&
	       strcasecmp(name, account) == 0;
}

static bool gives(const struct group_rule *rule, const char *group, const char *account,
                  const char *partition)
{
	return (!rule->partition || span_matches(span_of(partition), rule->partition)) &&
	       gives_account(rule, group, account);
}

const char *lines_granting_group(const struct view *view, const struct identity *who,
                                 const char *account, const char *partition)
{
	const char *primary = who->primary_group, *found = NULL;

	for (size_t i = 0; i < view->group_count; i++) {
		const struct group_rule *rule = &view->groups[i];
		const char *group = rule->group ? rule->group : primary;

		if (!group || (rule->group && !names_has(&who->groups, group)) ||
		    !gives(rule, group, account, partition) ||
		    (!rule->group && has_own_line(view, span_of(group))))
			continue;
		if (primary && strcasecmp(group, primary) == 0)
			return primary;
		found = found ? found : group;
	}
	return found;
}

const struct group_rule *lines_find(const struct group_rule *rules, size_t count, const char *group,
                                    const char *account, const char *partition)
{
	while (count--) {
		const char *named = rules[count].group ? rules[count].group : group;

		if (named && (!group || strcasecmp(named, group) == 0) &&
		    gives(&rules[count], named, account, partition))
			return &rules[count];
	}
	return NULL;
}

const struct group_rule *lines_find_any(const struct group_rule *rules, size_t count,
                                        const char *account)
{
	while (count--)
		if (rules[count].group && gives_account(&rules[count], rules[count].group, account))
			return &rules[count];
	return NULL;
}
