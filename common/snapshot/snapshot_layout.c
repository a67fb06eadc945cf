/* The part of a snapshot that is the same for all users. Accounts, partitions, QOS and TRES keep
 * the places that they have in the site. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/access/lines.h"
#include "common/caps/job_qos.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"
#include "common/snapshot/snapshot_parts.h"

struct builder {
	const struct site *site;
	const struct view *view;
	struct packer *packer;
	struct caps_packer *caps;
	struct partition_row *partitions;
};

static uint32_t layout_account(const struct site *site, const char *name)
{
	const struct site_assoc *account = site_find_account(site, name);

	return account ? (uint32_t)(account - site->assocs) : ROW_NONE;
}

static uint32_t partition_index(const struct site *site, const struct site_partition *partition)
{
	return partition ? (uint32_t)(partition - site->partitions) : ROW_NONE;
}

uint32_t layout_qos(const struct site *site, const char *name)
{
	const struct site_qos *qos = site_find_qos(site, name);

	return qos ? (uint32_t)(qos - site->qos) : ROW_NONE;
}

/* A name that Slurm lacks becomes ROW_NONE. */
static struct rows add_qos_list(struct builder *b, const char *names)
{
	struct rows words = {packer_count(b->packer, TABLE_WORDS), 0};

	for (struct label name; text_next_name(&names, &name); words.count++)
		packer_add(b->packer, TABLE_WORDS, &(uint32_t){layout_qos(b->site, name.text)}, 1);
	return words;
}

static uint32_t clipped(uint64_t amount)
{
	return amount < UINT32_MAX ? (uint32_t)amount : UINT32_MAX;
}

static struct rows add_cancelled_pauses(struct builder *b, const struct site_qos *qos)
{
	const struct site *site = b->site;

	if (!site->config.enforces_limits || !job_qos_is_pause(qos))
		return (struct rows){0};

	const struct rows bits = packer_add_bits(b->packer, site->partition_count);

	for (size_t i = 0; i < site->partition_count; i++) {
		const struct site_qos *other = b->caps->totals->partition_qos[i];

		if (other && own_qos_is(site, other->name) &&
		    job_qos_pause_is_cancelled(qos, other)) {
			packer_set_bit(b->packer, bits, i);
			b->caps->flags |= SNAPSHOT_HAS_CANCELLED_PAUSE;
		}
	}
	return bits;
}

/* A copy that waits for its flag will have it before long, so jobs must fit its values. */
static void add_qos(struct builder *b, const struct site_qos *qos, const struct exception *wanted)
{
	struct qos_row row = {
		.name = packer_add_text(b->packer, qos->name),
		.limit_factor = qos->limit_factor ? qos_limit_factor(qos) : 0,
		.denies_on_limit = text_list_has(qos->flags, "DenyOnLimit"),
		.time_factor = qos_time_factor(qos),
		.needs_reservation = text_list_has(qos->flags, "RequiresReservation"),
		.for_partitions_only = !access_job_qos(b->site, qos),
		.over_partition_qos = wanted || qos_is_over_partition(qos),
		.original = layout_qos(b->site, qos->original),
	};

	row.cancelled_pause_bits = add_cancelled_pauses(b, qos);
	row.caps = caps_pack_qos(b->caps, qos, wanted);
	packer_add(b->packer, TABLE_QOS, &row, 1);
}

static struct rows add_amounts(struct builder *b, const struct tres_set *set)
{
	const struct tres_table *tres = &b->site->tres;
	const struct rows rows = {packer_count(b->packer, TABLE_WORDS), (uint32_t)tres->count};

	for (size_t i = 0; i < tres->count; i++) {
		const uint32_t word = clipped(tres_set_used(set, tres->items[i].id));

		packer_add(b->packer, TABLE_WORDS, &word, 1);
	}
	return rows;
}

