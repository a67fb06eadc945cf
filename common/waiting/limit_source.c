#include "common/waiting/limit_source.h"

#include "common/plan/own_qos.h"

struct limit limit_in_policy(struct limits *limits, const struct view *view,
                             const struct queued_job *queued, const struct job_limit *limit)
{
	const struct holder holder = limit->counter.holder;
	const uint32_t tres_id = limit->tres ? limit->tres->id : 0;
	const enum field field = limit->kind->field;
	const struct user_limits *own =
		limits_for(limits, queued->assoc->user, queued->assoc->account, NULL);
	const struct limit none = {AMOUNT_UNSET, NULL};

	if (holder.qos && holder.qos->is_cap)
		return limits_get(own, field, tres_id);
	if (holder.qos)
		return own_qos_is(queued->site, holder.qos->name)
		               ? limits_get(limits_of_cluster(limits), field, tres_id)
		               : none;
	if (!holder.assoc->user)
		return limits_count(rules_limit(rules_find(&view->accounts, holder.assoc->account),
		                                field, NULL),
		                    &queued->site->nodes);

	const enum field key =
		field_limit_in(field == FIELD_GRP_JOBS ? FIELD_MAX_JOBS : field, true);

	return key == FIELD_COUNT ? none : limits_get(own, key, tres_id);
}

static uint64_t value_on(day_t day, const struct view *today, const struct queued_job *queued,
                         const struct job_limit *limit)
{
	struct view *view = view_create(today->policy, queued->site->cluster, day);
	struct limits *limits = limits_create(view, queued->site, queued->site);
	const struct limit wanted = limit_in_policy(limits, view, queued, limit);

	limits_destroy(limits);
	view_destroy(view);
	return wanted.amount;
}

day_t limit_lifts_on(const struct view *view, const struct queued_job *queued,
                     const struct job_limit *limit)
{
	enum { MOST_DAYS_TRIED = 50 };
	day_t day = policy_next_change(view->policy, view->day);

	/* A value that was set by hand stays as it is. */
	if (!day || value_on(view->day, view, queued, limit) != limit->stored)
		return 0;
	for (int tried = 0; day && tried < MOST_DAYS_TRIED; tried++) {
		struct job_limit then = *limit;

		then.value = value_on(day, view, queued, limit);
		if (then.value == AMOUNT_UNSET || !job_limit_is_never_met(&then))
			return day;
		day = policy_next_change(view->policy, day);
	}
	return 0;
}

struct holder limit_set_on(const struct site *site, const struct job_limit *limit)
{
	struct holder holder = limit->counter.holder;

	for (size_t depth = 0;
	     holder.assoc && field_is_inherited(limit->kind->field) && depth < site->account_count;
	     depth++) {
		const struct holder above = {.assoc = site_parent(site, holder.assoc)};

		if (value_read(above, limit->kind->field, limit->tres ? limit->tres->id : 0)
		            .number != limit->stored)
			break;
		holder = above;
	}
	return holder;
}
