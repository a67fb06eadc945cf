/* Questions to slurmctld. */
#ifndef STEWARD_SLURM_CONTROLLER_H
#define STEWARD_SLURM_CONTROLLER_H

#include <time.h>

#include "common/base/error.h"
#include "common/base/names.h"
#include "common/site/site.h"
#include "common/site/viewer.h"

/* Which users' associations to read. Those of all accounts, and QOS and TRES, always come too. */
struct scope {
	bool all_users;
	const char *const *users;
	size_t user_count;
	/* Unless NULL, asks only whether associations in these accounts exist, at a fraction of the
	 * cost: other associations may be left out, and is_default is not checked against the
	 * user's record. */
	const struct names *accounts;
	bool with_coordinators; /* slurmdbd only */
	bool with_usage;        /* slurmctld only */
};

/* What was read last, so that asking again is cheap. Zeroed, it reads everything. */
struct layout_stamp {
	time_t config, reservations;
	uint64_t config_digest, partition_digest, node_digest, reservation_digest;
	int64_t read_in_full_ms;
};

enum layout_result {
	LAYOUT_SAME,
	LAYOUT_CHANGED,
	LAYOUT_RECONFIGURED, /* or restarted: uids may have changed too */
	LAYOUT_STANDBY,      /* only after local_pin_controller */
	LAYOUT_FAILED,
};

/* Brings config, nodes, partitions and reservations up to date. site must have its TRES. Meant to
 * be called every second: with nothing changed it reads nodes once a minute, however busy they are.
 * It also fills in the TRES totals. A failure leaves site and stamp as they were. */
enum layout_result controller_poll_layout(struct site *site, struct layout_stamp *stamp,
                                          struct error *err);

/* Whether this host's slurmctld listens, active or not. Unlike the other calls here, it does not
 * sleep and retry, and a standby logs nothing. Only after local_pin_controller. */
bool controller_listens(void);

/* One cheap question. LAYOUT_SAME means that the controller is active. */
enum layout_result controller_probe(struct error *err);

/* How many records, of jobs above all, slurmctld has yet to hand to slurmdbd. */
bool controller_count_unsent(uint32_t *count, struct error *err);

/* TRES, QOS and associations, sorted. NULL on failure. Trust inherited values on users'
 * associations only: slurmdbd may not hand a change down to the accounts in between. */
struct site *controller_load_assocs(const struct scope *scope, struct error *err);
/* The same with config, nodes, partitions and reservations. */
struct site *controller_load_site(const struct scope *scope, struct error *err);

/* Adds the partitions of another cluster. False if it did not answer. */
bool controller_list_partitions(const char *cluster, struct map *partitions);

/* Fills in what slurmctld lets viewer->uid see. name is their login, or NULL if they have none.
 * After a failure the viewer has no rights, and everything is private. */
bool controller_load_rights(struct viewer *viewer, const char *name, struct error *err);

#endif
