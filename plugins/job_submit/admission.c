#include "plugins/job_submit/admission.h"

#include <sys/param.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/hook/choice.h"
#include "plugins/job_submit/description.h"

struct visit {
	struct board *board;
	const struct snapshot *snap;
	const struct user_row *user;
	struct arrival arrival;
};

static void knock(const struct visit *visit, enum knock_kind kind)
{
	struct knock knock = {visit->arrival.at, kind, visit->arrival.uid, visit->arrival.key, ""};

	text_copy(knock.user, sizeof(knock.user), snapshot_text(visit->snap, visit->user->name));
	/* A knock that is lost leaves the job to the agent's next look at all users. */
	if (!queue_push(visit->board->knocks, &knock))
		board_count(visit->board, COUNTER_DROPPED);
}

static bool denies(const struct snapshot *snap, uint32_t qos)
{
	return qos != ROW_NONE &&
	       ((const struct qos_row *)snapshot_row(snap, TABLE_QOS, qos))->denies_on_limit;
}

static bool is_denied_on_limit(const struct placement *place, const struct assoc_row *assoc)
{
	uint32_t count;
	const uint32_t *qos = placement_qos(place, assoc, &count);
	bool denied = false;

	for (uint32_t i = 0; i < count; i++)
		denied |= denies(place->snap, qos[i]);
	for (uint32_t i = 0; i < place->partition_count; i++)
		denied |= denies(place->snap, placement_partition(place, i)->qos);
	return denied;
}

/* It may come out too high, never too low: a job that is taken to fit its share must not be denied.
 * Slurm adds CPUs for GPUs, and for memory past a partition's most for one CPU. */
static uint64_t most_cpus(const struct placement *place, const struct job_size *size)
{
	const uint64_t nodes = MAX(size->nodes, 1);
	const uint64_t tasks = MAX(size->tasks, nodes * MAX(size->tasks_per_node, 1));
	bool may_grow = size->cpus_per_tres || size->tasks_per_gpu;

	for (uint32_t i = 0; i < place->partition_count; i++)
		may_grow |= placement_partition(place, i)->max_memory.amount &&
		            (size->memory_per_node || size->memory_per_cpu || size->all_memory);
	if (may_grow)
		return UINT64_MAX;
	return MAX(MAX(size->cpus, nodes * size->cpus_per_node),
	           tasks * MAX(size->cpus_per_task, 1));
}

/* False for a job that Slurm will refuse, or that the snapshot knows too little about. */
static bool place_job(struct visit *visit, const struct job_request *request, const char *chosen)
{
	const struct snapshot *snap = visit->snap;
	const struct job_size *size = &request->size;
	const char *name = chosen ? chosen : request->account;
	const struct assoc_row *assoc = NULL;
	struct placement place;

	if (!placement_resolve(&place, snap, request) || !place.user)
		return false;
	choice_judge(&place,
	             name ? snapshot_find(snap, TABLE_ACCOUNTS, span_of(name))
	                  : place.user->default_account,
	             &assoc);
	if (!assoc)
		return false;
	visit->user = place.user;
	visit->arrival = (struct arrival){
		.uid = request->uid,
		.key = seat_key(snapshot_name(snap, TABLE_ACCOUNTS, assoc->account),
	                        assoc->partition == ROW_NONE
	                                ? NULL
	                                : snapshot_name(snap, TABLE_PARTITIONS, assoc->partition)),
		.at = clock_ms(),
		.is_denied_on_limit = is_denied_on_limit(&place, assoc),
		.cpus = most_cpus(&place, size),
		.needs_gres = size->tres_per_job || size->tres_per_node || size->tres_per_socket ||
	                      size->tres_per_task,
	};
	return true;
}

/* Slurm adds up the components that share an association. */
static void count_component(struct arrival *arrival, struct tally *tally)
{
	if (!tally || __builtin_add_overflow(arrival->cpus, tally->most_cpus, &arrival->cpus))
		arrival->cpus = UINT64_MAX;
	if (tally)
		tally->most_cpus = arrival->cpus;
	arrival->must_be_startable = COMPAT_TESTS_COMPONENTS;
}

