/* Checks that go through the queue. */
#include <stdlib.h>

#include "common/budget/saved_balances.h"
#include "common/waiting/limit_wording.h"
#include "common/waiting/queue.h"
#include "tools/command/doctor.h"
#include "tools/slurm/jobs.h"

void check_stranded_jobs(struct checked_site *checked, struct findings *found)
{
	struct jobs jobs;
	struct error err;

	if (!jobs_load(checked->cluster, UID_UNKNOWN, &jobs, &err))
		names_add_line(&found->warnings, "pending jobs were not checked: %s", err.text);

	const struct queue queue = queue_of(checked->cluster, &jobs);
	struct limit_sources *sources = limit_sources_create(checked->view, checked->cluster);
	struct balances *balances = balances_in_force(checked->view, checked->config->state_folder);

	balances_mark(balances, checked->cluster);

	const struct strandings stranded = queue_find_stranded(&queue, sources);

	for (size_t i = 0; i < stranded.count && i < MOST_NAMED; i++) {
		const struct queued_job *queued = stranded.items[i].queued;
		const struct job_limit *limit = &stranded.items[i].limit;

		names_add_line(&found->warnings,
		               "job %u of %s can never start: it needs %s, and %s of %s is %s. "
		               "Change that limit, or have the job cancelled.",
		               queued->job->id, queued->assoc->user,
		               limit_amount(limit, limit->need).text, limit_name(limit).text,
		               limit_holder(checked->cluster, limit).text,
		               limit_amount(limit, limit->value).text);
	}
	if (stranded.count > MOST_NAMED)
		names_add_line(&found->warnings, "and %zu more: see \"steward waiting\".",
		               stranded.count - MOST_NAMED);
	free(stranded.items);
	balances_mark(NULL, checked->cluster);
	balances_destroy(balances);
	limit_sources_destroy(sources);
	free(queue.items);
	jobs_clear(&jobs);
}
