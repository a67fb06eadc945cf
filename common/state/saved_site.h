/* All that planning reads, as comment lines at the end of a file for "sacctmgr load". With them a
 * policy can be previewed away from the cluster. */
#ifndef STEWARD_SAVED_SITE_H
#define STEWARD_SAVED_SITE_H

#include "common/site/site.h"
#include "common/state/store.h"

struct saved_site {
	struct site *database; /* from slurmdbd, with all users */
	struct site *cluster;  /* from slurmctld, with its layout */
	struct store *owned;
};

void saved_site_print(const struct saved_site *saved, FILE *out);

/* Passes over all other lines. NULL on failure; err then reads on from the file's name. The store
 * is in memory only, and must not be refreshed or committed. */
struct saved_site *saved_site_parse(const char *text, struct error *err);
void saved_site_destroy(struct saved_site *saved);

#endif
