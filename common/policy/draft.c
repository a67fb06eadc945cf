/* Parses one line: splits it into Key=Value words, has each key's function read its value, and
 * checks that the keys go together. Blanks are allowed around '=' and in values, so a value ends
 * only where the next key begins. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/policy/scan.h"
#include "common/policy/values.h"

/* What is left of a line. */
struct word_cursor {
	const char *next;
	unsigned at;
};

/* The key at the start of text. *after is set past the key and any blanks that follow it. */
static struct span key_at(const char *text, const char **after)
{
	const struct span key = {text, strcspn(text, BLANKS "=")};

	*after = text + key.length + strspn(text + key.length, BLANKS);
	return key;
}

static bool is_signed_equals(const char *text)
{
	return (text[0] == '+' || text[0] == '-') && text[1] == '=';
}

/* Whether a value ends at the blank before text. previous is its last character so far. */
static bool starts_word(const char *text, char previous, bool takes_tres)
{
	const char *after;
	const struct span name = key_at(text, &after);
	const struct key *key = key_find(name, LINE_SETTINGS);
	const bool item_due = previous == '=' || previous == ',';

	if (*after != '=' && !is_signed_equals(after))
		return !item_due && key && span_equals(name, key->name); /* it lacks its '=' */
	if (item_due && takes_tres)
		return key != NULL;
	return name.length && strcspn(text, BLANKS "=,\"?") == name.length;
}

static void take_blanks(struct word_cursor *cursor, char **out)
{
	const unsigned before = cursor->at;

	for (; *cursor->next == ' ' || *cursor->next == '\n'; cursor->next++)
		cursor->at += *cursor->next == '\n';
	if (out && cursor->at == before)
		*(*out)++ = ' ';
	for (unsigned at = before; out && at < cursor->at; at++)
		*(*out)++ = '\n';
}

static void take_value(struct word_cursor *cursor, struct word *word)
{
	const struct key *key = key_find(word->key, LINE_SETTINGS);
	/* An unknown key may be a mistyped UserCap, and one error is enough for that. */
	const bool takes_tres = !key || key_lists_tres(key);
	char *out = word->value, previous = '=';

	for (bool quoted = false; *cursor->next;) {
		if (quoted || (*cursor->next != ' ' && *cursor->next != '\n')) {
			previous = *cursor->next++;
			cursor->at += previous == '\n';
			if (previous == '"')
				quoted = !quoted;
			else
				*out++ = previous;
			continue;
		}

		const char *more = cursor->next + strspn(cursor->next, BLANKS);

		if (!*more || starts_word(more, previous, takes_tres))
			break;
		word->loose |= previous != '=' && previous != ',' && *more != ',';
		take_blanks(cursor, &out);
	}
	*out = '\0';
}

static bool scan_word(struct word_cursor *cursor, struct word *word)
{
	const char *after;

	take_blanks(cursor, NULL);
	if (!*cursor->next)
		return false;
	word->at = cursor->at;
	word->key = key_at(cursor->next, &after);
	word->loose = false;
	word->sign = '\0';
	word->has_value = *after == '=' || is_signed_equals(after);
	cursor->next += word->key.length;
	if (word->has_value) {
		take_blanks(cursor, NULL);
		if (*after != '=')
			word->sign = *cursor->next++;
		cursor->next++;
	}
	take_value(cursor, word);
	return true;
}

static const struct key *word_key(const struct word *word, enum line_kind kind)
{
	char name[32];

	if (!word->sign)
		return key_find(word->key, kind);
	snprintf(name, sizeof(name), "%.*s%c", SPAN_ARGS(word->key), word->sign);
	return key_find(span_of(name), kind);
}

static void refuse_unknown(struct draft *draft)
{
	const struct word *word = &draft->word;
	const struct span shown = {word->key.start, word->key.length < 60 ? word->key.length : 60};
	const char *meant = key_suggest(word->key, draft->line.kind);
	const char sign[] = {word->sign, '\0'};

	if (!word->has_value)
		draft_fail(draft, "expected Key=Value, found \"%.*s\"%s", SPAN_ARGS(shown),
		           strchr(";/", shown.start[0]) ? ": a comment starts with #" : "");
	else if (!shown.length)
		draft_fail(draft, "an '=' has no key before it");
	else if (tres_suggest(word->key, 0) || memchr(shown.start, '/', shown.length))
		draft_fail(draft,
		           "unknown key \"%.*s\": a TRES goes in UserCap, with commas between "
		           "several, as in UserCap=cpu=32,mem=64G",
		           SPAN_ARGS(shown));
	else if (meant)
		draft_fail(draft, "unknown key \"%.*s%s\" (did you mean %s?)", SPAN_ARGS(shown),
		           sign, meant);
	else
		draft_fail(draft, "unknown key \"%.*s%s\" (steward.conf(5) lists the keys)",
		           SPAN_ARGS(shown), sign);
}

