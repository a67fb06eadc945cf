/* Lines of fields with tabs between them. A line for an association or a spender belongs to the
 * budget above it. */
#include "common/budget/saved_balances.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"

#define HEAD "steward balances 2\t"

enum { LARGEST_FILE = 256 << 20 };

static char *path_in(const char *state_folder)
{
	return must_format("%s/balances", state_folder);
}

static void print_balance(const struct balance *balance, FILE *out)
{
	fprintf(out,
	        "%s\t%s\t%s\t%" PRIu32 "\t%s\t%u\t%d\t%jd\t%jd\t%d\t%d\t%" PRIu64 "\t%" PRIu64
	        "\t%" PRIu64 "\t%" PRIu64 "\t%zu\t%zu\n",
	        balance->user ? "user" : "account",
	        balance->user ? balance->user : balance->account, balance->tres, balance->tres_id,
	        balance->origin.file, balance->origin.line, (int)balance->period,
	        (intmax_t)balance->dates.from, (intmax_t)balance->dates.until, (int)balance->state,
	        balance->demotes, balance->granted, balance->spent, balance->booked, balance->later,
	        balance->assoc_count, balance->spender_count);
	for (size_t i = 0; i < balance->assoc_count; i++)
		fprintf(out, "\t%" PRIu32 "\t%" PRIu64 "\t%" PRIu64 "\t%d\n", balance->assocs[i].id,
		        balance->assocs[i].limit, balance->assocs[i].error,
		        balance->assocs[i].is_idle);
	for (size_t i = 0; i < balance->spender_count; i++)
		fprintf(out, "\t%s\t%" PRIu64 "\n", balance->spenders[i].user,
		        balance->spenders[i].spent);
}

bool balances_save(const struct balances *balances, const char *state_folder, bool *has_changed,
                   struct error *err)
{
	char *path = path_in(state_folder), *text = NULL;
	size_t size = 0, old_size = 0;
	char *old = file_read(path, LARGEST_FILE, &old_size, err);
	FILE *out = must_have(open_memstream(&text, &size));

	fprintf(out, HEAD "%jd\n%" PRIu64 "\t%d\t%d\t%zu\n",
	        (intmax_t)(balances->read_at - balances->read_at % 60), balances->policy_digest,
	        balances->decays, balances->lacks_jobs, balances->count);
	for (size_t i = 0; i < balances->count; i++)
		print_balance(&balances->items[i], out);
	fclose(out);
	*has_changed = !old || strcmp(old + strcspn(old, "\n"), text + strcspn(text, "\n")) != 0;

	const bool saved = (old && strcmp(old, text) == 0) || file_replace(path, text, size, err);

	free(old);
	free(text);
	free(path);
	return saved;
}

struct parser {
	char *rest;
	size_t size; /* no count is larger */
	bool failed;
};

static const char *take_text(struct parser *parser)
{
	const char *field = strsep(&parser->rest, "\t\n");

	parser->failed |= !parser->rest;
	return field ? field : "";
}

static uint64_t take_number(struct parser *parser)
{
	char *end;
	const uint64_t number = strtoull(take_text(parser), &end, 10);

	parser->failed |= *end != '\0';
	return number;
}

static size_t take_below(struct parser *parser, size_t bound)
{
	const uint64_t number = take_number(parser);

	parser->failed |= number >= bound;
	return parser->failed ? 0 : number;
}

static void take_balance(struct parser *parser, struct balance *balance, struct arena *arena)
{
	const bool is_users = strcmp(take_text(parser), "user") == 0;

	*(is_users ? &balance->user : &balance->account) = take_text(parser);
	balance->tres = take_text(parser);
	balance->tres_id = (uint32_t)take_number(parser);
	balance->origin.file = take_text(parser);
	balance->origin.line = (unsigned)take_number(parser);
	balance->period = (enum period)take_below(parser, PERIOD_YEAR + 1);
	balance->dates.from = (time_t)take_number(parser);
	balance->dates.until = (time_t)take_number(parser);
	balance->state = (enum budget_state)take_below(parser, BUDGET_ENDED + 1);
	balance->demotes = take_number(parser);
	balance->granted = take_number(parser);
	balance->spent = take_number(parser);
	balance->booked = take_number(parser);
	balance->later = take_number(parser);
	balance->assoc_count = take_below(parser, parser->size);
	balance->spender_count = take_below(parser, parser->size);
	balance->assocs = arena_alloc(arena, balance->assoc_count * sizeof(struct budget_assoc));
	balance->spenders = arena_alloc(arena, balance->spender_count * sizeof(struct spender));
	for (size_t i = 0; i < balance->assoc_count; i++) {
		take_text(parser);
		balance->assocs[i].id = (uint32_t)take_number(parser);
		balance->assocs[i].limit = take_number(parser);
		balance->assocs[i].error = take_number(parser);
		balance->assocs[i].is_idle = take_number(parser);
	}
	for (size_t i = 0; i < balance->spender_count; i++) {
		take_text(parser);
		balance->spenders[i].user = take_text(parser);
		balance->spenders[i].spent = take_number(parser);
	}
}

struct balances *balances_load(const char *state_folder)
{
	struct error ignored;
	struct parser parser = {0};
	char *path = path_in(state_folder);
	char *text = file_read(path, LARGEST_FILE, &parser.size, &ignored);
	struct balances *balances = NULL;

	if (text && strncmp(text, HEAD, strlen(HEAD)) == 0) {
		balances = must_alloc(1, sizeof(*balances));
		parser.rest = arena_strdup(&balances->arena, text + strlen(HEAD));
		balances->read_at = (time_t)take_number(&parser);
		balances->policy_digest = take_number(&parser);
		balances->decays = take_number(&parser);
		balances->lacks_jobs = take_number(&parser);
		for (size_t left = take_below(&parser, parser.size); left && !parser.failed; left--)
			take_balance(&parser, ARRAY_ADD(balances->items, balances->count),
			             &balances->arena);
	}
	free(text);
	free(path);
	if (!parser.failed)
		return balances;
	balances_destroy(balances);
	return NULL;
}

bool view_keeps_budgets(const struct view *view)
{
	return view->settings.mode != MODE_OFF && policy_has_budgets(view->policy);
}

struct balances *balances_in_force(const struct view *view, const char *state_folder)
{
	return view_keeps_budgets(view) ? balances_load(state_folder) : NULL;
}

void balances_remove(const char *state_folder)
{
	char *path = path_in(state_folder);

	unlink(path);
	free(path);
}
