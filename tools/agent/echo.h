/* Users whose rows the watcher is to read again, several times: a transaction can show in slurmdbd
 * before slurmctld has it. */
#ifndef STEWARD_AGENT_ECHO_H
#define STEWARD_AGENT_ECHO_H

#include <stdint.h>

#include "common/base/names.h"

enum { ECHO_COUNT = 3 };

/* The pause before each reading after the first. */
extern const int64_t echo_ms[ECHO_COUNT];

/* From any thread. */
void echo_add(const struct names *users);

/* Fills users with one group whose time has come. False if there is none. */
bool echo_take(struct names *users);

#endif
