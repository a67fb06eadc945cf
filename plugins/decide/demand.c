#include "plugins/decide/demand.h"

#include <string.h>
#include <sys/param.h>

#include "common/site/tres.h"
#include "plugins/decide/asked.h"
#include "plugins/decide/demand_nodes.h"

static void raise_to(struct need *need, uint64_t amount, enum need_cause cause)
{
	if (amount > need->amount)
		*need = (struct need){amount, cause};
}

static uint64_t gres_per_node(const struct job_size *size, const char *name)
{
	/* Whatever --sockets-per-node says, Slurm may give the GRES of one socket only. */
	const uint64_t by_socket = asked_gres(size->tres_per_socket, name);
	const uint64_t by_node = asked_gres(size->tres_per_node, name);

	return MAX(by_node, by_socket);
}

static uint64_t gres_total(const struct demand *demand, const char *name)
{
	const struct job_size *size = demand->size;
	const uint64_t per_task = asked_gres(size->tres_per_task, name);
	const uint64_t by_node = need_times(gres_per_node(size, name), demand->nodes.amount);
	const uint64_t by_task = need_times(per_task, demand->tasks);
	/* Slurm lets tasks times GRES per task stand over the job's own count. */
	const uint64_t by_job = per_task && size->tasks ? 0 : asked_gres(size->tres_per_job, name);

	return MAX(by_node, MAX(by_task, by_job));
}

/* Tasks and GPUs follow from the nodes, and from each other. */
static void count_tasks_and_gpus(struct demand *demand)
{
	const struct job_size *size = demand->size;

	/* Beside a task count, tasks per node is only an upper bound. */
	demand->tasks = size->tasks ? size->tasks
	                            : need_times(MAX(size->nodes, 1), MAX(size->tasks_per_node, 1));
	if (size->tasks_per_gpu)
		demand->tasks = 1;
	demand->gpus = gres_total(demand, "gpu");
	if (!size->tasks_per_gpu)
		return;
	if (!demand->gpus)
		demand->gpus = size->tasks / size->tasks_per_gpu;
	demand->tasks = MAX(need_times(demand->gpus, size->tasks_per_gpu), 1);
}

/* The CPUs that the options spell out, with this many for each task. */
static uint64_t asked_cpus(const struct demand *demand, uint64_t per_task)
{
	const struct job_size *size = demand->size;

	if (size->overcommit)
		return demand->nodes.amount;

	const uint64_t by_gpu = need_times(asked_gres(size->cpus_per_tres, "gpu"), demand->gpus);
	const uint64_t by_task = need_times(MAX(demand->tasks, demand->nodes.amount), per_task);
	const uint64_t by_node = need_times(demand->nodes.amount, size->cpus_per_node);

	return MAX(MAX(size->cpus, by_gpu), MAX(by_task, by_node));
}

static void spread_over_nodes(struct demand *demand, const struct node_range *range)
{
	const struct job_size *size = demand->size;
	const uint64_t per_task = MAX(size->cpus_per_task, 1);
	struct need *nodes = &demand->nodes;
	const uint64_t asked = nodes->amount;

	raise_to(nodes, need_parts(size->tasks, size->tasks_per_node), NEED_ASKED);
	raise_to(nodes, need_parts(demand->gpus, range->most_gpus), NEED_NODES_TO_FIT);
	if (!size->overcommit) {
		raise_to(nodes, need_parts(size->cpus, range->most_cpus), NEED_NODES_TO_FIT);
		raise_to(nodes, need_parts(demand->tasks, range->most_cpus / per_task),
		         NEED_NODES_TO_FIT);
	}
	if (nodes->amount > asked)
		count_tasks_and_gpus(demand);
}

/* What the job asks for, else what the partition gives. false if that cannot be known. */
static bool memory_rule_of(const struct demand *demand, const struct partition_row *settings,
                           struct memory_row *rule, enum need_cause *cause)
{
	const struct job_size *size = demand->size;
	const uint64_t asked = MAX(size->memory_per_node, size->memory_per_cpu);

