#include "tools/agent/stranded_watch.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/waiting/limit_wording.h"
#include "tools/agent/agent.h"
#include "tools/report/queue_load.h"
#include "tools/slurm/jobs.h"

#define NOTE_START "steward: this job can never start"

enum {
	STEP_MS = 3000,
	WHILE_ANY_MS = 15 * 1000,
	OTHERWISE_MS = 10 * 60 * 1000,
	REST_PER_WORK = 200,
	MOST_UPDATES = 200, /* in one look */
};

bool prepare_find_stranded(struct agent *agent, struct task *task)
{
	struct stranded_watch *watch = &agent->stranded;
	const uint64_t checksum = controller_current_checksum(agent);
	const bool is_settled = checksum && agent->policy && agent->policy->stage == STAGE_DONE;
	const uint64_t stamp = is_settled ? checksum + agent->policy->number : 0;

	if (is_settled &&
	    (stamp != watch->limits_stamp ||
	     task->began_at - watch->looked_at >= (watch->count ? WHILE_ANY_MS : OTHERWISE_MS))) {
		watch->limits_stamp = stamp;
		return true;
	}
	timer_clear(agent, task->kind);
	timer_set(agent, task->kind, STEP_MS);
	return false;
}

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

/* True if that took an update. limit is NULL for a job that can start. */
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
	struct error started; /* or it is a scrontab job, which nobody can change */

	if (differs)
		job_update(queued->job, &(struct job_change){.admin_comment = comment}, &started);
	free(comment);
	free(note);
	return differs;
}

void find_stranded(struct task *task)
{
	const struct view *view = task->policy->view;
	struct loaded_queue loaded = {0};
	size_t updates = 0;

	task->ok = view->settings.mode == MODE_OFF ||
	           queue_load(&loaded, UID_UNKNOWN, false, &task->err);

	struct limit_sources *sources =
		loaded.site ? limit_sources_create(view, loaded.site) : NULL;

	for (size_t i = 0; i < loaded.queue.count; i++) {
		const struct queued_job *queued = &loaded.queue.items[i];
		struct job_limit limit;
		const bool is_stranded = queued_job_is_stranded(queued, sources, &limit);

		if (is_stranded)
			*ARRAY_ADD(task->stranded.items, task->stranded.count) =
				(struct stranded){queued->job->id, queued->job->uid};
		if (view->settings.mode == MODE_ENFORCE && updates < MOST_UPDATES)
			updates += keep_note(queued, is_stranded ? &limit : NULL);
	}
	/* Its cap was raised, and it started before this look. */
	for (size_t i = 0; view->settings.mode == MODE_ENFORCE && i < loaded.jobs.count; i++)
		if (loaded.jobs.items[i].phase == JOB_PHASE_RUNNING && updates < MOST_UPDATES)
			updates +=
				keep_note(&(struct queued_job){.job = &loaded.jobs.items[i]}, NULL);
	task->stopped = updates == MOST_UPDATES;
	limit_sources_destroy(sources);
	loaded_queue_clear(&loaded);
}

void finish_find_stranded(struct agent *agent, struct task *task)
{
	struct stranded_watch *watch = &agent->stranded;
	const int64_t took_ms = clock_ms() - task->began_at;

	if (task->ok) {
		free(watch->jobs);
		watch->jobs = task->stranded.items;
		watch->count = task->stranded.count;
	}
	if (!task->ok || task->stopped)
		watch->limits_stamp = 0;
	watch->looked_at = task->began_at;
	timer_set(agent, task->kind, STEP_MS);
	timer_rest(agent, task->kind,
	           took_ms < OTHERWISE_MS / REST_PER_WORK ? took_ms * REST_PER_WORK : OTHERWISE_MS);
}
