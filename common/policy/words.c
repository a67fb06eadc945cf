/* Takes a value apart into items, and reads those that are names, keywords or free text. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/policy/values.h"

enum { MAX_TEXT_BYTES = 1024 };

void draft_fail(struct draft *draft, const char *format, ...)
{
	struct error cause;
	va_list args;

	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	fault_add(draft->faults, draft->line.file, draft->at, "%s", cause.text);
	draft->failed = true;
}

bool draft_refuse(struct draft *draft, const char *format, ...)
{
	enum { SHOWN = 60 };
	struct error cause;
	va_list args;

	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	draft_fail(draft, "%s=%.*s%s: %s", draft->key->name, SHOWN, draft->item,
	           strlen(draft->item) > SHOWN ? "..." : "", cause.text);
	return false;
}

char *draft_take(struct draft *draft, const char *separators)
{
	while (draft->rest) {
		char *item = draft->rest, *out = item;
		char *end = item + strcspn(item, separators);

		draft->rest = *end ? end + 1 : NULL;
		for (const char *c = item; c < end; c++) {
			if (out == item)
				draft->at = draft->rest_at;
			draft->rest_at += *c == '\n';
			if (*c != '\n' && (*c != ' ' || out > item))
				*out++ = *c;
			else if (out > item && out[-1] != ' ')
				*out++ = ' ';
		}
		while (out > item && out[-1] == ' ')
			out--;
		*out = '\0';
		if (out > item) {
			draft->item = item;
			return item;
		}
	}
	return NULL;
}

struct pair *draft_add(struct draft *draft, enum quantity_kind kind, uint64_t number)
{
	struct pair *pair = ARRAY_ADD(draft->pairs, draft->pair_count);

	*pair = (struct pair){.key = draft->key, .kind = kind, .number = number, .at = draft->at};
	return pair;
}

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

static bool check_name(struct draft *draft, const char *name, unsigned form)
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
		                    strcmp(draft->key->name, "ClusterName") == 0
		                            ? ": write ClusterName=DEFAULT Cluster=a,b"
		                            : "");
	if (strchr(name, ';'))
		return draft_refuse(draft, "a name cannot hold ';': lists take commas, and a "
		                           "comment starts with #");
	if (draft->word.loose && strchr(name, ' '))
		return draft_refuse(draft, "put a name that has a space in double quotes%s",
		                    form & FORM_LIST ? ", and commas between names" : "");
	if (form & FORM_NO_SIGNS && (name[0] == '+' || name[0] == '-'))
		return draft_refuse(draft, "write QOS%c=%.60s", name[0], name + 1);
	for (const char *c = name; *c; c++)
		if (scan_lookalike(c))
			return draft_refuse(draft, "the name has %s", scan_lookalike(c));
	return !(form & FORM_NO_MARKS) || check_marks(draft, name, draft->key->mark);
}

/* The names with commas between them and without repeats. NULL for the key's keyword. */
static const char *take_names(struct draft *draft, unsigned form)
{
	const bool several = form & FORM_LIST && strchr(draft->rest, ',');
	char *joined = arena_alloc(&draft->policy->arena, strlen(draft->rest) + 1), *end = joined;
	struct map seen = {0};
	bool keyword = false;

	for (char *name; (name = draft_take(draft, form & FORM_LIST ? "," : ""));) {
		if (form & FORM_LOWER)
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

static void add_names(struct draft *draft, unsigned form)
{
	const unsigned at = draft->at;
	const char *names = take_names(draft, form);

	draft->at = at;
	draft_add(draft, QUANTITY_UNSET, 0)->text = names;
}

void read_names(struct draft *draft)
{
	add_names(draft, draft->key->form);
}

void read_qos_list(struct draft *draft)
{
	add_names(draft, FORM_QOS_LIST);
}

/* The name becomes part of the name of a QOS. */
void read_pool_name(struct draft *draft)
{
	const char *name = take_names(draft, FORM_LOWER);

	if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
		draft_refuse(draft,
		             "the name of a pool can hold only letters, digits, '_' and '-'");
	draft_add(draft, QUANTITY_UNSET, 0)->text = name;
}

void read_pool(struct draft *draft)
{
	draft->line.pool = take_names(draft, FORM_LOWER);
}

void read_qos_name(struct draft *draft)
{
	const char *name = take_names(draft, FORM_LOWER);

	if (strncmp(name, "steward-", strlen("steward-")) == 0)
		draft_refuse(draft,
		             "names that start with steward- are those of pools and exception QOS");
	draft_add(draft, QUANTITY_UNSET, 0)->text = name;
}

/* The names in Cluster= or Partition=. NULL if there are too many. */
static const char *take_condition(struct draft *draft, unsigned form)
{
	const char *names = take_names(draft, form);

	if (text_list_count(names) <= MAX_CONDITION_NAMES)
		return names;
	draft_refuse(draft, "a line can name at most %d", MAX_CONDITION_NAMES);
	return NULL;
}

void read_partitions(struct draft *draft)
{
	draft->line.partitions = take_condition(draft, FORM_LIST);
}

static uint32_t cluster_id(struct policy *policy, const char *name)
{
	struct map_entry *entry = map_add(&policy->cluster_ids, name);

	if (!entry->number)
		entry->number = policy->cluster_ids.count;
	return (uint32_t)entry->number;
}

void read_clusters(struct draft *draft)
{
	struct line *line = &draft->line;
	const char *rest = take_condition(draft, FORM_LIST | FORM_LOWER);
	uint32_t *ids = arena_alloc(&draft->policy->arena, text_list_count(rest) * sizeof(*ids));

	line->clusters = rest;
	line->cluster_ids = ids;
	if (text_list_has(rest, "default"))
		draft_refuse(draft, "for every cluster, leave Cluster out");
	for (struct label name; text_next_name(&rest, &name);)
		ids[line->cluster_count++] = cluster_id(draft->policy, name.text);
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

static void refuse_flag(struct draft *draft, const char *known, const char *item)
{
	const char *rest = known;

	for (struct span name; text_next_item(&rest, &name);) {
		if (spelling_distance(span_of(item), name) <= name.length / 4) {
			draft_refuse(draft, "unknown (did you mean %.*s?)", SPAN_ARGS(name));
			return;
		}
	}
	draft_refuse(draft, "expected some of %s", known);
}

/* The result is spelled and sorted like the flags that are read from Slurm, so that the two
 * compare. */
void read_flags(struct draft *draft)
{
	const bool is_mode = draft->key->field == FIELD_PREEMPT_MODE;
	const char *none = is_mode ? "cluster" : "none";
	const char *known =
		is_mode ? "cancel,gang,off,priority,requeue,suspend,within"
			: "DenyOnLimit,EnforceUsageThreshold,NoDecay,NoReserve,OverPartQOS,"
			  "PartitionMaxNodes,PartitionMinNodes,PartitionTimeLimit,Relative,"
			  "RequiresReservation,UsageFactorSafe";
	const unsigned at = draft->at;
	struct names given = {0};
	char list[256] = "";

	for (const char *item; (item = draft_take(draft, ","));) {
		if (strcasecmp(item, none) != 0 && !text_list_has(known, item))
			refuse_flag(draft, known, item);
		names_add(&given, item);
	}
	for (struct label flag; text_next_name(&known, &flag);)
		if (names_has(&given, flag.text))
			text_append(list, sizeof(list), "%s%s", *list ? "," : "", flag.text);
	draft->item = none;
	if (*list && names_has(&given, none))
		draft_refuse(draft, "cannot stand in a list");
	draft->at = at;
	draft_add(draft, QUANTITY_UNSET, 0)->text =
		arena_strdup(&draft->policy->arena, *list ? list : none);
	names_clear(&given);
}