	*rule = (struct memory_row){(uint32_t)MIN(asked, UINT32_MAX), size->memory_per_cpu != 0};
	*cause = asked ? NEED_ASKED : NEED_ALL_MEMORY;
	if (asked || size->all_memory)
		return true;
	/* With GPUs, DefMemPerGPU may replace the partition's default. */
	if (!settings || demand->gpus || size->memory_per_tres)
		return false;
	*rule = settings->default_memory;
	*cause = NEED_DEFAULT_MEMORY;
	return !settings->max_memory.amount ||
	       (rule->amount && rule->per_cpu == settings->max_memory.per_cpu &&
	        rule->amount <= settings->max_memory.amount);
}

/* Above MaxMemPerCPU, Slurm gives a job more CPUs with less memory each. */
static void add_cpus_for_memory(struct demand *demand, const struct partition_row *settings)
{
	const struct job_size *size = demand->size;

	if (!settings || !settings->max_memory.per_cpu || size->overcommit)
		return;

	const uint64_t factor = need_parts(size->memory_per_cpu, settings->max_memory.amount);
	const uint64_t per_task = need_times(MAX(size->cpus_per_task, 1), factor);

	if (factor > 1 && !size->cpus_per_tres)
		raise_to(&demand->cpus, need_times(demand->tasks, per_task), NEED_CPUS_FOR_MEMORY);
	raise_to(&demand->cpus, need_parts(size->memory_per_node, settings->max_memory.amount),
	         NEED_CPUS_FOR_MEMORY);
}

static void round_to_cores(struct demand *demand, const struct node_range *range)
{
	if (!snapshot_has(demand->snap, SNAPSHOT_WHOLE_CORES) || range->core_size < 2)
		return;

	const uint64_t cpus = need_whole_cores(demand->cpus.amount, demand->nodes.amount,
	                                       range->core_size, demand->size->threads_per_core);

	demand->core_size = range->core_size;
	raise_to(&demand->cpus, cpus, NEED_WHOLE_CORES);
}

/* The CPUs for which memory is counted in full. */
static uint64_t cpus_with_memory(const struct demand *demand, const struct partition_row *settings,
                                 uint64_t per_cpu)
{
	const struct job_size *size = demand->size;
	const bool may_be_divided =
		!settings || (settings->max_memory.amount && per_cpu > settings->max_memory.amount);

	if (may_be_divided)
		return size->overcommit ? 0
		                        : need_times(demand->tasks, MAX(size->cpus_per_task, 1));
	if (size->threads_per_core)
		return asked_cpus(demand, MAX(size->cpus_per_task, 1));
	return demand->cpus.amount;
}

static void count_memory(struct demand *demand, const struct partition_row *settings)
{
	struct memory_row rule;
	enum need_cause cause;

	if (!snapshot_has(demand->snap, SNAPSHOT_ALLOCATES_MEMORY))
		return;
	if (!memory_rule_of(demand, settings, &rule, &cause)) {
		const uint64_t per_gpu = asked_gres(demand->size->memory_per_tres, "gpu");

		raise_to(&demand->memory, need_times(per_gpu, demand->gpus), NEED_ASKED);
	} else if (rule.per_cpu) {
		const uint64_t cpus = cpus_with_memory(demand, settings, rule.amount);

		demand->memory_per_cpu = rule.amount;
		raise_to(&demand->memory, need_times(cpus, rule.amount), cause);
	} else if (rule.amount) {
		raise_to(&demand->memory, need_times(demand->nodes.amount, rule.amount), cause);
	} else {
		raise_to(&demand->memory, demand_on_smallest_nodes(demand, TRES_ID_MEM, ROW_NONE),
		         cause);
	}
}

static void describe_one_node(struct demand *demand)
{
	const struct job_size *size = demand->size;
	const struct partition_row *partition = demand->partition;
	const uint64_t per_node = demand->gpus ? gres_per_node(size, "gpu") : 0;

	demand->node_cpus = size->overcommit ? 1 : MAX(size->cpus_per_task, size->cpus_per_node);
	demand->node_gpus = MAX(per_node, demand->gpus > 0);
	if (snapshot_has(demand->snap, SNAPSHOT_ALLOCATES_MEMORY))
		demand->node_memory = size->memory_per_node;
	if (partition && (partition->exclusive || snapshot_has(demand->snap, SNAPSHOT_WHOLE_NODES)))
		demand->whole_nodes = NEED_WHOLE_NODE_PARTITION;
	else if (size->exclusive)
		demand->whole_nodes = NEED_EXCLUSIVE;
}

