#include "common/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "common/plan/planner.h"
#include "common/site/own_qos.h"
#include "common/state/ownership.h"

enum { MOST_DOUBTS_LISTED = 20 };

static struct site *copy_database(const struct site *database)
{
	struct site *site = site_create(database->cluster);

	site->clusters = site_intern(site, database->clusters);
	site->has_coordinators = database->has_coordinators;
	site_take_tres(site, database);
	site_take_qos(site, database);
	for (size_t i = 0; i < database->assoc_count; i++)
		site_add_assoc(site, &database->assocs[i]);
	return site;
}

static void report_lost_record(struct plan *plan, const char *damage)
{
	size_t doubts = 0;

	names_add_line(&plan->problems,
	               "the record of what steward wrote is incomplete: %s. Values equal to the "
	               "policy's were taken as steward's, and others are left alone. Look at "
	               "steward plan, then run: steward apply --adopt",
	               damage);
	for (size_t i = 0; i < plan->kept.count; i++) {
		const struct change *kept = &plan->kept.items[i];

		if (!value_same(&kept->before, &kept->after) && ++doubts <= MOST_DOUBTS_LISTED)
			names_add_line(&plan->problems, "%s has %s=%s, which differs from %s.",
			               holder_label(kept->holder).text,
			               value_name(&kept->before, &plan->after->tres).text,
			               value_label(&kept->before).text, change_cause(kept).text);
	}
	if (doubts > MOST_DOUBTS_LISTED)
		names_add_line(&plan->problems,
		               "%zu more values differ: steward plan --all lists them.",
		               doubts - MOST_DOUBTS_LISTED);
}

static void run_passes(struct planner *planner)
{
	const struct plan_input *input = planner->input;

	/* First all that is added, since later passes look it up by name and point to it. */
	plan_qos_additions(planner);
	plan_named_qos(planner);
	plan_new_assocs(planner);

	/* Then whose access has ended, since those keep their values, an account's parent too. */
	plan_lapses(planner);
	plan_ended_classes(planner);

	/* What an association inherits depends on where its account will stand. */
	plan_tree(planner);
	planner->limits = limits_create(input->view, input->cluster, planner->site);

	/* A 0 that closes or blocks, and a budget, go before the policy's value for the same limit.
	 */
	plan_zeros(planner);
	plan_budgets(planner);
	plan_assoc_values(planner);
	/* Only now is it known what a lapsed association would cease to inherit. */
	plan_inherited_limits(planner);

	/* QOS follow from the values that the associations will have. Job counts are repeated
	 * before the QOS that would replace them is planned, and a user's exception QOS carries
	 * what differs from the partition's. */
	plan_repeated_counts(planner);
	if (!input->options.has_some_users)
		plan_qos_values(planner);
	plan_exception_qos(planner);

	/* Where a block's 0 is lifted and the policy's own value is 0 too, drop the change. */
	plan_zeros_end(planner);
	plan_default_accounts(planner);
	/* Drop each entry of the record of ownership that no pass has asked to keep. */
	decide_unused_records(planner);
}

struct plan *plan_create(const struct plan_input *input)
{
	struct plan *plan = must_alloc(1, sizeof(*plan));
	const char *damage = store_damage(input->owned);
	struct planner planner = {
		.input = input,
		.plan = plan,
		.site = plan->after = copy_database(input->database),
		.rebuilding = damage && !store_get(input->owned, OWNERSHIP_REBUILT),
	};

	run_passes(&planner);
	names_add_all(&plan->problems, &plan->errors, NULL);
	names_add_all(&plan->problems, limits_problems(planner.limits), NULL);
	names_add_all(&plan->errors, limits_errors(planner.limits), NULL);
	if (damage && !input->options.adopt)
		report_lost_record(plan, damage);
	limits_destroy(planner.limits);
	free(planner.top_down);
	free(planner.live);
	free(planner.notes);
	return plan;
}

void plan_destroy(struct plan *plan)
{
	if (!plan)
		return;
	free(plan->changes.items);
	free(plan->kept.items);
	free(plan->adopted.items);
	free(plan->updates);
	free(plan->lapses);
	free(plan->grants);
	map_clear(&plan->lowering_later, NULL);
	names_clear(&plan->errors);
	names_clear(&plan->problems);
	names_clear(&plan->warnings);
	balances_destroy(plan->budgets);
	site_destroy(plan->after);
	arena_clear(&plan->arena);
	free(plan);
}

void plan_update_records(const struct plan *plan, struct store *owned)
{
	for (size_t i = 0; i < plan->update_count; i++)
		store_set(owned, plan->updates[i].key, plan->updates[i].entry);
}

static void note_mentions(struct map *keys, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		char *key = ownership_key(changes->items[i].holder, &changes->items[i].after);

		map_add(keys, key);
		free(key);
	}
}

/* What every association and QOS has from the start is nobody's setting. */
static bool is_setting(struct holder holder, const struct setting *value)
{
	if (value->field == FIELD_QOS && holder.assoc && !holder.assoc->user &&
	    !holder.assoc->parent)
		return strcmp(value->text, ROOT_QOS) != 0;
	return value->field != FIELD_PARENT && value->field != FIELD_IS_DEFAULT &&
	       value->field != FIELD_EXCEPTION_QOS && value->field != FIELD_DESCRIPTION;
}

struct changes plan_list_unmentioned(const struct plan *plan, const struct store *owned)
{
	const struct site *site = plan->after;
	struct changes found = {0};
	struct map mentioned = {0};

	note_mentions(&mentioned, &plan->changes);
	note_mentions(&mentioned, &plan->kept);
	note_mentions(&mentioned, &plan->adopted);
	for (size_t i = 0; i < site->qos_count + site->assoc_count; i++) {
		const struct holder holder = {
			i < site->qos_count ? NULL : &site->assocs[i - site->qos_count],
			i < site->qos_count ? &site->qos[i] : NULL};

		if (holder.qos && strncmp(holder.qos->name, "steward-", strlen("steward-")) == 0 &&
		    !own_qos_is(site, holder.qos->name))
			continue;
		for (struct setting value = VALUE_START; value_next(holder, &value);) {
			char *key = ownership_key(holder, &value);

			if (is_setting(holder, &value) && !map_find(&mentioned, key) &&
			    !ownership_covers(owned, holder, &value))
				*ARRAY_ADD(found.items, found.count) =
					(struct change){CHANGE_KEEP, holder, value, value,
				                        .cause = "in no line of the policy"};
			free(key);
		}
	}
	map_clear(&mentioned, NULL);
	return found;
}

size_t plan_count_removals(const struct plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		const bool inherits = change->origin && field_is_inherited(change->after.field);

		count += change->kind == CHANGE_SET && change_has_record(change) &&
		         !value_is_set(&change->after) && !inherits && !change->is_for_access;
	}
	return count;
}
