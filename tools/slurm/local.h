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
	const char *state_save_location;
	uid_t slurm_uid;
	gid_t slurm_gid;
	struct names controllers;  /* the address of each SlurmctldHost, in order */
	uint32_t controller_index; /* this host's place among them, once it is pinned */
};

/* Once, before any other call and any thread. A NULL path finds slurm.conf as Slurm's own
 * commands do. libslurm exits with a message of its own if the file is broken. */
bool local_start(const char *path, struct local_config *config, struct error *err);

/* From now on, ask only the slurmctld on this host, which fails while it stands by. Call it
 * before any thread. A standby logs an error for each question. */
void local_pin_controller(struct local_config *config);

#endif
