/* Changing the QOS lists of associations. slurmdbd has one list for the site's QOS and steward's
 * cap QOS, and each of the two must change without the other being gone for a moment. A list is
 * either plain, or relative to the parent's; '+' and '-' amend both kinds, and a plain list
 * replaces both.
 */
#include <string.h>

#include "common/site/qos_list.h"
#include "tools/slurm/session.h"

/* Rows that have the same lists and default now, and so get the same requests. */
struct list_change {
	struct session *session;
	const struct site_assoc **rows;
	size_t count;
	const char *own, *cap_qos; /* as they are to be */
	bool sets_own;
};

static bool put_list(struct session *session, const char *names, slurmdb_assoc_rec_t *values)
{
	values->qos_list = scratch_list_of(&session->scratch, ""); /* clears */
	return !names || session_qos_list(session, names, &values->qos_list);
}

static bool send_list(const struct list_change *change, const char *names,
                      slurmdb_assoc_rec_t values)
{
	return put_list(change->session, names, &values) &&
	       session_modify_rows(change->session, change->rows, change->count, &values);
}

/* Only clearing takes an item out of a relative list, and the row's default QOS must go with it, or
 * slurmdbd refuses. What is to stay is sent before and after, in the same commit, because slurmctld
 * applies the changes of a commit last to first. */
static bool clear_but(const struct list_change *change, const char *staying, bool keeps_default)
{
	const struct site_assoc *row = change->rows[0];
	slurmdb_assoc_rec_t clearing, restoring;

	slurmdb_init_assoc_rec(&clearing, false);
	slurmdb_init_assoc_rec(&restoring, false);
	if (row->qos && row->default_qos) {
		clearing.def_qos_id = INFINITE;
		if (keeps_default &&
		    !session_qos_id(change->session, row->default_qos, &restoring.def_qos_id))
			return false;
	}
	return (!staying || send_list(change, staying, restoring)) &&
	       send_list(change, NULL, clearing) &&
	       (!staying || send_list(change, staying, restoring)) &&
	       session_commit(change->session);
}

static bool write_relative(const struct list_change *change, slurmdb_assoc_rec_t values)
{
	struct session *session = change->session;
	const struct site_assoc *row = change->rows[0];
	const char *whole = qos_list_with(session->names, change->own, "+", change->cap_qos);
	const bool keeps_own = site_intern(session->names, change->own) == row->qos;
	/* A list that is written as it stands is cleared too, so that slurmctld copies the parent's
	 * anew. */
	const bool only_adds =
		keeps_own && !change->sets_own && qos_list_covers(change->cap_qos, row->cap_qos);
	const bool is_blank = !row->qos && !row->cap_qos;

	if (whole && !only_adds && !is_blank) {
		const char *staying =
			keeps_own ? whole
				  : qos_list_with(session->names, NULL, "+", change->cap_qos);

		if (!clear_but(change, staying, keeps_own))
			return false;
		if (row->qos && row->default_qos && values.def_qos_id == NO_VAL &&
		    !session_qos_id(session, row->default_qos, &values.def_qos_id))
			return false;
	}
	return send_list(change, whole, values) && session_commit(session);
}

static bool write_lists(const struct list_change *change, const slurmdb_assoc_rec_t *values)
{
	struct site *site = change->session->names;

	if (!change->own || qos_list_is_relative(change->own))
		return write_relative(change, *values);

	/* Amending cannot undo what an admin has changed since the list was read. */
	const bool amends = !change->sets_own && change->cap_qos &&
	                    qos_list_covers(change->cap_qos, change->rows[0]->cap_qos);

	return send_list(change,
	                 amends ? qos_list_with(site, NULL, "+", change->cap_qos)
	                        : qos_list_with(site, change->own, "", change->cap_qos),
	                 *values) &&
	       session_commit(change->session);
}

static int by_lists(const void *left, const void *right)
{
	const struct site_assoc *a = *(const struct site_assoc *const *)left;
	const struct site_assoc *b = *(const struct site_assoc *const *)right;
	const char *const ours[] = {a->qos, a->cap_qos, a->default_qos};
	const char *const theirs[] = {b->qos, b->cap_qos, b->default_qos};

	return memcmp(ours, theirs, sizeof(ours)); /* they are interned */
}

bool session_change_lists(struct session *session, const struct site_assoc *const *rows,
                          size_t count, const struct setting *own, const struct setting *cap_qos,
                          const slurmdb_assoc_rec_t *values)
{
	uint32_t *ids = arena_alloc(&session->scratch.arena, count * sizeof(*ids));

	for (size_t i = 0; i < count; i++)
		ids[i] = rows[i]->id;

	const struct site *stored = session_read_ids(session, ids, count);

	if (!stored)
		return false;

	const size_t found = stored->assoc_count;
	const struct site_assoc **sorted =
		arena_alloc(&session->scratch.arena, found * sizeof(void *));

	for (size_t i = 0; i < found; i++)
		sorted[i] = &stored->assocs[i];
	array_sort(sorted, found, sizeof(void *), by_lists);
	for (size_t first = 0, end; first < found; first = end) {
		for (end = first + 1; end < found && by_lists(&sorted[first], &sorted[end]) == 0;)
			end++;

		const struct list_change change = {
			.session = session,
			.rows = &sorted[first],
			.count = end - first,
			.own = own ? own->text : sorted[first]->qos,
			.cap_qos = cap_qos ? cap_qos->text : sorted[first]->cap_qos,
			.sets_own = own,
		};

		if (!write_lists(&change, values))
			return false;
	}
	return true;
}
