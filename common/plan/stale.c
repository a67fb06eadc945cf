#include "common/plan/stale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/account_tree.h"
#include "common/site/own_qos.h"
#include "common/site/qos_list.h"

struct search {
	struct site *stored;
	const struct site *in_force;
	const char *list_ids;
	struct stale_history *history;
	struct site_assoc *due; /* each association with what it should inherit */
	uint64_t *to_repeat;    /* for each association, a bit for each field */
	struct stale found;
};

_Static_assert(FIELD_COUNT <= 64, "to_repeat has a bit for each field");

static struct setting read_value(const struct site_assoc *assoc, enum field field, uint32_t tres_id)
{
	return value_read((struct holder){.assoc = assoc}, field, tres_id);
}

/* slurmctld merges an association's exception QOS into the QOS list that it inherits. */
static bool depends_on_parent(enum field field)
{
	return field_is_inherited(field) || field == FIELD_EXCEPTION_QOS;
}

/* Slurm tests jobs against users' associations only. An account's QOS list matters too, since
 * slurmctld copies it to an association whose own list is cleared. */
static bool differs(const struct site_assoc *due, const struct site_assoc *shown, enum field field,
                    uint32_t tres_id)
{
	const struct setting expected = read_value(due, field, tres_id),
			     found = read_value(shown, field, tres_id);

	if (field == FIELD_QOS ? !due->qos : !due->user)
		return false;
	if (field == FIELD_EXCEPTION_QOS)
		return !qos_list_covers(shown->exception_qos, due->exception_qos);
	if (field == FIELD_DEFAULT_QOS && due->default_qos &&
	    !text_list_has(due->qos, due->default_qos))
		return false;
	return !value_same(&expected, &found);
}

static bool compares_list(const struct search *search, const struct site_assoc *assoc)
{
	if (!search->list_ids || !*search->list_ids)
		return !search->list_ids;
	for (size_t depth = 0; assoc && depth <= search->stored->account_count; depth++) {
		if (text_list_has(search->list_ids, label_of("%u", assoc->id).text))
			return true;
		assoc = site_parent(search->stored, assoc);
	}
	return false;
}

/* The highest account above whose QOS list is wrong in slurmctld, or NULL. */
static const struct site_assoc *stale_list_above(const struct search *search,
                                                 const struct site_assoc *assoc)
{
	const struct site *stored = search->stored;
	const struct site_assoc *highest = NULL;

	for (size_t depth = 0; depth < stored->account_count; depth++) {
		assoc = site_parent(stored, assoc);
		if (!assoc)
			break;

		const struct site_assoc *shown =
			site_find_account(search->in_force, assoc->account);

		if (shown && differs(&search->due[assoc - stored->assocs], shown, FIELD_QOS, 0))
			highest = assoc;
	}
	return highest;
}

/* The pass in which the value was last repeated; 0 for never. */
static size_t *last_repeat(const struct search *search, const struct site_assoc *assoc,
                           enum field field)
{
	return &map_add_format(&search->history->repeated, "%u/%d", assoc->id, (int)field)->number;
}

/* Marks the association or its parent to be written again. The parent goes first, since one write
 * there serves all its children. */
static void choose_repeat(struct search *search, const struct site_assoc *assoc, enum field field,
                          uint32_t tres_id)
{
	const struct setting own = read_value(assoc, field, tres_id);
	const bool inherits = !value_is_set(&own) || qos_list_is_relative(own.text);
	/* slurmctld loses an exception QOS again whenever the parent's list is repeated. */
	const bool is_entry = field == FIELD_EXCEPTION_QOS;
	const struct site_assoc *parent =
		inherits || is_entry ? site_parent(search->stored, assoc) : NULL;
	const size_t pass = search->history->pass;
	const size_t parents_turn =
		parent ? *last_repeat(search, parent, is_entry ? FIELD_QOS : field) : 0;

	if (parent && !is_entry && (!parents_turn || parents_turn == pass))
		assoc = parent;
	else if (*last_repeat(search, assoc, field) > parents_turn)
		return;
	*last_repeat(search, assoc, field) = pass;
	search->to_repeat[assoc - search->stored->assocs] |= UINT64_C(1) << field;
}

