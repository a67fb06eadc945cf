/* Writes of this process that database_poll is not to report: shares change all the time, and no
 * one else needs to know. A write that is reported after all only costs a reload. */
#ifndef STEWARD_SLURM_OWN_WRITES_H
#define STEWARD_SLURM_OWN_WRITES_H

#include <stdbool.h>
#include <stdint.h>

/* Before each write to an association. For any thread. */
void own_writes_expect(uint32_t assoc_id);

/* Whether a transaction's condition, which may be NULL, names only expected rows. It uses them up,
 * so that of an admin's change and ours, one is always news. */
bool own_writes_match(const char *condition);

#endif
