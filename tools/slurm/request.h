/* What any request to slurmctld or slurmdbd needs: memory for libslurm's lists, and a sentence for
 * its error codes. */
#ifndef STEWARD_SLURM_REQUEST_H
#define STEWARD_SLURM_REQUEST_H

#include <pthread.h>

#include "common/base/error.h"
#include "common/base/memory.h"
#include "tools/slurm/compat.h"

/* For slurm_load calls: hidden partitions too, and no other cluster of a federation. */
enum { SHOW_THIS_CLUSTER = SHOW_ALL | SHOW_LOCAL };

/* The whole queue comes in one reply, of 2 KB a job, so one thread at a time asks for it, with this
 * held for writing. A thread that reads all associations holds it for reading, which glibc grants
 * first: a snapshot waits for one such reply at most. */
extern pthread_rwlock_t whole_queue_lock;

/* Owns the lists and strings of a request, which libslurm only reads, and the lists in its reply.
 * It starts zeroed. */
struct scratch {
	struct arena arena;
	compat_list *lists;
	size_t list_count;
};

compat_list scratch_list(struct scratch *scratch);
compat_list scratch_list_of(struct scratch *scratch, const char *text);
void scratch_append(struct scratch *scratch, compat_list list, const char *text);
void scratch_append_id(struct scratch *scratch, compat_list list, const char *sign, uint32_t id);
compat_list scratch_list_of_all(struct scratch *scratch, const char *const *texts, size_t count);

/* Takes over a list that libslurm returned, which may be NULL. Keeps errno. */
compat_list scratch_keep(struct scratch *scratch, compat_list list);

/* The items of a list, which may be NULL, with a NULL after them. */
void **scratch_items(struct scratch *scratch, compat_list list);

void scratch_clear(struct scratch *scratch);

/* Whether a code is a daemon's answer, as opposed to a failure to get one. */
bool failure_is_refusal(int code);
bool failure_is_standby(int code);

/* Each returns false. action completes "refused to ...". */
bool failure_of_controller(struct error *err, int code, const char *action);
bool failure_of_database(struct error *err, int code, const char *action);

#endif
