/* libslurm's start, and what slurm.conf says on this host. No file outside this folder calls
 * libslurm. Every function in the folder may block, and may be called from any thread. */
#ifndef STEWARD_SLURM_LOCAL_H
#define STEWARD_SLURM_LOCAL_H

#include <stdint.h>
#include <sys/types.h>

#include "common/base/names.h"

struct local_config {
	const char *cluster;                         /* lower case */
	const char *policy_path;                     /* steward.conf, beside slurm.conf */
	const char *state_folder;                    /* StateSaveLocation/steward */
	const char *plugstack_path, *munge_socket;   /* the second may be NULL */
	const char *plugin_dir, *job_submit_plugins; /* for the next start; may be NULL */
	uid_t slurm_uid;
	gid_t slurm_gid;
	struct names controllers; /* the address of each SlurmctldHost, in order */
};

/* Once, before any other call and any thread. A NULL path finds slurm.conf as Slurm's own
 * commands do. libslurm exits with a message of its own if the file is broken. */
const struct local_config *local_start(const char *path, struct error *err);

/* From now on, ask only the slurmctld on this host, which fails while it stands by. Call it
 * before any thread. A standby logs an error for each question. */
void local_pin_controller(void);

/* When the pinned controller last noted in StateSaveLocation that it is the active one. 0 if the
 * last note is another's, or there is none. */
uint64_t local_last_heartbeat(void);

#endif
