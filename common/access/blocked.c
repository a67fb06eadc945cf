#include "common/access/blocked.h"

#include <string.h>
#include <strings.h>

#include "common/access/lines.h"
#include "common/base/text.h"
#include "common/policy/inheritance.h"
#include "common/site/value.h"

static bool has_block(const struct rules *rules)
{
	return rules && rules->blocked.text;
}

bool blocked_any(const struct view *view)
{
	return view_any_rules(view, has_block);
}

const struct text_rule *blocked_itself(const struct view *view, const struct site_assoc *assoc)
{
	const struct rules *rules = assoc->user ? rules_find(&view->users, assoc->user)
	                                        : rules_find(&view->accounts, assoc->account);

	return has_block(rules) ? &rules->blocked : NULL;
}

const struct text_rule *blocked_by(const struct view *view, const struct site *site,
                                   const struct site_assoc *assoc)
{
	const struct text_rule *rule = NULL;

	for (size_t depth = 0; assoc && !rule && depth <= site->account_count; depth++) {
		rule = blocked_itself(view, assoc);
		assoc = site_parent(site, assoc);
	}
	return rule;
}

struct error blocked_text(const struct text_rule *rule)
{
	const day_t until = rule->origin.until;
	const size_t length = strlen(rule->text);
	struct error text;

	/* Without the reason's full stop, since a sentence may go on after it. */
	error_set(&text, "%s is blocked%s%s: %.*s", rule->origin.subject, until ? " until " : "",
	          until ? day_text(until).text : "",
	          (int)(length - (length && rule->text[length - 1] == '.')), rule->text);
	return text;
}

/* A limit of 0 that an admin has set. */
struct block {
	const char *limit;              /* NULL: there is none */
	const char *qos;                /* unless NULL, the limit is this QOS's */
	const struct site_assoc *assoc; /* that has the limit, or the QOS */
};

static const struct user_limits no_policy;

static bool is_zero(const struct setting *value)
{
	return field_is_ceiling(value->field) && value->number == 0;
}

/* In doubt a 0 is taken for a block, since enrolling around one would loosen it. */
static bool may_stop_every_job(const struct setting *value)
{
	return is_zero(value) && (!value->tres_id || tres_is_needed_by_every_job(value->tres_id));
}

static bool is_on_submitting(const struct setting *value)
{
	return field_counts(value->field) == COUNTS_SUBMITTED_JOBS;
}

static bool is_the_policys(const struct user_limits *policy, const struct setting *value,
                           bool of_user)
{
	/* steward repeats a user's MaxJobs as GrpJobs, so the two go by one line. */
	const enum field field = of_user ? field_repeated(value->field) : value->field;

	return limits_get(policy, field_limit_in(field, of_user), value->tres_id).number == 0;
}

/* The name of a limit that blocks user_assoc, and stands on assoc: the same one, or an account
 * above it. NULL if there is none. A 0 for GPUs is a block on a user, but on an account it only
 * says what the account is for. */
static const char *zero_on_assoc(const struct site *site, const struct site_assoc *assoc,
                                 const struct site_assoc *user_assoc,
                                 const struct user_limits *policy)
{
	const struct holder user = {.assoc = user_assoc},
			    account = {.assoc = site_parent(site, user_assoc)};

	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = assoc}, &value);) {
		if (!is_zero(&value))
			continue;

		const bool is_inherited = field_is_inherited(value.field);
		const bool is_stewards = is_the_policys(policy, &value, assoc->user) ||
		                         (assoc->access.owns_zeros && is_on_submitting(&value));
		const bool is_overridden =
			is_inherited && value_read(user, value.field, value.tres_id).number;
		const bool is_on_user =
			assoc->user &&
			(!is_inherited || value_read(account, value.field, value.tres_id).number);

		if (!is_stewards && !is_overridden && (may_stop_every_job(&value) || is_on_user))
			return field_name(value.field);
	}
	return NULL;
}

static const char *zero_on_qos(const struct site_qos *qos)
{
	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);)
		if (may_stop_every_job(&value))
			return field_name(value.field);
	return NULL;
}

/* A QOS blocks only if all of the association's QOS do. */
static struct block block_by_qos(const struct site *site, const struct site_assoc *assoc)
{
	struct block block = {.assoc = assoc};

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		if (!text_list_has(assoc->qos, qos->name))
			continue;
		block = (struct block){zero_on_qos(qos), qos->name, assoc};
		if (!block.limit)
			break;
	}
	return block;
}

/* The highest account that has a block, since the ones below it only inherit that. */
static struct block block_above(const struct site *site, const struct site_assoc *user_assoc,
                                const struct user_limits *policy)
{
	struct block block = {0};
	const struct site_assoc *assoc = user_assoc;

	for (size_t depth = 0; depth < site->account_count && (assoc = site_parent(site, assoc));
	     depth++) {
		const char *limit = zero_on_assoc(site, assoc, user_assoc, policy);

		if (limit)
			block = (struct block){limit, NULL, assoc};
	}
	return block;
}

