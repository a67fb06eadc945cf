#include "common/caps/cap_qos.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/caps/cap_qos_design.h"
#include "common/caps/pool_copies.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"

/* The work on one user. */
struct chooser {
	struct totals *totals;
	const struct user_totals *user;
	struct cap_qos *copies;
	size_t copy_count;
	enum partition_fault *faults;
	bool has_pool_copies;
};

static bool *flags(struct totals *totals, size_t count)
{
	return arena_alloc(&totals->arena, count + 1);
}

/* A QOS's MaxJobsPerUser replaces the association's MaxJobs, even a block. The same number in
 * GrpJobs still holds, unless a QOS sets that too. Likewise for submitted jobs. */
static bool cancels_count(const struct totals *totals, const struct user_totals *user, size_t row,
                          const struct measure *measure, const struct site_qos *job_qos,
                          uint64_t amount)
{
	const struct site_assoc *assoc = &user->rows[row];
	const uint64_t own = measure_on_assoc(measure, assoc);

	if (!measure_is_job_count(measure) || amount == AMOUNT_UNSET ||
	    own >= MIN(amount, COUNT_LARGEST) || measure_per_user(measure, job_qos) != AMOUNT_UNSET)
		return false;
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (measure_grp(measure, (struct holder){.qos = totals->partition_qos[i]}) !=
		            AMOUNT_UNSET &&
		    totals_row_can_use(totals, user, row, i))
			return true;
	return measure_grp(measure, (struct holder){.assoc = assoc}) > own ||
	       measure_grp(measure, (struct holder){.qos = job_qos}) != AMOUNT_UNSET;
}

/* A member that is outside a total takes that total out of the group's QOS. */
static struct total group_total(const struct user_totals *user, const bool *members, size_t measure)
{
	for (size_t i = 0; i < user->count; i++)
		if (members[i] && user->values[i][measure].amount == AMOUNT_UNSET)
			return user->values[i][measure];
	return totals_largest(user, members, measure);
}

/* Where the original counts each user, two copies, or a copy and itself, would count them twice. */
static bool can_copy(const struct chooser *chooser, const bool *members,
                     const struct site_qos *original)
{
	const struct user_totals *user = chooser->user;
	bool is_listed = false;

	for (size_t i = 0; i < user->count; i++) {
		const struct site_assoc *row = &user->rows[i];

		if (!members[i] && qos_has_limit(original, QOS_PER_USER) &&
		    totals_row_holds(chooser->totals, row, original))
			return false;
		is_listed |= members[i] && text_list_has(row->qos, original->name);
	}
	return is_listed && chooser->totals->uses_cap_qos &&
	       !cap_qos_obstacle(chooser->totals, original, NULL);
}

static struct row_group describe_group(const struct chooser *chooser, const bool *members,
                                       const struct site_qos *original)
{
	struct totals *totals = chooser->totals;
	const struct user_totals *user = chooser->user;
	struct total *values = arena_alloc(&totals->arena, totals->measure_count * sizeof(*values));
	bool *outside = flags(totals, totals->measure_count);
	bool *lower = flags(totals, totals->measure_count);
	bool *partitions = flags(totals, totals->cluster->partition_count);
	size_t size = 0;

	for (size_t i = 0; i < totals->measure_count; i++) {
		values[i] = group_total(user, members, i);
		outside[i] = totals_has_row_outside(user, i);
	}
	for (size_t row = 0; row < user->count; row++) {
		if (!members[row])
			continue;
		size++;
		for (size_t i = 0; i < totals->cluster->partition_count; i++)
			partitions[i] |= totals_row_can_use(totals, user, row, i);
		for (size_t i = 0; i < totals->measure_count; i++)
			lower[i] |= cancels_count(totals, user, row, &totals->measures[i], original,
			                          MIN(values[i].amount, COUNT_LARGEST));
	}
	return (struct row_group){
		.totals = values,
		.has_row_outside = outside,
		.has_lower_count = lower,
		.partitions = partitions,
		.has_several_rows = size > 1,
		.has_every_job = size == user->count && user->job_qos_count == 1 &&
	                         !chooser->has_pool_copies,
		.can_copy = can_copy(chooser, members, original),
	};
}