/* "0.25G" is a quarter for each GiB. 0 for what is not understood, which can only bill too low. */
static double weight_of(const char *text, uint32_t tres_id)
{
	static const char units[] = "MGTP";
	char *rest;
	double weight = strtod(text, &rest);

	if (!*rest || *rest == ',')
		return weight;

	const char *unit = strchr(units, toupper((unsigned char)*rest));

	if (!unit || tres_id != TRES_ID_MEM)
		return 0;
	for (; unit > units; unit--)
		weight /= 1024;
	return weight;
}

/* None if a weight is negative: then more of something can cost less. */
static struct rows add_weights(struct builder *b, const char *list)
{
	_Static_assert(sizeof(float) == sizeof(uint32_t), "a weight takes one word");
	const struct tres_table *tres = &b->site->tres;
	const size_t count = list && !strstr(list, "=-") ? tres->count : 0;
	float *weights = must_alloc(count, sizeof(*weights));

	for (struct span item; text_next_item(&list, &item);) {
		const char *equals = memchr(item.start, '=', item.length);

		for (size_t i = 0; equals && i < count; i++)
			if (span_matches((struct span){item.start, (size_t)(equals - item.start)},
			                 tres->items[i].name))
				weights[i] = (float)weight_of(equals + 1, tres->items[i].id);
	}

	const struct rows rows = packer_add(b->packer, TABLE_WORDS, weights, count);

	free(weights);
	return rows;
}

static struct memory_row memory_row_of(struct memory_rule own, struct memory_rule inherited)
{
	const struct memory_rule rule = own.is_set ? own : inherited;

	return (struct memory_row){clipped(rule.amount), rule.per_cpu && rule.amount};
}

static struct rows add_shapes(struct builder *b, const struct node_shapes *nodes)
{
	const struct rows rows = {packer_count(b->packer, TABLE_SHAPES), (uint32_t)nodes->count};

	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_shape *shape = &nodes->items[i];
		const struct shape_row row = {
			.count = shape->count,
			.usable_cpus = shape->usable_cpus,
			.threads_per_core = node_shape_threads(shape),
			.usable_memory = clipped(shape->usable_memory),
			.amounts = add_amounts(b, shape->tres),
		};

		packer_add(b->packer, TABLE_SHAPES, &row, 1);
	}
	return rows;
}

static const struct site_partition *successor_of(const struct site *site,
                                                 const struct site_partition *partition)
{
	/* Counted, since Alternate may form a ring. */
	for (size_t hops = 0; partition && hops < site->partition_count; hops++) {
		if (partition->takes_jobs)
			return partition;
		partition = site_find_partition(site, partition->alternate);
	}
	return NULL;
}

static struct partition_row make_partition(struct builder *b,
                                           const struct site_partition *partition)
{
	const struct site *site = b->site;
	const struct rules *rules = rules_find(&b->view->partitions, partition->name);
	const uint32_t max_time = partition->max_time ? partition->max_time : UINT32_MAX;
	struct partition_row row = {
		.successor = partition_index(site, successor_of(site, partition)),
		.qos = layout_qos(site, partition->qos),
		.exclusive = partition->exclusive,
		.is_for_all = !partition->is_restricted && !partition->allow_groups &&
	                      !site->config.hides_partitions,
		.max_time = partition->max_time,
		.has_default_time = partition->has_default_time,
		.usual_time = partition->has_default_time ? partition->default_time : max_time,
		.may_enlarge_jobs = partition->may_enlarge_jobs || site->config.allocates_sockets,
		.shapes = add_shapes(b, &partition->nodes),
		.default_memory =
			memory_row_of(partition->default_memory, site->config.default_memory),
		.max_memory = memory_row_of(partition->max_memory, site->config.max_memory),
		.billing_rule = !partition->billing_weights  ? BILLING_CPUS
	                        : site->config.bills_largest ? BILLING_LARGEST
	                                                     : BILLING_SUM,
	};

	row.weights = add_weights(b, partition->billing_weights);
	row.name = packer_add_text(b->packer, partition->name);
	row.default_accounts =
		packer_add_text(b->packer, rules ? rules->default_accounts.text : NULL);
	row.default_qos = add_qos_list(b, rules ? rules->default_qos.text : NULL);
	row.account_bits = packer_add_bits(b->packer, site->account_count);
	row.grantable_bits = packer_add_bits(b->packer, site->account_count);
	row.qos_bits = packer_add_bits(b->packer, site->qos_count);
	for (size_t i = 0; i < site->account_count; i++)
		if (access_partition_account(site, partition, site->assocs[i].account))
			packer_set_bit(b->packer, row.account_bits, i);
	for (size_t i = 0; i < site->qos_count; i++)
		if (access_partition_qos(partition, site->qos[i].name))
			packer_set_bit(b->packer, row.qos_bits, i);
	return row;
}

