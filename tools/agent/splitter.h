/* The thread that divides caps under CapScope=user. Under any other scope it gives back what an
 * earlier one left divided, and rests. It has its own connection to slurmdbd, and may hang with it:
 * the hook then stops putting jobs off, because no ledger comes. */
#ifndef STEWARD_SPLITTER_H
#define STEWARD_SPLITTER_H

#include "common/split/ledger.h"
#include "tools/slurm/local.h"

void splitter_open(const struct local_config *config);
void *splitter_run(void *unused);

/* The rest is for any thread. */
void splitter_knock(const struct knock *knock);

/* Ends the agent if the thread has hung for minutes, so that a new one connects anew. */
void splitter_check_pulse(void);

#endif
