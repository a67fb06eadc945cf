/* The plugin's one thread. It keeps an agent running, and does all that the hook must not. */
#ifndef STEWARD_SUPERVISOR_H
#define STEWARD_SUPERVISOR_H

#include "plugins/job_submit/plugin_state.h"

struct supervisor;

/* Waits for no daemon. NULL, with errno set, on failure. */
struct supervisor *supervisor_start(struct plugin_state *shared);

/* Ends the agent and joins the thread, since our code may be unloaded next. */
void supervisor_stop(struct supervisor *self);

#endif
