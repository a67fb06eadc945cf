/* The one rule of ownership: steward changes a value only if it is unset or steward wrote it.
 * Where the policy wants GrpTRES cpu=4:
 *
 *   slurmdbd has   the record has   the plan
 *   nothing        anything         writes 4
 *   8              8                writes 4
 *   8              6, or nothing    lists the 8 as set by hand; --adopt writes 4
 *   4              nothing          likewise, unless the record was lost or restored: then it
 *                                   records the 4 as steward's
 *
 * A value of steward's that no line asks for is cleared. An entry of the record that no value needs
 * is dropped at the end, so every pass must decide or hold each value that it is to keep. */
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/state/ownership.h"

enum { MOST_VALUES_LISTED = 20 };

/* A value that slurmdbd has, and what the record of ownership says of it. */
struct current_value {
	struct holder holder;
	struct setting value;
	char *key;
	const struct map_entry *record;
	bool ours, is_unsure;
	char *original;
};

static void keep_record(struct planner *planner, const struct map_entry *record)
{
	if (record)
		*ARRAY_ADD(planner->live, planner->live_count) = (uintptr_t)record;
}

static void update_record(struct planner *planner, const char *key, const char *entry)
{
	struct plan *plan = planner->plan;

	*ARRAY_ADD(plan->updates, plan->update_count) = (struct record_update){
		arena_strdup(&plan->arena, key), arena_strdup(&plan->arena, entry)};
}

void decide_record(struct planner *planner, const char *key, const char *entry)
{
	const struct map_entry *record = map_find(store_entries(planner->input->owned), key);

	keep_record(planner, record);
	if (!record || strcmp(record->borrowed, entry) != 0)
		update_record(planner, key, entry);
}

static void record_as(struct planner *planner, const struct current_value *current,
                      const struct setting *value)
{
	char *entry = ownership_entry_make(value, current->original);

	keep_record(planner, current->record);
	if (!current->record || strcmp(current->record->borrowed, entry) != 0)
		update_record(planner, current->key, entry);
	free(entry);
}

static bool is_root_qos(const struct current_value *current)
{
	const struct site_assoc *assoc = current->holder.assoc;

	return current->value.field == FIELD_QOS && assoc && !assoc->user && !assoc->parent;
}

/* A parent, a QOS's description and root's QOS list are never unset, so what stands there at first
 * is nobody's. */
static bool is_unclaimed(const struct planner *planner, const struct current_value *current)
{
	if (current->value.field == FIELD_PARENT)
		return !current->record && !planner->rebuilding;
	if (current->value.field == FIELD_DESCRIPTION)
		return strcmp(current->value.text, current->holder.qos->name) == 0;
	return is_root_qos(current) && strcmp(current->value.text, ROOT_QOS) == 0;
}

static struct current_value look_up(const struct planner *planner, struct holder holder,
                                    const struct setting *value)
{
	struct current_value current = {.holder = holder, .value = *value};

	current.key = ownership_key(holder, value);
	current.record = map_find(store_entries(planner->input->owned), current.key);

	const char *entry = current.record ? current.record->borrowed : NULL;

	current.ours = ownership_entry_covers(entry, value);
	current.is_unsure = ownership_entry_is_unsure(entry, value);
	if (current.ours || current.is_unsure)
		current.original = ownership_entry_original(entry);
	return current;
}

static void add_change(struct planner *planner, enum change_kind kind,
                       const struct current_value *current, const struct setting *desired)
{
	struct plan *plan = planner->plan;
	struct changes *list = kind == CHANGE_SET    ? &plan->changes
	                       : kind == CHANGE_KEEP ? &plan->kept
	                                             : &plan->adopted;

	*ARRAY_ADD(list->items, list->count) = (struct change){
		.kind = kind,
		.holder = current->holder,
		.before = current->value,
		.after = *desired,
		.origin = desired->origin,
		.original = site_intern(planner->site, current->original),
	};
}

static bool lies_within(const struct site *site, const char *account, const char *list)
{
	for (struct label ancestor; text_next_name(&list, &ancestor);)
		if (site_account_within(site, account, ancestor.text))
			return true;
	return false;
}

/* By the policy's key, or by Slurm's name for the field. */
static bool is_among_keys(const char *keys, struct holder holder, enum field field)
{
	const enum field key = holder.assoc ? field_limit_in(field, holder.assoc->user) : field;

	return text_list_has(keys, field_name(field)) ||
	       (key != FIELD_COUNT && fields[key].key && text_list_has(keys, fields[key].key)) ||
	       (holder.assoc && key == FIELD_GRP_TRES &&
	        text_list_has(keys, fields[FIELD_MAX_TRES_PER_ACCOUNT].key));
}

