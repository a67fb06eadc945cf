#include "common/site/qos_list.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"

void qos_list_add_items(struct names *names, const char *prefix, const char *list,
                        const char *except)
{
	for (struct span item; text_next_item(&list, &item);) {
		char *name = must_format("%s%.*s", prefix, SPAN_ARGS(item));

		if (!text_list_has(except, name + strlen(prefix)) && !names_has(names, name))
			names_add(names, name);
		free(name);
	}
}

const char *qos_list_of(struct site *site, struct names *names)
{
	names_sort(names);

	char *joined = names_join(names, ",");
	const char *list = site_intern(site, joined);

	free(joined);
	names_clear(names);
	return list;
}

const char *qos_list_with(struct site *site, const char *list, const char *prefix, const char *more)
{
	struct names names = {0};

	qos_list_add_items(&names, "", list, NULL);
	qos_list_add_items(&names, prefix, more, NULL);
	return qos_list_of(site, &names);
}

bool qos_list_covers(const char *list, const char *part)
{
	for (struct label name; text_next_name(&part, &name);)
		if (!text_list_has(list, name.text))
			return false;
	return true;
}

bool qos_list_is_relative(const char *list)
{
	return list && (*list == '+' || *list == '-');
}

bool qos_list_names(const char *list, const char *qos)
{
	for (struct label item; text_next_name(&list, &item);)
		if (strcasecmp(item.text + qos_list_is_relative(item.text), qos) == 0)
			return true;
	return false;
}

const char *qos_list_in_force(struct site *site, const char *above, const char *own)
{
	if (!qos_list_is_relative(own))
		return own ? own : above;

	struct names signs[2] = {{0}}, names = {0};

	for (struct span item; text_next_item(&own, &item);)
		names_add_line(&signs[item.start[0] == '-'], "%.*s", (int)item.length - 1,
		               item.start + 1);

	const char *added = qos_list_of(site, &signs[0]), *removed = qos_list_of(site, &signs[1]);

	qos_list_add_items(&names, "", above, removed);
	qos_list_add_items(&names, "", added, removed);
	return qos_list_of(site, &names);
}
