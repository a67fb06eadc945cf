/* Strings, without allocation or system calls: all of it is safe in the hook. */
#ifndef STEWARD_TEXT_H
#define STEWARD_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for sorting. Evaluates its arguments twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A part of some string, not terminated. Print it with "%.*s" and SPAN_ARGS. */
struct span {
	const char *start;
	size_t length;
};
#define SPAN_ARGS(span) (int)(span).length, (span).start

/* NULL gives an empty span. */
struct span span_of(const char *text);

/* Equal but for ASCII letter case, which is how Slurm compares accounts, users and QOS. */
bool span_matches(struct span span, const char *text);
bool span_equals(struct span span, const char *text);

/* A name or a few words, passed by value. What does not fit is cut, but any name of Slurm's fits.
 */
struct label {
	char text[256];
};

struct label label_of(const char *format, ...) PRINTF_LIKE(1);

/* Steps through a comma list, skipping empty items. *rest may be NULL. */
bool text_next_item(const char **rest, struct span *item);
bool text_next_name(const char **rest, struct label *name); /* the same, as a string */
bool text_list_has(const char *list, const char *name);     /* ignores letter case */
size_t text_list_count(const char *list);

/* Appends to the string in buffer, and cuts what does not fit. */
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_copy(char *buffer, size_t size, const char *text); /* NULL copies as "" */
void text_lower(char *text);
int text_compare(const char *a, const char *b); /* ignores letter case; NULL is as "" */
const char *text_plural(uint64_t count);        /* "s", or "" for 1 */

/* Writes pattern into buffer with each '%' mark replaced by value. False if it does not fit. */
bool text_expand(char *buffer, size_t size, struct span pattern, char mark, const char *value);

/* The reverse: the value for which pattern gives text, but for letter case. Empty if there is none.
 */
struct label text_unexpand(const char *pattern, char mark, const char *text);

/* Replaces control characters and broken UTF-8 with '?', so that the text stays one line of
 * text in a log or on a terminal. */
void text_defuse(char *text);

/* Digits only, and nothing after them. */
bool text_to_number(const char *text, uint64_t *number);

/* FNV-1a. Start from HASH_SEED, or from an earlier result to go on. */
#define HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

static inline uint64_t hash_byte(uint64_t hash, unsigned char byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

#endif
