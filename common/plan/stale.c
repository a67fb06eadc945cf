#include "common/plan/stale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/in_force.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"

struct search {
	struct site *stored;
	const struct site *in_force;
	struct stale_history *history;
	struct site_assoc *due; /* each row with what it should inherit */
	uint64_t *to_repeat;    /* for each row, a bit for each field */
	struct stale found;
};

_Static_assert(FIELD_COUNT <= 64, "to_repeat has a bit for each field");

static struct setting read_row(const struct site_assoc *row, enum field field, uint32_t tres_id)
{
	return value_read((struct holder){.assoc = row}, field, tres_id);
}

/* An entry for a cap QOS is on the row itself, but in one list with what it inherits. */
static bool depends_on_parent(enum field field)
{
	return field_is_inherited(field) || field == FIELD_CAP_QOS;
}

/* Jobs are held to users' rows alone. An account's list matters since a cleared row copies it. */
static bool differs(const struct site_assoc *due, const struct site_assoc *shown, enum field field,
                    uint32_t tres_id)
{
	const struct setting expected = read_row(due, field, tres_id),
			     found = read_row(shown, field, tres_id);

	if (field == FIELD_QOS ? !due->qos : !due->user)
		return false;
	if (field == FIELD_CAP_QOS)
		return !qos_list_covers(shown->cap_qos, due->cap_qos);
	if (field == FIELD_DEFAULT_QOS && due->default_qos &&
	    !text_list_has(due->qos, due->default_qos))
		return false;
	return !value_same(&expected, &found);
}

/* Whether the row must wait for a wrong QOS list above it. */
static bool is_below_stale_list(const struct search *search, const struct site_assoc *row)
{
	const struct site *stored = search->stored;

	for (size_t depth = 0; depth < stored->account_count; depth++) {
		row = site_parent(stored, row);
		if (!row)
			break;

		const struct site_assoc *shown = site_find_account(search->in_force, row->account);

		if (shown && differs(&search->due[row - stored->assocs], shown, FIELD_QOS, 0))
			return true;
	}
	return false;
}

/* The pass in which the value was last repeated; 0 for never. */
static size_t *last_repeat(const struct search *search, const struct site_assoc *row,
                           enum field field)
{
	char key[32];

	snprintf(key, sizeof(key), "%u/%d", row->id, (int)field);
	return &map_add(&search->history->repeated, key)->number;
}

/* The parent goes first, since one write there serves all its children. */
static void choose_repeat(struct search *search, const struct site_assoc *row, enum field field,
                          uint32_t tres_id)
{
	const struct setting own = read_row(row, field, tres_id);
	const bool inherits = !value_is_set(&own) || qos_list_is_relative(own.text);
	/* An entry is on the row itself, but is lost again whenever the parent's list is repeated.
	 */
	const bool is_entry = field == FIELD_CAP_QOS;
	const struct site_assoc *parent =
		inherits || is_entry ? site_parent(search->stored, row) : NULL;
	const size_t pass = search->history->pass;
	const size_t parents_turn =
		parent ? *last_repeat(search, parent, is_entry ? FIELD_QOS : field) : 0;

	if (parent && !is_entry && (!parents_turn || parents_turn == pass))
		row = parent;
	else if (*last_repeat(search, row, field) > parents_turn)
		return;
	*last_repeat(search, row, field) = pass;
	search->to_repeat[row - search->stored->assocs] |= UINT64_C(1) << field;
}

/* id tells the rows apart. */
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
	/* slurmdbd passes over a row that has the parent already. */
	if (search->history && field != FIELD_PARENT &&
	    !map_add(&search->history->repeated, key)->number++)
		*ARRAY_ADD(repeats->items, repeats->count) = (struct change){.kind = CHANGE_REPEAT,
		                                                             .holder = stored,
		                                                             .before = expected,
		                                                             .after = expected};
}

/* slurmdbd can flag several accounts of a user, and then any of them will do. */
static bool has_a_stored_default(const struct search *search, const char *user)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(search->stored, user, &count);

	for (const struct site_assoc *row = rows; row < rows + count; row++) {
		const struct site_assoc *shown =
			site_find_assoc(search->in_force, user, row->account, row->partition);

		if (row->is_default && shown &&
		    (shown->uid == UID_UNKNOWN || (shown->is_default && !shown->default_is_lost)))
			return true;
	}
	return false;
}

