/* libslurm's lists, and the memory of a request. */
#ifndef STEWARD_SLURM_LISTS_H
#define STEWARD_SLURM_LISTS_H

#include "common/base/memory.h"
#include "tools/slurm/compat.h"

/* Owns all that a request points to: libslurm only packs it. A zeroed one is empty. */
struct scratch {
	struct arena arena;
	compat_list *lists;
	size_t list_count;
};

compat_list scratch_list(struct scratch *scratch);
compat_list scratch_list_of(struct scratch *scratch, const char *text);
void scratch_append(struct scratch *scratch, compat_list list, const char *text);
void scratch_append_id(struct scratch *scratch, compat_list list, const char *sign, uint32_t id);

/* Takes over a list that libslurm returned, which may be NULL. Keeps errno. */
compat_list scratch_keep(struct scratch *scratch, compat_list list);

/* The items of a list, which may be NULL, with a NULL after them. */
void **scratch_items(struct scratch *scratch, compat_list list);

void scratch_clear(struct scratch *scratch);

#endif
