/* Finds spank_steward.so in plugstack.conf and the files that it includes. */
#ifndef STEWARD_PLUGSTACK_H
#define STEWARD_PLUGSTACK_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/names.h"

#define SPANK_PLUGIN_FILE "spank_steward.so"

struct plugstack_line {
	bool is_required;
	char *plugin;  /* as it is written: a name or a path */
	uint16_t port; /* or 0 */
};

struct plugstack {
	struct plugstack_line *lines; /* in Slurm's order */
	size_t count;
	struct names files;
};

/* A file that cannot be read has no lines. */
struct plugstack plugstack_read(const char *path);
void plugstack_clear(struct plugstack *stack);

/* port= on the first line for the plugin, which is the one that Slurm loads. 0 if there is none. */
uint16_t plugstack_port(const char *path);

#endif
