/* What most verbs need first. Each function prints its own error, and gives NULL or false. */
#ifndef STEWARD_CONTEXT_H
#define STEWARD_CONTEXT_H

#include "common/state/saved_site.h"
#include "tools/write/writer.h"

/* Starts libslurm the first time. */
const struct local_config *context_config(void);

bool context_is_admin(const struct local_config *config);      /* root or SlurmUser */
bool context_is_controller(const struct local_config *config); /* this host has StateSaveLocation */

/* As context_config, but anyone other than root and SlurmUser is refused. */
const struct local_config *context_admin_config(void);

/* True if there is no steward.conf and no saved policy. That is no fault. */
bool context_never_had_policy(const struct local_config *config);
/* True if there is a saved policy, but steward.conf is missing or blank. That is usually an
 * accident, and applying it would remove every limit. Prints nothing. */
bool context_policy_vanished(const struct local_config *config, struct error *why);

/* The policy in path, or else steward.conf, with all of its errors printed. */
struct policy *context_load_policy(const char *path);

/* For a verb that only an admin on the controller may use. */
struct admin_context {
	const struct local_config *config;
	struct policy *policy; /* NULL where the site has never had one */
	struct view *view;     /* for today */
	struct site *cluster;  /* from slurmctld, without users */
	struct writer *writer; /* ready to use */
	char *actor;
	struct saved_site *saved; /* unless NULL, there is no config and no writer */
};

/* Reads the policy, then becomes SlurmUser for good, so that state files stay the agent's: open
 * any other file that the admin named before this. policy_path may be NULL. */
bool admin_context_open(struct admin_context *context, const char *policy_path);
/* From a file of "steward dump", for anyone and with no Slurm. */
bool admin_context_open_saved(struct admin_context *context, const char *policy_path,
                              const char *saved_path);
void admin_context_close(struct admin_context *context);

#endif