/* slurmctld shows an association with what it inherits, so a value that the account has too is put
 * down to the account. Without limits, no 0 counts as the policy's. */
static struct block block_of(const struct site *site, struct limits *limits,
                             const struct site_assoc *assoc)
{
	const struct user_limits *policy =
		limits ? limits_for(limits, assoc->user, assoc->account, NULL) : &no_policy;
	const struct site_assoc *account = site_parent(site, assoc);
	struct block block = block_above(site, assoc, policy);

	if (block.limit)
		return block;
	block = (struct block){zero_on_assoc(site, assoc, assoc, policy), NULL, assoc};
	if (block.limit)
		return block;
	block = block_by_qos(site, assoc);
	if (account && account->qos == assoc->qos)
		block.assoc = account;
	return block;
}

static bool say_block(struct error *why, const struct site *site, struct block block)
{
	return error_set(why, "an admin has blocked them: %s of %s%s%s%s%s on %s is 0", block.limit,
	                 block.qos ? "QOS " : "", block.qos ? block.qos : "",
	                 block.qos ? " in " : "",
	                 block.assoc->user ? "their association with " : "account ",
	                 block.assoc->account, site->cluster);
}

/* A block on the user holds wherever they go. One on their account does not, if an admin names the
 * new account, or if it is a FallbackAccount that lets guests run nothing. */
static bool follows_user(const struct grant_query *query, const struct site_assoc *assoc,
                         struct block block)
{
	const char *fallback = query->view->settings.fallback_account.text;
	const bool is_fallback = fallback && strcasecmp(assoc->account, fallback) == 0;

	if (!block.limit)
		return false;
	return block.assoc == assoc || !(query->account || is_fallback);
}

bool blocked_allows_grant(const struct grant_query *query, const struct grant *grant,
                          struct error *why_not)
{
	const struct site *site = query->site;
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, query->identity->name, &count);

	if (!count)
		return true;

	struct limits *limits = limits_create(query->view, site, site);
	struct block first = {0}, in_account = {0};
	size_t blocked = 0, closed = 0;

	for (const struct site_assoc *assoc = assocs; assoc < assocs + count; assoc++) {
		const struct block block = blocked_by(query->view, site, assoc)
		                                   ? (struct block){0}
		                                   : block_of(site, limits, assoc);

		closed += !block.limit && assoc->access.closed_for;
		if (!follows_user(query, assoc, block))
			continue;
		first = blocked++ ? first : block;
		if (strcasecmp(assoc->account, grant->account) == 0)
			in_account = block;
	}
	limits_destroy(limits);
	if (in_account.limit)
		return say_block(why_not, site, in_account);
	return !blocked || blocked + closed < count || say_block(why_not, site, first);
}

/* Another cluster's state folder is out of reach. An association there with steward's two limits of
 * 0 is taken for lapsed if no line grants it to the user today. */
static struct site_assoc as_if_marked(const struct view *view, const struct identity *who,
                                      const struct site_assoc *assoc)
{
	struct site_assoc marked = *assoc;

	marked.access.owns_zeros =
		assoc->grp_submit_jobs == 0 && assoc->max_submit_jobs == 0 &&
		!lines_granting_group(view, who, assoc->account, assoc->partition);
	return marked;
}

static size_t count_blocked(const struct view *here, const struct site *site,
                            const struct identity *who, const struct site_assoc *assocs,
                            size_t count, struct error *why)
{
	struct view *view = NULL;
	struct limits *limits = NULL;
	size_t blocked = 0;

	for (size_t i = 0; i < count && block_of(site, NULL, &assocs[i]).limit; i++) {
		if (!view) {
			view = view_create(here->policy, site->cluster, here->day);
			limits = limits_create(view, site, site);
		}

		const struct site_assoc assoc = as_if_marked(view, who, &assocs[i]);
		const struct block block = block_of(site, limits, &assoc);

		if (block.limit && !blocked_by(view, site, &assoc) && !blocked++)
			say_block(why, site, block);
	}
	limits_destroy(limits);
	view_destroy(view);
	return blocked;
}

bool blocked_elsewhere(const struct view *view, struct site *const *sites, size_t site_count,
                       const struct identity *who, struct error *why)
{
	size_t total = 0, count;

	for (size_t i = 0; i < site_count; i++) {
		const struct site_assoc *assocs = site_user_assocs(sites[i], who->name, &count);

		if (count_blocked(view, sites[i], who, assocs, count, why) < count)
			return false;
		total += count;
	}
	return total > 0;
}
