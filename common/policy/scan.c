/* From a file's bytes to its lines. */
#include "common/policy/scan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* One physical line, without its end: LF, CRLF or CR. */
static struct span take_physical(struct scanner *scanner)
{
	const char *start = scanner->next, *stop;

	/* On any line, since files get joined with cat. */
	if (scanner->end - start >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
		start += 3;
	for (stop = start; stop < scanner->end && *stop != '\n' && *stop != '\r';)
		stop++;
	scanner->next = stop + (stop < scanner->end);
	if (scanner->next < scanner->end && stop[0] == '\r' && stop[1] == '\n')
		scanner->next++;
	scanner->lines_read++;
	return (struct span){start, (size_t)(stop - start)};
}

static struct span trimmed(struct span span)
{
	while (span.length && (span.start[0] == ' ' || span.start[0] == '\t')) {
		span.start++;
		span.length--;
	}
	while (span.length &&
	       (span.start[span.length - 1] == ' ' || span.start[span.length - 1] == '\t'))
		span.length--;
	return span;
}

static void drop_trailing_spaces(struct scanned_line *line)
{
	while (line->length && line->text[line->length - 1] == ' ')
		line->length--;
}

/* Appends a physical line up to its comment. True if the line goes on. */
static bool append_physical(struct scanned_line *line, struct span physical, bool *quoted)
{
	const char *end = physical.start + physical.length;
	const size_t before = line->length;

	/* One part of a continued line may be commented out, backslash and all. */
	if (physical.length && physical.start[0] == '#' && !*quoted)
		return before && end[-1] == '\\';
	for (const char *c = physical.start; c < end && (*quoted || *c != '#'); c++) {
		if (*c == '"')
			*quoted = !*quoted;
		else if (*c == '\\' && !*quoted && c + 1 < end && c[1] == '#')
			c++;
		line->text[line->length++] = (char)(*c == '\t' ? ' ' : *c);
	}
	drop_trailing_spaces(line);
	if (line->length == before || line->text[line->length - 1] != '\\')
		return false;
	line->length--;
	drop_trailing_spaces(line);
	return true;
}

enum scan_result scan_line(struct scanner *scanner, struct scanned_line *line)
{
	bool quoted = false;
	size_t bytes = 0;

	line->length = 0;
	while (scanner->next < scanner->end) {
		const struct span physical = take_physical(scanner);

		if (!line->length) {
			line->at = scanner->lines_read;
			bytes = 0;
		}
		bytes += physical.length;
		if (bytes > MAX_LINE_BYTES)
			return SCAN_TOO_LONG;
		if (append_physical(line, trimmed(physical), &quoted)) {
			if (line->length)
				line->text[line->length++] = '\n';
		} else if (line->length) {
			line->text[line->length] = '\0';
			return SCAN_LINE;
		}
	}
	return line->length ? SCAN_UNFINISHED : SCAN_END;
}

char *scan_include(const struct scanned_line *line)
{
	const size_t length = strlen("Include");

	if (strncasecmp(line->text, "Include", length) != 0 ||
	    !strchr(BLANKS "=", line->text[length]))
		return NULL;

	const char *start = line->text + length + strspn(line->text + length, BLANKS "=");
	char *path = must_alloc(strlen(start) + 1, 1), *out = path;

	for (; *start; start++)
		if (*start != '"' && *start != '\n')
			*out++ = *start;
	return path;
}
