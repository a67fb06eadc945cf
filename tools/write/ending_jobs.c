#include "tools/write/ending_jobs.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/waiting/plan_effects.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/jobs.h"

enum { MOST_JOBS_NAMED = 10 };

static void say_ending(const struct plan *plan, const struct change *change,
                       const struct names *ids, const char *cure, struct names *found)
{
	char *list =
		names_join(&(struct names){ids->items, MIN(ids->count, MOST_JOBS_NAMED)}, ", ");

	names_add_line(
		found, "%s: %s=%s on %s would end %zu running job%s early (%s%s). %s",
		change_cause(change).text, value_name(&change->after, &plan->after->tres).text,
		value_label(&change->after).text, holder_label(change->holder).text, ids->count,
		text_plural(ids->count), list, ids->count > MOST_JOBS_NAMED ? ", ..." : "", cure);
	free(list);
}

void ending_jobs_find(struct plan *plan, bool drops, const char *cure, struct names *found)
{
	struct changes *changes = &plan->changes;
	struct jobs jobs = {0};
	struct error err;
	size_t kept = 0;

	while (kept < changes->count && !change_may_end_jobs(&changes->items[kept]))
		kept++;
	if (kept == changes->count)
		return;

	struct site *live =
		controller_load_site(&(struct scope){.all_users = true, .with_usage = true}, &err);
	const bool is_known = live && jobs_load(live, UID_UNKNOWN, &jobs, &err);

	if (!is_known)
		names_add_line(found,
		               "a new limit may end running jobs, which were not checked: %s",
		               err.text);
	for (size_t i = kept; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const bool may_end = change_may_end_jobs(change);
		struct names ids = may_end && is_known ? change_ends_jobs(change, live, &jobs)
		                                       : (struct names){0};

		if (ids.count)
			say_ending(plan, change, &ids, cure, found);
		if (!drops || !(ids.count || (may_end && !is_known)))
			changes->items[kept++] = *change;
		names_clear(&ids);
	}
	changes->count = kept;
	jobs_clear(&jobs);
	site_destroy(live);
}
