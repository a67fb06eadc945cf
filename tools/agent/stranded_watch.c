#include "tools/agent/stranded_watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/budget/saved_balances.h"
#include "common/waiting/limit_wording.h"
#include "tools/agent/agent.h"
#include "tools/report/queue_load.h"
#include "tools/slurm/jobs.h"

#define NOTE_START "steward: this job can never start"

enum {
	WHILE_ANY_MS = 15 * 1000,
	MOST_UPDATES = 200, /* in one look */
};

/* The comment with this note, which may be NULL, in place of an earlier one. Notes are separated by
 * "; ". The caller frees it. */
static char *comment_with(const char *comment, const char *note)
{
	const char *start = strstr(comment, NOTE_START), *end = start ? strstr(start, "; ") : NULL;
	int kept = (int)(start ? (size_t)(start - comment) : strlen(comment));
	const char *rest = end ? end + strlen("; ") : "";

	if (start && !end && kept >= 2 && strncmp(start - 2, "; ", 2) == 0)
		kept -= 2;
	return must_format("%.*s%s%s%s", kept, comment, rest, note && (kept || *rest) ? "; " : "",
	                   note ? note : "");
}

/* Adds or removes the job's note; limit is NULL if it can start. True if that took an update. */
static bool keep_note(const struct queued_job *queued, const struct job_limit *limit)
{
	const char *before = queued->job->admin_comment ? queued->job->admin_comment : "";
	char *note = limit ? must_format(NOTE_START " on %s: it is beyond %s of %s. See: steward "
	                                            "explain --job %u",
	                                 queued->site->cluster, limit_name(limit).text,
	                                 limit_holder(queued->site, limit).text, queued->job->id)
	                   : NULL;
	char *comment = comment_with(before, note);
	const bool differs = note ? !strstr(before, note) : strcmp(comment, before) != 0;
	struct error ignored; /* the job has started, or is scrontab's, which nobody can change */

	if (differs)
		job_update(queued->job, &(struct job_change){.admin_comment = comment}, &ignored);
	free(comment);
	free(note);
	return differs;
}

bool find_stranded(struct task *task)
{
	const struct view *view = task->policy->view;
	struct loaded_queue loaded = {0};
	size_t updates = 0;
	const bool ok =
		view->settings.mode == MODE_OFF ||
		queue_load(&loaded, (struct queue_filter){.uid = UID_UNKNOWN}, false, &task->err);
	struct limit_sources *sources =
		loaded.site ? limit_sources_create(view, loaded.site) : NULL;
	struct balances *balances =
		loaded.site ? balances_in_force(view, task->config->state_folder) : NULL;

	if (balances)
		balances_mark(balances, loaded.site);

	const struct strandings stranded = queue_find_stranded(&loaded.queue, sources);

	for (size_t i = 0, next = 0; i < loaded.queue.count; i++) {
		const struct queued_job *queued = &loaded.queue.items[i];
		const struct job_limit *limit = NULL;

		if (next < stranded.count && stranded.items[next].queued == queued) {
			limit = &stranded.items[next++].limit;
			*ARRAY_ADD(task->stranded.items, task->stranded.count) =
				(struct stranded){queued->job->id, queued->job->uid};
		}
		if (view->settings.mode == MODE_ENFORCE && updates < MOST_UPDATES)
			updates += keep_note(queued, limit);
	}
	free(stranded.items);
	/* A running job may still have the note, if its cap was raised since the last look. */
	for (size_t i = 0; view->settings.mode == MODE_ENFORCE && i < loaded.jobs.count; i++)
		if (loaded.jobs.items[i].phase == JOB_PHASE_RUNNING && updates < MOST_UPDATES)
			updates +=
				keep_note(&(struct queued_job){.job = &loaded.jobs.items[i]}, NULL);
	task->stopped = updates == MOST_UPDATES;
	limit_sources_destroy(sources);
	loaded_queue_clear(&loaded);
	balances_destroy(balances);
	return ok;
}

void finish_find_stranded(struct agent *agent, struct task *task)
{
	if (!task->ok)
		return;
	free(agent->stranded.items);
	agent->stranded = task->stranded;
	if (agent->stranded.count)
		task->again_ms = MIN(task->again_ms, WHILE_ANY_MS);
}