struct demand demand_of(const struct snapshot *snap, const struct partition_row *partition,
                        bool is_sole, const struct job_size *size)
{
	const struct partition_row *settings = is_sole ? partition : NULL;
	struct demand demand = {.snap = snap, .partition = partition, .size = size, .core_size = 1};

	if (size->no_nodes)
		return demand;
	demand.nodes.amount = MAX(size->nodes, 1);
	count_tasks_and_gpus(&demand);
	describe_one_node(&demand);

	const struct node_range range = demand_node_range(&demand);

	spread_over_nodes(&demand, &range);
	demand.cpus.amount = asked_cpus(&demand, MAX(size->cpus_per_task, 1));
	add_cpus_for_memory(&demand, settings);
	round_to_cores(&demand, &range);
	count_memory(&demand, settings);
	if (demand.whole_nodes == NEED_ASKED)
		return demand;

	const uint64_t whole = demand_on_smallest_nodes(&demand, TRES_ID_CPU, ROW_NONE);

	/* Blame whole nodes even if the job asks for just as many CPUs: asking for fewer would not
	 * help. */
	if (whole >= demand.cpus.amount)
		demand.cpus = (struct need){whole, demand.whole_nodes};
	return demand;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *prefix, const char *name)
{
	return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static struct need least_unweighted(const struct demand *demand, uint32_t tres)
{
	const struct tres_row *row = snapshot_row(demand->snap, TABLE_TRES, tres);

	if (row->id == TRES_ID_CPU)
		return demand->cpus;
	if (row->id == TRES_ID_MEM)
		return demand->memory;
	if (row->id == TRES_ID_NODE)
		return demand->nodes;
	if (tres == demand->snap->settings.gpu_tres)
		return (struct need){demand->gpus, NEED_ASKED};

	const char *name = snapshot_text(demand->snap, row->name);
	const char *gres = after("gres/", name), *license = after("license/", name);
	uint64_t amount = 0;

	if (gres && !demand->size->no_nodes)
		amount = gres_total(demand, gres);
	else if (license)
		amount = asked_licenses(demand->size->licenses, license);
	return (struct need){amount, NEED_ASKED};
}

static struct need least_billing(const struct demand *demand)
{
	/* A weight that was rounded to a float must not tip a job over its cap. One such as 10 or
	 * 0.25, whose last bits are 0, was not rounded. */
	enum { LAST_BITS = 0xfff };
	static const double caution = 1 - 1e-6;
	const struct partition_row *partition = demand->partition;
	const uint32_t count =
		MIN(partition->weights.count, snapshot_count(demand->snap, TABLE_TRES));
	double total = 0;

	if (partition->billing_rule == BILLING_CPUS)
		return demand->cpus;
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t word = snapshot_word(demand->snap, partition->weights, i);
		float weight;

		memcpy(&weight, &word, sizeof(weight));

		const double least = word & LAST_BITS ? weight * caution : weight;
		const double cost =
			weight > 0 ? least * (double)least_unweighted(demand, i).amount : 0;

		total = partition->billing_rule == BILLING_SUM ? total + cost : MAX(total, cost);
	}
	return (struct need){total < (double)NEED_MOST ? (uint64_t)total : NEED_MOST,
	                     demand->whole_nodes};
}

struct need demand_least(const struct demand *demand, uint32_t tres)
{
	const struct tres_row *row = snapshot_row(demand->snap, TABLE_TRES, tres);

	return row->id == TRES_ID_BILLING && demand->partition ? least_billing(demand)
	                                                       : least_unweighted(demand, tres);
}

struct need demand_likely(const struct demand *demand, uint32_t tres)
{
	const struct tres_row *row = snapshot_row(demand->snap, TABLE_TRES, tres);
	struct need need = demand_least(demand, tres);
	uint64_t amount = 0;

	if (demand->whole_nodes == NEED_ASKED)
		return need;
	if (row->id == TRES_ID_MEM && !demand->size->threads_per_core)
		amount = need_times(demand->cpus.amount, demand->memory_per_cpu);
	else if (tres == demand->snap->settings.gpu_tres ||
	         after("gres/gpu:", snapshot_text(demand->snap, row->name)))
		amount = demand_on_smallest_nodes(demand, row->id, tres);
	raise_to(&need, amount, demand->whole_nodes);
	return need;
}

