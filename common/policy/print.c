/* The normalized form: one line for each of the policy's, with its keys in the table's order. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/policy/model.h"
#include "common/site/tres.h"

void policy_print_value(const char *text, FILE *out)
{
	bool plain = text[0] && !strchr(",+-", text[strlen(text) - 1]);

	for (const char *c = text; *c; c++)
		plain &= (unsigned char)*c < 0x80 && !strchr(" #\\=", *c);
	fprintf(out, plain ? "%s" : "\"%s\"", text);
}

static void print_quantity(const struct pair *pair, FILE *out)
{
	static const char *const units[QUANTITY_PARENT] = {
		[QUANTITY_PER_CPU] = "/cpu",
		[QUANTITY_PER_CORE] = "/core",
		[QUANTITY_PER_NODE] = "/node",
	};
	const enum field_type type =
		pair->key->place == PLACE_LIMIT ? fields[pair->key->field].type : TYPE_NUMBER;
	const uint64_t number = pair->number;

	if (pair->kind == QUANTITY_UNLIMITED || pair->kind == QUANTITY_PARENT)
		fputs(pair->kind == QUANTITY_PARENT ? "parent" : "unlimited", out);
	else if (pair->kind == QUANTITY_PERCENT)
		fprintf(out, "%g%%", (double)number / 100);
	else if (pair->key->place == PLACE_BUDGET && !pair->qualifier)
		fputs(day_text(number).text, out);
	else if (pair->key->place == PLACE_BUDGET)
		fprintf(out, "%" PRIu64 "%s", number % 60 ? number : number / 60,
		        number % 60 ? "min" : "h");
	else if (type == TYPE_MINUTES || type == TYPE_SECONDS)
		fputs(time_text(type == TYPE_MINUTES ? number * 60 : number).text, out);
	else if (pair->qualifier && strcmp(pair->qualifier, "mem") == 0)
		fputs(tres_amount_text(TRES_ID_MEM, number).text, out);
	else
		fprintf(out, "%" PRIu64 "%s", number, units[pair->kind] ? units[pair->kind] : "");
}

static bool print_keyword(const struct pair *pair, FILE *out)
{
	const char *rest = pair->key->words;
	uint64_t number = 0;

	for (struct span word; text_next_item(&rest, &word); number++) {
		if (number == pair->number) {
			fprintf(out, "%.*s", SPAN_ARGS(word));
			return true;
		}
	}
	return false;
}

static void print_pair(const struct pair *pair, FILE *out)
{
	if (key_lists_tres(pair->key)) {
		policy_print_value(pair->kind == QUANTITY_CORES ? "core" : pair->qualifier, out);
		fputc('=', out);
	}
	if (pair->text)
		policy_print_value(pair->text, out);
	else if (!print_keyword(pair, out))
		print_quantity(pair, out);
	if (pair->period != PERIOD_NONE)
		fprintf(out, "/%s", period_name(pair->period));
}

char *pair_text(const struct pair *pair)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	print_pair(pair, out);
	fclose(out);
	return must_have(text);
}

static void print_text(const char *key_name, const char *text, FILE *out)
{
	if (text) {
		fprintf(out, " %s=", key_name);
		policy_print_value(text, out);
	}
}

/* True if the line has the key. */
static bool print_key(const struct line *line, const struct key *key, const char *before, FILE *out)
{
	bool found = false;

	for (size_t i = 0; i < line->pair_count; i++) {
		if (line->pairs[i].key != key || (found && !key_lists_tres(key)))
			continue;
		if (found)
			fputc(',', out);
		else
			fprintf(out, "%s%s=", before, key->name);
		print_pair(&line->pairs[i], out);
		found = true;
	}
	return found;
}

static bool is_plain_settings(const struct line *line)
{
	for (size_t i = 0; i < line->pair_count; i++)
		if (!key_fits(line->pairs[i].key, LINE_SETTINGS))
			return false;
	return line->pair_count && line_rank(line) == 0;
}

static void print_line(const struct line *line, FILE *out)
{
	bool started = !is_plain_settings(line);

	if (started) {
		fprintf(out, "%s=", policy_keys[line->kind].name);
		policy_print_value(line->name ? line->name : "DEFAULT", out);
	}
	print_text("Cluster", line->clusters, out);
	print_text("Partition", line->partitions, out);
	print_text("Pool", line->pool, out);
	for (size_t i = 0; i < policy_key_count; i++)
		started |= print_key(line, &policy_keys[i], started ? " " : "", out);
	print_text("From", line->from ? day_text(line->from).text : NULL, out);
	print_text("Until", line->until ? day_text(line->until).text : NULL, out);
	fputc('\n', out);
}

void policy_print(const struct policy *policy, FILE *out)
{
	for (size_t i = 0; i < policy->line_count; i++)
		print_line(policy->lines[i], out);
}

void policy_print_unstored(const struct policy *policy, FILE *out)
{
	for (size_t i = 0; i < policy->line_count; i++) {
		struct line line = *policy->lines[i];
		const bool is_whole = line.pool || line.kind == LINE_POOL ||
		                      line.kind == LINE_PARTITION || line.kind == LINE_GROUP;
		struct pair *pairs = must_alloc(line.pair_count, sizeof(*pairs));
		uint32_t count = 0;

		for (const struct pair *pair = line.pairs; pair < line.pairs + line.pair_count;
		     pair++)
			if (is_whole || key_fits(pair->key, LINE_SETTINGS) ||
			    pair->key->place == PLACE_BUDGET ||
			    strcmp(pair->key->name, "Blocked") == 0)
				pairs[count++] = *pair;
		line.pairs = pairs;
		line.pair_count = count;
		if (is_whole || count)
			print_line(&line, out);
		free(pairs);
	}
}
