#include "common/waiting/limit_wording.h"

#include "common/base/text.h"
#include "common/site/exception_name.h"
#include "common/site/own_qos.h"

#define APPEND(label, ...) text_append((label).text, sizeof((label).text), __VA_ARGS__)

struct label limit_name(const struct job_limit *limit)
{
	return label_of("%s%s%s", field_name(limit->field), limit->tres ? " " : "",
	                limit->tres ? limit->tres->name : "");
}

struct label limit_subject(const struct job_limit *limit)
{
	return label_of("%s%s", limit->tres ? limit->tres->name : "",
	                field_counting(limit->field)->subject);
}

struct label limit_amount(const struct job_limit *limit, uint64_t amount)
{
	return value_amount(limit->field, limit->tres ? limit->tres->id : 0, amount);
}

/* NULL unless it is the QOS of one of steward's pools. */
static const char *pool_of_qos(const struct site *site, const char *qos)
{
	const char *pool = own_qos_is(site, qos) ? own_qos_pool(site->cluster, qos) : NULL;

	return pool && *pool ? pool : NULL;
}

struct label limit_holder(const struct site *site, const struct job_limit *limit)
{
	const struct site_qos *qos = limit->counter.holder.qos;
	const char *pool = qos && !qos->is_exception ? pool_of_qos(site, qos->name) : NULL;
	struct label label = pool ? label_of("pool %s", pool) : holder_label(limit->counter.holder);

	if (qos && qos->is_exception && exception_scope(qos) == EXCEPTION_IN_POOL)
		APPEND(label, ", in pool %s", limit_pool(site, limit->partition).text);
	if (limit->counter.account)
		APPEND(label, ", for account %s", limit->counter.account);
	return label;
}

struct label limit_full_name(const struct site *site, const struct job_limit *limit)
{
	return label_of("%s of %s", limit_name(limit).text, limit_holder(site, limit).text);
}

struct label limit_pool(const struct site *site, const struct site_partition *partition)
{
	const char *qos = partition->qos, *pool = qos ? pool_of_qos(site, qos) : NULL;
	const char *otherwise = qos && !own_qos_is(site, qos) ? qos : site->cluster;

	return label_of("%s", pool ? pool : otherwise);
}

struct label limit_line(const struct origin *origin)
{
	struct label label = label_of("%s, %s:%u", origin->subject, origin->file, origin->line);

	if (origin->until)
		APPEND(label, ", until %s", day_text(origin->until).text);
	return label;
}

struct label limit_source(const struct site *site, const struct job_limit *limit,
                          struct setting wanted, bool is_applied)
{
	const struct holder holder = limit->counter.holder, setter = limit_set_on(site, limit);
	const struct origin *origin = wanted.origin;
	const bool is_policys = origin && wanted.number == limit->stored;
	struct label label = {""};

	if (!is_policys && holder.assoc && holder.assoc->access.closed_for)
		return (struct label){"as it stands since the association was closed"};
	if (!is_policys)
		APPEND(label, "set by hand");
	if (!is_policys && setter.assoc != holder.assoc)
		APPEND(label, " on %s", holder_label(setter).text);
	if (!is_policys && origin)
		APPEND(label, "%s; the policy says %s: ", is_applied ? "" : " or not applied yet",
		       limit_amount(limit, wanted.number).text);
	if (origin)
		APPEND(label, "%s", limit_line(origin).text);
	if (is_policys && holder.qos && holder.qos->is_exception && !origin->pool &&
	    limit->counter.is_per_user)
		APPEND(label, "; over all accounts, in QOS %s", holder.qos->name);
	if (limit->value != limit->stored)
		APPEND(label, "; %s times its QOS's LimitFactor",
		       limit_amount(limit, limit->stored).text);
	return label;
}

struct error limit_sentence(const struct job_limit *limit, const char *source)
{
	/* Without "safe", any job starts while something is left of a budget. */
	const bool needs_any = field_counting(limit->field)->is_budget && limit->need == 1;
	struct error sentence;

	error_set(&sentence, "The %s %s is %s (%s)",
	          fields[limit->field].limit.is_minimum ? "minimum of" : "cap on",
	          limit_subject(limit).text, limit_amount(limit, limit->value).text, source);
	if (limit->need == AMOUNT_UNSET)
		APPEND(sentence, ", and it has no time limit");
	else if (fields[limit->field].limit.is_minimum)
		APPEND(sentence, ", and it asks for %s", limit_amount(limit, limit->need).text);
	else if (limit->need && !needs_any)
		APPEND(sentence, ", and it needs %s", limit_amount(limit, limit->need).text);
	return sentence;
}

const char *limit_contact(const struct view *view)
{
	return view->settings.contact.text ? view->settings.contact.text : "your cluster's admins";
}

struct error limit_cure(const struct job_limit *limit, const struct job *job,
                        const struct view *view)
{
	const enum field_type type = fields[limit->field].type;
	struct error cure;

	if (!limit->value)
		error_set(&cure, "Ask %s.", limit_contact(view));
	else if (type == TYPE_MINUTES)
		error_set(&cure, "Shorten it: scontrol update job %u TimeLimit=%s", job->id,
		          limit_amount(limit, limit->value).text);
	else if (fields[limit->field].limit.is_minimum)
		error_set(&cure,
		          "Cancel it and ask for %s or more, or use another partition or QOS.",
		          limit_amount(limit, limit->value).text);
	else if (type == TYPE_TRES_MINUTES)
		error_set(&cure, "Cancel it and ask for less, or for less time with -t.");
	else
		error_set(&cure, "Cancel it and ask for %s or less.",
		          limit_amount(limit, limit->value).text);
	return cure;
}
