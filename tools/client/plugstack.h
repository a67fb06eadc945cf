/* Finds spank_steward.so in plugstack.conf and the files that it includes. */
#ifndef STEWARD_PLUGSTACK_H
#define STEWARD_PLUGSTACK_H

#include <stdbool.h>

#include "common/base/names.h"

#define SPANK_PLUGIN_FILE "spank_steward.so"

struct plugstack_line {
	bool is_required;
	const char *plugin; /* as it is written: a name or a path */
	struct names arguments;
};

/* In Slurm's order. The line lives only during the call. A file that cannot be read has none. */
typedef void plugstack_visitor(const struct plugstack_line *line, void *context);
void plugstack_read(const char *path, plugstack_visitor *visit, void *context);

#endif
