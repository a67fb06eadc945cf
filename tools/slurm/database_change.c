/* Changing and removing associations. To slurmdbd an empty filter means every association of every
 * cluster, so each filter here names this cluster and at least one association. */
#include <errno.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/session.h"
#include "tools/slurm/values.h"

static slurmdb_assoc_cond_t filter_by_id(struct session *session,
                                         const struct site_assoc *const *assocs, size_t count)
{
	slurmdb_assoc_cond_t filter = session_filter(session);

	filter.id_list = scratch_list(&session->scratch);
	for (size_t i = 0; i < count; i++)
		scratch_append_id(&session->scratch, filter.id_list, "", assocs[i]->id);

	/* Without a list of users, slurmdbd looks at accounts' associations only. */
	if (assocs[0]->user)
		filter.user_list = scratch_list(&session->scratch);
	return filter;
}

/* One request, without a commit. The associations are all users' or all accounts'. */
static bool send_values(struct session *session, const struct site_assoc *const *assocs,
                        size_t count, slurmdb_assoc_rec_t *values)
{
	slurmdb_assoc_cond_t filter = filter_by_id(session, assocs, count);

	errno = 0;
	return session_accepted(
		session, slurmdb_associations_modify(session->db->connection, &filter, values),
		"change associations");
}

/* QOS lists. slurmdbd has one list for the site's QOS and steward's exception QOS, and each of the
 * two parts must change without the other being gone for a moment. A list is either plain, or
 * relative to the parent's. '+' and '-' amend both kinds, and a plain list replaces both. */

/* Associations that have the same lists and default now, and so get the same requests. */
struct list_change {
	struct session *session;
	const struct site_assoc **assocs;
	size_t count;
	const char *own, *exception_qos; /* as they are to be */
	bool sets_own;
};

static bool send_list(const struct list_change *change, const char *names,
                      slurmdb_assoc_rec_t values)
{
	values.qos_list = scratch_list_of(&change->session->scratch, ""); /* clears */
	return (!names || session_qos_list(change->session, names, &values.qos_list)) &&
	       send_values(change->session, change->assocs, change->count, &values);
}

/* Only clearing takes an item out of a relative list, and the association's default QOS must go
 * with it, or slurmdbd refuses. What is to stay is sent before and after, in the same commit,
 * because slurmctld applies the changes of a commit last to first. */
static bool clear_but(const struct list_change *change, const char *staying, bool keeps_default)
{
	const struct site_assoc *assoc = change->assocs[0];
	slurmdb_assoc_rec_t clearing, restoring;

	slurmdb_init_assoc_rec(&clearing, false);
	slurmdb_init_assoc_rec(&restoring, false);
	if (assoc->qos && assoc->default_qos) {
		clearing.def_qos_id = INFINITE;
		if (keeps_default &&
		    !session_qos_id(change->session, assoc->default_qos, &restoring.def_qos_id))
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
	const struct site_assoc *assoc = change->assocs[0];
	const char *whole = qos_list_with(session->names, change->own, "+", change->exception_qos);
	const bool keeps_own = site_intern(session->names, change->own) == assoc->qos;
	/* A list that is written as it stands is cleared too, so that slurmctld copies the parent's
	 * anew. */
	const bool only_adds = keeps_own && !change->sets_own &&
	                       qos_list_covers(change->exception_qos, assoc->exception_qos);
	const bool is_blank = !assoc->qos && !assoc->exception_qos;

	if (whole && !only_adds && !is_blank) {
		const char *staying =
			keeps_own ? whole
				  : qos_list_with(session->names, NULL, "+", change->exception_qos);

		if (!clear_but(change, staying, keeps_own))
			return false;
		if (assoc->qos && assoc->default_qos && values.def_qos_id == NO_VAL &&
		    !session_qos_id(session, assoc->default_qos, &values.def_qos_id))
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
	const bool amends =
		!change->sets_own && change->exception_qos &&
		qos_list_covers(change->exception_qos, change->assocs[0]->exception_qos);

	return send_list(change,
	                 amends ? qos_list_with(site, NULL, "+", change->exception_qos)
	                        : qos_list_with(site, change->own, "", change->exception_qos),
	                 *values) &&
	       session_commit(change->session);
}

static int by_lists(const void *left, const void *right)
{
	const struct site_assoc *a = *(const struct site_assoc *const *)left;
	const struct site_assoc *b = *(const struct site_assoc *const *)right;
	const char *const ours[] = {a->qos, a->exception_qos, a->default_qos};
	const char *const theirs[] = {b->qos, b->exception_qos, b->default_qos};

	return memcmp(ours, theirs, sizeof(ours)); /* they are interned */
}

/* Commits values, with a new list of the site's QOS, of exception QOS, or both. NULL keeps that
 * part. */
static bool change_lists(struct session *session, const struct site_assoc *const *assocs,
                         size_t count, const struct setting *own,
                         const struct setting *exception_qos, const slurmdb_assoc_rec_t *values)
{
	uint32_t *ids = arena_alloc(&session->scratch.arena, count * sizeof(*ids));

	for (size_t i = 0; i < count; i++)
		ids[i] = assocs[i]->id;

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
			.assocs = &sorted[first],
			.count = end - first,
			.own = own ? own->text : sorted[first]->qos,
			.exception_qos =
				exception_qos ? exception_qos->text : sorted[first]->exception_qos,
			.sets_own = own,
		};

		if (!write_lists(&change, values))
			return false;
	}
	return true;
}

