/* Decides which policy is in force: the file once it is still and sound, else the last good one. */
#ifndef STEWARD_POLICY_WATCH_H
#define STEWARD_POLICY_WATCH_H

#include "common/site/site.h"
#include "tools/agent/edition.h"
#include "tools/slurm/local.h"

/* For the watcher, several times a second. Publishes an edition the first time, and whenever the
 * policy or the date changes. site is from slurmctld, with all users. False while the first
 * is not settled, since the file is being written. */
bool policy_watch_step(const struct local_config *config, const struct site *site);

/* For any thread: the file was edited, or "steward apply" saved a policy, since the last step. */
bool policy_watch_sees_edit(void);
bool policy_watch_sees_approval(const struct local_config *config);

/* To ask before each write for this edition: false if the policy has changed, "steward apply" has
 * begun, or another controller has taken over. */
bool policy_watch_may_write(const struct local_config *config, const struct edition *edition);

#endif