/* Copies that come from the same lines have the same digest, whatever the lines' values are. */
static uint64_t digest(const struct totals *totals, const struct cap_qos *copy)
{
	uint64_t hash = hash_byte(HASH_SEED, copy->over_partition_qos);

	for (size_t i = 0; i < totals->measure_count; i++) {
		const struct total *value = &copy->values[i];
		const struct origin *origin = value->origin;
		char text[sizeof(struct label) * 2] = "";

		if (value->amount == AMOUNT_UNSET)
			continue;
		text_append(text, sizeof(text), "%s=", totals->measures[i].name);
		if (value->by_hand || !origin || value->amount == COUNT_LARGEST)
			text_append(text, sizeof(text), "%s",
			            tres_amount_text(0, value->amount).text);
		else if (origin->level != LEVEL_CLUSTER)
			text_append(text, sizeof(text), "%s", origin->subject);
		hash = hash_bytes(hash, text, strlen(text) + 1);
	}
	return hash;
}

/* The copy for a user who has just what this line's subject has, and nothing in the way. */
static struct cap_qos usual_copy(struct totals *totals, const struct origin *origin,
                                 const struct site_qos *original)
{
	const struct user_limits *limits =
		!origin || origin->level == LEVEL_CLUSTER ? limits_of_cluster(totals->limits)
		: origin->level == LEVEL_USER
			? limits_for(totals->limits, origin->name, "root", NULL)
			: limits_for(totals->limits, NULL, origin->name, NULL);
	struct total *values = arena_alloc(&totals->arena, totals->measure_count * sizeof(*values));
	bool *partitions = flags(totals, totals->cluster->partition_count);
	const bool *none = flags(totals, totals->measure_count);

	for (size_t i = 0; i < totals->measure_count; i++) {
		const struct limit limit = measure_in_policy(&totals->measures[i], limits);

		values[i] = (struct total){limit.amount, limit.origin, false};
	}
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		partitions[i] = totals->cluster->partitions[i].takes_jobs;
	return cap_qos_design(totals,
	                      &(struct row_group){values, none, none, partitions, true, true, true},
	                      original, NULL);
}

static struct qos_name name_after(const struct totals *totals, const struct cap_qos *copy,
                                  const struct origin *origin, uint64_t variant)
{
	struct label subject = {""};

	if (origin && origin->level != LEVEL_CLUSTER)
		text_append(subject.text, sizeof(subject.text), "%s-%s",
		            origin->level == LEVEL_USER ? "user" : "acct", origin->name);
	return cap_qos_name(totals->site->cluster, subject.text, variant, copy->original->name);
}

/* After the nearest line. Any but that line's usual copy has a hash in its name too. */
static struct qos_name name_copy(struct totals *totals, const struct cap_qos *copy)
{
	const uint64_t own = digest(totals, copy);
	const struct cap_qos of_cluster = usual_copy(totals, NULL, copy->original);

	if (digest(totals, &of_cluster) == own)
		return name_after(totals, copy, NULL, 0);
	for (size_t i = 0; i < totals->measure_count; i++) {
		const struct origin *origin = copy->values[i].origin;

		if (!origin || origin->level == LEVEL_CLUSTER)
			continue;

		const struct cap_qos usual = usual_copy(totals, origin, copy->original);

		if (digest(totals, &usual) == own)
			return name_after(totals, copy, origin, 0);
	}
	return name_after(totals, copy, copy->origin, own);
}

static void add_copies(struct chooser *chooser, const bool *group)
{
	struct totals *totals = chooser->totals;
	const struct user_totals *user = chooser->user;

	for (size_t i = 0; i < user->job_qos_count; i++) {
		const struct site_qos *original = user->job_qos[i];
		bool *members = flags(totals, user->count), has_any = false;

		for (size_t row = 0; row < user->count; row++) {
			members[row] =
				group[row] && totals_row_holds(totals, &user->rows[row], original);
			has_any |= members[row];
		}
		if (!has_any)
			continue;

		const struct row_group described = describe_group(chooser, members, original);
		struct cap_qos copy = cap_qos_design(totals, &described, original, chooser->faults);

		if (copy.purpose == PURPOSE_NONE)
			continue;
		copy.members = members;
		copy.name = name_copy(totals, &copy);
		*ARRAY_ADD(chooser->copies, chooser->copy_count) = copy;
	}
}

/* A job has one QOS, so where associations differ in what they cap, the total that most of them
 * share gets it. Takes the next group out of left; false if none is left. */
static bool take_group(const struct chooser *chooser, bool *left, bool *group)
{
	const struct user_totals *user = chooser->user;
	size_t best = 0, best_size = 0, taken = 0;

	for (size_t i = 0; i < chooser->totals->measure_count; i++) {
		size_t size = 0;

		for (size_t row = 0; row < user->count; row++)
			size += left[row] && user->values[row][i].amount != AMOUNT_UNSET;
		if (size > best_size) {
			best = i;
			best_size = size;
		}
	}
	for (size_t row = 0; row < user->count; row++) {
		group[row] = left[row] &&
		             (best_size ? user->values[row][best].amount != AMOUNT_UNSET : !taken);
		left[row] &= !group[row];
		taken += group[row];
	}
	return taken;
}

