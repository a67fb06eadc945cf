/* The tree as a table. A cell with several items has a line for each, which keeps it narrow. */
#include "tools/command/tree.h"

#include <inttypes.h>
#include <libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tools/report/output.h"

static void fill_account(struct names *cell, const struct branch *branch)
{
	names_add_line(cell, "%s", branch->assoc->account);
}

static void fill_shares(struct names *cell, const struct branch *branch)
{
	const uint32_t shares = branch->assoc->shares;

	if (shares == SHARES_PARENT)
		names_add(cell, "parent");
	else if (branch->assoc->parent)
		names_add_line(cell, "%" PRIu32, shares == COUNT_UNSET ? 1 : shares);
}

static void fill_invested(struct names *cell, const struct branch *branch)
{
	for (size_t i = 0; i < branch->investment_count; i++)
		names_add_line(cell, "%s %" PRIu64, branch->investments[i]->name,
		               branch->investments[i]->amount);
}

static void fill_until(struct names *cell, const struct branch *branch)
{
	for (size_t i = 0; i < branch->investment_count; i++) {
		const day_t until = branch->investments[i]->origin.until;

		names_add(cell, until ? day_text(until).text : "no end");
	}
}

static void fill_users(struct names *cell, const struct branch *branch)
{
	names_add_line(cell, "%zu", branch->users);
}

static void fill_caps(struct names *cell, const struct branch *branch)
{
	for (size_t i = 0; i < branch->tres->count; i++) {
		const struct tres_kind *kind = &branch->tres->items[i];
		const uint64_t cap =
			limits_get(branch->limits, FIELD_MAX_TRES_PER_USER, kind->id).number;

		if (cap != AMOUNT_UNSET)
			names_add_line(cell, "%s=%s", kind->name,
			               tres_amount_text(kind->id, cap).text);
	}
}

/* CPUs, GPUs and the like, and whatever else has a cap. */
static void fill_use(struct names *cell, const struct branch *branch)
{
	for (size_t i = 0; i < branch->tres->count; i++) {
		const struct tres_kind *kind = &branch->tres->items[i];
		const uint64_t used = tres_set_get(branch->assoc->in_use, kind->id);
		const bool of_note =
			kind->id == TRES_ID_CPU || tres_is_gres(kind) ||
			limits_get(branch->limits, FIELD_MAX_TRES_PER_USER, kind->id).number !=
				AMOUNT_UNSET;

		if (of_note && used != AMOUNT_UNSET)
			names_add_line(cell, "%s=%s", kind->name,
			               tres_amount_text(kind->id, used).text);
	}
}

/* In the order in which they are worth their room. */
static const struct column {
	const char *title;
	int flags;
	void (*fill)(struct names *cell, const struct branch *branch);
} columns[] = {
	{"ACCOUNT", SCOLS_FL_TREE, fill_account},   {"SHARES", SCOLS_FL_RIGHT, fill_shares},
	{"USER CAP", SCOLS_FL_WRAP, fill_caps},     {"IN USE", SCOLS_FL_WRAP, fill_use},
	{"INVESTED", SCOLS_FL_WRAP, fill_invested}, {"UNTIL", SCOLS_FL_WRAP, fill_until},
	{"USERS", SCOLS_FL_RIGHT, fill_users},
};

enum { COLUMN_COUNT = COUNT_OF(columns), INDENT = 2, LEAST_FOR_NAMES = 20, SHORTEST_NAME = 4 };

/* libsmartcols would fit the table by cutting every name to the width of the title. */
struct fit {
	size_t widths[COLUMN_COUNT]; /* 0: left out */
	bool has_dropped;
};

static size_t indent_of(const struct branch *branch)
{
	size_t indent = 0;

	while ((branch = branch->parent))
		indent += INDENT;
	return indent;
}

