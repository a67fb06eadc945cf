/* Whatever snapshot_check lets through, the hook can decide any job on.
 *
 * An input is tried as a snapshot. As that seldom gets far, it is also read as a job, followed by
 * changes to a snapshot that was built as the agent builds it. Both get the right checksum. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/policy/policy.h"
#include "common/site/exception_name.h"
#include "common/snapshot/snapshot_build.h"
#include "plugins/decide/decide.h"
#include "tests/fuzz/fuzz.h"

enum { FIRST_UID = 1000, CPU = 1, MEMORY = 2, GPU = 1001 };

static const char policy_text[] = "ClusterName=c1 UserCap=cpu=32,mem=1000,gres/gpu=2\n"
				  "GroupName=DEFAULT Account=%g\n"
				  "GroupName=g Account=b Partition=q\n"
				  "PartitionName=q DefaultAccount=%a-q,b DefaultQOS=gone,normal\n"
				  "UserName=v Partition=p DefaultAccount=b\n";

struct input {
	const uint8_t *data;
	size_t size;
};

static void add_assocs(struct site *site)
{
	static const struct {
		const char *account, *user, *partition;
		uid_t uid;
	} rows[] = {
		{"root", NULL, NULL, 0},     {"a", NULL, NULL, 0},
		{"a-q", NULL, NULL, 0},      {"b", NULL, NULL, 0},
		{"a", "u", NULL, FIRST_UID}, {"a-q", "u", "q", FIRST_UID},
		{"b", "u", NULL, FIRST_UID}, {"a", "v", "p", FIRST_UID + 1},
	};
	static const struct tres_amount caps[] = {{CPU, 32}, {MEMORY, 1000}, {GPU, 2}};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct site_assoc row = site_assoc_blank();

		row.account = rows[i].account;
		row.user = rows[i].user;
		row.partition = rows[i].partition;
		row.uid = rows[i].uid;
		row.parent = i && !row.user ? "root" : NULL;
		row.is_default = row.user && strcmp(row.account, "a") == 0;
		row.qos = i % 2 ? "normal" : "h,normal";
		row.exception_qos = row.user ? "steward-c1.normal" : NULL;
		row.grp_tres = row.user ? site_intern_tres(site, caps, COUNT_OF(caps)) : NULL;
		site_add_assoc(site, &row);
	}
	site_sort(site);
}

static void add_layout(struct site *site)
{
	static const struct site_partition partitions[] = {
		{.name = "p", .is_default = true, .takes_jobs = true},
		{.name = "q", .allow_accounts = "a-q,b", .qos = "h", .takes_jobs = true},
		{.name = "x", .deny_qos = "normal", .exclusive = true, .takes_jobs = true},
		{.name = "z", .alternate = "q"},
	};

	for (size_t i = 0; i < COUNT_OF(partitions); i++) {
		struct site_partition *added = ARRAY_ADD(site->partitions, site->partition_count);

		*added = partitions[i];
		*ARRAY_ADD(added->nodes.items, added->nodes.count) =
			(struct node_shape){4, 64, 32, 64, 8000, 8000, NULL};
	}
	*ARRAY_ADD(site->reservations, site->reservation_count) =
		(struct site_reservation){.name = "r", .partition = "q", .accounts = "b"};
}

static struct snapshot *build_sample(void)
{
	static const struct tres_kind kinds[] = {{.id = CPU, .name = "cpu"},
	                                         {.id = MEMORY, .name = "mem"},
	                                         {.id = GPU, .name = "gres/gpu"}};
	static const char *const qos_names[] = {"normal", "h", "steward-c1.normal"};
	struct names errors = {0};
	struct policy *policy =
		must_have(policy_parse("steward.conf", policy_text, strlen(policy_text), &errors));
	struct view *view = view_create(policy, "c1", day_of(0));
	struct site *site = site_create("c1");

	site->config = (struct site_config){.version = 2205,
	                                    .job_submit_plugins = "steward",
	                                    .enforces_associations = true,
	                                    .enforces_limits = true,
	                                    .enforces_qos = true};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		*ARRAY_ADD(site->tres.items, site->tres.count) = kinds[i];
	for (uint32_t i = 0; i < COUNT_OF(qos_names); i++) {
		struct site_qos *qos = ARRAY_ADD(site->qos, site->qos_count);

		*qos = site_qos_blank();
		qos->id = i + 1;
		qos->name = qos_names[i];
	}
	exception_recognize(site);
	add_assocs(site);
	add_layout(site);

	struct snapshot *snap = snapshot_build(site, view, POLICY_APPLIED);

	site_destroy(site);
	view_destroy(view);
	policy_destroy(policy);
	return snap;
}

/* Zero once the input is used up. */
static uint32_t take_number(struct input *input, size_t size)
{
	uint32_t number = 0;

	size = MIN(size, input->size);
	memcpy(&number, input->data, size);
	input->data += size;
	input->size -= size;
	return number;
}

