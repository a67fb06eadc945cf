/* The limits on an association's jobs beyond the user's own caps: the totals of the accounts above
 * it, and values that no key of the policy sets. */
#include <stdlib.h>

#include "common/waiting/limit_wording.h"
#include "tools/report/explain_parts.h"

static bool is_listed_as_cap(const struct job_limit *limit)
{
	const struct site_assoc *row = limit->counter.holder.assoc;
	const enum field field = limit->field;

	/* steward repeats the user's job counts in these two. */
	return row->user &&
	       (field_limit_in(field, true) != FIELD_COUNT ||
	        (field == FIELD_GRP_JOBS && row->grp_jobs == row->max_jobs) ||
	        (field == FIELD_GRP_SUBMIT_JOBS && row->grp_submit_jobs == row->max_submit_jobs));
}

static void put_limit(const struct subject *subject, const struct job_limit *limit,
                      struct limit wanted, struct json_object *entry)
{
	const bool has_use = field_counting(limit->field)->is_total &&
	                     viewer_sees_usage(subject->viewer, limit->counter.holder.assoc);
	const char *of_access = explain_access_source(subject, limit->counter.holder.assoc,
	                                              limit->stored, wanted.amount);

	json_put_text(entry, "name", limit_name(limit).text);
	json_put_text(entry, "holder", limit_holder(subject->site, limit).text);
	json_put_number(entry, "limit", limit->value);
	json_put_text(entry, "limit_text", limit_amount(limit, limit->value).text);
	json_put_number(entry, "in_use", has_use ? limit->in_use : AMOUNT_UNSET);
	json_put_text(entry, "in_use_text",
	              has_use ? limit_amount(limit, limit->in_use).text : NULL);
	json_put_text(
		entry, "source",
		of_access ? of_access
			  : limit_source(subject->site, limit, wanted, explain_is_applied(subject))
				    .text);
}

void explain_other_limits(const struct subject *subject, const struct site_assoc *assoc,
                          struct json_object *list)
{
	const struct queued_job any = {subject->site, &(struct job){.uid = subject->uid}, assoc};
	const struct job_limits limits = job_limits_list(&any, &(struct site_partition){0}, NULL);

	for (size_t i = 0; i < limits.count; i++) {
		const struct job_limit *limit = &limits.items[i];

		if (is_listed_as_cap(limit) || limit->value == COUNT_LARGEST ||
		    !viewer_sees_limits(subject->viewer, limit->counter.holder.assoc))
			continue;
		put_limit(subject, limit, limit_in_policy(subject->sources, &any, limit),
		          json_put_object(list, NULL));
		if (!limit->value && fields[limit->field].type == TYPE_JOBS)
			explain_note(subject, "No job can %s in account %s: %s has %s=0. Ask %s.",
			             field_counts(limit->field) == COUNTS_SUBMITTED_JOBS
			                     ? "be submitted"
			                     : "start",
			             assoc->account, limit_holder(subject->site, limit).text,
			             limit_name(limit).text, limit_contact(subject->request->view));
	}
	free(limits.items);
}
