#include "tests/unit/plan_kit.h"

#include "common/base/text.h"
#include "common/site/exception_name.h"
#include "common/state/ownership.h"

static void add_qos(struct site *site, const char *name)
{
	struct site_qos qos = site_qos_blank();

	qos.name = site_intern(site, name);
	qos.id = (uint32_t)site->qos_count + 1;
	*ARRAY_ADD(site->qos, site->qos_count) = qos;
}

/* An exception QOS comes with its values. */
static void add_planned_qos(struct site *site, const struct site_qos *planned)
{
	add_qos(site, planned->name);
	site->qos[site->qos_count - 1].description = site_intern(site, planned->description);
	if (planned->is_exception) {
		struct site_qos *added = &site->qos[site->qos_count - 1];
		const struct site_qos blank = *added;

		*added = *planned;
		added->id = blank.id;
		added->name = blank.name;
		for (struct setting value = VALUE_START;
		     value_next((struct holder){.qos = planned}, &value);)
			value_put_qos(site, added, &value);
	}
	exception_recognize(site);
}

static struct site *tracking_site(void)
{
	static const struct tres_kind kinds[] = {
		{TRES_ID_CPU, "cpu", 128},    {TRES_ID_MEM, "mem", 262144},
		{TRES_ID_NODE, "node", 4},    {TRES_ID_BILLING, "billing", 200},
		{TRES_ID_GPU, "gres/gpu", 8}, {TRES_ID_A100, "gres/gpu:a100", 0},
	};
	struct site *site = site_create("c1");

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		*ARRAY_ADD(site->tres.items, site->tres.count) = kinds[i];
	return site;
}

static void add_nodes(struct site *site, struct node_shapes *nodes, uint32_t count)
{
	*ARRAY_ADD(nodes->items, nodes->count) = (struct node_shape){
		.count = count,
		.cpus = 32,
		.cores = 16,
		.memory = 65536,
		.tres = site_intern_tres(site, &(struct tres_amount){TRES_ID_GPU, 2}, 1),
	};
}

static void add_partition(struct site *site, const char *name, uint32_t node_count)
{
	struct site_partition *partition = ARRAY_ADD(site->partitions, site->partition_count);

	partition->name = name;
	partition->takes_jobs = true;
	add_nodes(site, &partition->nodes, node_count);
}

int world_enter(void **state)
{
	struct world *world = must_alloc(1, sizeof(*world));

	world->day = 20270115;
	world->owned = ownership_create("state");
	world->cluster = tracking_site();
	world->cluster->config = (struct site_config){.version = 2411,
	                                              .enforces_qos = true,
	                                              .max_job_count = 10000,
	                                              .max_array_size = 1001};
	add_nodes(world->cluster, &world->cluster->nodes, 3);
	add_nodes(world->cluster, &world->cluster->nodes, 1);
	world->cluster->nodes.items[0].partitions = "regular";
	world->cluster->nodes.items[1].partitions = "regular,amd";
	add_partition(world->cluster, "regular", 4);
	add_partition(world->cluster, "amd", 1);
	world->database = tracking_site();
	add_qos(world->database, "normal");
	add_qos(world->database, "high");
	add_qos(world->database, "long");
	world_add_account(world, "root", NULL);
	world_add_user(world, "root", "root");
	world_assoc(world, NULL, "root")->qos = "normal";
	*state = world;
	return 0;
}

static void drop_policy(struct world *world)
{
	plan_destroy(world->plan);
	world->plan = NULL;
	view_destroy(world->view);
	policy_destroy(world->policy);
}

int world_leave(void **state)
{
	struct world *world = *state;

	drop_policy(world);
	store_destroy(world->owned);
	site_destroy(world->database);
	site_destroy(world->cluster);
	free(world);
	return 0;
}

static void add_assoc(struct world *world, const char *user, const char *account,
                      const char *parent)
{
	struct site_assoc assoc = site_assoc_blank();

	assoc.id = ++world->last_id;
	assoc.user = user;
	assoc.account = account;
	assoc.parent = parent;
	site_add_assoc(world->database, &assoc);
	site_sort(world->database);
}

void world_add_account(struct world *world, const char *account, const char *parent)
{
	add_assoc(world, NULL, account, parent);
}

void world_add_user(struct world *world, const char *user, const char *account)
{
	add_assoc(world, user, account, NULL);
}

struct site_assoc *world_assoc(const struct world *world, const char *user, const char *account)
{
	const struct site_assoc *assoc = site_find_assoc(world->database, user, account, NULL);

	assert_non_null(assoc);
	return &world->database->assocs[assoc - world->database->assocs];
}

struct site_qos *world_qos(const struct world *world, const char *name)
{
	const struct site_qos *qos = site_find_qos(world->database, name);

	assert_non_null(qos);
	return &world->database->qos[qos - world->database->qos];
}

uint64_t world_cap(const struct world *world, const char *user, const char *account, uint32_t tres)
{
	return tres_set_get(world_assoc(world, user, account)->grp_tres, tres);
}

void world_set_cap(struct world *world, const char *user, const char *account, uint32_t tres,
                   uint64_t amount)
{
	value_put_assoc(world->database, world_assoc(world, user, account),
	                &(struct setting){FIELD_GRP_TRES, tres, .number = amount});
}

void world_set_policy(struct world *world, const char *text)
{
	struct names errors = {0};

	drop_policy(world);
	world->policy = policy_parse("p.conf", text, strlen(text), &errors);
	if (errors.count)
		fail_msg("%s in:\n%s", errors.items[0], text);
	world->view = view_create(world->policy, "c1", world->day);
}

const struct plan *world_plan(struct world *world)
{
	plan_destroy(world->plan);
	world->plan = plan_create(&(struct plan_input){world->view, world->database, world->cluster,
	                                               world->owned, .options = world->options,
	                                               .jobs = world->jobs});
	return world->plan;
}

void world_write(struct world *world, const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;

	if (assoc && change_is_structural(change)) {
		/* slurmdbd would refuse either. */
		assert_non_null(site_find_account(world->database, change->after.text));
		assert_false(
			site_account_within(world->database, change->after.text, assoc->account));
	}
	if (change->kind == CHANGE_ADD && assoc)
		world_add_account(world, assoc->account, change->after.text);
	else if (change->kind == CHANGE_ADD)
		add_planned_qos(world->database, change->holder.qos);
	else if (assoc)
		value_put_assoc(world->database, world_assoc(world, assoc->user, assoc->account),
		                &change->after);
	else
		value_put_qos(world->database, world_qos(world, change->holder.qos->name),
		              &change->after);
}

void world_carry_out(struct world *world)
{
	const struct plan *plan = world->plan;

	if (plan->errors.count)
		fail_msg("%s", plan->errors.items[0]);
	plan_update_records(plan, world->owned);
	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];

		if (change_has_record(change))
			ownership_intend(world->owned, change->holder, &change->before,
			                 &change->after, change->original);
		world_write(world, change);
		ownership_settle(world->owned, change->holder, &change->after);
	}
}

void world_apply(struct world *world, const char *policy)
{
	world_set_policy(world, policy);
	world_plan(world);
	world_carry_out(world);
	assert_int_equal(world_plan(world)->changes.count, 0);
	plan_update_records(world->plan, world->owned);
}

void assert_says(const struct names *lines, const char *part)
{
	char *all = names_join(lines, "\n");

	assert_contains(all, part);
	free(all);
}
