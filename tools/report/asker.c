#include "tools/report/asker.h"

#include <stdlib.h>

#include "tools/nss/identity.h"
#include "tools/slurm/rights.h"

bool asker_identify(uid_t uid, bool is_admin, struct viewer *viewer, struct error *err)
{
	*viewer = (struct viewer){.uid = uid, .sees_all = is_admin};
	if (is_admin)
		return true;

	char *name = identity_name(uid);
	const bool loaded = rights_load(viewer, name, err);

	free(name);
	return loaded;
}
