/* The snapshot that an earlier agent left in the state folder. slurmctld takes jobs before a new
 * agent can ask it anything; with this, those jobs still get their accounts. */
#ifndef STEWARD_SNAPSHOT_FILE_H
#define STEWARD_SNAPSHOT_FILE_H

#include "plugins/job_submit/plugin_state.h"

/* Publishes it, as stale. One that is missing or unsound is passed over: a new one is on its way.
 */
void snapshot_file_load(struct plugin_state *shared, const char *state_save_location);

#endif