static const struct setting *find_setting(const struct setting *settings, size_t count,
                                          enum field field)
{
	for (size_t i = 0; i < count; i++)
		if (settings[i].field == field)
			return &settings[i];
	return NULL;
}

/* A request of its own: slurmdbd skips the other values for an association that has this parent
 * already. */
static bool move_accounts(struct session *session, const struct site_assoc *const *assocs,
                          size_t count, const char *parent)
{
	slurmdb_assoc_rec_t values;

	if (assocs[0]->user || !parent)
		return error_set(session->err, "only an account can move, and only to an account");
	slurmdb_init_assoc_rec(&values, false);
	values.parent_acct = arena_strdup(&session->scratch.arena, parent);
	text_lower(values.parent_acct);
	return send_values(session, assocs, count, &values) && session_commit(session);
}

static bool modify_assocs(struct session *session, const struct site_assoc *const *assocs,
                          size_t count, const struct setting *settings, size_t setting_count)
{
	const struct setting *parent = find_setting(settings, setting_count, FIELD_PARENT);
	const struct setting *qos = find_setting(settings, setting_count, FIELD_QOS);
	const struct setting *exception_qos =
		find_setting(settings, setting_count, FIELD_EXCEPTION_QOS);
	slurmdb_assoc_rec_t values;

	slurmdb_init_assoc_rec(&values, false);
	for (size_t i = 0; i < setting_count; i++)
		if (!values_put_assoc(session, &settings[i], &values))
			return false;
	if (parent && !move_accounts(session, assocs, count, parent->text))
		return false;
	if (parent && setting_count == 1)
		return true;
	if (qos || exception_qos)
		return change_lists(session, assocs, count, qos, exception_qos, &values);
	return send_values(session, assocs, count, &values) && session_commit(session);
}

/* Any change waits for the rows' locks. This one is rolled back. */
bool database_await_assocs(struct database *db, const struct site_assoc *const *assocs,
                           size_t count, struct error *err)
{
	const struct setting any = value_unset(FIELD_GRP_TRES, TRES_ID_PAGES);
	struct session session;
	slurmdb_assoc_rec_t values;

	slurmdb_init_assoc_rec(&values, false);

	const bool ok = session_open_to_write(&session, db, err) &&
	                values_put_assoc(&session, &any, &values) &&
	                send_values(&session, assocs, count, &values);

	session_close(&session, false);
	return ok;
}

bool database_modify_assocs(struct database *db, const struct site_assoc *const *assocs,
                            size_t count, const struct setting *settings, size_t setting_count,
                            struct error *err)
{
	struct session session;

	if (!count || !setting_count)
		return true;
	for (size_t i = 0; i < count; i++)
		if (!assocs[i]->id || !assocs[i]->user != !assocs[0]->user)
			return error_set(err,
			                 "associations to change need their ids, and must be all "
			                 "users' or all accounts'");

	const bool ok = session_open_to_write(&session, db, err) &&
	                modify_assocs(&session, assocs, count, settings, setting_count);

	return session_close(&session, ok);
}

static bool set_default_account(struct session *session, const char *user, const char *account)
{
	slurmdb_assoc_cond_t filter = session_filter(session);
	slurmdb_assoc_rec_t values;

	filter.user_list = scratch_list_of(&session->scratch, user);
	filter.acct_list = scratch_list_of(&session->scratch, account);
	slurmdb_init_assoc_rec(&values, false);
	values.is_def = 1;
	errno = 0;

	compat_list reply = slurmdb_associations_modify(session->db->connection, &filter, &values);

	if (!session_accepted(session, reply, "change the default account"))
		return false;
	if (!reply || slurm_list_is_empty(reply))
		return error_set(session->err, "%s has no association with account %s on %s", user,
		                 account, session->db->cluster);
	return session_commit(session);
}

bool database_set_default_account(struct database *db, const char *user, const char *account,
                                  struct error *err)
{
	struct session session;

	if (!*user)
		return error_set(err, "a default account needs a user");
	return session_close(&session, session_open_to_write(&session, db, err) &&
	                                       set_default_account(&session, user, account));
}

static enum removal remove_assocs(struct session *session, const struct site_assoc *const *assocs,
                                  size_t count)
{
	const struct site_assoc *assoc = assocs[0];
	slurmdb_assoc_cond_t filter = filter_by_id(session, assocs, count);

	scratch_append(&session->scratch, filter.user_list, assoc->user);
	errno = 0;

	const enum removal removal = session_removed(
		session, slurmdb_associations_remove(session->db->connection, &filter),
		"remove the association");

	if (removal == REMOVAL_HAS_JOBS)
		error_set(session->err, "%s still has jobs in account %s", assoc->user,
		          assoc->account);
	return removal;
}

enum removal database_remove_assocs(struct database *db, const struct site_assoc *const *assocs,
                                    size_t count, struct error *err)
{
	struct session session;

	/* An account's association would take everything below it along. */
	for (size_t i = 0; i < count; i++) {
		if (assocs[i]->user && *assocs[i]->user && assocs[i]->id)
			continue;
		error_set(err, "only a user's association can be removed, by its id");
		return REMOVAL_FAILED;
	}

	const enum removal result = session_open_to_write(&session, db, err)
	                                    ? remove_assocs(&session, assocs, count)
	                                    : REMOVAL_FAILED;

	session_close(&session, result == REMOVAL_DONE);
	return result;
}
