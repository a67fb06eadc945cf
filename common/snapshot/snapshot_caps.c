/* The snapshot's limits that one job can exceed by itself. The hook judges by the value that Slurm
 * enforces, and only where the policy asks for a limit. The other limits are there because they
 * can replace the policy's, decide a job's default time, or spoil the advice in a refusal. */
#include "common/snapshot/snapshot_parts.h"

#include <stdlib.h>

#include "common/budget/balances.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"
#include "common/snapshot/packer.h"

/* A Relative QOS has a percentage, which may come to any amount. */
#define AMOUNT_UNKNOWN (AMOUNT_UNSET - 1)

/* One holder's caps, as they are gathered. */
struct cap_list {
	struct caps_packer *caps;
	struct cap_row *rows;
	size_t count;
};

/* Slurm words a refusal for a number of jobs itself. Without "safe", a job starts on what is left
 * of a budget. */
static bool can_refuse(const struct site *site, const struct cap_row *row)
{
	return fields[row->field].limit.wording && row->amount != AMOUNT_UNKNOWN &&
	       row->amount != field_largest(row->field) &&
	       (site->config.enforces_safe || !field_counting(row->field)->is_budget);
}

/* An association's number of jobs matters to one job only if it is 0. */
static bool is_of_use(struct holder holder, const struct setting *value)
{
	if (fields[value->field].limit.wording)
		return value_is_set(value);
	return field_is_ceiling(value->field) && (holder.qos || value->number == 0);
}

static void name_source(struct caps_packer *caps, struct cap_row *row, struct setting wanted,
                        const char *rule, const char *place)
{
	const char *other = caps->is_applied ? "set by an admin" : "the value in force";
	const bool is_wanted = row->amount == wanted.number;
	char *line =
		is_wanted ? must_format("%s:%u", wanted.origin->file, wanted.origin->line) : NULL;
	char *whole = must_format("%s %s", rule, place);
	/* No smaller job gets round a cap of 0, so say when it ends. */
	char *source = is_wanted && !row->amount && wanted.origin->until
	                       ? must_format("%s, until %s", wanted.origin->subject,
	                                     day_text(wanted.origin->until).text)
	                       : must_strdup(is_wanted ? wanted.origin->subject : other);

	row->rule = packer_add_text(caps->packer, whole);
	row->source = packer_add_text(caps->packer, source);
	row->line = packer_add_text(caps->packer, line);
	free(source);
	free(whole);
	free(line);
}

/* value is the one in force. place says where the rule holds: "on c1", "in pool gpu". */
static void add_cap(struct cap_list *list, struct holder holder, struct setting value,
                    struct setting wanted, const char *place)
{
	struct caps_packer *caps = list->caps;
	const struct site *site = caps->totals->site;
	const struct tres_kind *kind = tres_by_id(&site->tres, value.tres_id);
	const struct limit_info *limit = &fields[value.field].limit;
	const bool of_user = holder.assoc && holder.assoc->user && limit->of_user;
	const bool is_asked = wanted.origin && wanted.number != AMOUNT_UNSET;

	if (caps->totals->view->settings.mode == MODE_SHADOW && holder.assoc &&
	    !value_is_set(&value))
		value.number = wanted.number;
	if (!is_of_use(holder, &value) || (value.tres_id && !kind) || !site->tres.count)
		return;
	if (value.field == FIELD_GRP_TRES_MINS && holder.assoc && !is_asked &&
	    balance_on(site->balances, holder.assoc, value.tres_id))
		return; /* snapshot_budgets.c has what it stands for */
	if (is_asked && !caps->is_applied &&
	    field_is_tighter(value.field, value.number, wanted.number))
		value.number = wanted.number;

	struct cap_row row = {
		.field = value.field,
		.tres_id = value.tres_id,
		.tres = kind ? (uint32_t)(kind - site->tres.items) : 0,
		.amount = holder.qos && kind && qos_is_relative(holder.qos) ? AMOUNT_UNKNOWN
	                                                                    : value.number,
	};

	if (is_asked && can_refuse(site, &row))
		name_source(caps, &row, wanted, of_user ? limit->of_user : limit->wording, place);
	if (wanted.origin && field_counting(value.field)->is_timed)
		caps->flags |= SNAPSHOT_LIMITS_TIME;
	if (row.rule && holder.qos)
		caps->flags |= SNAPSHOT_HAS_QOS_CAPS;
	*ARRAY_ADD(list->rows, list->count) = row;
}

static struct rows finish(struct cap_list *list)
{
	const struct rows rows =
		packer_add(list->caps->packer, TABLE_CAPS, list->rows, list->count);

	free(list->rows);
	return rows;
}

