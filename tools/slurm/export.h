/* All that slurmdbd stores about this cluster's associations, in sacctmgr's words. */
#ifndef STEWARD_SLURM_EXPORT_H
#define STEWARD_SLURM_EXPORT_H

#include "common/base/names.h"
#include "tools/slurm/database.h"

struct export_value {
	const char *key, *text;
};

/* Only the values that are set on the association itself, or on its user or account. */
struct export_entry {
	const struct site_assoc *assoc;
	struct export_value *values;
	size_t value_count;
};

struct export
{
	struct site *site;
	struct export_entry
		*entries; /* depth first from root; each account is followed by its users */
	size_t entry_count;
	struct names qos; /* those that the associations name */
};

/* One consistent view. Clear it even after a failure. */
bool database_export(struct database *db, struct export *export, struct error *err);
void export_clear(struct export *export);

#endif
