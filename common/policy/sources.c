/* The stored form, which stays readable with a pager:
 *
 *	steward-policy 1
 *	file NAME_BYTES TEXT_BYTES      once for each file, followed by its name and its text,
 *	...                             each with a newline after it
 *	end CHECKSUM                    FNV-1a of all before this line, as 16 hexadecimal digits
 */
#include "common/policy/sources.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/policy/policy.h"

#define TRAILER "end %016" PRIx64 "\n"

enum { FORMAT_VERSION = 1, TRAILER_BYTES = 21 };

static char *copy_of(struct span span)
{
	return memcpy(must_alloc(span.length + 1, 1), span.start, span.length);
}

void sources_add(struct sources *sources, struct span name, struct span text)
{
	*ARRAY_ADD(sources->items, sources->count) =
		(struct source){.name = copy_of(name), .text = copy_of(text), .size = text.length};
}

void sources_clear(struct sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		free(sources->items[i].name);
		free(sources->items[i].text);
	}
	free(sources->items);
	*sources = (struct sources){0};
}

char *sources_pack(const struct sources *sources, size_t *size)
{
	char *packed = NULL;
	FILE *out = must_have(open_memstream(&packed, size));

	fprintf(out, "steward-policy %d\n", FORMAT_VERSION);
	for (size_t i = 0; i < sources->count; i++) {
		const struct source *source = &sources->items[i];

		fprintf(out, "file %zu %zu\n%s\n%s\n", strlen(source->name), source->size,
		        source->name, source->text);
	}
	fflush(out); /* brings packed and *size up to date */
	fprintf(out, TRAILER, hash_bytes(HASH_SEED, packed, *size));
	return must_have(fclose(out) == 0 ? packed : NULL);
}

static bool take_bytes(struct span *rest, size_t length, struct span *taken)
{
	if (length > rest->length)
		return false;
	*taken = (struct span){rest->start, length};
	*rest = (struct span){rest->start + length, rest->length - length};
	return true;
}

static bool take_literal(struct span *rest, const char *literal)
{
	struct span taken;

	return take_bytes(rest, strlen(literal), &taken) &&
	       memcmp(taken.start, literal, taken.length) == 0;
}

static bool take_number(struct span *rest, size_t *number)
{
	struct span digits;
	size_t length = 0;

	for (*number = 0; length < rest->length && length < 9; length++) {
		if (rest->start[length] < '0' || rest->start[length] > '9')
			break;
		*number = *number * 10 + (size_t)(rest->start[length] - '0');
	}
	return length && take_bytes(rest, length, &digits);
}

static bool take_file(struct span *rest, struct sources *sources)
{
	size_t name_size, text_size;
	struct span name, text;

	if (!take_literal(rest, "file ") || !take_number(rest, &name_size) ||
	    !take_literal(rest, " ") || !take_number(rest, &text_size) ||
	    !take_literal(rest, "\n") || !take_bytes(rest, name_size, &name) ||
	    !take_literal(rest, "\n") || !take_bytes(rest, text_size, &text) ||
	    !take_literal(rest, "\n"))
		return false;
	sources_add(sources, name, text);
	return true;
}

static bool take_version(struct span *rest, size_t *version)
{
	return take_literal(rest, "steward-policy ") && take_number(rest, version) &&
	       take_literal(rest, "\n");
}

bool policy_packed_is_later(const char *name, const char *packed, size_t size, struct error *err)
{
	struct span rest = {packed, size};
	size_t version;

	if (!take_version(&rest, &version) || version <= FORMAT_VERSION)
		return false;
	error_set(err, "%s has format %zu, and this steward reads up to %d: upgrade steward", name,
	          version, FORMAT_VERSION);
	return true;
}

bool sources_unpack(struct sources *sources, const char *packed, size_t size, struct error *err)
{
	struct span rest = {packed, size};
	char trailer[TRAILER_BYTES + 1];
	size_t version;

	if (!take_version(&rest, &version))
		return error_set(err, "damaged: it does not start with its format version");
	if (version != FORMAT_VERSION)
		return error_set(err, "has format version %zu, and this release reads %d", version,
		                 FORMAT_VERSION);
	if (rest.length < TRAILER_BYTES)
		return error_set(err, "truncated");
	rest.length -= TRAILER_BYTES;
	snprintf(trailer, sizeof(trailer), TRAILER,
	         hash_bytes(HASH_SEED, packed, size - TRAILER_BYTES));
	if (memcmp(rest.start + rest.length, trailer, TRAILER_BYTES) != 0)
		return error_set(err, "truncated or damaged: its checksum does not match");
	do {
		if (sources->count > MAX_INCLUDES || !take_file(&rest, sources))
			return error_set(err, "damaged: its list of files cannot be read");
	} while (rest.length);
	return true;
}