/* Counts one difference. id keeps the digests of two associations with the same text apart. */
static void note(struct stale *found, uint32_t id, const char *text)
{
	if (!found->count++)
		text_copy(found->example.text, sizeof(found->example.text), text);
	found->digest = hash_bytes(found->digest, &id, sizeof(id));
	found->digest = hash_bytes(found->digest, text, strlen(text));
}

static void note_value(struct search *search, struct holder shown, const struct setting *expected)
{
	const struct setting value = value_read(shown, expected->field, expected->tres_id);
	struct error text;

	if (shown.assoc && expected->field == FIELD_IS_DEFAULT)
		error_set(&text, "it lacks %s as the default account of %s", shown.assoc->account,
		          shown.assoc->user);
	else
		error_set(&text, "%s of %s is %s, not %s",
		          value_name(&value, &search->stored->tres).text, holder_label(shown).text,
		          value_label(&value).text, value_label(expected).text);
	note(&search->found, shown.assoc ? shown.assoc->id : shown.qos->id, text.text);
}

static void note_presence(struct search *search, struct holder holder, const char *what)
{
	struct error text;

	error_set(&text, "it %s %s", what, holder_label(holder).text);
	note(&search->found, 0, text.text);
}

/* For a value that nothing inherits. Once repeated, it is not tried again. */
static void check_own(struct search *search, struct holder stored, struct holder shown,
                      enum field field, uint32_t tres_id)
{
	const struct setting expected = value_read(stored, field, tres_id);
	const struct setting found = value_read(shown, field, tres_id);
	struct changes *repeats = &search->found.repeats;
	char key[48];

	if (value_same(&expected, &found))
		return;
	note_value(search, shown, &expected);
	snprintf(key, sizeof(key), "%s%u/%d/%u", stored.qos ? "qos" : "own",
	         stored.qos ? stored.qos->id : stored.assoc->id, (int)field, tres_id);
	/* slurmdbd passes over an association that has the parent already. */
	if (search->history && field != FIELD_PARENT &&
	    !map_add(&search->history->repeated, key)->number++)
		*ARRAY_ADD(repeats->items, repeats->count) = (struct change){.kind = CHANGE_REPEAT,
		                                                             .holder = stored,
		                                                             .before = expected,
		                                                             .after = expected};
}

/* slurmdbd can have several default accounts for one user. slurmctld may then use any of them. */
static bool has_a_stored_default(const struct search *search, const char *user)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(search->stored, user, &count);

	for (const struct site_assoc *assoc = assocs; assoc < assocs + count; assoc++) {
		const struct site_assoc *shown =
			site_find_assoc(search->in_force, user, assoc->account, assoc->partition);

		if (assoc->is_default && shown &&
		    (shown->uid == UID_UNKNOWN || (shown->is_default && !shown->default_is_lost)))
			return true;
	}
	return false;
}

static void check_default_account(struct search *search, const struct site_assoc *assoc,
                                  const struct site_assoc *shown)
{
	struct site_assoc in_effect = *shown;

	in_effect.is_default = false;
	if (assoc->is_default && !has_a_stored_default(search, assoc->user))
		check_own(search, (struct holder){.assoc = assoc},
		          (struct holder){.assoc = &in_effect}, FIELD_IS_DEFAULT, 0);
}

static void check_qos(struct search *search, const struct site_qos *qos)
{
	const struct holder stored = {.qos = qos};
	const struct holder shown = {.qos = site_find_qos(search->in_force, qos->name)};

	/* No job here runs in a QOS that another cluster's steward keeps. */
	if (strncmp(qos->name, "steward-", strlen("steward-")) == 0 && !qos->is_exception &&
	    !own_qos_is(search->stored, qos->name))
		return;
	if (!shown.qos)
		note_presence(search, stored, "lacks");
	for (struct setting value = VALUE_START;
	     shown.qos && value_next_of_either(stored, shown, &value);)
		if (value_shows_in_controller(search->in_force, shown, &value))
			check_own(search, stored, shown, value.field, value.tres_id);
}

