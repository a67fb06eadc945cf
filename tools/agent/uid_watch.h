/* The thread that holds slurmctld's uids against the name service, a few users at a time. */
#ifndef STEWARD_AGENT_UID_WATCH_H
#define STEWARD_AGENT_UID_WATCH_H

void *uid_watch_run(void *unused);

/* For the clerk: a user whose uid slurmctld should look up again, or NULL. The caller frees it. */
char *uid_watch_take_missing(void);

#endif