struct rows caps_pack_user(struct caps_packer *caps, const struct site_assoc *assoc,
                           const struct user_limits *limits)
{
	const struct label place = label_of("on %s", caps->totals->site->cluster);
	const struct holder holder = {.assoc = assoc};
	struct cap_list list = {.caps = caps};

	for (const struct setting *cap = limits->caps;
	     cap && cap < limits->caps + limits->cap_count; cap++)
		if (field_limit_in(fields[cap->field].placed_in, true) == cap->field)
			add_cap(&list, holder,
			        value_read(holder, fields[cap->field].placed_in, cap->tres_id),
			        *cap, place.text);
	for (struct setting value = VALUE_START; value_next(holder, &value);)
		if (!limits_get(limits, field_limit_in(value.field, true), value.tres_id).origin)
			add_cap(&list, holder, value, VALUE_NONE, place.text);
	return finish(&list);
}

struct rows caps_pack_account(struct caps_packer *caps, const struct site_assoc *account)
{
	const struct site *site = caps->totals->site;
	struct cap_list list = {.caps = caps};

	for (size_t depth = 0; account && depth < site->account_count;
	     depth++, account = site_parent(site, account)) {
		const struct holder holder = {.assoc = account};

		for (struct setting value = VALUE_START; value_next(holder, &value);)
			if (fields[value.field].placing == PLACING_OWN_ASSOC)
				add_cap(&list, holder, value,
				        limits_on_account(caps->totals->limits, account,
				                          value.field, value.tres_id),
				        account->parent
				                ? label_of("in account %s", account->account).text
				                : label_of("on %s", site->cluster).text);
	}
	return finish(&list);
}

static struct setting of_named_qos(const struct totals *totals, const char *name,
                                   const struct setting *value)
{
	const struct tres_kind *kind = tres_by_id(&totals->site->tres, value->tres_id);

	return limits_count(rules_limit(name ? rules_find(&totals->view->qos, name) : NULL,
	                                value->field, kind ? kind->name : NULL),
	                    NULL);
}

/* A pool's measures come last, and win where the cluster has the same one. */
static struct setting carried_by(const struct totals *totals, const struct exception *wanted,
                                 const struct setting *value)
{
	for (size_t i = totals->all_count; wanted && i--;)
		if (totals->measures[i].per_user == value->field &&
		    totals->measures[i].tres_id == value->tres_id && wanted->values[i].origin)
			return (struct setting){
				.number = wanted->values[i].by_hand ? 0 : wanted->values[i].number,
				.origin = wanted->values[i].origin};
	return VALUE_NONE;
}

static const struct pool *pool_of_qos(const struct totals *totals, const struct site_qos *qos)
{
	const struct pools *pools = limits_pools(totals->limits);

	for (size_t i = 0; !qos->original && i < pools->count; i++)
		if (totals_pool_qos(totals, &pools->items[i]) == qos)
			return &pools->items[i];
	return NULL;
}

struct rows caps_pack_qos(struct caps_packer *caps, const struct site_qos *qos,
                          const struct exception *wanted)
{
	const struct totals *totals = caps->totals;
	const struct pool *own_pool = pool_of_qos(totals, qos),
			  *pool = wanted ? wanted->pool : own_pool;
	const struct holder holder = {.qos = qos},
			    original = {.qos = qos->original
	                                               ? totals_find_qos(totals, qos->original)
	                                               : qos};
	struct cap_list list = {.caps = caps};

	for (struct setting value = VALUE_START; value_next(holder, &value);) {
		const struct setting in_pool =
			own_pool ? limits_on_pool_qos(totals->limits, own_pool, value.field,
		                                      value.tres_id)
				 : carried_by(totals, wanted, &value);
		const struct setting on_cluster =
			limits_get(limits_of_cluster(totals->limits), value.field, value.tres_id);
		const struct label cluster = label_of("on %s", totals->site->cluster);

		if (in_pool.origin && pool && (own_pool || in_pool.origin->pool))
			add_cap(&list, holder, value, in_pool,
			        label_of("in pool %s", pool->name).text);
		else if (in_pool.origin)
			add_cap(&list, holder, value, in_pool, cluster.text);
		else if (own_qos_is(totals->site, qos->name) && on_cluster.number == value.number &&
		         fields[value.field].on_qos == QOS_PER_USER)
			add_cap(&list, holder, value, on_cluster, cluster.text);
		else if (original.qos &&
		         value_read(original, value.field, value.tres_id).number == value.number)
			add_cap(&list, holder, value,
			        of_named_qos(totals, original.qos->name, &value),
			        label_of("in QOS %s", original.qos->name).text);
		else
			add_cap(&list, holder, value, VALUE_NONE, "");
	}
	return finish(&list);
}

/* Sets of TRES are interned, so equal sets have one address. */
uint64_t caps_digest(const struct site_assoc *assoc)
{
	uint64_t hash = HASH_SEED;

	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (field_is_limit(field) && fields[field].in_assoc)
			hash = hash_bytes(hash, (const char *)assoc + fields[field].in_assoc,
			                  field_is_tres(field) ? sizeof(void *) : sizeof(uint32_t));
	return hash;
}
