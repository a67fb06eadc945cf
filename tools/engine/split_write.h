/* The writes of splits: each is recorded first, and made only to a value that is still as steward
 * left it. */
#ifndef STEWARD_SPLIT_WRITE_H
#define STEWARD_SPLIT_WRITE_H

#include "common/split/record.h"
#include "tools/engine/writer.h"

enum steer_kind {
	STEER_TO,     /* value.intended; a value without an entry must still be value.before */
	STEER_BACK,   /* to the full value */
	STEER_AGAIN,  /* the last write did not show; drops the entry if someone else's did */
	STEER_SETTLE, /* slurmctld has the last write */
	STEER_FORGET, /* and it is the full value, or the association is gone */
};

struct steer {
	enum steer_kind kind;
	struct split_entry value;
};

/* Those of one row stand together, and reach Slurm together or not at all. */
struct steers {
	struct steer *items;
	size_t count;
};

struct split_tally {
	uint64_t rows_written;
	uint64_t values_lost; /* to an admin, who set or removed them */
};

/* Takes the writer's lock. Does not wait for slurmctld. Adds to the tally. */
bool split_write(struct writer *writer, struct store *record, const struct steers *steers,
                 struct split_tally *tally, struct error *err);

/* database_modify_assocs, for one who holds the lock and sees full values: a value that a split
 * steers changes in the record, and the split passes it on within the cap. */
bool split_modify_assocs(struct writer *writer, const struct site_assoc *const *assocs,
                         size_t count, const struct setting *settings, size_t setting_count,
                         struct error *err);

#endif
