#include "common/access/blocks.h"

#include <string.h>
#include <strings.h>

#include "common/access/blocked.h"
#include "common/access/lines.h"
#include "common/base/text.h"
#include "common/policy/inheritance.h"
#include "common/site/value.h"

struct block {
	const char *limit; /* NULL: there is none */
	const char *qos;   /* unless NULL, the limit is this QOS's */
	const struct site_assoc *row;
};

static const struct user_limits no_policy;

static bool is_zero(const struct setting *value)
{
	return field_is_ceiling(value->field) && value->number == 0;
}

static bool stops_every_job(const struct setting *value)
{
	return is_zero(value) && (!value->tres_id || tres_is_needed_by_every_job(value->tres_id));
}

static bool is_on_submitting(const struct setting *value)
{
	return value->field == FIELD_GRP_SUBMIT_JOBS || value->field == FIELD_MAX_SUBMIT_JOBS;
}

static bool is_the_policys(const struct user_limits *policy, const struct setting *value,
                           bool of_user)
{
	/* steward repeats a user's MaxJobs as GrpJobs, so the two go by one line. */
	const enum field field = !of_user                                ? value->field
	                         : value->field == FIELD_GRP_JOBS        ? FIELD_MAX_JOBS
	                         : value->field == FIELD_GRP_SUBMIT_JOBS ? FIELD_MAX_SUBMIT_JOBS
	                                                                 : value->field;

	return limits_get(policy, field_limit_in(field, of_user), value->tres_id).amount == 0;
}

/* On row, which is user_row or an account above it. slurmctld shows a row with what it inherits. A
 * 0 for GPUs is a block on a user, but on an account it only says what the account is for. */
static const char *zero_on_row(const struct site *site, const struct site_assoc *row,
                               const struct site_assoc *user_row, const struct user_limits *policy)
{
	const struct holder user = {.assoc = user_row},
			    account = {.assoc = site_parent(site, user_row)};

	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = row}, &value);) {
		const bool is_inherited = field_is_inherited(value.field);

		if (!is_zero(&value) || is_the_policys(policy, &value, row->user) ||
		    (row->access.owns_zeros && is_on_submitting(&value)) ||
		    (is_inherited && value_read(user, value.field, value.tres_id).number))
			continue;
		if (stops_every_job(&value) ||
		    (row->user &&
		     (!is_inherited || value_read(account, value.field, value.tres_id).number)))
			return field_name(value.field);
	}
	return NULL;
}

static const char *zero_on_qos(const struct site_qos *qos)
{
	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);)
		if (stops_every_job(&value))
			return field_name(value.field);
	return NULL;
}

/* Only if the row has no other QOS to turn to. */
static struct block block_by_qos(const struct site *site, const struct site_assoc *row)
{
	struct block block = {.row = row};

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		if (!text_list_has(row->qos, qos->name))
			continue;
		block = (struct block){zero_on_qos(qos), qos->name, row};
		if (!block.limit)
			break;
	}
	return block;
}

/* A value that the row sets itself is not replaced by one from above, but a Grp limit adds to it.
 */
static struct block block_above(const struct site *site, const struct site_assoc *user_row,
                                const struct user_limits *policy)
{
	struct block block = {0};
	const struct site_assoc *row = user_row;

	for (size_t depth = 0; depth < site->account_count && (row = site_parent(site, row));
	     depth++) {
		const char *limit = zero_on_row(site, row, user_row, policy);

		if (limit)
			block = (struct block){limit, NULL, row};
	}
	return block;
}

/* slurmctld shows a row with what it inherits, so a value that the account has too is the
 * account's.
 */
static struct block block_of(const struct site *site, struct limits *limits,
                             const struct site_assoc *row)
{
	const struct user_limits *policy =
		limits ? limits_for(limits, row->user, row->account, NULL) : &no_policy;
	const struct site_assoc *account = site_parent(site, row);
	struct block block = block_above(site, row, policy);

	if (block.limit)
		return block;
	block = (struct block){zero_on_row(site, row, row, policy), NULL, row};
	if (block.limit)
		return block;
	block = block_by_qos(site, row);
	if (account && account->qos == row->qos)
		block.row = account;
	return block;
}

