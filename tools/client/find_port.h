/* Where this host's files say that the agent's port is. Each gives 0 if they do not. */
#ifndef STEWARD_FIND_PORT_H
#define STEWARD_FIND_PORT_H

#include <stdint.h>

/* Port, in a policy that can be read and has no fault. */
uint16_t find_port_in_policy(const char *path, const char *cluster);

/* port= on the first line for spank_steward.so, which is the one that Slurm loads. */
uint16_t find_port_in_plugstack(const char *path);

#endif
