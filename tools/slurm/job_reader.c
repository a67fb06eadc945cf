/* slurmdbd cannot send jobs in pages, so they are asked for by the time at which they ended.
 *
 * sacct's usual question, "eligible before E and ended after S", makes MariaDB go through half of
 * the table for each window, and returns a long job many times. Given a list of final states,
 * slurmdbd asks "ended between S and E" instead, which is one range of an index.
 *
 * The runs that have not ended are read first, and remembered. One that ends during the reading is
 * thus neither missed nor handed over twice. */
#include "tools/slurm/job_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "tools/slurm/values.h"

enum {
	FIRST_WINDOW_S = 15 * 60,
	WIDEST_WINDOW_S = 24 * 60 * 60,
	MOST_GROWTH = 4,
	/* Where no job has ended for long, as before the first one, a window may be this part of
	 * that time. Reading since 1970 then takes a hundred requests more, not 20,000. */
	EMPTY_TIME_PARTS = 16,
};

/* Not JOB_REVOKED: that is a federated job which ran on another cluster. */
static const uint32_t final_states[] = {
	JOB_COMPLETE,  JOB_CANCELLED, JOB_FAILED, JOB_TIMEOUT, JOB_NODE_FAIL, JOB_PREEMPTED,
	JOB_BOOT_FAIL, JOB_DEADLINE,  JOB_OOM,    JOB_REQUEUE, JOB_RESIZING,
};

struct job_reader {
	struct database *db;
	char *clusters;
	time_t since;
	size_t batch_size;

	struct site *names;    /* TRES and QOS; NULL until the unfinished runs have been read */
	struct map unfinished; /* those runs, by run_key */
	time_t position;
	time_t width;         /* of the next window; 0 before the first */
	time_t empty_seconds; /* that were read since the last window with a run */

	struct site *interned; /* the strings and sets of runs */
	struct map sets;       /* by slurmdbd's text */
	struct job_run *runs;
	size_t run_count;
};

struct run_key {
	char text[128];
};

struct job_reader *job_reader_create(struct database *db, const char *clusters, time_t since,
                                     size_t batch_size)
{
	struct job_reader *reader = must_alloc(1, sizeof(*reader));

	reader->db = db;
	reader->clusters = must_strdup(clusters);
	reader->since = since > 0 ? since : 1; /* to slurmdbd, 0 is no time */
	reader->batch_size = batch_size;
	reader->position = time(NULL);
	return reader;
}

void job_reader_destroy(struct job_reader *reader)
{
	if (!reader)
		return;
	free(reader->clusters);
	site_destroy(reader->names);
	map_clear(&reader->unfinished, NULL);
	site_destroy(reader->interned);
	map_clear(&reader->sets, NULL);
	free(reader->runs);
	free(reader);
}

bool job_reader_is_done(const struct job_reader *reader)
{
	return reader->width && reader->position <= reader->since;
}

time_t job_reader_position(const struct job_reader *reader)
{
	return reader->position;
}

static struct run_key run_key(const slurmdb_job_rec_t *record)
{
	struct run_key key;

	snprintf(key.text, sizeof(key.text), "%" PRIu64 " %s", record->db_index, record->cluster);
	return key;
}

/* slurmdbd has one record for the tasks of an array that have not started, with a mask: "0x1F0". */
static uint32_t count_tasks(const char *mask)
{
	uint32_t count = 0;

	if (!mask || strncmp(mask, "0x", 2) != 0)
		return 1;
	for (const char *digit = mask + 2; *digit; digit++) {
		const char text[] = {*digit, '\0'};

		count += (uint32_t)__builtin_popcountl(strtoul(text, NULL, 16));
	}
	return count;
}

/* Most jobs are of a size that another had, so each text is parsed once in a window. */
static const struct tres_set *set_of(struct job_reader *reader, const char *text)
{
	struct map_entry *entry = map_add(&reader->sets, text ? text : "");

	if (!entry->borrowed)
		entry->borrowed = values_read_job_tres(reader->interned, reader->db, text);
	return entry->borrowed;
}