static bool say_block(struct error *why, const struct site *site, struct block block)
{
	return error_set(why, "an admin has blocked them: %s of %s%s%s%s%s on %s is 0", block.limit,
	                 block.qos ? "QOS " : "", block.qos ? block.qos : "",
	                 block.qos ? " in " : "",
	                 block.row->user ? "their association with " : "account ",
	                 block.row->account, site->cluster);
}

/* An admin who names an account, or keeps guests in one that runs nothing, means the user to leave
 * a blocked account. */
static bool binds(const struct grant_query *query, const struct site_assoc *row, struct block block)
{
	const char *fallback = query->view->settings.fallback_account.text;

	return block.limit &&
	       (block.row->user ||
	        !(query->account || (fallback && strcasecmp(row->account, fallback) == 0)));
}

static bool passes_no_block(const struct grant_query *query, const struct grant *grant,
                            struct error *why_not)
{
	const struct site *site = query->site;
	size_t count;
	const struct site_assoc *rows = site_user_assocs(site, query->identity->name, &count);

	if (!count)
		return true;

	struct limits *limits = limits_create(query->view, site, site);
	struct block first = {0}, in_account = {0};
	size_t blocked = 0, closed = 0;

	for (const struct site_assoc *row = rows; row < rows + count; row++) {
		const struct block block = blocked_by(query->view, site, row)
		                                   ? (struct block){0}
		                                   : block_of(site, limits, row);

		closed += !block.limit && row->access.closed_for;
		if (!binds(query, row, block))
			continue;
		first = blocked++ ? first : block;
		if (strcasecmp(row->account, grant->account) == 0)
			in_account = block;
	}
	limits_destroy(limits);
	if (in_account.limit)
		return say_block(why_not, site, in_account);
	return !blocked || blocked + closed < count || say_block(why_not, site, first);
}

bool blocks_respect(const struct grant_query *query, struct grants *grants, struct error *why_none)
{
	return grants_keep(query, grants, passes_no_block, why_none);
}

/* Another cluster's record is out of reach. A row there with steward's two limits of 0 is taken for
 * lapsed if no line grants it to the user today. */
static struct site_assoc as_if_marked(const struct view *view, const struct identity *who,
                                      const struct site_assoc *row)
{
	struct site_assoc marked = *row;

	marked.access.owns_zeros = row->grp_submit_jobs == 0 && row->max_submit_jobs == 0 &&
	                           !lines_granting_group(view, who, row->account, row->partition);
	return marked;
}

static size_t count_blocked(const struct view *here, const struct site *site,
                            const struct identity *who, const struct site_assoc *rows, size_t count,
                            struct error *why)
{
	struct view *view = NULL;
	struct limits *limits = NULL;
	size_t blocked = 0;

	for (size_t i = 0; i < count && block_of(site, NULL, &rows[i]).limit; i++) {
		if (!view) {
			view = view_create(here->policy, site->cluster, here->day);
			limits = limits_create(view, site, site);
		}

		const struct site_assoc row = as_if_marked(view, who, &rows[i]);
		const struct block block = block_of(site, limits, &row);

		if (block.limit && !blocked_by(view, site, &row) && !blocked++)
			say_block(why, site, block);
	}
	limits_destroy(limits);
	view_destroy(view);
	return blocked;
}

bool blocks_hold_elsewhere(const struct view *view, struct site *const *sites, size_t site_count,
                           const struct identity *who, struct error *why)
{
	size_t total = 0, count;

	for (size_t i = 0; i < site_count; i++) {
		const struct site_assoc *rows = site_user_assocs(sites[i], who->name, &count);

		if (count_blocked(view, sites[i], who, rows, count, why) < count)
			return false;
		total += count;
	}
	return total > 0;
}
