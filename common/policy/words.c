/* Values that are names, lists of names, keywords or free text. */
#include <string.h>
#include <strings.h>

#include "common/policy/values.h"

enum { MAX_TEXT_BYTES = 1024 };

struct name_form {
	bool list, lower;
	bool account; /* '%' is a mark, and the only one allowed is this: */
	char mark;
	bool qos;
};

static bool check_marks(struct draft *draft, const char *name, char mark)
{
	for (const char *c = name; (c = strchr(c, '%')); c++) {
		if (!mark)
			return draft_refuse(draft,
			                    "%% has no meaning here: %%g is for Account on a "
			                    "GroupName line, %%a for a PartitionName line");
		if (c[1] != mark)
			return draft_refuse(draft, "the only %% mark that can stand here is %%%c",
			                    mark);
	}
	return true;
}

static bool check_name(struct draft *draft, const char *name, struct name_form form)
{
	const size_t length = strlen(name);

	if (length > MAX_NAME_BYTES)
		return draft_refuse(draft, "a name can have at most %d bytes", MAX_NAME_BYTES);
	if (name[0] == '\'' || name[length - 1] == '\'')
		return draft_refuse(draft, "single quotes do not quote: use \"");
	if (strchr(name, '='))
		return draft_refuse(draft, "a name cannot hold '=': check the quotes, and that a "
		                           "space stands before each key");
	if (strchr(name, ','))
		return draft_refuse(draft, "takes one name, not a list%s",
		                    draft->key == &policy_keys[LINE_CLUSTER]
		                            ? ": write ClusterName=DEFAULT Cluster=a,b"
		                            : "");
	if (strchr(name, ';'))
		return draft_refuse(draft, "a name cannot hold ';': lists take commas, and a "
		                           "comment starts with #");
	if (draft->word.loose && strchr(name, ' '))
		return draft_refuse(draft, "put a name that has a space in double quotes%s",
		                    form.list ? ", and commas between names" : "");
	if (form.qos && (name[0] == '+' || name[0] == '-'))
		return draft_refuse(draft, "write QOS%c=%.60s", name[0], name + 1);
	for (const char *c = name; *c; c++)
		if (scan_lookalike(c))
			return draft_refuse(draft, "the name has %s", scan_lookalike(c));
	return !form.account || check_marks(draft, name, form.mark);
}

/* The names with commas between them and without repeats. NULL for the key's keyword. */
static const char *take_names(struct draft *draft, struct name_form form)
{
	const bool several = form.list && strchr(draft->rest, ',');
	char *joined = arena_alloc(&draft->policy->arena, strlen(draft->rest) + 1), *end = joined;
	struct map seen = {0};
	bool keyword = false;

	for (char *name; (name = draft_take(draft, form.list ? "," : ""));) {
		if (form.lower)
			text_lower(name);
		if (!check_name(draft, name, form) || (several && map_add(&seen, name)->number++))
			continue;
		keyword |= draft->key->words && strcasecmp(name, draft->key->words) == 0;
		if (end > joined)
			*end++ = ',';
		end = stpcpy(end, name);
	}
	draft->item = joined;
	if (keyword && seen.count > 1)
		draft_refuse(draft, "%s cannot stand in a list", draft->key->words);
	map_clear(&seen, NULL);
	return keyword ? NULL : joined;
}

static void add_names(struct draft *draft, struct name_form form)
{
	const unsigned at = draft->at;
	const char *names = take_names(draft, form);

	draft->at = at;
	draft_add(draft, QUANTITY_UNSET, 0)->text = names;
}

void read_name(struct draft *draft)
{
	add_names(draft, (struct name_form){0});
}

void read_names(struct draft *draft)
{
	add_names(draft, (struct name_form){.list = true});
}

void read_lower_name(struct draft *draft)
{
	add_names(draft, (struct name_form){.lower = true});
}

void read_account(struct draft *draft)
{
	add_names(draft, (struct name_form){.lower = true, .account = true});
}

void read_accounts(struct draft *draft)
{
	add_names(draft, (struct name_form){.list = true, .lower = true, .account = true});
}

void read_group_account(struct draft *draft)
{
	add_names(draft, (struct name_form){.lower = true, .account = true, .mark = 'g'});
}

void read_partition_accounts(struct draft *draft)
{
	add_names(draft,
	          (struct name_form){.list = true, .lower = true, .account = true, .mark = 'a'});
}

