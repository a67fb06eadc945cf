/* Reads accounts' own records, and the coordinators in them. */
#include <errno.h>

#include "common/site/qos_list.h"
#include "tools/slurm/session.h"

void **session_account_records(struct session *session, const char *only, bool with_coordinators)
{
	slurmdb_assoc_cond_t by_name = {.acct_list = only ? scratch_list_of(&session->scratch, only)
	                                                  : NULL};
	slurmdb_account_cond_t filter = {.assoc_cond = &by_name};

	if (with_coordinators)
		compat_ask_coordinators(&filter);
	errno = 0;
	return session_reply(session, slurmdb_accounts_get(session->db->connection, &filter),
	                     "list accounts");
}

struct names session_direct_coordinators(struct session *session,
                                         const slurmdb_account_rec_t *account)
{
	struct names names = {0};

	for (void **item = scratch_items(&session->scratch, account->coordinators); *item; item++) {
		const slurmdb_coord_rec_t *coordinator = *item;

		if (coordinator->direct == 1 && !names_has(&names, coordinator->name))
			names_add(&names, site_intern_lower(session->names, coordinator->name));
	}
	return names;
}

bool session_read_coordinators(struct session *session)
{
	struct site *site = session->names;
	void **item = session_account_records(session, NULL, true);

	site->has_coordinators = item != NULL;
	for (; item && *item; item++) {
		const slurmdb_account_rec_t *account = *item;
		const struct site_assoc *row = site_find_account(site, account->name);
		struct names names = session_direct_coordinators(session, account);
		const char *list = qos_list_of(site, &names);

		if (row)
			site->assocs[row - site->assocs].coordinators = list;
	}
	return site->has_coordinators;
}
