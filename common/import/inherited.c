/* Places a value that each user's association has, such as GrpTRES, so that the fewest lines give
 * it to all of them. With three users of "art" at cpu=32 and one at 128:
 *
 *   AccountName=art UserCap=cpu=32
 *   UserName=star   UserCap=cpu=128
 *
 * Each association votes for its value in its account, weighted by what it would cost to say that
 * value otherwise, and each account votes for its winner in its parent. Then, from the top down, an
 * account keeps what it inherits unless another value has more votes. */
#include "common/import/importer.h"

#include <stdlib.h>
#include <string.h>

enum { COST_OF_WORD = 1, COST_OF_LINE = 100, COST_OF_OMISSION = 250 };
#define COST_OF_CHANGE (UINT64_C(1) << 40)

struct score {
	uint64_t amount, weight;
};

struct scores {
	struct score *items;
	size_t count;
	uint64_t chosen;
};

struct search {
	struct importer *importer;
	enum field field;
	uint32_t tres_id;
	struct scores *by_account; /* by account */
};

/* What one user's associations ask for. */
struct wants {
	const struct site_assoc *assocs;
	size_t count;
	bool uniform;  /* all associations agree */
	bool has_line; /* one line could satisfy all associations that must match, with this amount:
	                */
	uint64_t amount;
};

static struct setting value_of(const struct search *search, const struct site_assoc *assoc)
{
	return value_read((struct holder){.assoc = assoc}, search->field, search->tres_id);
}

static struct scores *scores_above(const struct search *search, const struct site_assoc *assoc)
{
	const struct site_assoc *parent = site_parent(search->importer->site, assoc);

	return parent ? &search->by_account[importer_index(search->importer, parent)] : NULL;
}

static struct score *find_score(const struct scores *scores, uint64_t amount)
{
	for (size_t i = 0; i < scores->count; i++)
		if (scores->items[i].amount == amount)
			return &scores->items[i];
	return NULL;
}

static void add_weight(struct scores *scores, uint64_t amount, uint64_t weight)
{
	if (!scores)
		return;

	struct score *score = find_score(scores, amount);

	if (!score)
		score = ARRAY_ADD(scores->items, scores->count);
	*score = (struct score){amount, score->weight + weight};
}

/* A tie goes to the larger amount, which leaves the account's future users less limited. */
static struct score best_score(const struct scores *scores)
{
	struct score best = {AMOUNT_UNSET, 0};

	for (size_t i = 0; i < scores->count; i++) {
		const struct score *score = &scores->items[i];

		if (score->weight > best.weight ||
		    (score->weight == best.weight && score->amount > best.amount))
			best = *score;
	}
	return best;
}

static struct wants wants_of(const struct search *search, size_t first)
{
	const struct importer *importer = search->importer;
	struct wants wants = {.uniform = true, .has_line = true};
	bool bound = false;

	wants.assocs =
		site_user_assocs(importer->site, importer->site->assocs[first].user, &wants.count);
	wants.amount = value_of(search, wants.assocs).number;
	for (size_t i = 0; i < wants.count; i++) {
		const struct setting value = value_of(search, &wants.assocs[i]);

		wants.uniform &= value.number == value_of(search, wants.assocs).number;
		if (!importer_must_match(importer, &wants.assocs[i], &value))
			continue;
		wants.has_line &= !bound || value.number == wants.amount;
		wants.amount = value.number;
		bound = true;
	}
	return wants;
}

static void score_user(struct search *search, const struct wants *wants)
{
	for (size_t i = 0; i < wants->count; i++) {
		const struct site_assoc *assoc = &wants->assocs[i];
		const struct setting value = value_of(search, assoc);
		uint64_t weight = wants->uniform ? COST_OF_LINE : COST_OF_OMISSION;

		if (!wants->has_line && importer_must_match(search->importer, assoc, &value))
			weight = COST_OF_CHANGE;
		add_weight(scores_above(search, assoc), value.number, weight);
	}
}

static void say(const struct search *search, struct line_draft *draft, uint64_t amount)
{
	const struct setting value = {
		search->field, search->tres_id,
		.number = search->field == FIELD_FAIRSHARE && amount == AMOUNT_UNSET ? 1 : amount};

	draft_say_value(draft, fields[field_limit_in(search->field, true)].key,
	                search->importer->site, &value);
}

static void choose_for_account(struct search *search, size_t index)
{
	struct importer *importer = search->importer;
	struct scores *scores = &search->by_account[index];
	const struct scores *above = scores_above(search, &importer->site->assocs[index]);
	const uint64_t inherited = above ? above->chosen : AMOUNT_UNSET;
	const struct score *keeping = find_score(scores, inherited), best = best_score(scores);

	scores->chosen = inherited;
	if (best.weight <= (keeping ? keeping->weight : 0) + (above ? COST_OF_WORD : 0))
		return;
	scores->chosen = best.amount;
	say(search, above ? &importer->drafts[index] : &importer->cluster, best.amount);
}

static uint64_t inherited_by(const struct search *search, const struct site_assoc *assoc)
{
	const struct scores *above = scores_above(search, assoc);

	return above ? above->chosen : AMOUNT_UNSET;
}

static void choose_for_user(struct search *search, const struct wants *wants)
{
	struct importer *importer = search->importer;
	bool needs_line = false;

	for (size_t i = 0; wants->has_line && i < wants->count; i++) {
		const struct setting value = value_of(search, &wants->assocs[i]);

		if (value.number != inherited_by(search, &wants->assocs[i]))
			needs_line |= wants->uniform ||
			              importer_must_match(importer, &wants->assocs[i], &value);
	}
	if (needs_line)
		say(search, &importer->drafts[importer_index(importer, wants->assocs)],
		    wants->amount);
	for (size_t i = 0; i < wants->count; i++) {
		const struct site_assoc *assoc = &wants->assocs[i];
		const struct setting value = value_of(search, assoc);

		if (value.number != (needs_line ? wants->amount : inherited_by(search, assoc)))
			importer_leave_out(importer, assoc, &value);
	}
}

/* The policy gives root no limits, whatever it says. */
static void for_each_user(struct search *search,
                          void (*visit)(struct search *, const struct wants *))
{
	const struct site *site = search->importer->site;
	struct wants wants;

	for (size_t i = site->account_count; i < site->assoc_count; i += wants.count) {
		wants = wants_of(search, i);
		if (strcmp(wants.assocs->user, "root") != 0)
			visit(search, &wants);
	}
}

void import_inherited(struct importer *importer, enum field field, uint32_t tres_id)
{
	const struct site *site = importer->site;
	struct search search = {importer, field, tres_id,
	                        must_alloc(site->account_count, sizeof(struct scores))};

	for_each_user(&search, score_user);
	for (size_t i = importer->reachable; i--;) {
		const size_t index = importer->top_down[i];
		const struct score best = best_score(&search.by_account[index]);

		if (best.weight)
			add_weight(scores_above(&search, &site->assocs[index]), best.amount,
			           COST_OF_WORD);
	}
	for (size_t i = 0; i < importer->reachable; i++)
		choose_for_account(&search, importer->top_down[i]);
	for_each_user(&search, choose_for_user);
	for (size_t i = 0; i < site->account_count; i++)
		free(search.by_account[i].items);
	free(search.by_account);
}
