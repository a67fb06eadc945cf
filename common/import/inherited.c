/* Places one per-user value so that the fewest lines give it to every row. An account has a line
 * anyway, so a word on it is cheap beside a line for a user. Rows vote in their account, accounts
 * vote in their parent, and from the top down each account keeps what it inherits unless another
 * value does better. */
#include "common/import/importer.h"

#include <stdlib.h>
#include <string.h>

enum { COST_OF_WORD = 1, COST_OF_LINE = 100, COST_OF_OMISSION = 250 };
#define COST_OF_CHANGE (UINT64_C(1) << 40)

struct vote {
	uint64_t amount, weight;
};

struct ballot {
	struct vote *votes;
	size_t count;
	uint64_t chosen;
};

struct election {
	struct importer *importer;
	enum field field;
	uint32_t tres_id;
	struct ballot *ballots; /* by account */
};

/* What one user's rows ask for. */
struct wants {
	const struct site_assoc *rows;
	size_t count;
	bool uniform;  /* all rows agree */
	bool has_line; /* one line could satisfy all rows that must match, with this amount: */
	uint64_t amount;
};

static struct setting value_of(const struct election *election, const struct site_assoc *row)
{
	return value_read((struct holder){.assoc = row}, election->field, election->tres_id);
}

static struct ballot *ballot_above(const struct election *election, const struct site_assoc *row)
{
	const struct site_assoc *parent = site_parent(election->importer->site, row);

	return parent ? &election->ballots[importer_index(election->importer, parent)] : NULL;
}

static struct vote *find_vote(const struct ballot *ballot, uint64_t amount)
{
	for (size_t i = 0; i < ballot->count; i++)
		if (ballot->votes[i].amount == amount)
			return &ballot->votes[i];
	return NULL;
}

static void cast(struct ballot *ballot, uint64_t amount, uint64_t weight)
{
	if (!ballot)
		return;

	struct vote *vote = find_vote(ballot, amount);

	if (!vote)
		vote = ARRAY_ADD(ballot->votes, ballot->count);
	*vote = (struct vote){amount, vote->weight + weight};
}

/* Of equals the largest, so that a tie leaves the account's future users less limited. */
static struct vote winner(const struct ballot *ballot)
{
	struct vote best = {AMOUNT_UNSET, 0};

	for (size_t i = 0; i < ballot->count; i++) {
		const struct vote *vote = &ballot->votes[i];

		if (vote->weight > best.weight ||
		    (vote->weight == best.weight && vote->amount > best.amount))
			best = *vote;
	}
	return best;
}

static struct wants wants_of(const struct election *election, size_t first)
{
	const struct importer *importer = election->importer;
	struct wants wants = {.uniform = true, .has_line = true};
	bool bound = false;

	wants.rows =
		site_user_assocs(importer->site, importer->site->assocs[first].user, &wants.count);
	wants.amount = value_of(election, wants.rows).number;
	for (size_t i = 0; i < wants.count; i++) {
		const struct setting value = value_of(election, &wants.rows[i]);

		wants.uniform &= value.number == value_of(election, wants.rows).number;
		if (!importer_must_match(importer, &wants.rows[i], &value))
			continue;
		wants.has_line &= !bound || value.number == wants.amount;
		wants.amount = value.number;
		bound = true;
	}
	return wants;
}

static void cast_for_user(struct election *election, const struct wants *wants)
{
	for (size_t i = 0; i < wants->count; i++) {
		const struct site_assoc *row = &wants->rows[i];
		const struct setting value = value_of(election, row);
		uint64_t weight = wants->uniform ? COST_OF_LINE : COST_OF_OMISSION;

		if (!wants->has_line && importer_must_match(election->importer, row, &value))
			weight = COST_OF_CHANGE;
		cast(ballot_above(election, row), value.number, weight);
	}
}

static void say(const struct election *election, struct line_draft *draft, uint64_t amount)
{
	const struct tres_table *tres = &election->importer->site->tres;
	const struct setting shares = {.field = FIELD_FAIRSHARE,
	                               .number = amount == AMOUNT_UNSET ? 1 : amount};

	if (election->field == FIELD_FAIRSHARE)
		names_add_line(&draft->words, "UserFairshare=%s", value_label(&shares).text);
	else
		names_add_line(&draft->caps, "%s=%s", tres_by_id(tres, election->tres_id)->name,
		               tres_amount_text(election->tres_id, amount).text);
}

static void choose_for_account(struct election *election, size_t index)
{
	struct importer *importer = election->importer;
	struct ballot *ballot = &election->ballots[index];
	const struct ballot *above = ballot_above(election, &importer->site->assocs[index]);
	const uint64_t inherited = above ? above->chosen : AMOUNT_UNSET;
	const struct vote *keeping = find_vote(ballot, inherited), best = winner(ballot);

	ballot->chosen = inherited;
	if (best.weight <= (keeping ? keeping->weight : 0) + (above ? COST_OF_WORD : 0))
		return;
	ballot->chosen = best.amount;
	say(election, above ? &importer->drafts[index] : &importer->cluster, best.amount);
}

static uint64_t inherited_by(const struct election *election, const struct site_assoc *row)
{
	const struct ballot *above = ballot_above(election, row);

	return above ? above->chosen : AMOUNT_UNSET;
}

static void choose_for_user(struct election *election, const struct wants *wants)
{
	struct importer *importer = election->importer;
	bool needs_line = false;

	for (size_t i = 0; wants->has_line && i < wants->count; i++) {
		const struct setting value = value_of(election, &wants->rows[i]);

		if (value.number != inherited_by(election, &wants->rows[i]))
			needs_line |= wants->uniform ||
			              importer_must_match(importer, &wants->rows[i], &value);
	}
	if (needs_line)
		say(election, &importer->drafts[importer_index(importer, wants->rows)],
		    wants->amount);
	for (size_t i = 0; i < wants->count; i++) {
		const struct site_assoc *row = &wants->rows[i];
		const struct setting value = value_of(election, row);

		if (value.number != (needs_line ? wants->amount : inherited_by(election, row)))
			importer_leave_out(importer, row, &value);
	}
}

/* The policy gives root no limits, whatever it says. */
static void for_each_user(struct election *election,
                          void (*visit)(struct election *, const struct wants *))
{
	const struct site *site = election->importer->site;
	struct wants wants;

	for (size_t i = site->account_count; i < site->assoc_count; i += wants.count) {
		wants = wants_of(election, i);
		if (strcmp(wants.rows->user, "root") != 0)
			visit(election, &wants);
	}
}

void import_inherited(struct importer *importer, enum field field, uint32_t tres_id)
{
	const struct site *site = importer->site;
	struct election election = {importer, field, tres_id,
	                            must_alloc(site->account_count, sizeof(struct ballot))};

	for_each_user(&election, cast_for_user);
	for (size_t i = importer->reachable; i--;) {
		const size_t index = importer->top_down[i];
		const struct vote best = winner(&election.ballots[index]);

		if (best.weight)
			cast(ballot_above(&election, &site->assocs[index]), best.amount,
			     COST_OF_WORD);
	}
	for (size_t i = 0; i < importer->reachable; i++)
		choose_for_account(&election, importer->top_down[i]);
	for_each_user(&election, choose_for_user);
	for (size_t i = 0; i < site->account_count; i++)
		free(election.ballots[i].votes);
	free(election.ballots);
}
