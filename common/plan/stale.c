#include "common/plan/stale.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/in_force.h"
#include "common/site/qos_list.h"

/* A default QOS is judged after the list, without which slurmctld would drop it again. */
static const enum field fields[] = {FIELD_MAX_JOBS, FIELD_MAX_SUBMIT_JOBS, FIELD_QOS, FIELD_CAP_QOS,
                                    FIELD_DEFAULT_QOS};

struct search {
	struct site *stored;
	const struct site *in_force;
	struct stale_history *history;
	struct site_assoc *due; /* each row with what it should inherit */
	unsigned *to_repeat;    /* for each row, a bit for each field */
	struct stale found;
};

static struct setting read_row(const struct site_assoc *row, enum field field)
{
	return value_read((struct holder){.assoc = row}, field, 0);
}

/* Jobs are held to users' rows alone. An account's list matters since a cleared row copies it. */
static bool differs(const struct site_assoc *due, const struct site_assoc *shown, enum field field)
{
	const struct setting expected = read_row(due, field), found = read_row(shown, field);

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

		if (shown && differs(&search->due[row - stored->assocs], shown, FIELD_QOS))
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
static void choose_repeat(struct search *search, const struct site_assoc *row, enum field field)
{
	const struct setting own = read_row(row, field);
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
	search->to_repeat[row - search->stored->assocs] |= 1U << field;
}

static void note(struct stale *found, const struct site_assoc *shown, enum field field)
{
	const struct setting value = read_row(shown, field);
	const struct label has = value_label(&value);

	if (!found->count++)
		text_append(found->example.text, sizeof(found->example.text), "%s of %s",
		            field_name(field), holder_label((struct holder){.assoc = shown}).text);
	found->digest = hash_bytes(found->digest, &shown->id, sizeof(shown->id));
	found->digest = hash_bytes(found->digest, &field, sizeof(field));
	found->digest = hash_bytes(found->digest, has.text, strlen(has.text));
}

static void check_row(struct search *search, const struct site_assoc *row)
{
	const struct site_assoc *shown =
		site_find_assoc(search->in_force, row->user, row->account, row->partition);
	const struct site_assoc *due = &search->due[row - search->stored->assocs];

	if (!shown)
		return;
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (!differs(due, shown, fields[i]))
			continue;
		note(&search->found, shown, fields[i]);
		if (search->history && !is_below_stale_list(search, row))
			choose_repeat(search, row, fields[i]);
		if (fields[i] == FIELD_QOS)
			break;
	}
}

static void list_repeats(struct search *search, size_t at)
{
	const struct site_assoc *row = &search->stored->assocs[at];
	struct changes *repeats = &search->found.repeats;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (search->to_repeat[at] & 1U << fields[i])
			*ARRAY_ADD(repeats->items, repeats->count) = (struct change){
				.kind = CHANGE_REPEAT,
				.holder = {.assoc = row},
				.before = read_row(row, fields[i]),
				.after = read_row(row, fields[i]),
			};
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
	for (size_t i = 0; i < stored->assoc_count; i++)
		list_repeats(&search, i);
	free(search.to_repeat);
	free(search.due);
	return search.found;
}
