#include "tools/agent/client_uids.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

struct uid_text {
	char text[16];
};

static struct uid_text uid_text(uid_t uid)
{
	struct uid_text result;

	snprintf(result.text, sizeof(result.text), "%u", uid);
	return result;
}

/* The store has "user NAME" to a uid and "uid UID" to a name. A pair counts while both agree, so
 * that a uid which goes to someone else leaves its old owner. */
static void record(struct store *uids, const struct site_assoc *row)
{
	char *by_name = must_format("user %s", row->user),
	     *by_uid = must_format("uid %u", row->uid);

	store_set(uids, by_name, uid_text(row->uid).text);
	store_set(uids, by_uid, row->user);
	free(by_name);
	free(by_uid);
}

static uid_t recall(const struct store *uids, const char *user)
{
	char *by_name = must_format("user %s", user);
	const char *text = store_get(uids, by_name);
	char *by_uid = must_format("uid %s", text ? text : "");
	const char *owner = store_get(uids, by_uid);
	uint64_t uid;
	const bool holds = text && owner && strcmp(owner, user) == 0 && text_to_number(text, &uid);

	free(by_name);
	free(by_uid);
	return holds ? (uid_t)uid : UID_UNKNOWN;
}

/* Once slurmctld has a user's uid, some releases no longer give it to a row that is added. The hook
 * must not choose such a row. */
static void give_uid(const struct store *uids, struct site_assoc *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (rows[i].uid != UID_UNKNOWN)
			return;

	const uid_t uid = recall(uids, rows->user);

	for (size_t i = 0; i < count; i++)
		rows[i].uid = uid;
}

void client_uids_recall(struct store *uids, struct site *site)
{
	struct error unsaved; /* then each user's first job after a restart passes unchecked */

	store_refresh(uids, &unsaved);
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (site->assocs[i].uid != UID_UNKNOWN)
			record(uids, &site->assocs[i]);
	for (size_t i = site->account_count, count; i < site->assoc_count; i += count) {
		count = site_rows_of_user(site, i);
		give_uid(uids, &site->assocs[i], count);
	}
	store_commit(uids, &unsaved);
}
