/* The values of limits, and among them lists of TRES=amount. */
#include <string.h>
#include <strings.h>

#include "common/policy/values.h"

/* Far below Slurm's reserved values, and exact as a JSON number. */
#define MAX_CAP UINT64_C(1000000000000000)

static const char plain_tres[] = "cpu,core,mem,node,billing,energy,vmem,pages";
static const char tres_families[] = "gres,license,bb,fs,ic";

const char *tres_suggest(struct span name, size_t most_edits)
{
	static const struct {
		const char *typed, *meant;
	} guesses[] = {
		{"gpu", "gres/gpu"},    {"gpus", "gres/gpu"}, {"gres/gpu", "gres/gpu"},
		{"cpu", "cpu"},         {"core", "core"},     {"mem", "mem"},
		{"memory", "mem"},      {"ram", "mem"},       {"node", "node"},
		{"billing", "billing"}, {"cpus", "cpu"},      {"cores", "core"},
	};

	for (size_t edits = 0; edits <= most_edits; edits++)
		for (size_t i = 0; i < COUNT_OF(guesses); i++)
			if (spelling_distance(name, span_of(guesses[i].typed)) == edits)
				return guesses[i].meant;
	return NULL;
}

static bool is_tres(const char *name)
{
	const char *slash = strchr(name, '/'), *rest = tres_families;

	if (!slash)
		return text_list_has(plain_tres, name);
	if (!slash[1] || slash[1] == ':' || strchr(name, ' ') || name[strlen(name) - 1] == ':')
		return false;
	for (struct span family; text_next_item(&rest, &family);)
		if (name + family.length == slash &&
		    strncmp(name, family.start, family.length) == 0)
			return true;
	return false;
}

static bool check_tres(struct draft *draft, const char *name)
{
	for (const char *c = name; *c; c++)
		if (scan_lookalike(c))
			return draft_refuse(draft, "the name has %s", scan_lookalike(c));
	if (is_tres(name))
		return true;

	const char *meant = tres_suggest(span_of(name), 1);

	if (meant)
		return draft_refuse(draft, "unknown TRES \"%.60s\" (did you mean %s?)", name,
		                    meant);
	return draft_refuse(draft,
	                    "unknown TRES \"%.60s\": expected cpu, core, mem, node, billing, "
	                    "or a name such as gres/gpu, gres/gpu:a100 or license/NAME",
	                    name);
}

static struct pair *add_percentage(struct draft *draft, const struct decimal *decimal)
{
	const uint64_t hundredths = decimal->whole * 100 + decimal->millionths / 10000;

	if (decimal->fraction_digits > 2)
		draft_refuse(draft, "a percentage can have at most two decimals");
	else if (decimal->whole > 100 || hundredths > 10000)
		draft_refuse(draft, "a percentage can be at most 100%%");
	else if (!hundredths)
		draft_refuse(draft, "a percentage never comes to less than 1: for none, write 0");
	else
		return draft_add(draft, QUANTITY_PERCENT, hundredths);
	return NULL;
}

/* In MiB, which is also the unit of a bare number. */
static struct pair *add_memory(struct draft *draft, const struct decimal *decimal)
{
	static const char units[] = "kmgtp";
	const char *unit = strchr(units, *decimal->unit ? *decimal->unit | ('a' - 'A') : 'm');
	uint64_t size = 0;

	if (!unit ||
	    (*decimal->unit && decimal->unit[1] && !text_list_has("b,ib", decimal->unit + 1))) {
		draft_refuse(draft, "unknown unit: expected K, M, G, T or P");
		return NULL;
	}

	const uint64_t factor = *unit == 'k' ? 1 : UINT64_C(1) << 10 * (unit - units - 1);

	if ((factor == 1 && !decimal_whole(draft, decimal, MAX_CAP)) ||
	    !decimal_scale(draft, decimal, factor, MAX_CAP, &size))
		return NULL;
	return draft_add(draft, QUANTITY_NUMBER, *unit == 'k' ? (size + 1023) / 1024 : size);
}

/* TRES-minutes. Memory may have a size's unit too, as it may in sacctmgr. */
static struct pair *add_minutes(struct draft *draft, const char *tres,
                                const struct decimal *decimal)
{
	const bool is_m = strcasecmp(decimal->unit, "m") == 0; /* minutes, or millions? */
	const uint64_t unit = *decimal->unit ? time_unit(span_of(decimal->unit)) / 60 : 1;
	uint64_t minutes = 0;

	if ((!unit || is_m) && strcmp(tres, "mem") == 0)
		return add_memory(draft, decimal);
	if (!unit || is_m) {
		draft_refuse(draft, "expected minutes, or a time such as 90min, 5000h or 21d");
		return NULL;
	}
	if (((unit == 1 || decimal->fraction_digits >= 3) &&
	     !decimal_whole(draft, decimal, MAX_CAP)) ||
	    !decimal_scale(draft, decimal, unit, MAX_CAP, &minutes))
		return NULL;
	return draft_add(draft, strcmp(tres, "core") == 0 ? QUANTITY_CORES : QUANTITY_NUMBER,
	                 minutes);
}