static void refuse_misplaced(struct draft *draft, bool first)
{
	const struct key *key = draft->key;
	const char *meant = key_equivalent(span_of(key->name), draft->line.kind);
	char lines[128];

	key_list_lines(key, lines, sizeof(lines));
	if (key->place == PLACE_NAME)
		draft_fail(draft, "%s must be the first key of its line%s", key->name,
		           draft->at > draft->line.at ? ": is the \\ above it a mistake?" : "");
	else if (first)
		draft_fail(draft,
		           "%s cannot start a line: it belongs on a line that starts with %s "
		           "(end a line with \\ to continue it)",
		           key->name, lines);
	else if (key_fits(key, LINE_SETTINGS))
		draft_fail(draft,
		           "%s is a setting: it belongs on a line of its own or on a "
		           "ClusterName line",
		           key->name);
	else
		draft_fail(draft,
		           "%s does not belong here, but on a line that starts with %s%s%s%s",
		           key->name, lines, meant ? " (did you mean " : "", meant ? meant : "",
		           meant ? "?)" : "");
}

/* DEFAULT is a keyword only for ClusterName and GroupName. Elsewhere it could be meant as a
 * keyword, or as a name: real sites have an account "default". */
static void check_default(struct draft *draft)
{
	const char *name = draft->rest + strspn(draft->rest, " \n");

	if (draft->line.kind == LINE_PARTITION && strcasecmp(name, "DEFAULT") == 0)
		draft_fail(draft, "PartitionName=DEFAULT: write a line for each partition");
	else if (!draft->key->words && strcmp(name, "DEFAULT") == 0)
		draft_fail(draft,
		           "%s=DEFAULT: values for everyone go on ClusterName=DEFAULT (if "
		           "this is a name, write it in lower case)",
		           draft->key->name);
}

static void read_value(struct draft *draft)
{
	const struct key *key = draft->key;
	bool *is_seen = &draft->keys_seen[key - policy_keys];

	draft->rest = draft->word.value;
	draft->rest_at = draft->at;
	if (key->place == PLACE_NAME)
		check_default(draft);
	if (!draft->word.has_value)
		draft_fail(draft, "%s needs an '=' and a value", key->name);
	else if (!draft->rest[strspn(draft->rest, " \n,")])
		draft_fail(draft, "%s has no value", key->name);
	else if (*is_seen)
		draft_fail(draft, "%s is given twice on this line", key->name);
	else
		key->read(draft);
	*is_seen = true;
	if (key->place == PLACE_NAME && draft->pair_count)
		draft->line.name = draft->pairs[--draft->pair_count].text;
}

/* False if the line's kind is unknown. Its other keys are then checked as far as they can be. */
static bool read_first_word(struct draft *draft)
{
	draft->key = word_key(&draft->word, LINE_SETTINGS);
	if (!draft->key) {
		refuse_unknown(draft);
		return false;
	}
	if (draft->key->place == PLACE_NAME) {
		draft->line.kind = (enum line_kind)(draft->key - policy_keys);
	} else if (draft->key->place == PLACE_CONDITION || !key_fits(draft->key, LINE_SETTINGS)) {
		refuse_misplaced(draft, true);
		return false;
	}
	read_value(draft);
	return true;
}

static void read_later_word(struct draft *draft, bool kind_known)
{
	draft->key = word_key(&draft->word, draft->line.kind);
	if (!draft->key)
		refuse_unknown(draft);
	else if (!kind_known)
		return;
	else if (draft->key->place == PLACE_NAME || !key_fits(draft->key, draft->line.kind))
		refuse_misplaced(draft, false);
	else
		read_value(draft);
}

static void require(struct draft *draft, const char *key_name)
{
	if (!line_pair(&draft->line, key_name))
		draft_fail(draft, "this %s line needs %s", policy_keys[draft->line.kind].name,
		           key_name);
}

static void check_root(struct draft *draft)
{
	for (size_t i = 0; i < draft->pair_count; i++) {
		const struct pair *pair = &draft->pairs[i];

		draft->at = pair->at;
		if (draft->line.kind == LINE_USER && pair->key->read == read_limit &&
		    (key_lists_tres(pair->key) || draft->line.pool) &&
		    pair->kind != QUANTITY_UNLIMITED) {
			draft_fail(draft, "the user root cannot have a cap");
			return;
		}
		if (draft->line.kind == LINE_USER && pair->text &&
		    strcmp(pair->key->name, "Blocked") == 0)
			draft_fail(draft, "the user root cannot be blocked");
		if (draft->line.kind == LINE_ACCOUNT && strcmp(pair->key->name, "Parent") == 0)
			draft_fail(draft, "the account root cannot have a Parent");
	}
}