bool decide_may_adopt(const struct planner *planner, struct holder holder, enum field field)
{
	const struct plan_options *options = &planner->input->options;
	const struct view *view = planner->input->view;
	const struct site_assoc *assoc = holder.assoc;

	if (!options->adopt ||
	    (options->adopt_keys && !is_among_keys(options->adopt_keys, holder, field)) ||
	    (options->adopt_users &&
	     !(assoc && assoc->user && text_list_has(options->adopt_users, assoc->user))) ||
	    (options->adopt_accounts &&
	     !(assoc && lies_within(planner->site, assoc->account, options->adopt_accounts))))
		return false;
	return !(assoc &&
	         rules_forbid_adoption(assoc->user ? rules_find(&view->users, assoc->user)
	                                           : rules_find(&view->accounts, assoc->account)));
}

/* For a value that is set, that a line speaks of, and that the record does not cover. */
static void claim_if_allowed(struct planner *planner, struct current_value *current,
                             const struct setting *desired)
{
	const bool same = value_same(&current->value, desired);
	const bool is_parent = desired->field == FIELD_PARENT;

	if (is_unclaimed(planner, current)) {
		current->ours = true;
		current->original = must_strdup(current->value.text);
	} else if (same && (planner->rebuilding || current->is_unsure || is_parent)) {
		current->ours = true;
	} else if (same && decide_may_adopt(planner, current->holder, current->value.field)) {
		current->ours = true;
		add_change(planner, CHANGE_ADOPT, current, desired);
	}
}

static void leave_by_hand(struct planner *planner, const struct current_value *current,
                          const struct setting *desired)
{
	if (current->is_unsure)
		return; /* report_unsure_values lists it */
	add_change(planner, CHANGE_KEEP, current, desired);
	/* A record that differs from the parent is what tells that the account was moved. */
	if (desired->field == FIELD_PARENT && current->record)
		keep_record(planner, current->record);
	else if (desired->field == FIELD_PARENT)
		record_as(planner, current, desired);
}

/* Lists the change to desired->value, if there is one. False if a value set by hand stays instead.
 */
static bool change_if_ours(struct planner *planner, struct current_value *current,
                           struct setting *desired)
{
	const bool set = value_is_set(&current->value);

	if (set && !current->ours && desired->origin)
		claim_if_allowed(planner, current, desired);
	if (set && !current->ours &&
	    !(desired->origin &&
	      decide_may_adopt(planner, current->holder, current->value.field))) {
		if (desired->origin)
			leave_by_hand(planner, current, desired);
		return false;
	}
	if (!value_is_set(desired) && is_root_qos(current))
		desired->text = ROOT_QOS;
	if (!value_is_set(desired) && desired->field == FIELD_DESCRIPTION && current->holder.qos)
		desired->text = current->holder.qos->name;

	const bool same = value_same(&current->value, desired);

	if (!same)
		add_change(planner, CHANGE_SET, current, desired);
	if (current->ours && (desired->origin || !same))
		record_as(planner, current, &current->value);
	return true;
}

/* A line with an error leaves its value as it is. While some line names an untracked TRES, so does
 * a limit on a TRES that has no line: that line may be its own, misspelt. */
static bool is_held_by_error(const struct planner *planner, struct holder holder,
                             const struct setting *value, const struct setting *desired)
{
	if (!planner->limits || !(value_is_set(value) || holder.qos))
		return false;
	return limits_is_in_doubt(planner->limits, desired->origin) ||
	       (value->tres_id && !desired->origin && limits_lack_tres(planner->limits));
}

/* True if the holder ends up with desired->value, as a value of steward's. */
static bool decide(struct planner *planner, struct holder holder, struct setting *desired)
{
	const struct setting value = value_read(holder, desired->field, desired->tres_id);

	planner->has_desired_values |= desired->origin != NULL;
	if (!value_is_set(&value) && !value_is_set(desired))
		return false;
	if (is_held_by_error(planner, holder, &value, desired) ||
	    (planner->input->options.has_some_users && holder.assoc && !holder.assoc->user &&
	     value.field != FIELD_GRP_TRES && value.field != FIELD_GRP_TRES_MINS)) {
		decide_hold(planner, holder, value.field, value.tres_id);
		return false;
	}

	struct current_value current = look_up(planner, holder, &value);
	const bool is_ours = change_if_ours(planner, &current, desired);

	free(current.original);
	free(current.key);
	return is_ours;
}

