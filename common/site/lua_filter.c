#include "common/site/lua_filter.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"

/* A word, a number, an operator, or a string with its quotes. */
struct tokens {
	struct span *items;
	size_t count;
};

/* Past the [[...]] or [==[...]==] that starts here; NULL if none does. */
static const char *skip_long_brackets(const char *at)
{
	const size_t level = *at == '[' ? strspn(at + 1, "=") : 0;

	if (*at != '[' || at[1 + level] != '[')
		return NULL;
	for (const char *end = at; (end = strchr(end + 1, ']'));)
		if (strspn(end + 1, "=") == level && end[1 + level] == ']')
			return end + level + 2;
	return strchr(at, '\0');
}

static const char *skip_quoted(const char *at)
{
	const char quote = *at++;

	while (*at && *at != quote)
		at += at[0] == '\\' && at[1] ? 2 : 1;
	return *at ? at + 1 : at;
}

static const char *end_of_token(const char *at)
{
	const bool is_comment = at[0] == '-' && at[1] == '-';
	const char *end = skip_long_brackets(is_comment ? at + 2 : at);

	if (end)
		return end;
	if (is_comment)
		return strchrnul(at, '\n');
	if (*at == '"' || *at == '\'')
		return skip_quoted(at);
	for (end = at; isalnum((unsigned char)*end) || *end == '_';)
		end++;
	if (end > at)
		return end;
	/* So that == is no assignment, and .. is no field. */
	return (strchr("=~<>", *at) && at[1] == '=') || (*at == '.' && at[1] == '.') ? at + 2
	                                                                             : at + 1;
}

static struct tokens split(const char *script)
{
	struct tokens tokens = {0};

	for (const char *at = script, *end; *at; at = end) {
		end = end_of_token(at);
		if (!isspace((unsigned char)*at) && strncmp(at, "--", 2) != 0)
			*ARRAY_ADD(tokens.items, tokens.count) =
				(struct span){at, (size_t)(end - at)};
	}
	return tokens;
}

/* False for an index past either end. */
static bool is(const struct tokens *tokens, size_t index, const char *text)
{
	return index < tokens->count && span_equals(tokens->items[index], text);
}

enum use { USE_NONE, USE_READ, USE_SET };

/* Of the field, if the token at index names it: as in job.account, or in job["account"]. */
static enum use use_of(const struct tokens *tokens, size_t index, const char *field)
{
	const struct span token = tokens->items[index];

	if (is(tokens, index - 1, ".") && span_equals(token, field))
		return is(tokens, index + 1, "=") ? USE_SET : USE_READ;
	if (is(tokens, index - 1, "[") && token.length > 2 && strchr("\"'", *token.start) &&
	    span_equals((struct span){token.start + 1, token.length - 2}, field))
		return is(tokens, index + 2, "=") ? USE_SET : USE_READ;
	return USE_NONE;
}

/* The tokens of one function, from its name to its last "end". */
struct range {
	size_t first, end;
};

static struct range find_function(const struct tokens *tokens, const char *name)
{
	struct range range = {0};

	while (range.first < tokens->count &&
	       !(is(tokens, range.first, name) && (is(tokens, range.first - 1, "function") ||
	                                           is(tokens, range.first + 2, "function"))))
		range.first++;
	range.end = range.first + 3; /* in both forms, past the word "function" */
	for (int depth = 1; depth && range.end < tokens->count; range.end++) {
		depth += is(tokens, range.end, "function") || is(tokens, range.end, "if") ||
		         is(tokens, range.end, "do");
		depth -= is(tokens, range.end, "end");
	}
	return range;
}

static bool is_used(const struct tokens *tokens, struct range except, const char *field,
                    enum use use)
{
	for (size_t i = 0; i < tokens->count; i++)
		if ((i < except.first || i >= except.end) && use_of(tokens, i, field) == use)
			return true;
	return false;
}

static bool can_return_error(const struct tokens *tokens, struct range function)
{
	for (size_t i = function.first; i < function.end; i++) {
		const bool is_success = is(tokens, i + 1, "0") || is(tokens, i + 1, "end") ||
		                        is(tokens, i + 3, "SUCCESS");

		if (is(tokens, i, "return") && !is_success)
			return true;
	}
	return false;
}

/* Whether the script has SlurmUser's uid as a number, or the function tests its last parameter,
 * the uid of who asks, for being low. Every script has a 0, so root's must be in a comparison. */
static bool singles_out(const struct tokens *tokens, struct range function, uid_t uid)
{
	char number[16], asker[64] = "";
	size_t close = function.first;

	snprintf(number, sizeof(number), "%u", uid);
	while (close < tokens->count && !is(tokens, close, ")"))
		close++;
	if (close < tokens->count)
		text_append(asker, sizeof(asker), "%.*s", SPAN_ARGS(tokens->items[close - 1]));
	for (size_t i = 0; i < tokens->count; i++) {
		const bool tests_asker = i > close && i < function.end && is(tokens, i - 2, asker);

		if (is(tokens, i, number) && (uid != 0 || tests_asker))
			return true;
		if (tests_asker && is(tokens, i - 1, "<") &&
		    strtoul(tokens->items[i].start, NULL, 10) > uid)
			return true;
	}
	return false;
}

struct lua_filter lua_filter_scan(const char *script, uid_t slurm_uid)
{
	static const char *const account_fields[] = {"default_account", "account", "default_qos"};
	static const char *const routing_fields[] = {"partition", "qos", "reservation"};
	const struct tokens tokens = split(script);
	const struct range modify = find_function(&tokens, "slurm_job_modify");
	struct lua_filter filter = {
		.reads_only_default = is_used(&tokens, modify, "default_account", USE_READ) &&
	                              !is_used(&tokens, modify, "account", USE_READ),
		.refuses_updates = can_return_error(&tokens, modify) &&
	                           !singles_out(&tokens, modify, slurm_uid),
	};

	for (size_t i = 0; !filter.account_field && i < COUNT_OF(account_fields); i++)
		if (is_used(&tokens, modify, account_fields[i], USE_READ))
			filter.account_field = account_fields[i];
	for (size_t i = 0; !filter.routing_field && i < COUNT_OF(routing_fields); i++)
		if (is_used(&tokens, modify, routing_fields[i], USE_SET))
			filter.routing_field = routing_fields[i];
	free(tokens.items);
	return filter;
}
