/* Moves one of Slurm's counters through a history, and notes when it stood above its limit. */
#ifndef STEWARD_REPLAY_COUNTING_H
#define STEWARD_REPLAY_COUNTING_H

#include "common/replay/above.h"

/* The jobs of one class: where they run, and the counters that hold them. */
struct held_class {
	const struct history *history;
	const struct site *site;
	const struct site_partition *partition; /* the last that they list */
	const struct site_qos *qos;
	bool lists_several;
	struct replayed_counter **counters;
	size_t count;
};

/* Whether the limit is a total of nodes, which the history cannot show. tres may be NULL. */
bool counts_shared_nodes(enum field field, const char *tres);

/* The event is one of a run of this class, in the order of history_walk. */
void counter_take_event(struct replayed_counter *counter, const struct held_class *class,
                        const struct run_event *event);

#endif
