#include "tools/write/cap_qos_jobs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/caps/cap_qos.h"
#include "common/caps/pool_copies.h"
#include "tools/write/audit_lines.h"

enum { UPDATES_PER_PAUSE = 50 };

static int by_id(const void *left, const void *right)
{
	const struct site_assoc *a = *(const struct site_assoc *const *)left;
	const struct site_assoc *b = *(const struct site_assoc *const *)right;

	return COMPARE(a->id, b->id);
}

/* A job's association, among its user's. */
struct job_owner {
	struct totals *totals;
	struct user_totals *user;
	size_t row;
};

static const struct site_qos *original_of(const struct totals *totals, struct span name)
{
	struct label text;

	snprintf(text.text, sizeof(text.text), "%.*s", SPAN_ARGS(name));

	const struct site_qos *qos = totals_find_qos(totals, text.text);

	return qos && qos->original ? totals_find_qos(totals, qos->original) : qos;
}

/* The user's copy of the job's first QOS for that partition's pool, or NULL. */
static const struct site_qos *pool_copy(const struct job_owner *owner, const struct job *job,
                                        size_t partition)
{
	const struct site_qos *original =
		original_of(owner->totals, (struct span){job->qos, strcspn(job->qos, ",")});
	const struct site_qos *copy =
		cap_qos_in_effect(owner->totals, owner->user, owner->row, original,
	                          totals_pool_at(owner->totals, partition));

	return copy && !cap_qos_is_for_pool(owner->totals->site->cluster, copy, NULL) ? copy : NULL;
}

static bool is_too_large(const struct job *job, const struct site_qos *copy)
{
	for (size_t i = 0; i < tres_set_count(job->requested); i++)
		if (job->requested->items[i].amount >
		    tres_set_get(copy->max_tres_per_user, job->requested->items[i].id))
			return true;
	return false;
}

/* As the hook chooses (pool_choice.h), but a job stays in a pool's cap QOS that is still right. The
 * index of a partition in that pool, or SIZE_MAX. */
static size_t choose_partition(const struct job_owner *owner, const struct job *job)
{
	const struct site *cluster = owner->totals->cluster;
	size_t fitting = SIZE_MAX, too_small = SIZE_MAX;
	bool has_other = false;

	for (size_t i = cluster->partition_count; i--;) {
		if (!text_list_has(job->partitions, cluster->partitions[i].name))
			continue;

		const struct site_qos *copy = pool_copy(owner, job, i);

		if (copy && text_list_has(job->qos, copy->name) && !is_too_large(job, copy))
			return i;
		has_other |= !copy;
		if (copy)
			*(is_too_large(job, copy) ? &too_small : &fitting) = i;
	}
	return fitting != SIZE_MAX || has_other ? fitting : too_small;
}

/* NULL if all may stay. The caller frees it. */
static char *kept_partitions(const struct job_owner *owner, const struct job *job, size_t chosen)
{
	const struct site *cluster = owner->totals->cluster;
	const struct site_qos *copy = chosen == SIZE_MAX ? NULL : pool_copy(owner, job, chosen);
	struct names kept = {0};
	bool drops = false;

	for (size_t i = 0; i < cluster->partition_count; i++) {
		if (!text_list_has(job->partitions, cluster->partitions[i].name))
			continue;
		if (copy ? pool_copy_fits(owner->totals, owner->user, owner->row, copy, i)
		         : !pool_copy(owner, job, i))
			names_add(&kept, cluster->partitions[i].name);
		else
			drops = true;
	}

	char *list = drops ? names_join(&kept, ",") : NULL;

	names_clear(&kept);
	return list;
}

/* An update by an admin is not tested against the association's list. So a job whose QOS the user
 * has lost stays where it is, and so does one whose cap QOS is still on its way: NULL for both. */
static const char *qos_due(const struct job_owner *owner, const struct pool *pool, struct span name)
{
	const struct site_qos *original = original_of(owner->totals, name);

	if (!original || !totals_row_holds(owner->totals, &owner->user->rows[owner->row], original))
		return NULL;

	const struct site_qos *copy =
		cap_qos_in_effect(owner->totals, owner->user, owner->row, original, pool);

	if (copy)
		return copy->name;
	return cap_qos_wanted(owner->totals, owner->user, owner->row, original, pool)
	               ? NULL
	               : original->name;
}

/* The caller frees it. A job may list several QOS. */
static char *list_due(const struct job_owner *owner, const struct pool *pool, const char *list)
{
	struct names due = {0};

	for (struct span item; text_next_item(&list, &item);) {
		char *name = must_format("%.*s", SPAN_ARGS(item));
		const char *qos = qos_due(owner, pool, item);

		if (!names_has(&due, qos ? qos : name))
			names_add(&due, qos ? qos : name);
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
	size_t count;
	const struct site_assoc *rows = site_user_assocs(totals->site, row->user, &count);
	const struct job_owner owner = {totals, totals_of_user(totals, rows, count),
	                                (size_t)(row - rows)};
	const size_t chosen = choose_partition(&owner, job);
	char *due = list_due(&owner, chosen == SIZE_MAX ? NULL : totals_pool_at(totals, chosen),
	                     job->qos);
	char *kept = kept_partitions(&owner, job, chosen);
	struct error started; /* or it is a scrontab job, which nobody can change */

	if (strcasecmp(due, job->qos) != 0 || kept) {
		if (job->phase == JOB_PHASE_PENDING &&
		    job_update(job, &(struct job_change){.qos = due, .partitions = kept},
		               &started)) {
			log_move(writer, row, job, due, audit);
			moves->moved++;
			moves->stopped = moves->moved % UPDATES_PER_PAUSE == 0 &&
			                 !writer_may_go_on(writer, 0, 0);
		} else {
			moves->strays++;
		}
	}
	free(kept);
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

		/* The jobs of a closed association keep the limits that they had. */
		if (row && job->qos && site_assoc_is_open(*row))
			move_job(writer, totals, *row, job, &moves, &audit);
	}
	audit_lines_write(&audit, writer, &unlogged);
	free(rows);
	return moves;
}
