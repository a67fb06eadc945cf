/* stewardd as a child of slurmctld. */
#ifndef STEWARD_AGENT_PROCESS_H
#define STEWARD_AGENT_PROCESS_H

#include <sys/types.h>

#include "common/base/error.h"

struct agent_process {
	pid_t pid;
	int socket;          /* does not block */
	int stderr_pipe;     /* -1 once it has closed */
	char last_line[256]; /* on stderr */
};

/* slurm_conf may be NULL. */
bool agent_process_start(struct agent_process *agent, const char *slurm_conf, struct error *err);

/* Empties the pipe, and keeps its last line. libslurm prints one for every failed call, so they are
 * worth logging only when the agent dies. */
void agent_process_read_stderr(struct agent_process *agent);

/* Kills and reaps it, and says how it ended. The agent is built to be killed at any point. */
void agent_process_end(struct agent_process *agent, struct error *how);

/* Ends all other agents among our children. A slurmctld that executes itself anew keeps its
 * children, and forgets that one was ours. */
void agent_process_reap_strays(pid_t spared);

#endif
