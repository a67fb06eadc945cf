/* Which jobs go into the exception QOS that exceptions.c has designed for a user, and which
 * partitions a job in such a copy may list. */
#include "common/caps/exceptions.h"

#include "common/limits/holders.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"

const struct site_qos *exception_in_effect(const struct totals *totals,
                                           const struct user_totals *user,
                                           const struct exception *exception)
{
	if (exception->obstacle)
		return NULL;
	if (totals->is_planned)
		return &exception->qos;
	if (!text_list_has(user->assocs[exception->assoc].exception_qos, exception->qos.name))
		return NULL;
	return totals_find_qos(totals, exception->qos.name);
}

static const struct exception *exception_on(struct totals *totals, struct user_totals *user,
                                            size_t at, const struct site_qos *original,
                                            size_t partition)
{
	const struct exceptions *all = exceptions_of_user(totals, user);

	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].assoc == at && all->items[i].original == original &&
		    all->items[i].partitions[partition])
			return &all->items[i];
	return NULL;
}

const struct site_qos *exception_qos_on(struct totals *totals, struct user_totals *user, size_t at,
                                        const struct site_qos *original, size_t partition)
{
	const struct exception *exception = exception_on(totals, user, at, original, partition);
	const struct site_qos *copy =
		exception ? exception_in_effect(totals, user, exception) : NULL;

	return copy ? copy : original;
}

/* Whether a job in the copy would escape this limit on the partition. A total in the copy counts
 * only the copy's jobs, so even a lower one cancels the partition's total. That does no harm for
 * the cluster's totals, which each association goes on holding. */
static bool cancels_limit(const struct totals *totals, const struct exception *exception,
                          size_t partition, const struct setting *value)
{
	const enum field field = value->field;
	const struct site_qos *there = totals->partition_qos[partition];
	const struct pool *pool = totals->partition_pools[partition];
	const struct tested_limit without = limit_of_qos(
		&(struct job_holders){.partition_qos = there, .job_qos = exception->original},
		field, value->tres_id);
	const uint64_t with = limit_of_qos(&(struct job_holders){.partition_qos = there,
	                                                         .job_qos = &exception->qos},
	                                   field, value->tres_id)
	                              .value;

	if (field_is_tighter(field, without.value, with))
		return true;
	if (!value_is_set(value) || fields[field].on_qos == QOS_PER_JOB)
		return false;
	if (fields[field].placing == PLACING_OWN_ASSOC)
		return true; /* it replaces the totals of the accounts */
	if (!there || without.holder.qos != there)
		return false;
	return !own_qos_is(totals->site, there->name) ||
	       (pool && limits_on_pool_qos(totals->limits, pool, field, value->tres_id).origin);
}

bool exception_allows(struct totals *totals, struct user_totals *user,
                      const struct exception *exception, size_t partition)
{
	const struct site_partition *place = &totals->cluster->partitions[partition];
	const struct exception *other =
		exception_on(totals, user, exception->assoc, exception->original, partition);

	if (exception->partitions[partition] ||
	    !totals_can_run(totals, user, exception->assoc, NULL, partition))
		return true;
	/* DenyQos shuts the original out, but would let the copy in; and AllowQos the reverse. */
	if (access_partition_qos(place, exception->qos.name) !=
	    access_partition_qos(place, exception->original->name))
		return false;
	if (!access_partition_qos(place, exception->original->name))
		return true;
	if (!exception->lowers || (other && other->lowers && !other->obstacle))
		return false;
	for (struct setting value = VALUE_START;
	     value_next_of_either((struct holder){.qos = &exception->qos},
	                          (struct holder){.qos = exception->original}, &value);)
		if (field_is_limit(value.field) &&
		    cancels_limit(totals, exception, partition, &value))
			return false;
	return true;
}
