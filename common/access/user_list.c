#include "common/access/user_list.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"

/* What editors and spreadsheets leave around a name: blanks, empty columns, quotes, a byte order
 * mark (within the file too, where two were joined), no-break and zero-width spaces. */
static const char *const padding[] = {" ",  "\t",           ",",        ";",
                                      "\"", "\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b"};

static size_t padding_at_edge(struct span text, bool at_end)
{
	for (size_t i = 0; i < COUNT_OF(padding); i++) {
		const size_t length = strlen(padding[i]);

		if (length <= text.length &&
		    memcmp(text.start + (at_end ? text.length - length : 0), padding[i], length) ==
		            0)
			return length;
	}
	return 0;
}

static struct span trim(struct span text)
{
	for (size_t length; (length = padding_at_edge(text, false)); text.length -= length)
		text.start += length;
	for (size_t length; (length = padding_at_edge(text, true));)
		text.length -= length;
	return text;
}

static void add_one(struct user_list *list, struct span text, const char *path, size_t line)
{
	char *name = must_format("%.*s", SPAN_ARGS(text));

	if (*name && !map_add(&list->index, name)->number++) {
		names_add(&list->names, name);
		if (path)
			names_add_line(&list->places, "%s:%zu: ", path, line);
		else
			names_add(&list->places, "");
	}
	free(name);
}

void user_list_add(struct user_list *list, const char *names)
{
	for (struct span item; text_next_item(&names, &item);)
		add_one(list, trim(item), NULL, 0);
}

bool user_list_read(struct user_list *list, const char *path, struct error *err)
{
	const bool piped = strcmp(path, "-") == 0;
	const char *name = piped ? "standard input" : path;
	size_t size;
	char *text = piped ? file_read_open(STDIN_FILENO, name, USER_LIST_LIMIT, &size, err)
	                   : file_read(path, USER_LIST_LIMIT, &size, err);

	if (!text)
		return false;
	if (strlen(text) != size) {
		free(text);
		return error_set(err,
		                 "%s is not plain text (UTF-16, or a spreadsheet?): save it as "
		                 "UTF-8, with one name a line",
		                 name);
	}

	const char *rest = text;

	for (size_t line = 1; *rest; line++) {
		add_one(list, trim((struct span){rest, strcspn(rest, "#\r\n")}), name, line);
		rest += strcspn(rest, "\r\n");
		rest += *rest == '\r';
		rest += *rest == '\n';
	}
	free(text);
	return true;
}

void user_list_clear(struct user_list *list)
{
	names_clear(&list->names);
	names_clear(&list->places);
	map_clear(&list->index, NULL);
}
