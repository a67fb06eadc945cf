/* Writes many changes in batches, at a pace that leaves slurmctld time for others. */
#ifndef STEWARD_BATCHES_H
#define STEWARD_BATCHES_H

#include "tools/write/commit.h"

/* The caller sets the first three members, and zeroes the rest. */
struct batches {
	struct writer *writer;
	bool adopt;
	size_t done_before; /* changes that earlier calls made, for on_progress */

	struct commit_result result;
	bool stopped;      /* on_progress said so */
	unsigned halvings; /* of a batch's size, while slurmctld is slow */
};

/* How many of these steps, at least one, go into the next batch. */
size_t batch_length(const struct step *steps, size_t count, unsigned halvings);

/* Either the changes for which change_is_structural holds, in their order, or the others. site has
 * their TRES. */
bool batches_write(struct batches *batches, const struct site *site, const struct changes *changes,
                   bool structural, struct error *err);

#endif