void read_qos_list(struct draft *draft)
{
	add_names(draft, (struct name_form){.list = true, .lower = true, .qos = true});
}

/* It becomes part of the name of a QOS. */
void read_pool_name(struct draft *draft)
{
	const char *name = take_names(draft, (struct name_form){.lower = true});

	if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
		draft_refuse(draft,
		             "the name of a pool can hold only letters, digits, '_' and '-'");
	draft_add(draft, QUANTITY_UNSET, 0)->text = name;
}

void read_pool(struct draft *draft)
{
	draft->line.pool = take_names(draft, (struct name_form){.lower = true});
}

void read_qos_name(struct draft *draft)
{
	const char *name = take_names(draft, (struct name_form){.lower = true});

	if (strncmp(name, "steward-", strlen("steward-")) == 0)
		draft_refuse(draft,
		             "names that start with steward- are those of pools and cap QOS");
	draft_add(draft, QUANTITY_UNSET, 0)->text = name;
}

/* NULL if the list is too long. */
static const char *take_condition(struct draft *draft, struct name_form form, size_t *count)
{
	const char *names = take_names(draft, form), *rest = names;

	*count = 0;
	for (struct span name; text_next_item(&rest, &name);)
		++*count;
	if (*count <= MAX_CONDITION_NAMES)
		return names;
	draft_refuse(draft, "a line can name at most %d", MAX_CONDITION_NAMES);
	return NULL;
}

void read_partitions(struct draft *draft)
{
	size_t count;

	draft->line.partitions = take_condition(draft, (struct name_form){.list = true}, &count);
}

static uint32_t cluster_id(struct policy *policy, struct span name)
{
	char key[MAX_NAME_BYTES + 1];

	snprintf(key, sizeof(key), "%.*s", SPAN_ARGS(name));

	struct map_entry *entry = map_add(&policy->cluster_ids, key);

	if (!entry->number)
		entry->number = policy->cluster_ids.count;
	return (uint32_t)entry->number;
}

void read_clusters(struct draft *draft)
{
	struct line *line = &draft->line;
	size_t count;
	const char *rest =
		take_condition(draft, (struct name_form){.list = true, .lower = true}, &count);
	uint32_t *ids = arena_alloc(&draft->policy->arena, count * sizeof(*ids));

	line->clusters = rest;
	line->cluster_ids = ids;
	if (text_list_has(rest, "default"))
		draft_refuse(draft, "for every cluster, leave Cluster out");
	for (struct span name; text_next_item(&rest, &name);)
		ids[line->cluster_count++] = cluster_id(draft->policy, name);
}

void read_text(struct draft *draft)
{
	const char *text = draft_take(draft, "");
	const size_t length = strlen(text);

	if (length > MAX_TEXT_BYTES)
		draft_refuse(draft, "the text can have at most %d bytes", MAX_TEXT_BYTES);
	else if (text[0] == '\'' && text[length - 1] == '\'')
		draft_refuse(draft, "single quotes do not quote: use \"");
	else
		draft_add(draft, QUANTITY_UNSET, 0)->text =
			arena_strdup(&draft->policy->arena, text);
}

/* Blocked=no must not block with the reason "no". */
void read_reason(struct draft *draft)
{
	const size_t count = draft->pair_count;

	read_text(draft);
	if (draft->pair_count > count &&
	    text_list_has("none,no,false,off,0", draft->pairs[count].text))
		draft->pairs[count].text = NULL;
}

static void add_word(struct draft *draft, const char *text)
{
	const char *rest = draft->key->words;
	char expected[128] = "";
	uint64_t number = 0;

	for (struct span word; text_next_item(&rest, &word); number++) {
		if (span_matches(word, text)) {
			draft_add(draft, QUANTITY_NUMBER, number);
			return;
		}
		if (number)
			text_append(expected, sizeof(expected), "%s", *rest ? ", " : " or ");
		text_append(expected, sizeof(expected), "%.*s", SPAN_ARGS(word));
	}
	draft_refuse(draft, "expected %s", expected);
}

void read_word(struct draft *draft)
{
	add_word(draft, draft_take(draft, ""));
}

void read_switch(struct draft *draft)
{
	const char *text = draft_take(draft, "");

	if (text_list_has("true,on,1", text))
		text = "yes";
	else if (text_list_has("false,off,0", text))
		text = "no";
	add_word(draft, text);
}