/* Small numbers are the likely ones. */
static uint32_t take_amount(struct input *input)
{
	const uint32_t first = take_number(input, 1);

	return first < 200 ? first : take_number(input, sizeof(first));
}

static const char *take_text(struct input *input, struct arena *arena)
{
	const size_t length = MIN(strnlen((const char *)input->data, input->size), 600);
	char *text = memcpy(arena_alloc(arena, length + 1), input->data, length);

	input->data += length;
	input->size -= length;
	take_number(input, 1);
	return length ? text : NULL;
}

static struct job_request take_request(struct input *input, struct arena *arena)
{
	const uint32_t choices = take_number(input, 1);
	struct job_request job = {.uid = FIRST_UID + choices % 4,
	                          .sets_account = choices & 16,
	                          .sets_partition = choices & 32,
	                          .sets_qos = choices & 64,
	                          .size = {.exclusive = choices & 4, .overcommit = choices & 8}};
	const char **const texts[] = {
		&job.account,           &job.partitions,        &job.qos,
		&job.reservation,       &job.size.tres_per_job, &job.size.tres_per_node,
		&job.size.tres_per_task};
	uint32_t *const counts[] = {&job.size.cpus,          &job.size.nodes,
	                            &job.size.tasks,         &job.size.cpus_per_task,
	                            &job.size.cpus_per_node, &job.size.tasks_per_node};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = take_text(input, arena);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		*counts[i] = take_amount(input);
	*(choices & 16 ? &job.size.memory_per_cpu : &job.size.memory_per_node) =
		(uint64_t)take_amount(input) << (choices & 32 ? 30 : 4);
	return job;
}

static void check_verdict(const struct verdict *verdict, enum freshness freshness, size_t size)
{
	assert(strlen(verdict->message) < MESSAGE_SIZE && strlen(verdict->partitions) < NEED_SIZE);
	assert(strlen(verdict->qos) < QOS_LIST_SIZE);
	assert(span_of(verdict->account).length < size);
	assert(span_of(verdict->policy_line).length < size);
	/* Exceptions, pauses and closed associations hold while the agent is away. */
	assert(freshness == FRESHNESS_LIVE || verdict->action == ACTION_PASS ||
	       verdict->action == ACTION_ADVISE || verdict->action == ACTION_REFUSE_QOS ||
	       verdict->action == ACTION_REFUSE_CLOSED);
}

/* Takes the block over. */
static void check_block(struct snapshot *block, size_t size, const struct job_request *job)
{
	struct error err = {""};
	struct verdict verdict;

	if (size >= sizeof(*block))
		block->checksum = snapshot_checksum(block, size);

	const struct snapshot *snap = snapshot_check(block, size, &err);

	assert(snap || err.text[0]);
	for (enum freshness age = FRESHNESS_LIVE; snap && age <= FRESHNESS_STALE; age++) {
		decide_submit(snap, age, job, &verdict);
		check_verdict(&verdict, age, size);
		decide_update(snap, age, job, &verdict);
		check_verdict(&verdict, age, size);
		assert(!verdict.account);
	}
	free(block);
}

static void *copy_of(const void *bytes, size_t size)
{
	return memcpy(must_have(malloc(MAX(size, 1))), bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct snapshot *sample;
	struct input input = {data, size};
	struct arena arena = {0};

	if (!sample)
		sample = build_sample();

	const struct job_request job = take_request(&input, &arena);
	char *changed = copy_of(sample, sample->size);

	for (const size_t word_count = sample->size / sizeof(uint32_t); word_count && input.size;) {
		const size_t word = take_number(&input, 2) % word_count;
		const uint32_t value = take_amount(&input);

		memcpy(changed + word * sizeof(value), &value, sizeof(value));
	}
	check_block((struct snapshot *)changed, sample->size, &job);
	check_block(copy_of(data, size), size, &job);
	arena_clear(&arena);
	return 0;
}