static void note_grantable(const char *account, const char *partition, void *context)
{
	struct builder *b = context;
	const uint32_t index = account ? layout_account(b->site, account) : ROW_NONE;

	for (size_t i = 0; i < b->site->partition_count; i++) {
		if (partition && strcasecmp(partition, b->site->partitions[i].name) != 0)
			continue;
		if (index == ROW_NONE)
			b->partitions[i].grants_new_accounts = true;
		else
			packer_set_bit(b->packer, b->partitions[i].grantable_bits, index);
	}
}

static void add_partitions(struct builder *b)
{
	const size_t count = b->site->partition_count;

	b->partitions = must_alloc(count, sizeof(*b->partitions));
	for (size_t i = 0; i < count; i++)
		b->partitions[i] = make_partition(b, &b->site->partitions[i]);
	lines_each_possible(b->view, b->site, note_grantable, b);
	packer_add(b->packer, TABLE_PARTITIONS, b->partitions, count);
	free(b->partitions);
}

static void add_reservation(struct builder *b, const struct site_reservation *reservation)
{
	const struct site *site = b->site;
	struct reservation_row row = {
		.name = packer_add_text(b->packer, reservation->name),
		.partition =
			partition_index(site, site_find_partition(site, reservation->partition)),
		.account_bits = packer_add_bits(b->packer, site->account_count),
	};

	row.qos_bits = packer_add_bits(b->packer, site->qos_count);
	for (size_t i = 0; i < site->qos_count; i++)
		if (access_reservation_qos(reservation, site->qos[i].name))
			packer_set_bit(b->packer, row.qos_bits, i);
	for (size_t i = 0; i < site->account_count; i++)
		if (access_reservation_account(site, reservation, site->assocs[i].account))
			packer_set_bit(b->packer, row.account_bits, i);
	packer_add(b->packer, TABLE_RESERVATIONS, &row, 1);
}

void layout_pack(struct caps_packer *caps, const struct packed_exceptions *exception_qos,
                 struct snapshot_settings *settings)
{
	const struct site *site = caps->totals->site;
	struct packer *packer = caps->packer;
	struct builder b = {site, caps->totals->view, packer, .caps = caps};
	const struct tres_kind *gpu = tres_by_name(&site->tres, "gres/gpu");

	settings->default_partition = partition_index(site, site_default_partition(site));
	settings->gpu_tres = gpu ? (uint32_t)(gpu - site->tres.items) : ROW_NONE;
	for (size_t i = 0; i < site->tres.count; i++) {
		const struct tres_kind *kind = &site->tres.items[i];
		const struct tres_row row = {packer_add_text(packer, kind->name), kind->id};

		packer_add(packer, TABLE_TRES, &row, 1);
	}
	for (size_t i = 0; i < site->account_count; i++) {
		struct account_row row = {.name = packer_add_text(packer, site->assocs[i].account)};

		row.caps = caps_pack_account(caps, &site->assocs[i]);
		row.budgets = budgets_pack_account(packer, site, &site->assocs[i]);
		packer_add(packer, TABLE_ACCOUNTS, &row, 1);
	}
	for (size_t i = 0; i < site->qos_count; i++)
		add_qos(&b, &site->qos[i], exception_qos->by_qos[i]);
	add_partitions(&b);
	for (size_t i = 0; i < site->reservation_count; i++)
		add_reservation(&b, &site->reservations[i]);
}
