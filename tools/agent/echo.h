/* Users whose rows the watcher is to read again, several times: a transaction can show in slurmdbd
 * before slurmctld has it. */
#ifndef STEWARD_AGENT_ECHO_H
#define STEWARD_AGENT_ECHO_H

#include <stdint.h>

#include "common/base/names.h"
#include "common/site/site.h"

enum { ECHO_COUNT = 3 };

/* The pause before each reading after the first. */
extern const int64_t echo_ms[ECHO_COUNT];

struct echo {
	struct names users;
	struct site *added; /* if rows were only added, those rows; else NULL */
	int64_t due;
	size_t readings;
};

/* From any thread. Copies users, and takes added. */
void echo_add(const struct names *users, struct site *added);

/* One group whose time has come. False if there is none. */
bool echo_take(struct echo *echo);

/* Puts it back for the next reading, unless what was read shows that none is needed. NULL, for a
 * reading that failed, ends it too. */
void echo_return(struct echo *echo, const struct site *read);

#endif