static void check_default_account(struct search *search, const struct site_assoc *row,
                                  const struct site_assoc *shown)
{
	struct site_assoc in_effect = *shown;

	in_effect.is_default = false;
	if (row->is_default && !has_a_stored_default(search, row->user))
		check_own(search, (struct holder){.assoc = row},
		          (struct holder){.assoc = &in_effect}, FIELD_IS_DEFAULT, 0);
}

static void check_qos(struct search *search, const struct site_qos *qos)
{
	const struct holder stored = {.qos = qos};
	const struct holder shown = {.qos = site_find_qos(search->in_force, qos->name)};

	/* Another cluster's own are of no use here. */
	if (strncmp(qos->name, "steward-", strlen("steward-")) == 0 && !qos->is_cap &&
	    !own_qos_is(search->stored, qos->name))
		return;
	if (!shown.qos)
		note_presence(search, stored, "lacks");
	for (struct setting value = VALUE_START;
	     shown.qos && value_next_of_either(stored, shown, &value);)
		if (value_shows_in_controller(search->in_force, shown, &value))
			check_own(search, stored, shown, value.field, value.tres_id);
}

static void check_row(struct search *search, const struct site_assoc *row)
{
	const struct site_assoc *shown =
		site_find_assoc(search->in_force, row->user, row->account, row->partition);
	const struct site_assoc *due = &search->due[row - search->stored->assocs];

	if (!shown) {
		note_presence(search, (struct holder){.assoc = row}, "lacks");
		return;
	}
	check_default_account(search, row, shown);
	for (struct setting value = VALUE_START; value_next_of_either(
		     (struct holder){.assoc = due}, (struct holder){.assoc = shown}, &value);) {
		if (value.field == FIELD_IS_DEFAULT ||
		    !value_shows_in_controller(search->in_force, (struct holder){.assoc = shown},
		                               &value))
			continue;
		if (!depends_on_parent(value.field)) {
			check_own(search, (struct holder){.assoc = row},
			          (struct holder){.assoc = shown}, value.field, value.tres_id);
		} else if (differs(due, shown, value.field, value.tres_id)) {
			note_value(search, (struct holder){.assoc = shown}, &value);
			if (search->history && !is_below_stale_list(search, row))
				choose_repeat(search, row, value.field, value.tres_id);
			/* Without the list, slurmctld would drop a default QOS again. */
			if (value.field == FIELD_QOS)
				break;
		}
	}
}

/* All of a list of TRES is repeated with any one of them. */
static void list_repeats(struct search *search, size_t at)
{
	const struct site_assoc *row = &search->stored->assocs[at];
	struct changes *repeats = &search->found.repeats;

	for (enum field field = 0; search->to_repeat[at] >> field; field++) {
		const struct setting value =
			read_row(row, field, field_is_tres(field) ? TRES_ID_CPU : 0);

		if (search->to_repeat[at] >> field & 1)
			*ARRAY_ADD(repeats->items, repeats->count) =
				(struct change){.kind = CHANGE_REPEAT,
			                        .holder = {.assoc = row},
			                        .before = value,
			                        .after = value};
	}
}

struct stale stale_find(struct site *stored, const struct site *in_force,
                        struct stale_history *history)
{
	struct search search = {
		.stored = stored,
		.in_force = in_force,
		.history = history,
		.due = site_rows_in_force(stored),
		.to_repeat = must_alloc(stored->assoc_count, sizeof(*search.to_repeat)),
		.found = {.digest = HASH_SEED},
	};

	if (history)
		history->pass++;
	for (size_t i = 0; i < stored->assoc_count; i++)
		check_row(&search, &stored->assocs[i]);
	for (size_t i = 0; i < stored->qos_count; i++)
		check_qos(&search, &stored->qos[i]);
	for (const struct site_assoc *row = in_force->assocs;
	     row < in_force->assocs + in_force->assoc_count; row++)
		if (!site_find_assoc(stored, row->user, row->account, row->partition))
			note_presence(&search, (struct holder){.assoc = row}, "still has");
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
