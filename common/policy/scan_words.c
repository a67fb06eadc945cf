/* From a line to its Key=Value words. */
#include <string.h>

#include "common/policy/scan.h"

/* The key that text starts with, and through *after what follows it and its blanks. */
static struct span key_at(const char *text, const char **after)
{
	const struct span key = {text, strcspn(text, BLANKS "=")};

	*after = text + key.length + strspn(text + key.length, BLANKS);
	return key;
}

static bool is_signed_equals(const char *text)
{
	return (text[0] == '+' || text[0] == '-') && text[1] == '=';
}

/* Whether a value ends at the blank before text. previous is its last character so far. */
static bool starts_word(const char *text, char previous, bool takes_tres)
{
	const char *after;
	const struct span name = key_at(text, &after);
	const struct key *key = key_find(name, LINE_SETTINGS);
	const bool item_due = previous == '=' || previous == ',';

	if (*after != '=' && !is_signed_equals(after))
		return !item_due && key && span_equals(name, key->name); /* it lacks its '=' */
	if (item_due && takes_tres)
		return key != NULL;
	return name.length && strcspn(text, BLANKS "=,\"?") == name.length;
}

static void take_blanks(struct word_cursor *cursor, char **out)
{
	const unsigned before = cursor->at;

	for (; *cursor->next == ' ' || *cursor->next == '\n'; cursor->next++)
		cursor->at += *cursor->next == '\n';
	if (out && cursor->at == before)
		*(*out)++ = ' ';
	for (unsigned at = before; out && at < cursor->at; at++)
		*(*out)++ = '\n';
}

static void take_value(struct word_cursor *cursor, struct word *word)
{
	const struct key *key = key_find(word->key, LINE_SETTINGS);
	/* An unknown key may be a mistyped UserCap, and one error is enough for that. */
	const bool takes_tres = !key || key_lists_tres(key);
	char *out = word->value, previous = '=';

	for (bool quoted = false; *cursor->next;) {
		if (quoted || (*cursor->next != ' ' && *cursor->next != '\n')) {
			previous = *cursor->next++;
			cursor->at += previous == '\n';
			if (previous == '"')
				quoted = !quoted;
			else
				*out++ = previous;
			continue;
		}

		const char *more = cursor->next + strspn(cursor->next, BLANKS);

		if (!*more || starts_word(more, previous, takes_tres))
			break;
		word->loose |= previous != '=' && previous != ',' && *more != ',';
		take_blanks(cursor, &out);
	}
	*out = '\0';
}

bool scan_word(struct word_cursor *cursor, struct word *word)
{
	const char *after;

	take_blanks(cursor, NULL);
	if (!*cursor->next)
		return false;
	word->at = cursor->at;
	word->key = key_at(cursor->next, &after);
	word->loose = false;
	word->sign = '\0';
	word->has_value = *after == '=' || is_signed_equals(after);
	cursor->next += word->key.length;
	if (word->has_value) {
		take_blanks(cursor, NULL);
		if (*after != '=')
			word->sign = *cursor->next++;
		cursor->next++;
	}
	take_value(cursor, word);
	return true;
}
