#include "plugins/job_submit/description.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "common/base/text.h"
#include "plugins/decide/verdict.h"

static const char *named(const char *text)
{
	return text && *text ? text : NULL;
}

static uint32_t given32(uint32_t value)
{
	return value < NO_VAL ? value : 0;
}

static uint32_t given16(uint16_t value)
{
	return value < NO_VAL16 ? value : 0;
}

static struct job_size size_of(const job_desc_msg_t *desc)
{
	const uint64_t memory = desc->pn_min_memory < NO_VAL64 ? desc->pn_min_memory : 0;

	return (struct job_size){
		.cpus = given32(desc->min_cpus),
		.nodes = given32(desc->min_nodes),
		.most_nodes = given32(desc->max_nodes),
		.shapes_nodes = named(desc->req_nodes) ||
	                        (desc->features && strchr(desc->features, '*')) ||
	                        given16(desc->ntasks_per_socket) ||
	                        given16(desc->ntasks_per_core) || given16(desc->sockets_per_node) ||
	                        given16(desc->cores_per_socket) || desc->bitflags & SPREAD_JOB,
		.tasks = given32(desc->num_tasks),
		.cpus_per_task = given16(desc->cpus_per_task),
		.cpus_per_node = given16(desc->pn_min_cpus),
		.tasks_per_node = given16(desc->ntasks_per_node),
		.tasks_per_gpu = given16(desc->ntasks_per_tres),
		.threads_per_core = given16(desc->threads_per_core),
		.memory_per_node = memory & MEM_PER_CPU ? 0 : memory,
		.memory_per_cpu = memory & MEM_PER_CPU ? memory & ~MEM_PER_CPU : 0,
		.minutes = given32(desc->time_min)      ? desc->time_min
	                   : desc->time_limit == NO_VAL ? 0
	                                                : desc->time_limit,
		.has_time_limit = desc->time_limit != NO_VAL,
		.all_memory = (desc->pn_min_memory & ~MEM_PER_CPU) == 0,
		.no_nodes = desc->min_nodes == 0,
		.sets_core_spec = desc->core_spec != NO_VAL16,
		.exclusive = desc->shared == JOB_SHARED_NONE,
		.overcommit = desc->overcommit && desc->overcommit != NO_VAL8,
		.tres_per_job = desc->tres_per_job,
		.tres_per_node = desc->tres_per_node,
		.tres_per_socket = desc->tres_per_socket,
		.tres_per_task = desc->tres_per_task,
		.cpus_per_tres = desc->cpus_per_tres,
		.memory_per_tres = desc->mem_per_tres,
		.licenses = desc->licenses,
	};
}

struct job_request description_read(const job_desc_msg_t *desc)
{
	return (struct job_request){
		.uid = desc->user_id,
		.gid = desc->group_id,
		.account = named(desc->account),
		.partitions = named(desc->partition),
		.qos = named(desc->qos),
		.reservation = named(desc->reservation),
		.sets_account = desc->account,
		.sets_partition = desc->partition,
		.sets_qos = desc->qos,
		.clusters = desc->clusters,
		.stays_here = desc->array_inx || desc->het_job_offset != NO_VAL,
		.size = size_of(desc),
	};
}

bool description_got_account(const job_desc_msg_t *desc)
{
	return named(desc->account) && (desc->bitflags & USE_DEFAULT_ACCT);
}

/* USE_DEFAULT_ACCT stays, so that a federation's sibling chooses for its own partitions. */
void description_set_account(job_desc_msg_t *desc, const char *account)
{
	slurm_xstrcat(&desc->account, account);
}

/* USE_DEFAULT_QOS stays, so that a federation's sibling chooses by its own caps. */
void description_set_qos(job_desc_msg_t *desc, const char *qos)
{
	if (desc->qos)
		desc->qos[0] = '\0';
	slurm_xstrcat(&desc->qos, qos);
}

void description_add_note(job_desc_msg_t *desc, const char *note)
{
	char text[2 * MESSAGE_SIZE];
	char *end = stpcpy(text, named(desc->admin_comment) ? "; steward: " : "steward: ");

	strncat(end, note, MESSAGE_SIZE);
	slurm_xstrcat(&desc->admin_comment, text);
}

enum { SLOT_COUNT = 61 };

struct slot {
	struct tally tally; /* first, so that its address is the slot's */
	atomic_bool busy;
	pthread_t thread;
	uid_t uid;
	uint32_t next_offset;
};

/* Not thread-local storage, which a loaded library allocates at each thread's first use. */
static struct slot slots[SLOT_COUNT];

struct tally *components_enter(uid_t uid, uint32_t offset)
{
	const pthread_t self = pthread_self();
	struct slot *slot = &slots[hash_bytes(HASH_SEED, &self, sizeof(self)) % SLOT_COUNT];

	/* Pairs with components_leave. Whoever holds the slot makes it their own, so a thread that
	 * is turned away here cannot take an older job's tally for this one's. */
	if (atomic_exchange_explicit(&slot->busy, true, memory_order_acquire))
		return NULL;
	if (!offset || offset != slot->next_offset || uid != slot->uid ||
	    !pthread_equal(self, slot->thread))
		slot->tally = (struct tally){0};
	slot->thread = self;
	slot->uid = uid;
	slot->next_offset = offset + 1;
	return &slot->tally;
}

void components_leave(struct tally *tally)
{
	if (tally)
		atomic_store_explicit(&((struct slot *)tally)->busy, false, memory_order_release);
}
