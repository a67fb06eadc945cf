#include "common/limits/reasons.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"

/* What stands for %t in a reason, by the type of a TRES: "gres" is the type of gres/gpu. */
static const struct {
	const char *type, *word;
} tres_words[] = {
	{"cpu", "Cpu"},         {"mem", "Mem"},   {"mem", "Memory"},
	{"energy", "Energy"},   {"node", "Node"}, {"billing", "Billing"},
	{"license", "License"}, {"gres", "GRES"}, {"bb", "BB"},
};
#define OTHER_TRES_WORD "Unknown"

const char *reason_pattern(enum field field, bool of_qos)
{
	return of_qos ? fields[field].limit.qos_reason : fields[field].limit.assoc_reason;
}

static bool is_spelled(const char *reason, const char *pattern, const char *word)
{
	char stem[64];

	/* Every waiting job is asked about, and most patterns differ in their first letters. */
	if (!pattern || strncasecmp(reason, pattern, strcspn(pattern, "%")) != 0 ||
	    !text_expand(stem, sizeof(stem), span_of(pattern), 't', word) ||
	    strncasecmp(reason, stem, strlen(stem)) != 0)
		return false;
	reason += strlen(stem);
	return !*reason || strcmp(reason, "Limit") == 0 || strcmp(reason, "NotSatisfied") == 0;
}

static bool fits_any_tres(const char *reason, const char *pattern)
{
	for (size_t i = 0; pattern && i < COUNT_OF(tres_words); i++)
		if (is_spelled(reason, pattern, tres_words[i].word))
			return true;
	return is_spelled(reason, pattern, OTHER_TRES_WORD);
}

bool reason_is_limit(const char *reason)
{
	for (enum field field = 0; reason && field < FIELD_COUNT; field++)
		if (fits_any_tres(reason, reason_pattern(field, true)) ||
		    fits_any_tres(reason, reason_pattern(field, false)))
			return true;
	return false;
}

bool reason_fits(const char *reason, enum field field, bool of_qos, const struct tres_kind *tres)
{
	const char *pattern = reason_pattern(field, of_qos), *name = tres ? tres->name : "";
	const struct span type = {name, strcspn(name, "/")};
	bool has_word = false;

	for (size_t i = 0; i < COUNT_OF(tres_words); i++) {
		if (!span_matches(type, tres_words[i].type))
			continue;
		if (is_spelled(reason, pattern, tres_words[i].word))
			return true;
		has_word = true;
	}
	return !has_word && is_spelled(reason, pattern, OTHER_TRES_WORD);
}
