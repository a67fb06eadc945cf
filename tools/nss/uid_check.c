#include "tools/nss/uid_check.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/text.h"
#include "tools/nss/identity.h"

enum uid_state uid_check(const struct site_assoc *row, const struct site_config *config,
                         struct error *finding)
{
	const uid_t uid = identity_uid(row->user);
	uint64_t number;

	/* Slurm takes a name of digits for a uid. */
	if (uid == row->uid || text_to_number(row->user, &number))
		return UID_RIGHT;
	if (row->uid == UID_UNKNOWN) {
		error_set(finding,
		          "slurmctld does not know that %s is uid %u, and refuses their jobs. Run: "
		          "scontrol reconfigure",
		          row->user, uid);
		return UID_MISSING;
	}
	if (uid != UID_UNKNOWN) {
		error_set(finding, "slurmctld takes %s for uid %u, but they are uid %u now. %s",
		          row->user, row->uid, uid, site_reload_advice(config));
		return UID_WRONG;
	}

	char *new_owner = identity_name(row->uid);
	const bool is_reused = new_owner && strcasecmp(new_owner, row->user) != 0;

	if (is_reused)
		error_set(
			finding,
			"uid %u is %s now, but slurmctld takes it for %s, so the jobs of %s run in "
			"account %s. Run: sacctmgr delete user %s. If that is one person, rename "
			"them "
			"instead: sacctmgr modify user %s set NewName=%s",
			row->uid, new_owner, row->user, new_owner, row->account, row->user,
			row->user, new_owner);
	free(new_owner);
	return is_reused ? UID_WRONG : UID_RIGHT;
}

bool uid_check_finds_anyone(const struct site *site)
{
	enum { MOST_LOOKUPS = 20 };
	int lookups = 0;

	for (size_t i = site->account_count; i < site->assoc_count && lookups < MOST_LOOKUPS;
	     i += site_rows_of_user(site, i)) {
		const struct site_assoc *row = &site->assocs[i];

		if (row->uid == 0 || row->uid == UID_UNKNOWN)
			continue;
		if (identity_uid(row->user) != UID_UNKNOWN)
			return true;
		lookups++;
	}
	return false;
}
