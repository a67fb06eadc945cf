/* Bytes and characters that have no place in a policy, each named with its cure. */
#include <stdlib.h>
#include <string.h>

#include "common/policy/scan.h"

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
	/* In UTF-8, the bytes before the last, and the range of that one. */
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
