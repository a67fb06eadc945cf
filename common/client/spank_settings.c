#include "common/client/spank_settings.h"

#include <string.h>

#include "common/base/text.h"

enum { MAX_TIMEOUT_MS = 300 * 1000 };

bool port_parse(const char *text, uint16_t *port)
{
	uint64_t number;

	if (!text_to_number(text, &number) || number < 1 || number > UINT16_MAX)
		return false;
	*port = (uint16_t)number;
	return true;
}

/* strtod would follow the locale of whichever program loaded us. */
static bool seconds_parse(const char *text, int *milliseconds)
{
	int total = 0, weight = 1000;

	for (; *text >= '0' && *text <= '9' && total <= MAX_TIMEOUT_MS; text++)
		total = total * 10 + (*text - '0') * weight;
	if (*text == '.')
		for (text++; *text >= '0' && *text <= '9'; text++)
			total += (*text - '0') * (weight /= 10);
	if (*text || total < 1 || total > MAX_TIMEOUT_MS)
		return false;
	*milliseconds = total;
	return true;
}

bool spank_settings_take(struct spank_settings *settings, const char *argument, struct error *err)
{
	/* Slurm leaves the carriage return of a DOS line on its last word. */
	char word[256] = "";

	text_append(word, sizeof(word), "%.*s", (int)strcspn(argument, "\r"), argument);

	const struct span key = {word, strcspn(word, "=")};
	const char *value = word + key.length + (word[key.length] == '=');

	if (span_matches(key, "port"))
		return port_parse(value, &settings->port) ||
		       error_set(err, "\"%s\": port takes a number from 1 to 65535", word);
	if (span_matches(key, "timeout"))
		return seconds_parse(value, &settings->timeout_ms) ||
		       error_set(err, "\"%s\": timeout takes seconds, from 0.001 to %d", word,
		                 MAX_TIMEOUT_MS / 1000);
	if (span_matches(span_of(word), "enroll"))
		settings->enroll = true;
	else if (*word)
		return error_set(err, "\"%s\" is not enroll, port=N or timeout=S", word);
	return true;
}