static void check_assoc(struct search *search, const struct site_assoc *assoc)
{
	const struct site_assoc *shown =
		site_find_assoc(search->in_force, assoc->user, assoc->account, assoc->partition);
	const struct site_assoc *due = &search->due[assoc - search->stored->assocs];

	if (!shown) {
		note_presence(search, (struct holder){.assoc = assoc}, "lacks");
		return;
	}
	check_default_account(search, assoc, shown);

	const bool with_list = compares_list(search, assoc);

	for (struct setting value = VALUE_START; value_next_of_either(
		     (struct holder){.assoc = due}, (struct holder){.assoc = shown}, &value);) {
		if (value.field == FIELD_IS_DEFAULT ||
		    (!with_list &&
		     (value.field == FIELD_QOS || value.field == FIELD_DEFAULT_QOS)) ||
		    !value_shows_in_controller(search->in_force, (struct holder){.assoc = shown},
		                               &value))
			continue;
		if (!depends_on_parent(value.field)) {
			check_own(search, (struct holder){.assoc = assoc},
			          (struct holder){.assoc = shown}, value.field, value.tres_id);
		} else if (differs(due, shown, value.field, value.tres_id)) {
			const struct site_assoc *first =
				with_list ? stale_list_above(search, assoc) : NULL;

			note_value(search, (struct holder){.assoc = shown}, &value);
			if (search->history && first)
				choose_repeat(search, first, FIELD_QOS, 0);
			else if (search->history)
				choose_repeat(search, assoc, value.field, value.tres_id);
			/* Without the list, slurmctld would drop a default QOS again. */
			if (value.field == FIELD_QOS)
				break;
		}
	}
}

/* A list of TRES is repeated as a whole, so its CPU item stands for it. */
static void list_repeats(struct search *search, size_t at)
{
	const struct site_assoc *assoc = &search->stored->assocs[at];
	struct changes *repeats = &search->found.repeats;

	for (enum field field = 0; search->to_repeat[at] >> field; field++) {
		const struct setting value =
			read_value(assoc, field, field_is_tres(field) ? TRES_ID_CPU : 0);

		if (search->to_repeat[at] >> field & 1)
			*ARRAY_ADD(repeats->items, repeats->count) =
				(struct change){.kind = CHANGE_REPEAT,
			                        .holder = {.assoc = assoc},
			                        .before = value,
			                        .after = value};
	}
}

struct stale stale_find(struct site *stored, const struct site *in_force, const char *list_ids,
                        struct stale_history *history)
{
	struct search search = {
		.stored = stored,
		.in_force = in_force,
		.list_ids = list_ids,
		.history = history,
		.due = site_assocs_in_force(stored),
		.to_repeat = must_alloc(stored->assoc_count, sizeof(*search.to_repeat)),
		.found = {.digest = HASH_SEED},
	};

	if (history)
		history->pass++;
	for (size_t i = 0; i < stored->assoc_count; i++)
		check_assoc(&search, &stored->assocs[i]);
	for (size_t i = 0; i < stored->qos_count; i++)
		check_qos(&search, &stored->qos[i]);
	for (const struct site_assoc *assoc = in_force->assocs;
	     assoc < in_force->assocs + in_force->assoc_count; assoc++)
		if (!site_find_assoc(stored, assoc->user, assoc->account, assoc->partition))
			note_presence(&search, (struct holder){.assoc = assoc}, "still has");
	for (size_t i = 0; i < stored->assoc_count; i++)
		list_repeats(&search, i);
	free(search.to_repeat);
	free(search.due);
	return search.found;
}

struct error stale_describe(const struct stale *stale, const struct site_config *config)
{
	struct error text;

	error_set(&text, "slurmctld differs from slurmdbd in %zu value%s: %s. %s", stale->count,
	          text_plural(stale->count), stale->example.text, site_reload_advice(config));
	return text;
}