/* Without a highest number of nodes, Slurm may give each task or GPU a node of its own. */
static uint64_t most_nodes(const struct demand *demand)
{
	const struct job_size *size = demand->size;

	if (!demand->partition || demand->partition->may_enlarge_jobs || size->shapes_nodes ||
	    size->sets_core_spec)
		return NEED_MOST;
	if (size->most_nodes)
		return MAX(size->most_nodes, demand->nodes.amount);
	if (size->tres_per_job && !demand->gpus)
		return NEED_MOST;

	const uint64_t tasks = MAX(demand->tasks, size->cpus / MAX(size->cpus_per_task, 1));

	return MAX(MAX(demand->nodes.amount, tasks), size->tres_per_job ? demand->gpus : 0);
}

struct need demand_least_per_node(const struct demand *demand, uint32_t tres)
{
	const struct tres_row *row = snapshot_row(demand->snap, TABLE_TRES, tres);
	const char *gres = after("gres/", snapshot_text(demand->snap, row->name));
	struct need need = demand_least(demand, tres);

	need.amount /= MAX(most_nodes(demand), 1);
	if (row->id == TRES_ID_CPU)
		raise_to(&need, demand->node_cpus, NEED_ASKED);
	else if (row->id == TRES_ID_MEM)
		raise_to(&need, demand->node_memory, NEED_ASKED);
	else if (gres && !demand->size->no_nodes)
		raise_to(&need, gres_per_node(demand->size, gres), NEED_ASKED);
	return need;
}

static bool asks_for_gres(const struct job_size *size)
{
	return size->tres_per_job || size->tres_per_node || size->tres_per_socket ||
	       size->tasks_per_gpu || (size->tres_per_task && strstr(size->tres_per_task, "gres"));
}

/* For a job that is spread as widely as it can be. Each task may get whole cores of its own. */
static uint64_t most_cpus(const struct demand *wide)
{
	const struct job_size *size = wide->size;
	const struct node_range range = demand_node_range(wide);
	const uint64_t per_task = MAX(size->cpus_per_task, size->cpus_per_node);
	const uint64_t cores =
		need_parts(MAX(per_task, 1), size->threads_per_core ? 1 : range.most_threads);
	const uint64_t tasks =
		MAX(MAX(wide->tasks, wide->nodes.amount), size->cpus / MAX(per_task, 1));

	if (!range.most_cpus)
		return NEED_MOST;
	/* DefCpuPerGPU and MaxMemPerCPU add CPUs. */
	if (wide->whole_nodes != NEED_ASKED || asks_for_gres(size) ||
	    wide->partition->max_memory.per_cpu)
		return need_times(wide->nodes.amount, range.most_cpus);
	return need_times(tasks, cores * range.most_threads);
}

uint64_t demand_most(const struct demand *demand, uint32_t tres)
{
	const struct tres_row *row = snapshot_row(demand->snap, TABLE_TRES, tres);
	const struct job_size *size = demand->size;
	const bool shares_nodes = demand->whole_nodes == NEED_ASKED && !size->sets_core_spec;
	struct demand wide = *demand;

	if (after("gres/", snapshot_text(demand->snap, row->name)) && shares_nodes &&
	    !asks_for_gres(size))
		return 0;
	wide.nodes.amount = most_nodes(demand);
	if (wide.nodes.amount == NEED_MOST || row->id == TRES_ID_NODE)
		return wide.nodes.amount;
	if (!size->tasks)
		wide.tasks = need_times(wide.nodes.amount, MAX(size->tasks_per_node, 1));
	if (size->tasks_per_gpu || size->tres_per_socket)
		return NEED_MOST;
	if (row->id == TRES_ID_CPU)
		return most_cpus(&wide);
	if (row->id == TRES_ID_MEM && shares_nodes && size->memory_per_node)
		return need_times(wide.nodes.amount, size->memory_per_node);
	if (row->id == TRES_ID_MEM && shares_nodes && demand->memory_per_cpu)
		return need_times(most_cpus(&wide), demand->memory_per_cpu);
	if (tres == demand->snap->settings.gpu_tres && shares_nodes && demand->gpus)
		return gres_total(&wide, "gpu");
	return NEED_MOST;
}
