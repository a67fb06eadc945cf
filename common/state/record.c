#include "common/state/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"

enum { CHECKSUM_DIGITS = 8 };

static const char null_field[] = "\\N";
static const char special[] = "\\\t\n\r", escaped[] = "\\tnr";

static uint32_t fold(uint64_t hash)
{
	return (uint32_t)(hash ^ hash >> 32);
}

static void put(FILE *out, const char *bytes, size_t size, uint64_t *hash)
{
	fwrite(bytes, 1, size, out);
	*hash = hash_bytes(*hash, bytes, size);
}

static void put_escaped(FILE *out, const char *text, uint64_t *hash)
{
	while (*text) {
		const size_t plain = strcspn(text, special);

		put(out, text, plain, hash);
		text += plain;
		if (*text) {
			const char pair[] = {'\\', escaped[strchr(special, *text++) - special]};

			put(out, pair, sizeof(pair), hash);
		}
	}
}

void record_write(FILE *out, const struct record *record)
{
	uint64_t hash = HASH_SEED;

	for (size_t i = 0; i < record->count; i++) {
		if (record->fields[i])
			put_escaped(out, record->fields[i], &hash);
		else
			put(out, null_field, strlen(null_field), &hash);
		put(out, "\t", 1, &hash);
	}
	fprintf(out, "%08" PRIx32 "\n", fold(hash));
}

static const char *unescape(char *field)
{
	if (strcmp(field, null_field) == 0)
		return NULL;

	char *to = field;

	for (const char *from = field; *from; from++) {
		const char *letter = from[0] == '\\' && from[1] ? strchr(escaped, from[1]) : NULL;

		if (letter) {
			*to++ = special[letter - escaped];
			from++;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return field;
}

static bool has_checksum(const char *line, size_t body)
{
	uint32_t checksum = fold(hash_bytes(HASH_SEED, line, body));

	for (size_t i = CHECKSUM_DIGITS; i-- > 0; checksum >>= 4)
		if (line[body + i] != "0123456789abcdef"[checksum & 0xf])
			return false;
	return line[body + CHECKSUM_DIGITS] == '\n';
}

bool record_parse(char *line, size_t length, struct record *record)
{
	if (length < CHECKSUM_DIGITS + 2)
		return false;

	const size_t body = length - CHECKSUM_DIGITS - 1;

	if (!has_checksum(line, body))
		return false;
	line[body - 1] = '\0';
	*record = (struct record){0};
	while (line && record->count < RECORD_MAX_FIELDS)
		record->fields[record->count++] = unescape(strsep(&line, "\t"));
	return true;
}

void record_write_header(FILE *out, const char *kind)
{
	fprintf(out, "steward %s %d\n", kind, RECORD_FORMAT);
}

enum header record_read_header(FILE *in, const char *kind, const char *path, struct error *err)
{
	char line[64], *prefix = must_format("steward %s ", kind);
	uint64_t format = 0;

	if (fgets(line, sizeof(line), in) && strncmp(line, prefix, strlen(prefix)) == 0) {
		line[strcspn(line, "\n")] = '\0';
		if (!text_to_number(line + strlen(prefix), &format))
			format = 0;
	}
	free(prefix);
	if (format <= RECORD_FORMAT)
		return format ? HEADER_KNOWN : HEADER_BROKEN;
	error_set(err,
	          "%s has format %" PRIu64 ", and this steward reads up to %d: upgrade steward",
	          path, format, RECORD_FORMAT);
	return HEADER_LATER;
}
