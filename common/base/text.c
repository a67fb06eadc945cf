#include "common/base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct span span_of(const char *text)
{
	return text ? (struct span){text, strlen(text)} : (struct span){"", 0};
}

bool span_matches(struct span span, const char *text)
{
	return strncasecmp(text, span.start, span.length) == 0 && text[span.length] == '\0';
}

bool span_equals(struct span span, const char *text)
{
	return strncmp(text, span.start, span.length) == 0 && text[span.length] == '\0';
}

struct label label_of(const char *format, ...)
{
	struct label label;
	va_list args;

	va_start(args, format);
	vsnprintf(label.text, sizeof(label.text), format, args);
	va_end(args);
	return label;
}

bool text_next_item(const char **rest, struct span *item)
{
	if (!*rest)
		return false;
	while (**rest == ',')
		++*rest;
	item->start = *rest;
	*rest = strchrnul(item->start, ',');
	item->length = (size_t)(*rest - item->start);
	return item->length > 0;
}

bool text_next_name(const char **rest, struct label *name)
{
	struct span item;

	if (!text_next_item(rest, &item))
		return false;
	snprintf(name->text, sizeof(name->text), "%.*s", SPAN_ARGS(item));
	return true;
}

bool text_list_has(const char *list, const char *name)
{
	for (struct span item; text_next_item(&list, &item);)
		if (span_matches(item, name))
			return true;
	return false;
}

size_t text_list_count(const char *list)
{
	size_t count = 0;

	for (struct span item; text_next_item(&list, &item);)
		count++;
	return count;
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	const size_t used = strlen(buffer);
	va_list args;

	va_start(args, format);
	vsnprintf(buffer + used, size - used, format, args);
	va_end(args);
}

void text_copy(char *buffer, size_t size, const char *text)
{
	snprintf(buffer, size, "%s", text ? text : "");
}

void text_lower(char *text)
{
	for (; *text; text++)
		if (*text >= 'A' && *text <= 'Z')
			*text += 'a' - 'A';
}

int text_compare(const char *a, const char *b)
{
	return a == b ? 0 : strcasecmp(a ? a : "", b ? b : "");
}

const char *text_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

bool text_expand(char *buffer, size_t size, struct span pattern, char mark, const char *value)
{
	const char *at = pattern.start, *end = at + pattern.length;
	size_t used = 0;

	for (; at < end; at++) {
		const bool marked = at[0] == '%' && at + 1 < end && at[1] == mark;
		const size_t length = marked ? strlen(value) : 1;

		if (used + length >= size)
			break;
		memcpy(buffer + used, marked ? value : at, length);
		used += length;
		at += marked;
	}
	if (size)
		buffer[used] = '\0';
	return size && at == end;
}

struct label text_unexpand(const char *pattern, char mark, const char *text)
{
	const char both[] = {'%', mark, '\0'}, *first = strstr(pattern, both);
	size_t marks = 0;

	for (const char *at = first; at; at = strstr(at + 2, both))
		marks++;

	const size_t fixed = strlen(pattern) - 2 * marks, length = strlen(text);
	struct label expanded;

	if (!marks || length <= fixed)
		return (struct label){""};

	const struct label value =
		label_of("%.*s", (int)((length - fixed) / marks), text + (first - pattern));

	if (!text_expand(expanded.text, sizeof(expanded.text), span_of(pattern), mark,
	                 value.text) ||
	    strcasecmp(expanded.text, text) != 0)
		return (struct label){""};
	return value;
}

/* The length of the printable character at text, or 0. mbrtowc would depend on the locale of
 * whichever program loaded us. */
static size_t printable_length(const unsigned char *text)
{
	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	if (text[0] < 0xc2 || text[0] > 0xf4)
		return 0;

	const size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}

	/* The least code for each length. Below it are overlong forms and the C1 control
	 * characters. */
	static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
	const bool surrogate = code >= 0xd800 && code <= 0xdfff;

	return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void text_defuse(char *text)
{
	while (*text) {
		const size_t length = printable_length((const unsigned char *)text);

		if (length)
			text += length;
		else
			*text++ = '?';
	}
}

bool text_to_number(const char *text, uint64_t *number)
{
	char *end;

	if (*text < '0' || *text > '9')
		return false;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return errno == 0 && *end == '\0';
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	const unsigned char *byte = bytes;

	while (size--)
		hash = hash_byte(hash, *byte++);
	return hash;
}
