#include "tools/slurm/request.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/slurm/compat.h"

pthread_rwlock_t whole_queue_lock = PTHREAD_RWLOCK_INITIALIZER;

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
	return scratch_list_of_all(scratch, &text, 1);
}

compat_list scratch_list_of_all(struct scratch *scratch, const char *const *texts, size_t count)
{
	compat_list list = scratch_list(scratch);

	for (size_t i = 0; i < count; i++)
		scratch_append(scratch, list, texts[i]);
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

bool failure_is_standby(int code)
{
	return code == ESLURM_IN_STANDBY_MODE || code == ESLURM_IN_STANDBY_USE_BACKUP;
}

bool failure_is_refusal(int code)
{
	const bool from_transport = code >= SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT &&
	                            code <= SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT;

	return code >= SLURM_NO_CHANGE_IN_DATA && !from_transport && code != ESLURM_DB_CONNECTION;
}

static bool describe(struct error *err, const char *daemon, int code, const char *action)
{
	if (failure_is_refusal(code))
		return error_set(err, "%s refused to %s: %s", daemon, action, slurm_strerror(code));
	return error_set(err, "%s is not reachable: %s", daemon,
	                 code > 0 ? slurm_strerror(code) : "the connection was lost");
}

bool failure_of_controller(struct error *err, int code, const char *action)
{
	if (failure_is_standby(code))
		return error_set(err, "slurmctld is standing by");
	return describe(err, "slurmctld", code, action);
}

bool failure_of_database(struct error *err, int code, const char *action)
{
	/* An answer that carries no code of its own. */
	if (code == SLURM_ERROR)
		return error_set(err, "slurmdbd failed to %s: its log has the cause", action);
	return describe(err, "slurmdbd", code, action);
}