static void find_cancelled_counts(struct chooser *chooser, size_t row, size_t partition)
{
	const struct totals *totals = chooser->totals;
	const struct user_totals *user = chooser->user;
	const struct site_qos *qos = totals->partition_qos[partition];

	if (!qos || !own_qos_is(totals->site, qos->name) ||
	    !totals_row_can_use(totals, user, row, partition))
		return;
	for (size_t i = 0; i < totals->measure_count; i++) {
		const struct measure *measure = &totals->measures[i];

		for (size_t j = 0; j < user->job_qos_count; j++)
			if (totals_row_holds(totals, &user->rows[row], user->job_qos[j]) &&
			    cancels_count(totals, user, row, measure, user->job_qos[j],
			                  measure_per_user(measure, qos)))
				chooser->faults[i] = PARTITION_CANCELS;
	}
}

static void choose(struct chooser *chooser)
{
	struct totals *totals = chooser->totals;
	const size_t count = chooser->user->count;
	bool *left = flags(totals, count), *group = flags(totals, count);

	memset(left, true, count);
	while (take_group(chooser, left, group))
		add_copies(chooser, group);
	for (size_t row = 0; row < count; row++)
		for (size_t i = 0; i < totals->cluster->partition_count; i++)
			find_cancelled_counts(chooser, row, i);
}

const struct cap_qos_set *cap_qos_of_user(struct totals *totals, struct user_totals *user)
{
	if (user->cap_qos)
		return user->cap_qos;

	struct cap_qos_set *set = arena_alloc(&totals->arena, sizeof(*set));
	struct chooser chooser = {.totals = totals, .user = user};

	set->faults = chooser.faults =
		arena_alloc(&totals->arena, totals->measure_count * sizeof(*set->faults));
	chooser.has_pool_copies = pool_copies_are_needed(totals, user);
	if (totals->measure_count && strcmp(user->rows->user, "root") != 0)
		choose(&chooser);
	if (chooser.has_pool_copies)
		pool_copies_add(totals, user, &chooser.copies, &chooser.copy_count, set);
	set->items = arena_alloc(&totals->arena, chooser.copy_count * sizeof(*set->items));
	for (; set->count < chooser.copy_count; set->count++)
		set->items[set->count] = chooser.copies[set->count];
	free(chooser.copies);
	return user->cap_qos = set;
}

const struct cap_qos *cap_qos_wanted(struct totals *totals, struct user_totals *user, size_t row,
                                     const struct site_qos *original, const struct pool *pool)
{
	const struct cap_qos_set *set = cap_qos_of_user(totals, user);
	const struct cap_qos *found = NULL;

	/* Those for pools stand last. */
	for (const struct cap_qos *copy = set->items; copy < set->items + set->count; copy++)
		if (copy->original == original && copy->members[row] &&
		    (!copy->pool || copy->pool == pool))
			found = copy;
	return found;
}

static const struct site_qos *listed_copy(const struct totals *totals, const char *list,
                                          const struct cap_qos *wanted)
{
	if (text_list_has(list, wanted->name.text))
		return totals_find_qos(totals, wanted->name.text);
	for (struct span item; text_next_item(&list, &item);) {
		struct qos_name name;

		snprintf(name.text, sizeof(name.text), "%.*s", SPAN_ARGS(item));

		const struct site_qos *copy = totals_find_qos(totals, name.text);

		if (copy && copy->original == wanted->original->name &&
		    cap_qos_is_for_pool(totals->site->cluster, copy,
		                        wanted->pool ? wanted->pool->name : NULL))
			return copy;
	}
	return NULL;
}

const struct site_qos *cap_qos_in_effect(struct totals *totals, struct user_totals *user,
                                         size_t row, const struct site_qos *original,
                                         const struct pool *pool)
{
	const struct cap_qos *wanted = cap_qos_wanted(totals, user, row, original, pool);
	const struct site_qos *copy =
		wanted ? listed_copy(totals, user->rows[row].cap_qos, wanted) : NULL;

	if (wanted && wanted->pool) {
		if (copy)
			return copy;
		wanted = cap_qos_wanted(totals, user, row, original, NULL);
		copy = wanted ? listed_copy(totals, user->rows[row].cap_qos, wanted) : NULL;
	}

	/* An admin may have lowered a count a moment ago, and GrpJobs not have followed yet. */
	for (size_t i = 0; copy && i < totals->measure_count; i++)
		if (cancels_count(totals, user, row, &totals->measures[i], original,
		                  measure_per_user(&totals->measures[i], copy)))
			return NULL;
	return copy;
}