static void check_pair(struct draft *draft, const struct pair *pair)
{
	const struct line *line = &draft->line;
	const struct key *key = pair->key;
	const bool is_limit = key->place == PLACE_LIMIT;

	draft->at = pair->at;
	if (line->pool && !(is_limit && key_fits(key, LINE_POOL)))
		draft_fail(draft, "%s cannot be set for a pool: give it a line without Pool",
		           key->name);
	else if (is_limit && fields[key->field].placing == PLACING_POOL_ONLY && !line->pool &&
	         line->kind <= LINE_USER)
		draft_fail(draft, "%s holds in a pool only: add Pool", key->name);
	else if (pair_is_allocation(pair) && !line->from)
		draft_fail(draft,
		           "%s has no period: add one, as in %s=5000h/month, or From for one "
		           "allocation",
		           key->name, pair->qualifier);
	else if (line->kind == LINE_QOS && pair->kind > QUANTITY_UNLIMITED)
		draft_fail(draft,
		           "all clusters share a QOS, so %s cannot go by one's nodes: give a plain "
		           "number, and CPUs as cpu=",
		           key->name);
}

static void check_whole(struct draft *draft)
{
	const struct line *line = &draft->line;

	for (size_t i = 0; i < draft->pair_count && !draft->failed; i++)
		check_pair(draft, &draft->pairs[i]);
	draft->at = line->at;
	if (line->pool && !draft->pair_count)
		draft_fail(draft, "Pool says where the line's limits hold, and this line has none");
	if (line->kind == LINE_GROUP || line->kind == LINE_INVESTMENT)
		require(draft, "Account");
	if (line->kind == LINE_INVESTMENT)
		require(draft, "Amount");
	if (line->kind == LINE_USER && line->partitions && !line_pair(line, "DefaultAccount"))
		draft_fail(draft, "Partition on a UserName line only says where DefaultAccount "
		                  "holds, and this line has none");
	if (day_start(line->from) >= day_end(line->until))
		draft_fail(draft, "From=%s is %s Until=%s", day_text(line->from).text,
		           line->from == line->until ? "not before" : "after",
		           day_text(line->until).text);
	if (line->name && strcasecmp(line->name, "root") == 0)
		check_root(draft);
}

/* Gives a user's DefaultAccount one pair for each partition, since each is ranked by itself. */
static void spread_choice(struct draft *draft)
{
	const char *rest = draft->line.partitions;
	size_t index = (size_t)(line_pair(&draft->line, "DefaultAccount") - draft->pairs);
	const struct pair choice = draft->pairs[index];

	for (struct span name; text_next_item(&rest, &name); index = draft->pair_count) {
		if (index == draft->pair_count)
			*ARRAY_ADD(draft->pairs, draft->pair_count) = choice;
		draft->pairs[index].qualifier =
			arena_strndup(&draft->policy->arena, name.start, name.length);
	}
}

static void keep_line(struct draft *draft)
{
	struct policy *policy = draft->policy;

	if (draft->line.kind == LINE_USER && draft->line.partitions)
		spread_choice(draft);

	struct line *line = arena_alloc(&policy->arena, sizeof(*line));
	struct pair *pairs = arena_alloc(&policy->arena, draft->pair_count * sizeof(*pairs));

	for (size_t i = 0; i < draft->pair_count; i++) {
		pairs[i] = draft->pairs[i];
		pairs[i].line = line;
		policy->has_budgets |= pairs[i].key->place == PLACE_BUDGET && pairs[i].qualifier;
	}
	*line = draft->line;
	line->pairs = pairs;
	line->pair_count = (uint32_t)draft->pair_count;
	line->order = policy->line_count;
	if (line->kind == LINE_SETTINGS)
		line->kind = LINE_CLUSTER;
	*ARRAY_ADD(policy->lines, policy->line_count) = line;
}

void draft_line(struct draft *draft, const char *file, const struct scanned_line *scanned)
{
	struct word_cursor cursor = {scanned->text, scanned->at};
	bool kind_known = false;

	draft->line = (struct line){.kind = LINE_SETTINGS, .file = file, .at = scanned->at};
	draft->pair_count = 0;
	memset(draft->keys_seen, 0, sizeof(draft->keys_seen));
	draft->failed = false;
	for (bool first = true; !draft->faults->stopped && scan_word(&cursor, &draft->word);
	     first = false) {
		draft->at = draft->word.at;
		if (first)
			kind_known = read_first_word(draft);
		else
			read_later_word(draft, kind_known);
	}
	draft->line.pairs = draft->pairs;
	draft->line.pair_count = (uint32_t)draft->pair_count;
	/* What is missing from a faulty line may be the very key that was mistyped. */
	if (!draft->failed)
		check_whole(draft);
	if (!draft->failed)
		keep_line(draft);
}
