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

void client_uids_recall(struct store *uids, struct site *site)
{
	struct site_assoc *const first = site->assocs + site->account_count;
	struct site_assoc *const end = site->assocs + site->assoc_count;
	struct error unsaved; /* then each user's first job after a restart passes unchecked */

	store_refresh(uids, &unsaved);
	for (const struct site_assoc *row = first; row < end; row++)
		if (row->uid != UID_UNKNOWN)
			record(uids, row);
	for (struct site_assoc *row = first; row < end; row++)
		if (row->uid == UID_UNKNOWN)
			row->uid = recall(uids, row->user);
	store_commit(uids, &unsaved);
}
