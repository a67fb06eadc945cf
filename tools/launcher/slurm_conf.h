/* The two settings of slurm.conf that the launcher needs, read without libslurm. */
#ifndef STEWARD_SLURM_CONF_H
#define STEWARD_SLURM_CONF_H

#include <limits.h>

struct slurm_settings {
	char cluster[256];
	char plugin_dir[PATH_MAX];
};

/* Finds the file as Slurm's commands do. What no file says keeps a default. */
void slurm_conf_read(struct slurm_settings *settings);

#endif
