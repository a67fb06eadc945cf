#include "tests/unit/hook_kit.h"

#include "common/policy/inheritance.h"

int stage_enter(void **state)
{
	static const struct tres_kind kinds[] = {
		{TRES_ID_CPU, "cpu", 0},           {TRES_ID_MEM, "mem", 0},
		{TRES_ID_NODE, "node", 0},         {TRES_ID_BILLING, "billing", 0},
		{STAGE_GPU, "gres/gpu", 0},        {STAGE_A100, "gres/gpu:a100", 0},
		{STAGE_LICENSE, "license/sim", 0},
	};
	struct stage *stage = must_alloc(1, sizeof(*stage));

	stage->site = site_create("c1");
	stage->site->config = (struct site_config){
		.version = 2411,
		.enforces_associations = true,
		.enforces_limits = true,
		.enforces_qos = true,
		.allocates_cores = true,
		.allocates_memory = true,
		.default_memory = {.amount = 100, .is_set = true, .per_cpu = true},
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		*ARRAY_ADD(stage->site->tres.items, stage->site->tres.count) = kinds[i];
	stage_qos(stage, "normal");
	stage_qos(stage, "fast");
	stage_partition(stage, "std")->is_default = true;
	stage_nodes(stage, "std", 16, 1, 16000, 0);
	stage_nodes(stage, "amd", 16, 1, 16000, 0);
	stage_account(stage, "root", NULL);
	stage->view = view_create(NULL, "c1", 20270115);
	*state = stage;
	return 0;
}

int stage_leave(void **state)
{
	struct stage *stage = *state;

	free(stage->snap);
	view_destroy(stage->view);
	policy_destroy(stage->policy);
	site_destroy(stage->site);
	free(stage);
	return 0;
}

struct site_partition *stage_partition(struct stage *stage, const char *name)
{
	struct site *site = stage->site;
	const struct site_partition *known = site_find_partition(site, name);

	if (known)
		return &site->partitions[known - site->partitions];

	struct site_partition *added = ARRAY_ADD(site->partitions, site->partition_count);

	*added = (struct site_partition){.name = name, .takes_jobs = true};
	return added;
}

struct site_qos *stage_qos(struct stage *stage, const char *name)
{
	struct site *site = stage->site;
	const struct site_qos *known = site_find_qos(site, name);

	if (known)
		return &site->qos[known - site->qos];

	struct site_qos *added = ARRAY_ADD(site->qos, site->qos_count);

	*added = site_qos_blank();
	added->name = name;
	return added;
}

void stage_reservation(struct stage *stage, struct site_reservation reservation)
{
	*ARRAY_ADD(stage->site->reservations, stage->site->reservation_count) = reservation;
}

struct node_shape *stage_nodes(struct stage *stage, const char *partition, uint32_t cpus,
                               uint32_t threads, uint32_t memory, uint32_t gpus)
{
	struct node_shapes *nodes = &stage_partition(stage, partition)->nodes;
	struct node_shape *shape = ARRAY_ADD(nodes->items, nodes->count);

	*shape = (struct node_shape){
		.count = 4,
		.cpus = cpus,
		.usable_cpus = cpus,
		.cores = cpus / threads,
		.memory = memory,
		.usable_memory = memory,
		.tres = site_intern_tres(stage->site, &(struct tres_amount){STAGE_GPU, gpus}, 1),
	};
	return shape;
}

void stage_account(struct stage *stage, const char *account, const char *parent)
{
	struct site_assoc assoc = site_assoc_blank();

	assoc.account = account;
	assoc.parent = parent;
	site_add_assoc(stage->site, &assoc);
	site_sort(stage->site);
}

struct site_assoc *stage_member(struct stage *stage, const char *user, uid_t uid,
                                const char *account, const char *partition)
{
	struct site *site = stage->site;
	struct site_assoc assoc = site_assoc_blank();
	size_t earlier;

	if (!site_find_account(site, account))
		stage_account(stage, account, "root");
	site_user_assocs(site, user, &earlier);
	assoc.user = user;
	assoc.uid = uid;
	assoc.account = account;
	assoc.partition = partition;
	assoc.is_default = !earlier;
	assoc.qos = "normal";
	site_add_assoc(site, &assoc);
	site_sort(site);
	return &site->assocs[site_find_assoc(site, user, account, partition) - site->assocs];
}

static void put_caps(struct site *site, struct site_assoc *assoc, const struct user_limits *limits)
{
	struct tres_amount *amounts = must_alloc(limits->cap_count, sizeof(*amounts));

	for (size_t i = 0; i < limits->cap_count; i++)
		amounts[i] = (struct tres_amount){limits->caps[i].tres_id, limits->caps[i].number};
	assoc->grp_tres = site_intern_tres(site, amounts, limits->cap_count);
	free(amounts);
}

void stage_policy(struct stage *stage, const char *text)
{
	struct site *site = stage->site;
	struct names errors = {0};

	view_destroy(stage->view);
	policy_destroy(stage->policy);
	stage->policy = policy_parse("p.conf", text, strlen(text), &errors);
	if (errors.count)
		fail_msg("%s in:\n%s", errors.items[0], text);
	stage->view = view_create(stage->policy, "c1", 20270115);

	struct limits *limits = limits_create(stage->view, site, site);

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		struct site_assoc *assoc = &site->assocs[i];

		put_caps(site, assoc, limits_for(limits, assoc->user, assoc->account, NULL));
	}
	limits_destroy(limits);
}

const struct snapshot *stage_snapshot(struct stage *stage)
{
	struct error err;

	free(stage->snap);
	stage->snap = snapshot_build(stage->site, stage->view, stage->progress);
	if (!snapshot_check(stage->snap, stage->snap->size, &err))
		fail_msg("%s", err.text);
	return stage->snap;
}

const struct verdict *stage_submit(struct stage *stage, struct job_request request)
{
	decide_submit(stage_snapshot(stage), stage->freshness, &request, &stage->verdict);
	return &stage->verdict;
}

const struct verdict *stage_update(struct stage *stage, struct job_request request)
{
	decide_update(stage_snapshot(stage), stage->freshness, &request, &stage->verdict);
	return &stage->verdict;
}