static void add_run(struct job_reader *reader, const slurmdb_job_rec_t *record)
{
	struct site *interned = reader->interned;
	const struct site_qos *qos = site_qos_by_id(reader->names, record->qosid);
	const struct tres_set *allocated = set_of(reader, record->tres_alloc_str);
	struct job_run *run = ARRAY_ADD(reader->runs, reader->run_count);

	*run = (struct job_run){
		.cluster = site_intern(interned, record->cluster),
		.job_id = record->jobid,
		.array_id = record->array_job_id,
		.task_count = 1,
		.assoc_id = record->associd,
		.uid = record->uid,
		.user = site_intern(interned, record->user),
		.account = site_intern_lower(interned, record->account),
		.partitions = site_intern(interned, record->partition),
		.qos = qos ? qos->name : NULL,
		.submit_time = record->submit,
		.end_time = record->end,
		.is_continued = record->state == JOB_REQUEUE || record->state == JOB_RESIZING,
		.time_limit = record->timelimit < NO_VAL ? record->timelimit : COUNT_UNSET,
		.requested = set_of(reader, record->tres_req_str),
	};

	/* A job that waits, or was cancelled while it did, can have a start time all the same. */
	if (allocated && record->state != JOB_PENDING && record->start && record->start != NO_VAL) {
		const time_t end = record->end ? record->end : time(NULL);

		/* The run after a resize can keep the start of the run before it. */
		run->start_time = MAX(record->start, MIN(record->submit, end));
		run->allocated = allocated;
		/* If slurmdbd missed the end of a suspension, it has a date in place of the sum. */
		if (record->suspended <= end - run->start_time)
			run->suspended_seconds = record->suspended;
	} else {
		run->task_count = count_tasks(record->array_task_str);
	}
}

static void **ask(const struct job_reader *reader, struct session *session,
                  slurmdb_job_cond_t *filter)
{
	const char *rest = reader->clusters;

	filter->flags |= JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC |
	                 JOBCOND_FLAG_NO_DEFAULT_USAGE;
	filter->db_flags = SLURMDB_JOB_FLAG_NOTSET;
	filter->cluster_list = scratch_list(&session->scratch);
	for (struct span name; text_next_item(&rest, &name);)
		slurm_list_append(filter->cluster_list,
		                  arena_strndup(&session->scratch.arena, name.start, name.length));

	return SESSION_GET(session, slurmdb_jobs_get, filter, "list jobs");
}

static bool read_unfinished(struct job_reader *reader, struct session *session)
{
	/* This flag only selects the records without an end, those of held jobs too. */
	slurmdb_job_cond_t filter = {.flags = JOBCOND_FLAG_RUNAWAY};
	void **item = session_names(session) ? ask(reader, session, &filter) : NULL;

	if (!item)
		return false;
	reader->names = session->names;
	session->names = NULL;
	for (; *item; item++) {
		map_add(&reader->unfinished, run_key(*item).text);
		add_run(reader, *item);
	}
	return true;
}

static time_t next_width(const struct job_reader *reader, time_t width, size_t found)
{
	time_t widest = reader->empty_seconds / EMPTY_TIME_PARTS;

	if (widest < WIDEST_WINDOW_S)
		widest = WIDEST_WINDOW_S;
	if (found * MOST_GROWTH <= reader->batch_size)
		width *= MOST_GROWTH;
	else
		width = width * (time_t)reader->batch_size / (time_t)found + 1;
	return width < widest ? width : widest;
}

static bool read_window(struct job_reader *reader, struct session *session)
{
	const time_t width = reader->width ? reader->width : FIRST_WINDOW_S;
	const time_t start = reader->position - width;
	/* Both ends are included. The first window has no end: slurmctld's clock may be ahead. */
	slurmdb_job_cond_t filter = {
		.usage_start = start > reader->since ? start : reader->since,
		.usage_end = reader->width ? reader->position - 1 : (time_t)NO_VAL,
		.state_list = scratch_list(&session->scratch),
	};

	for (size_t i = 0; i < COUNT_OF(final_states); i++)
		scratch_append_id(&session->scratch, filter.state_list, "", final_states[i]);

	void **item = ask(reader, session, &filter);

	if (!item)
		return false;
	for (; *item; item++)
		if (!map_find(&reader->unfinished, run_key(*item).text))
			add_run(reader, *item);
	reader->position = filter.usage_start;
	reader->empty_seconds = reader->run_count ? 0 : reader->empty_seconds + width;
	reader->width = next_width(reader, width, reader->run_count);
	return true;
}

bool job_reader_next(struct job_reader *reader, struct job_runs *runs, struct error *err)
{
	struct session session;
	bool ok = session_open(&session, reader->db, err);

	site_destroy(reader->interned);
	map_clear(&reader->sets, NULL);
	reader->interned = site_create(reader->db->cluster);
	reader->run_count = 0;
	if (ok && reader->names)
		ok = read_window(reader, &session);
	else if (ok)
		ok = read_unfinished(reader, &session);
	*runs = (struct job_runs){reader->runs, reader->run_count};
	return session_close(&session, ok);
}