static enum admission judge(const struct visit *visit, enum freshness freshness)
{
	const struct cache_lease lease = cache_acquire(&visit->board->ledger);
	const struct ledger *ledger = lease.value;
	enum admission admission;

	if (freshness == FRESHNESS_LIVE && ledger && ledger->can_divide &&
	    visit->arrival.at - ledger->issued_at < LEDGER_LIFE_MS)
		admission = door_decide(&visit->board->door, ledger, &visit->arrival);
	else
		admission =
			door_let_in(&visit->board->door, &visit->arrival) ? ADMIT_AND_KNOCK : ADMIT;
	cache_release(lease);
	return admission;
}

/* Jobs of one size in one association share a deadline, which ends when one of them gets in. */
static bool may_wait(const struct visit *visit, bool needs_to)
{
	const struct arrival *arrival = &visit->arrival;
	const uint64_t who[] = {arrival->uid, arrival->key, arrival->cpus, arrival->needs_gres};
	const uint64_t hash = hash_bytes(HASH_SEED, who, sizeof(who));
	struct waiters *waiters = &visit->board->split_waiters;
	ticket_t ticket;
	const enum wait_state state =
		waiters_enter(waiters, (uint32_t)(hash ^ hash >> 32), arrival->at,
	                      PUT_OFF_SECONDS * 1000 + 500, &ticket);

	if (!needs_to && state != WAIT_NO_ROOM)
		waiters_forget(waiters, ticket);
	return needs_to && (state == WAIT_BEGUN || state == WAIT_ONGOING);
}

/* A time that the user chose is never lifted, so it may only move a little later. */
static enum knock_kind defer(job_desc_msg_t *desc)
{
	const time_t now = time(NULL);
	const bool has_own_time = desc->begin_time > now;

	desc->begin_time = MAX(desc->begin_time, now + PUT_OFF_SECONDS);
	if (has_own_time)
		return KNOCK_CLAIMS;
	description_add_note(desc, PUT_OFF_NOTE);
	return KNOCK_DEFERRED;
}

bool admission_submit(struct board *board, const struct snapshot *snap, enum freshness freshness,
                      const struct job_request *request, const struct verdict *verdict,
                      job_desc_msg_t *desc)
{
	const bool is_component = desc->het_job_offset != NO_VAL;
	struct visit visit = {.board = board, .snap = snap};

	/* scrontab cannot try again, and sets the begin time itself. */
	if (desc->bitflags & CRON_JOB)
		freshness = FRESHNESS_STALE;
	if (!place_job(&visit, request, verdict->account))
		return true;
	if (!visit.user->is_divisible) {
		door_note(&board->door, &visit.arrival);
		return true;
	}
	if (is_component)
		count_component(&visit.arrival, request->tally);

	const enum admission admission = judge(&visit, freshness);
	const enum knock_kind window =
		visit.arrival.must_be_startable ? KNOCK_OPEN_WINDOW : KNOCK_WINDOW;
	const bool defers = admission == AWAIT_SPLIT && !COMPAT_RETRY_IS_SILENT;
	const bool waits = may_wait(&visit, admission >= AWAIT_SPLIT && !defers);

	if (waits || defers) {
		knock(&visit, defers                      ? defer(desc)
		              : admission == AWAIT_WINDOW ? window
		                                          : KNOCK_CLAIMS);
		board_wake(board);
	} else if (is_component) {
		/* No component of a heterogeneous job is listed while another is put off. */
		knock(&visit, KNOCK_PASSED);
		knock(&visit, KNOCK_COMPONENT);
	} else if (admission != ADMIT) {
		knock(&visit, KNOCK_PASSED);
	}
	if (admission == ADMIT_WITH_DELAY)
		desc->begin_time = MAX(desc->begin_time, time(NULL) + PUT_OFF_SECONDS);
	return !waits;
}

void admission_update(struct board *board, const struct snapshot *snap,
                      const struct job_request *request)
{
	const struct visit visit = {board, snap, snapshot_find_user(snap, request->uid),
	                            .arrival = {.uid = request->uid, .at = clock_ms()}};

	if (!visit.user || !visit.user->is_divisible)
		return;
	knock(&visit, KNOCK_UPDATED);
	if (request->account || request->partitions)
		board_wake(board);
}