/* 0 for a column with nothing in it. */
static size_t measure(const struct tree *tree, const struct column *column)
{
	size_t widest = 0;

	for (size_t i = 0; i < tree->count; i++) {
		const size_t indent = column == columns ? indent_of(&tree->branches[i]) : 0;
		struct names cell = {0};

		column->fill(&cell, &tree->branches[i]);
		for (size_t j = 0; j < cell.count; j++)
			if (indent + strlen(cell.items[j]) > widest)
				widest = indent + strlen(cell.items[j]);
		names_clear(&cell);
	}
	return widest && widest < strlen(column->title) ? strlen(column->title) : widest;
}

static struct fit fit_into(const struct tree *tree, size_t width)
{
	const size_t names = measure(tree, columns);
	size_t used = names < LEAST_FOR_NAMES ? names : LEAST_FOR_NAMES;
	struct fit fit = {{used}, false};

	for (size_t i = 1; i < COLUMN_COUNT; i++) {
		const size_t wanted = measure(tree, &columns[i]);

		fit.has_dropped |= wanted && used + 1 + wanted > width;
		if (wanted && !fit.has_dropped) {
			fit.widths[i] = wanted;
			used += 1 + wanted;
		}
	}
	if (used < width)
		fit.widths[0] += width - used;
	return fit;
}

/* Ends a name that is too long with '~'. */
static void shorten(char *name, size_t indent, size_t width)
{
	size_t room = width > indent + SHORTEST_NAME ? width - indent : SHORTEST_NAME;

	if (strlen(name) <= room)
		return;
	for (room--; room && (name[room] & 0xc0) == 0x80;)
		room--;
	name[room] = '~';
	name[room + 1] = '\0';
}

static void add_columns(struct libscols_table *table, const struct fit *fit)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		struct libscols_column *column = must_have(scols_table_new_column(
			table, columns[i].title, 0,
			columns[i].flags | (fit->widths[i] ? 0 : SCOLS_FL_HIDDEN)));

		if (columns[i].flags & SCOLS_FL_WRAP) {
			scols_column_set_wrapfunc(column, scols_wrapnl_chunksize,
			                          scols_wrapnl_nextchunk, NULL);
			scols_column_set_safechars(column, "\n");
		}
	}
}

static void fill_line(struct libscols_line *line, const struct branch *branch,
                      const struct fit *fit)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		struct names cell = {0};

		if (fit->widths[i])
			columns[i].fill(&cell, branch);
		if (i == 0 && cell.count)
			shorten(cell.items[0], indent_of(branch), fit->widths[0]);
		if (cell.count)
			scols_line_refer_data(line, i, names_join(&cell, "\n"));
		names_clear(&cell);
	}
}

/* Below the table, since causes are too long for a column. */
static void print_access(const struct tree *tree)
{
	size_t printed = 0;

	for (const struct branch *at = tree->branches; at < tree->branches + tree->count; at++) {
		for (size_t i = 0; i < at->access.count; i++) {
			if (!printed++)
				putchar('\n');
			output_line(stdout, "%s: %s", at->assoc->account, at->access.items[i]);
		}
	}
}

void tree_print_table(const struct tree *tree)
{
	/* For the width of names, and the characters that draw the tree. */
	setlocale(LC_CTYPE, "");

	struct libscols_table *table = must_have(scols_new_table());
	struct libscols_line **lines = must_alloc(tree->count, sizeof(void *));
	const struct fit fit =
		fit_into(tree, isatty(STDOUT_FILENO) ? scols_table_get_termwidth(table) : SIZE_MAX);

	add_columns(table, &fit);
	for (size_t i = 0; i < tree->count; i++) {
		const struct branch *branch = &tree->branches[i];

		lines[i] = must_have(scols_table_new_line(
			table, branch->parent ? lines[branch->parent - tree->branches] : NULL));
		fill_line(lines[i], branch, &fit);
	}
	scols_table_enable_nowrap(table, true);
	scols_print_table(table);
	if (fit.has_dropped)
		puts("(A wider window shows more columns.)");
	scols_unref_table(table);
	print_access(tree);
	free(lines);
}
