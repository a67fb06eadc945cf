/* One line of the policy, word by word, and the values that no line can give. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/import/importer.h"
#include "common/policy/model.h"
#include "common/state/ownership.h"

size_t importer_index(const struct importer *importer, const struct site_assoc *assoc)
{
	return (size_t)(assoc - importer->site->assocs);
}

bool importer_must_match(const struct importer *importer, const struct site_assoc *assoc,
                         const struct setting *value)
{
	return !value_is_set(value) ||
	       ownership_covers(importer->owned, (struct holder){.assoc = assoc}, value);
}

void importer_leave_out(struct importer *importer, const struct site_assoc *assoc,
                        const struct setting *value)
{
	size_t count;
	const struct site_assoc *first =
		assoc->user ? site_user_assocs(importer->site, assoc->user, &count) : assoc;

	importer->drafts[importer_index(importer, first)].has_left_out = true;
	names_add_line(importer->left_out, "%s: %s is %s%s",
	               holder_label((struct holder){.assoc = assoc}).text,
	               value_name(value, &importer->site->tres).text, value_label(value).text,
	               importer_must_match(importer, assoc, value)
	                       ? ", which this policy would change"
	                       : ", which stays as set by hand");
}

void draft_say_text(struct line_draft *draft, const char *key, const char *text)
{
	char *word = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&word, &size));

	fprintf(out, "%s=", key);
	policy_print_value(text, out);
	fclose(out);
	names_add(&draft->words, must_have(word));
	free(word);
}

void draft_say_value(struct line_draft *draft, const char *key, const struct site *site,
                     const struct setting *value)
{
	const struct label label =
		value_is_set(value) ? value_label(value) : (struct label){"unlimited"};
	size_t at = 0;

	if (!field_is_tres(value->field)) {
		draft_say_text(draft, key, value->text ? value->text : label.text);
		return;
	}
	if (!draft->tres)
		draft->tres = must_alloc(FIELD_COUNT, sizeof(*draft->tres));
	while (draft->tres[at].count && strcmp(draft->tres[at].items[0], key) != 0)
		at++;
	if (!draft->tres[at].count)
		names_add(&draft->tres[at], key);
	names_add_line(&draft->tres[at], "%s=%s", tres_by_id(&site->tres, value->tres_id)->name,
	               label.text);
}

bool draft_is_empty(const struct line_draft *draft)
{
	return !draft->words.count && !draft->tres && !draft->has_left_out;
}

static bool parses(const char *line)
{
	struct names errors = {0};
	struct policy *policy = policy_parse("import", line, strlen(line), &errors);
	const bool valid = policy && policy_line_count(policy) == 1;

	policy_destroy(policy);
	names_clear(&errors);
	return valid;
}

void draft_finish(struct line_draft *draft, const char *kind, const char *name, const char *cluster,
                  struct import *import)
{
	const bool says = !draft_is_empty(draft) || strcmp(kind, "QOSName") == 0;
	struct line_draft whole = {0};

	draft_say_text(&whole, kind, name);
	if (cluster)
		draft_say_text(&whole, "Cluster", cluster);
	names_add_all(&whole.words, &draft->words, NULL);
	if (draft->has_left_out)
		names_add(&whole.words, "Adopt=no");
	for (struct names *list = draft->tres; list && list->count; list++) {
		char *items = names_join(&(struct names){list->items + 1, list->count - 1}, ",");

		names_add_line(&whole.words, "%s=%s", list->items[0], items);
		free(items);
		names_clear(list);
	}

	char *line = names_join(&whole.words, " ");

	if (says && !strchr(name, '"') && parses(line))
		names_add(&import->lines, line);
	else if (says)
		names_add_line(&import->left_out, "no policy can hold this line: %s", line);
	free(line);
	free(draft->tres);
	names_clear(&whole.words);
	names_clear(&draft->words);
	*draft = (struct line_draft){0};
}
