/* Keeps track of the users who wait, and tells the plugin how things stand. It runs on the main
 * thread, which never waits for Slurm or the name service. */
#ifndef STEWARD_DESK_H
#define STEWARD_DESK_H

#include "tools/agent/applicant.h"

void desk_open(void);
int desk_fd(void); /* readable when desk_step has work */

void desk_receive(const struct miss *miss);
/* Sends a heartbeat if there is news, or one is due. */
void desk_step(void);

/* From any thread. */
size_t desk_waiting_count(void);
size_t desk_recheck_count(void);
bool desk_is_looking_up(uid_t uid);

/* For any thread. */
void desk_return(struct applicant *applicant, enum applicant_end end);
void desk_announce(void); /* asks for a heartbeat now */

#endif
