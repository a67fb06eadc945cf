/* Rows whose users the watcher is to read again, several times: slurmdbd and slurmctld do not get a
 * change at the same moment. */
#ifndef STEWARD_AGENT_ECHO_H
#define STEWARD_AGENT_ECHO_H

#include <stdint.h>

#include "tools/slurm/controller.h"

enum { ECHO_COUNT = 3, ECHO_WRITE_PAUSE_MS = 50 };

/* The pause before each reading after the first. */
extern const int64_t echo_ms[ECHO_COUNT];

enum echo_kind {
	ECHO_CHANGED,
	ECHO_ADDED, /* no reading is needed once they are there */
	/* The same, for rows that the clerk is about to add. They are looked for until
	 * echo_end_write: slurmctld can have them well before slurmdbd answers the commit. */
	ECHO_IN_WRITING,
};

/* These three are for any thread. The rows are copied; they are users' rows, and at least one. */
void echo_add(const struct site_assoc *rows, size_t count, enum echo_kind kind);
void echo_end_write(void);
bool echo_has_write(void);

enum echo_result {
	ECHO_NONE_DUE,
	ECHO_FOLLOWED,
	ECHO_LOST, /* a reading failed, and nothing else will bring the change */
};

/* Brings the scope's rows into the site that echo_follow was given. If it names accounts, rows are
 * only to be added. */
typedef bool echo_reader(const struct scope *scope);

/* Does one reading whose time has come. */
enum echo_result echo_follow(const struct site *site, echo_reader *read);

#endif
