#include "tools/report/asker.h"

#include <stdlib.h>

#include "tools/nss/identity.h"
#include "tools/slurm/controller.h"

const char *asker_name_in(const struct snapshot *snap, uid_t uid)
{
	const struct user_row *user = snap ? snapshot_find_user(snap, uid) : NULL;

	return user ? snapshot_text(snap, user->name) : NULL;
}

bool asker_identify(uid_t uid, bool is_admin, const struct snapshot *snap, struct viewer *viewer,
                    struct error *err)
{
	*viewer = (struct viewer){.uid = uid, .sees_all = is_admin};
	if (is_admin)
		return true;

	char *name = identity_name(uid);
	const bool loaded =
		controller_load_rights(viewer, name ? name : asker_name_in(snap, uid), err);

	free(name);
	return loaded;
}
