#include "tools/write/cap_qos_jobs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/plan/cap_qos.h"
#include "tools/write/audit_lines.h"

enum { UPDATES_PER_PAUSE = 50 };

static int by_id(const void *left, const void *right)
{
	const struct site_assoc *a = *(const struct site_assoc *const *)left;
	const struct site_assoc *b = *(const struct site_assoc *const *)right;

	return COMPARE(a->id, b->id);
}

/* An update by an admin is not tested against the association's list. So a job whose QOS the user
 * has lost stays where it is, and so does one whose cap QOS is still on its way. */
static const char *qos_due(struct totals *totals, const struct site_assoc *row, const char *name)
{
	const struct site_qos *qos = totals_find_qos(totals, name);
	const struct site_qos *original =
		qos && qos->original ? totals_find_qos(totals, qos->original) : qos;
	size_t count;
	const struct site_assoc *rows = site_user_assocs(totals->site, row->user, &count);

	if (!original || !totals_row_holds(totals, row, original))
		return name;

	struct user_totals *user = totals_of_user(totals, rows, count);
	const struct site_qos *copy =
		cap_qos_in_effect(totals, user, (size_t)(row - rows), original);

	if (copy)
		return copy->name;
	return cap_qos_wanted(totals, user, (size_t)(row - rows), original) ? name : original->name;
}

/* The caller frees it. A job may list several QOS. */
static char *list_due(struct totals *totals, const struct site_assoc *row, const char *list)
{
	struct names due = {0};

	for (struct span item; text_next_item(&list, &item);) {
		char *name = must_format("%.*s", SPAN_ARGS(item));
		const char *qos = qos_due(totals, row, name);

		if (!names_has(&due, qos))
			names_add(&due, qos);
		free(name);
	}

	char *joined = names_join(&due, ",");

	names_clear(&due);
	return joined;
}

static void log_move(const struct writer *writer, const struct site_assoc *row,
                     const struct job *job, const char *qos, struct audit_lines *audit)
{
	char what[32];

	snprintf(what, sizeof(what), "QOS of job %" PRIu32, job->id);
	audit_lines_add(audit, &(struct audit_record){.kind = AUDIT_CHANGED,
	                                              .user = row->user,
	                                              .account = row->account,
	                                              .partition = row->partition,
	                                              .what = what,
	                                              .before = job->qos,
	                                              .after = qos,
	                                              .actor = writer->actor});
}

static void move_job(const struct writer *writer, struct totals *totals,
                     const struct site_assoc *row, const struct job *job, struct job_moves *moves,
                     struct audit_lines *audit)
{
	char *due = list_due(totals, row, job->qos);
	struct error started; /* or it is a scrontab job, which nobody can change */

	if (strcasecmp(due, job->qos) != 0) {
		if (job->phase == JOB_PHASE_PENDING &&
		    job_update(job, &(struct job_change){.qos = due}, &started)) {
			log_move(writer, row, job, due, audit);
			moves->moved++;
			moves->stopped = moves->moved % UPDATES_PER_PAUSE == 0 &&
			                 !writer_may_go_on(writer, 0, 0);
		} else {
			moves->strays++;
		}
	}
	free(due);
}

struct job_moves cap_qos_move_jobs(const struct writer *writer, struct totals *totals,
                                   const struct jobs *jobs)
{
	const struct site *site = totals->site;
	const size_t row_count = site->assoc_count - site->account_count;
	const struct site_assoc **rows = must_alloc(row_count, sizeof(void *));
	struct audit_lines audit = {0};
	struct job_moves moves = {0};
	struct error unlogged;

	for (size_t i = 0; i < row_count; i++)
		rows[i] = &site->assocs[site->account_count + i];
	array_sort(rows, row_count, sizeof(void *), by_id);
	for (size_t i = 0; i < jobs->count && !moves.stopped; i++) {
		const struct job *job = &jobs->items[i];
		const struct site_assoc key = {.id = job->assoc_id}, *sought = &key;
		const struct site_assoc **row =
			bsearch(&sought, rows, row_count, sizeof(void *), by_id);

		if (row && job->qos)
			move_job(writer, totals, *row, job, &moves, &audit);
	}
	audit_lines_write(&audit, writer, &unlogged);
	free(rows);
	return moves;
}
