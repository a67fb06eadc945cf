#include "tools/nss/uid_check.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/text.h"
#include "tools/nss/identity.h"

enum uid_state uid_check(const struct site_assoc *assoc, const struct site_config *config,
                         struct error *finding)
{
	const uid_t uid = identity_uid(assoc->user);
	uint64_t number;

	/* Slurm takes a name of digits for a uid. */
	if (uid == assoc->uid || text_to_number(assoc->user, &number))
		return UID_RIGHT;
	if (assoc->uid == UID_UNKNOWN) {
		/* Before 23.11 a reconfigure loses the default account, which an agent puts back.
		 */
		error_set(finding,
		          "slurmctld does not know that %s is uid %u, and refuses their jobs. %s",
		          assoc->user, uid,
		          site_lists_steward(config->job_submit_plugins)
		                  ? "Run: scontrol reconfigure"
		                  : site_reload_advice(config));
		return UID_MISSING;
	}
	if (uid != UID_UNKNOWN) {
		error_set(finding, "slurmctld takes %s for uid %u, but they are uid %u now. %s",
		          assoc->user, assoc->uid, uid, site_reload_advice(config));
		return UID_WRONG;
	}

	char *new_owner = identity_name(assoc->uid);
	const bool is_reused = new_owner && strcasecmp(new_owner, assoc->user) != 0;

	if (is_reused)
		error_set(
			finding,
			"uid %u is %s now, but slurmctld takes it for %s, so the jobs of %s run in "
			"account %s. Run: sacctmgr delete user %s. If that is one person, rename "
			"them "
			"instead: sacctmgr modify user %s set NewName=%s",
			assoc->uid, new_owner, assoc->user, new_owner, assoc->account, assoc->user,
			assoc->user, new_owner);
	free(new_owner);
	return is_reused ? UID_WRONG : UID_RIGHT;
}

bool uid_check_finds_anyone(const struct site *site)
{
	enum { MOST_LOOKUPS = 20 };
	int lookups = 0;

	for (size_t i = site->account_count; i < site->assoc_count && lookups < MOST_LOOKUPS;
	     i += site_assocs_of_user(site, i)) {
		const struct site_assoc *assoc = &site->assocs[i];

		if (assoc->uid == 0 || assoc->uid == UID_UNKNOWN)
			continue;
		if (identity_uid(assoc->user) != UID_UNKNOWN)
			return true;
		lookups++;
	}
	return false;
}
