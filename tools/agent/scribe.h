/* The thread that puts the hook's refusals and advice into the audit log. */
#ifndef STEWARD_SCRIBE_H
#define STEWARD_SCRIBE_H

#include "common/wire/reports.h"
#include "tools/slurm/local.h"

void scribe_open(const struct local_config *config);
void *scribe_run(void *unused);

/* For any thread; neither waits. An event without a user's name gets it from the name service. */
void scribe_record(const struct event *event);
void scribe_log_and_record(const struct event *event); /* in slurmctld's log too */

#endif