static struct pair *add_amount(struct draft *draft, const char *tres, const char *text)
{
	static const char expected[] = "a number, a percentage or unlimited";
	const uint64_t most = text_list_has("cpu,core,node", tres) ? MAX_COUNT : MAX_CAP;
	struct decimal decimal;

	if (is_unlimited(text))
		return draft_add(draft, QUANTITY_UNLIMITED, 0);
	if (!decimal_read(draft, text, expected, &decimal))
		return NULL;
	if (fields[draft->key->field].type == TYPE_TRES_MINUTES)
		return add_minutes(draft, tres, &decimal);
	if (strcmp(decimal.unit, "%") == 0)
		return add_percentage(draft, &decimal);
	if (strcmp(tres, "mem") == 0 || strncmp(tres, "bb/", 3) == 0)
		return add_memory(draft, &decimal);
	if (*decimal.unit) {
		draft_refuse(draft, "expected %s", expected);
		return NULL;
	}
	if (!decimal_whole(draft, &decimal, most))
		return NULL;
	return draft_add(draft, strcmp(tres, "core") == 0 ? QUANTITY_CORES : QUANTITY_NUMBER,
	                 decimal.whole);
}

/* TRES-minutes, and perhaps "/month". */
static struct pair *add_budget(struct draft *draft, const char *tres, const char *text)
{
	const char *slash = text + strcspn(text, "/");
	const char *typed = slash + strspn(slash, "/ ");
	enum period period = *slash ? PERIOD_YEAR : PERIOD_NONE;

	while (period != PERIOD_NONE && strcasecmp(typed, period_name(period)) != 0)
		period--;
	if (*slash && period == PERIOD_NONE) {
		draft_refuse(draft,
		             "unknown period: expected /week, /2w, /month, /quarter or /year");
		return NULL;
	}
	if (strcmp(tres, "core") == 0) {
		draft_refuse(draft, "Slurm charges CPUs: give the budget as cpu=");
		return NULL;
	}
	while (slash > text && slash[-1] == ' ')
		slash--;

	struct pair *pair = add_amount(
		draft, tres, arena_strndup(&draft->policy->arena, text, (size_t)(slash - text)));

	if (pair)
		pair->period = period;
	return pair;
}

static void refuse_bare(struct draft *draft, const char *item, bool first)
{
	if (!first && *item >= '0' && *item <= '9')
		draft_refuse(draft, "a comma starts the next TRES: write numbers without one, and "
		                    "decimals with a point");
	else
		draft_refuse(draft, "expected TRES=amount, such as cpu=32 or cpu=unlimited");
}

static void add_cap(struct draft *draft, const char *item, const char *equals)
{
	char tres[MAX_NAME_BYTES + 1];
	size_t length = (size_t)(equals - item);

	while (length && item[length - 1] == ' ')
		length--;
	if (length > MAX_NAME_BYTES) {
		draft_refuse(draft, "a name can have at most %d bytes", MAX_NAME_BYTES);
		return;
	}
	*(char *)mempcpy(tres, item, length) = '\0';
	text_lower(tres);
	if (!check_tres(draft, tres))
		return;

	const char *amount = equals + 1 + strspn(equals + 1, " ");
	struct pair *pair = draft->key->place == PLACE_BUDGET ? add_budget(draft, tres, amount)
	                                                      : add_amount(draft, tres, amount);

	if (pair)
		pair->qualifier = text_list_has("cpu,core", tres)
		                          ? "cpu"
		                          : arena_strdup(&draft->policy->arena, tres);
}

static void read_caps(struct draft *draft)
{
	bool first = true;

	for (const char *item; (item = draft_take(draft, ",")); first = false) {
		const char *equals = strchr(item, '=');

		if (!equals)
			refuse_bare(draft, item, first);
		else if (strchr(equals + 1, '='))
			draft_refuse(draft, "put a comma between one TRES and the next");
		else
			add_cap(draft, item, equals);
	}
}

void read_limit(struct draft *draft)
{
	static void (*const readers[])(struct draft *) = {
		[TYPE_TRES] = read_caps,          [TYPE_TRES_MINUTES] = read_caps,
		[TYPE_JOBS] = read_job_count,     [TYPE_ACCRUING] = read_job_count,
		[TYPE_MINUTES] = read_time,       [TYPE_SECONDS] = read_time,
		[TYPE_SHARES] = read_fairshare,   [TYPE_NUMBER] = read_plain_count,
		[TYPE_QOS_LIST] = read_qos_list,  [TYPE_FLAGS] = read_flags,
		[TYPE_PREEMPT_MODE] = read_flags, [TYPE_FACTOR] = read_factor,
		[TYPE_TEXT] = read_text,
	};

	readers[fields[draft->key->field].type](draft);
}
