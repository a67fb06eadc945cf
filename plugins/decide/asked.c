#include "plugins/decide/asked.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/limits/need.h"

/* A longer list is not read, so that no text can keep the hook busy. */
enum { MAX_LIST_LENGTH = 512, MAX_KINDS = 16 };

struct item {
	struct span name; /* with its type */
	uint64_t count;
};

static bool is_readable(const char *list)
{
	return strnlen(list, MAX_LIST_LENGTH) < MAX_LIST_LENGTH;
}

/* Digits, and perhaps a letter for a power of 1024. */
static bool read_count(struct span text, uint64_t *count)
{
	static const char units[] = "kKmMgGtT";
	size_t at = 0;

	for (*count = 0; at < text.length && text.start[at] >= '0' && text.start[at] <= '9'; at++)
		*count = need_plus(need_times(*count, 10), (uint64_t)(text.start[at] - '0'));
	if (!at || at == text.length)
		return at > 0;

	const char *unit = at + 1 == text.length ? strchr(units, text.start[at]) : NULL;

	if (unit)
		*count = need_times(*count, UINT64_C(1024) << (unit - units) / 2 * 10);
	return unit != NULL;
}

/* Without a count, an item asks for one. */
static struct item read_item(struct span text)
{
	size_t end = text.length;
	uint64_t count;

	while (end && text.start[end - 1] != ':' && text.start[end - 1] != '=')
		end--;
	if (end && read_count((struct span){text.start + end, text.length - end}, &count))
		return (struct item){{text.start, end - 1}, count};
	/* Slurm reads "+0" and " 0" as numbers, where we would see a type. */
	return (struct item){
		text, end && (end == text.length || strchr("+- \t", text.start[end])) ? 0 : 1};
}

static bool next_gres(const char **rest, struct item *item)
{
	const size_t length = strlen("gres/");

	for (struct span text; text_next_item(rest, &text);) {
		if (text.length > length && (strncmp(text.start, "gres/", length) == 0 ||
		                             strncmp(text.start, "gres:", length) == 0)) {
			*item = read_item((struct span){text.start + length, text.length - length});
			return true;
		}
	}
	return false;
}

static bool same_name(struct span a, struct span b)
{
	return a.length == b.length && strncasecmp(a.start, b.start, a.length) == 0;
}

static bool has_type(struct span name, struct span base)
{
	return name.length > base.length && name.start[base.length] == ':' &&
	       strncasecmp(name.start, base.start, base.length) == 0;
}

uint64_t asked_gres_in(const char *list, const char *name)
{
	if (!is_readable(list))
		return 0;

	const struct span wanted = span_of(name);
	struct item kinds[MAX_KINDS];
	size_t count = 0;
	uint64_t exact = 0, typed = 0;

	/* An item replaces an earlier one of its kind. */
	for (struct item item; next_gres(&list, &item);) {
		size_t at = 0;

		while (at < count && !same_name(kinds[at].name, item.name))
			at++;
		if (at == MAX_KINDS)
			return 0;
		kinds[at] = item;
		count = MAX(count, at + 1);
	}
	for (size_t i = 0; i < count; i++) {
		if (same_name(kinds[i].name, wanted))
			exact = kinds[i].count;
		else if (has_type(kinds[i].name, wanted))
			typed = need_plus(typed, kinds[i].count);
	}
	return MAX(exact, typed);
}

uint64_t asked_licenses(const char *list, const char *name)
{
	uint64_t total = 0;

	/* With "a|b", either will do. */
	if (!list || !is_readable(list) || strchr(list, '|'))
		return 0;
	while (*(list += strspn(list, ",;"))) {
		const struct span text = {list, strcspn(list, ",;")};
		const struct item item = read_item(text);

		if (span_matches(item.name, name))
			total = need_plus(total, item.count);
		list += text.length;
	}
	return total;
}
