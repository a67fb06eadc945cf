#include "tools/slurm/lists.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

compat_list scratch_keep(struct scratch *scratch, compat_list list)
{
	const int code = errno;

	if (list)
		*ARRAY_ADD(scratch->lists, scratch->list_count) = list;
	errno = code;
	return list;
}

compat_list scratch_list(struct scratch *scratch)
{
	return scratch_keep(scratch, slurm_list_create(NULL));
}

void scratch_append(struct scratch *scratch, compat_list list, const char *text)
{
	slurm_list_append(list, arena_strdup(&scratch->arena, text));
}

void scratch_append_id(struct scratch *scratch, compat_list list, const char *sign, uint32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%s%" PRIu32, sign, id);
	scratch_append(scratch, list, text);
}

compat_list scratch_list_of(struct scratch *scratch, const char *text)
{
	compat_list list = scratch_list(scratch);

	scratch_append(scratch, list, text);
	return list;
}

void **scratch_items(struct scratch *scratch, compat_list list)
{
	const size_t count = list ? (size_t)slurm_list_count(list) : 0;
	void **items = arena_alloc(&scratch->arena, (count + 1) * sizeof(*items));

	if (!count)
		return items;

	compat_iterator iterator = slurm_list_iterator_create(list);

	for (size_t i = 0; i < count; i++)
		items[i] = slurm_list_next(iterator);
	slurm_list_iterator_destroy(iterator);
	return items;
}

void scratch_clear(struct scratch *scratch)
{
	for (size_t i = 0; i < scratch->list_count; i++)
		slurm_list_destroy(scratch->lists[i]);
	free(scratch->lists);
	arena_clear(&scratch->arena);
	*scratch = (struct scratch){0};
}
