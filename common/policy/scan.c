#include "common/policy/scan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* One physical line, without its end: LF, CRLF or CR. */
static struct span take_physical(struct scanner *scanner)
{
	const char *start = scanner->next, *stop;

	/* A byte order mark may start any line, since files get joined with cat. */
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

const char *scan_encoding_fault(const char *bytes, size_t size)
{
	if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
		return "the file is in UTF-16: save it as UTF-8";
	if (memchr(bytes, '\0', size))
		return "the file has NUL bytes, so it is in UTF-16 or is not text: save it as "
		       "UTF-8";
	return NULL;
}

const char *scan_lookalike(const char *text)
{
	/* Ranges of UTF-8 characters: the leading bytes, and the lowest and highest last byte. */
	static const struct {
		const char *lead;
		unsigned char first, last;
		const char *cause;
	} lookalikes[] = {
		{"\xc2", 0xa0, 0xa0, "a no-break space (U+00A0): type a plain space"},
		{"\xe2\x80", 0xaf, 0xaf, "a no-break space (U+202F): type a plain space"},
		{"\xe2\x80", 0x80, 0x8a, "a typographic space: type a plain space"},
		{"\xe3\x80", 0x80, 0x80, "a full-width space (U+3000): type a plain space"},
		{"\xe2\x80", 0x98, 0x9b,
	         "a curly (smart) quote: type ' in a name, or \" around it"},
		{"\xe2\x80", 0x9c, 0x9f, "a curly (smart) quote: type a straight \""},
		{"\xc2", 0xab, 0xab, "an angle quote: type a straight \""},
		{"\xc2", 0xbb, 0xbb, "an angle quote: type a straight \""},
		{"\xe2\x80", 0x90, 0x95, "a typographic dash: type a plain -"},
		{"\xe2\x88", 0x92, 0x92, "a minus sign (U+2212): type a plain -"},
		{"\xef\xbc", 0x81, 0xbf, "a full-width character: type the plain one"},
		{"\xef\xbd", 0x80, 0x9e, "a full-width character: type the plain one"},
		{"\xc2", 0xad, 0xad, "an invisible soft hyphen (U+00AD): delete it"},
		{"\xe2\x80", 0x8b, 0x8f, "an invisible zero-width character: delete it"},
		{"\xe2\x80", 0xa8, 0xae, "an invisible formatting character: delete it"},
		{"\xe2\x81", 0xa0, 0xa9, "an invisible formatting character: delete it"},
		{"\xef\xbb", 0xbf, 0xbf, "an invisible byte order mark (U+FEFF): delete it"},
	};

	for (size_t i = 0; (unsigned char)*text >= 0x80 && i < COUNT_OF(lookalikes); i++) {
		const size_t length = strlen(lookalikes[i].lead);

		if (strncmp(text, lookalikes[i].lead, length) == 0 &&
		    (unsigned char)text[length] >= lookalikes[i].first &&
		    (unsigned char)text[length] <= lookalikes[i].last)
			return lookalikes[i].cause;
	}
	return NULL;
}

static const char *character_fault(const char *text, char defused, bool quoted)
{
	if (*text == defused)
		return quoted ? NULL : scan_lookalike(text);
	if ((unsigned char)*text < 0x80)
		return "a control character: delete it";
	return "a byte that is not UTF-8 text: save the file as UTF-8";
}

bool scan_check(const struct scanned_line *line, const char *file, struct faults *faults)
{
	char *defused = must_strdup(line->text);
	const char *cause = NULL;
	unsigned at = line->at, quote_at = 0;

	text_defuse(defused);
	for (size_t i = 0; i < line->length && !cause; i++) {
		if (line->text[i] == '\n')
			at++;
		else if (line->text[i] == '"')
			quote_at = quote_at ? 0 : at;
		else
			cause = character_fault(&line->text[i], defused[i], quote_at);
	}
	free(defused);
	if (cause)
		fault_add(faults, file, at, "the line has %s", cause);
	else if (quote_at)
		fault_add(faults, file, quote_at, "a quote (\") is not closed");
	return !cause && !quote_at;
}
