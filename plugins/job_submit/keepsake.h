/* The snapshot that an earlier agent left in the state folder. slurmctld takes jobs before a new
 * agent can ask it anything; with this, those jobs still get their accounts. */
#ifndef STEWARD_KEEPSAKE_H
#define STEWARD_KEEPSAKE_H

#include "plugins/job_submit/board.h"

/* Publishes it, as stale. One that is missing or unsound is passed over: a new one is on its way.
 */
void keepsake_load(struct board *board, const char *state_save_location);

#endif
