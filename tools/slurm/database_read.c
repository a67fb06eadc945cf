/* TRES, QOS and associations as slurmdbd stores them. */
#include "tools/slurm/session.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "tools/slurm/qos_fields.h"

const struct tres_set *session_stored_tres(struct session *session, const char *text)
{
	const struct database *db = session->db;
	struct tres_amount *amounts = NULL;
	size_t count = 0;
	struct span item;

	while (text_next_item(&text, &item)) {
		char *end;
		const unsigned long stored_id = strtoul(item.start, &end, 10);
		const uint64_t amount = *end == '=' ? strtoull(end + 1, NULL, 10) : AMOUNT_UNSET;

		for (size_t i = 0; amount < NO_VAL64 && i < db->tres_count; i++)
			if (db->tres[i].stored_id == stored_id)
				*ARRAY_ADD(amounts, count) =
					(struct tres_amount){db->tres[i].id, amount};
	}

	const struct tres_set *set = site_intern_tres(session->names, amounts, count);

	free(amounts);
	return set;
}

static bool read_tres(struct session *session)
{
	struct database *db = session->db;
	slurmdb_tres_cond_t all = {.count = NO_VAL};

	errno = 0;

	void **item = session_reply(session, slurmdb_tres_get(db->connection, &all), "list TRES");

	if (!item)
		return false;
	for (db->tres_count = 0; *item; item++) {
		const slurmdb_tres_rec_t *record = *item;
		const bool has_name = record->name && *record->name;
		char *name = must_format("%s%s%s", record->type, has_name ? "/" : "",
		                         has_name ? record->name : "");

		records_add_tres(session->names, name);
		*ARRAY_ADD(db->tres, db->tres_count) =
			(struct stored_tres){record->id, records_tres_id(name)};
		free(name);
	}
	return true;
}

static bool read_qos(struct session *session)
{
	struct site *site = session->names;
	slurmdb_qos_cond_t all = {0};

	errno = 0;

	void **records =
		session_reply(session, slurmdb_qos_get(session->db->connection, &all), "list QOS");

	if (!records)
		return false;
	for (void **item = records; *item; item++) {
		const slurmdb_qos_rec_t *record = *item;
		struct site_qos qos = records_qos(site, record);

		qos.grp_tres = session_stored_tres(session, record->grp_tres);
		qos.max_tres_per_user = session_stored_tres(session, record->max_tres_pu);
		if (qos.name)
			*ARRAY_ADD(site->qos, site->qos_count) = qos;
	}
	qos_fields_relate(site, records);
	for (size_t at = 0; *records && at < site->qos_count; records++)
		if (((const slurmdb_qos_rec_t *)*records)->id == site->qos[at].id)
			site->qos[at++].settings = qos_settings_read(session, *records);
	return true;
}

struct site *session_names(struct session *session)
{
	if (session->names)
		return session->names;
	session->names = site_create(session->db->cluster);
	if (!read_tres(session) || !read_qos(session)) {
		site_destroy(session->names);
		session->names = NULL;
	}
	return session->names;
}

void **session_assoc_records(struct session *session, slurmdb_assoc_cond_t *filter)
{
	if (!session_names(session))
		return NULL;
	compat_ask_own_values(filter);
	errno = 0;
	return session_reply(session, slurmdb_associations_get(session->db->connection, filter),
	                     "list associations");
}

void session_add_assoc(struct session *session, const slurmdb_assoc_rec_t *record)
{
	struct site *site = session->names;
	struct site_assoc row = records_assoc(site, record);

	records_qos_lists(site, record->qos_list, QOS_AS_SET, &row);
	row.grp_tres = session_stored_tres(session, record->grp_tres);
	if (row.account)
		*ARRAY_ADD(site->assocs, site->assoc_count) = row;
}

static struct site *read_rows(struct session *session, slurmdb_assoc_cond_t *filter,
                              const struct scope *scope)
{
	void **item = session_assoc_records(session, filter);

	if (!item)
		return NULL;

	struct map wanted = records_scope_users(scope);

	for (; *item; item++)
		if (records_in_scope(scope, &wanted, ((slurmdb_assoc_rec_t *)*item)->user))
			session_add_assoc(session, *item);
	map_clear(&wanted, NULL);
	site_sort(session->names);
	return session->names;
}

struct site *session_read_assocs(struct session *session, const struct scope *scope)
{
	slurmdb_assoc_cond_t filter = session_filter(session);

	filter.user_list = records_user_filter(&session->scratch, scope);
	filter.acct_list = records_account_filter(&session->scratch, scope);

	struct site *site = read_rows(session, &filter, scope);

	if (site && !site->account_count && !scope->accounts) {
		error_set(session->err, "slurmdbd shows no accounts on cluster %s", site->cluster);
		return NULL;
	}
	return site;
}

struct site *session_read_ids(struct session *session, const uint32_t *ids, size_t count)
{
	enum { IDS_PER_QUERY = 500 };
	struct site *site = session_names(session);

	for (size_t first = 0; site && first < count; first += IDS_PER_QUERY) {
		slurmdb_assoc_cond_t filter = session_filter(session);

		compat_ask_no_parents(&filter);
		filter.id_list = scratch_list(&session->scratch);
		for (size_t i = first; i < count && i < first + IDS_PER_QUERY; i++)
			scratch_append_id(&session->scratch, filter.id_list, "", ids[i]);
		site = read_rows(session, &filter, &(struct scope){.all_users = true});
	}
	return site;
}

static bool read_clusters(struct session *session)
{
	struct names names = {0};

	errno = 0;

	void **item = session_reply(session, slurmdb_clusters_get(session->db->connection, NULL),
	                            "list clusters");

	if (!item)
		return false;
	for (; *item; item++)
		names_add(&names, ((const slurmdb_cluster_rec_t *)*item)->name);
	names_sort(&names);

	char *list = names_join(&names, ",");

	text_lower(list);
	session->names->clusters = site_intern(session->names, list);
	free(list);
	names_clear(&names);
	return true;
}

/* Closes the session, but not the site that it has read. */
static struct site *hand_over(struct session *session, struct site *site)
{
	if (site)
		session->names = NULL;
	session_close(session, site != NULL);
	return site;
}

struct site *database_load(struct database *db, const struct scope *scope, struct error *err)
{
	struct session session;
	struct site *site =
		session_open(&session, db, err) ? session_read_assocs(&session, scope) : NULL;

	return hand_over(&session,
	                 site && (!scope->all_users || read_clusters(&session)) ? site : NULL);
}

struct site *database_load_ids(struct database *db, const uint32_t *ids, size_t count,
                               struct error *err)
{
	struct session session;
	const bool open = session_open(&session, db, err);

	return hand_over(&session, open ? session_read_ids(&session, ids, count) : NULL);
}

bool database_list_names(struct database *db, struct map *accounts, struct map *users,
                         struct error *err)
{
	struct session session;
	slurmdb_user_cond_t all_users = {.without_defaults = 1};
	void **item = NULL;

	if (session_open(&session, db, err)) {
		errno = 0;
		item = session_reply(&session, slurmdb_accounts_get(db->connection, NULL),
		                     "list accounts");
	}
	for (; item && *item; item++)
		map_add(accounts, ((const slurmdb_account_rec_t *)*item)->name);
	if (item) {
		errno = 0;
		item = session_reply(&session, slurmdb_users_get(db->connection, &all_users),
		                     "list users");
	}
	for (; item && *item; item++)
		map_add(users, ((const slurmdb_user_rec_t *)*item)->name);
	return session_close(&session, item != NULL);
}