bool decide_open_assoc(struct planner *planner, struct site_assoc *assoc, struct setting desired)
{
	const size_t change_count = planner->plan->changes.count;
	const bool is_ours = decide(planner, (struct holder){.assoc = assoc}, &desired);

	if (planner->plan->changes.count != change_count)
		value_put_assoc(planner->site, assoc, &desired);
	return is_ours;
}

bool decide_qos(struct planner *planner, struct site_qos *qos, struct setting desired)
{
	const bool is_ours = decide(planner, (struct holder){.qos = qos}, &desired);

	if (is_ours)
		value_put_qos(planner->site, qos, &desired);
	return is_ours;
}

void decide_hold(struct planner *planner, struct holder holder, enum field field, uint32_t tres_id)
{
	const struct setting value = value_read(holder, field, tres_id);
	char *key = ownership_key(holder, &value);

	keep_record(planner, map_find(store_entries(planner->input->owned), key));
	free(key);
}

char *decide_former_parent(const struct planner *planner, const struct site_assoc *account)
{
	const struct holder holder = {.assoc = account};
	const struct setting parent = value_read(holder, FIELD_PARENT, 0);
	const struct current_value current = look_up(planner, holder, &parent);

	free(current.key);
	return current.original;
}

/* Keeps the records of values whose owner is still unsure, and names the first few in examples. */
static size_t keep_unsure_values(struct planner *planner, struct names *examples)
{
	const struct site *site = planner->site;
	const struct plan *plan = planner->plan;
	struct map claimed = {0};
	size_t count = 0;

	for (size_t i = 0; i < plan->update_count; i++)
		map_add(&claimed, plan->updates[i].key);
	for (size_t i = 0; i < site->qos_count + site->assoc_count; i++) {
		const struct holder holder = {
			i < site->qos_count ? NULL : &site->assocs[i - site->qos_count],
			i < site->qos_count ? &site->qos[i] : NULL};

		for (struct setting value = VALUE_START; value_next(holder, &value);) {
			const struct current_value current = look_up(planner, holder, &value);

			if (current.is_unsure && !map_find(&claimed, current.key)) {
				keep_record(planner, current.record);
				if (++count <= MOST_VALUES_LISTED)
					names_add_line(examples, "in doubt: %s=%s of %s",
					               value_name(&value, &site->tres).text,
					               value_label(&value).text,
					               holder_label(holder).text);
			}
			free(current.original);
			free(current.key);
		}
	}
	map_clear(&claimed, NULL);
	return count;
}

static void report_unsure_values(struct planner *planner, const struct map_entry *mark)
{
	struct names examples = {0}, *errors = &planner->plan->errors;
	const size_t count = keep_unsure_values(planner, &examples);
	const size_t added_count = text_list_count(mark->borrowed);

	if (count || added_count)
		keep_record(planner, mark);
	/* A lost record has a report of its own, whose cure covers these values. */
	if ((count || added_count) && !store_damage(planner->input->owned))
		names_add_line(
			errors,
			"the state folder seems older than the database: SlurmUser wrote %zu "
			"value%s and added %zu association%s that it has no record of. "
			"Run: steward apply --reclaim. Only if an admin did that by hand, "
			"give --disclaim instead.",
			count, text_plural(count), added_count, text_plural(added_count));
	names_add_all(errors, &examples, NULL);
	names_clear(&examples);
}

void decide_unused_records(struct planner *planner)
{
	const struct store *owned = planner->input->owned;
	const struct map *records = store_entries(owned);

	keep_record(planner, map_find(records, OWNERSHIP_SPREADING));
	keep_record(planner, map_find(records, OWNERSHIP_POSITION));
	keep_record(planner, map_find(records, OWNERSHIP_UNWATCHED));
	if (map_find(records, OWNERSHIP_UNSURE))
		report_unsure_values(planner, map_find(records, OWNERSHIP_UNSURE));
	if (store_damage(owned))
		keep_record(planner, map_find(records, OWNERSHIP_REBUILT));
	/* A policy with no values has recognized none, so the rebuilding waits for the next policy.
	 */
	if (planner->rebuilding && planner->has_desired_values)
		update_record(planner, OWNERSHIP_REBUILT, "yes");
	array_sort(planner->live, planner->live_count, sizeof(*planner->live), compare_uint64);
	for (const struct map_entry *record = NULL; (record = map_next(records, record));) {
		const uint64_t address = (uintptr_t)record;

		if (!planner->live || !bsearch(&address, planner->live, planner->live_count,
		                               sizeof(address), compare_uint64))
			update_record(planner, record->key, NULL);
	}
}
