/* Seeded random policies, held against a plain model of ranks that tries every cluster and day. */
#include <ctype.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "tests/unit/kit.h"
#include "tests/unit/policy_text.h"

enum { ROUNDS = 1500, MAX_LINES = 9, CLUSTERS = 4, DAYS = 7, ACCOUNTS = 3 };
enum subject { EVERY_CLUSTER, CLUSTER_C0, FIRST_ACCOUNT, SUBJECTS = FIRST_ACCOUNT + ACCOUNTS };
enum model_key { KEY_CPU, KEY_MEM, KEY_JOBS, KEY_PARENT, KEYS };

/* Lines name neither the first and last of these, nor the last cluster. */
static const day_t days[DAYS] = {20270129, 20270130, 20270131, 20270201,
                                 20270202, 20270203, 20270204};
static const char *const clusters[CLUSTERS] = {"c0", "c1", "c2", "c3"};
static const char *const accounts[] = {"a0", "a1", "a2", "root"};

struct model_line {
	unsigned subject, cluster_bits, from, until; /* 0 where the line has no such condition */
	unsigned values[KEYS];                       /* likewise; a parent is its index plus 1 */
};

struct model {
	struct model_line lines[MAX_LINES];
	size_t count;
};

static struct model random_model(uint64_t *seed)
{
	struct model model = {.count = 1 + random_below(seed, MAX_LINES)};

	for (struct model_line *line = model.lines; line < model.lines + model.count; line++) {
		line->subject = random_below(seed, SUBJECTS);
		line->cluster_bits = random_below(seed, 2) * random_below(seed, 8);
		line->from = random_below(seed, 2) * random_below(seed, DAYS - 1);
		if (random_below(seed, 3) == 0)
			line->until = line->from + random_below(seed, DAYS - 1 - line->from);
		for (int key = 0; key < KEY_PARENT; key++)
			line->values[key] = random_below(seed, 3);
		if (line->subject >= FIRST_ACCOUNT && random_below(seed, 2))
			line->values[KEY_PARENT] = 1 + random_below(seed, ACCOUNTS + 1);
	}
	return model;
}

/* 0 if the line says nothing about this. */
static unsigned rank_of(const struct model_line *line, unsigned subject, int key, unsigned cluster,
                        unsigned day)
{
	if (line->subject != subject || !line->values[key] || day < line->from ||
	    (line->until && day > line->until) ||
	    (line->cluster_bits && !(line->cluster_bits >> cluster & 1)))
		return 0;
	if (line->from || line->until)
		return line->cluster_bits ? 4 : 3;
	return line->cluster_bits ? 2 : 1;
}

static unsigned value_of(const struct model *model, unsigned subject, int key, unsigned cluster,
                         unsigned day)
{
	for (unsigned rank = 4; rank; rank--)
		for (size_t i = 0; i < model->count; i++)
			if (rank_of(&model->lines[i], subject, key, cluster, day) == rank)
				return model->lines[i].values[key];
	return 0;
}

static bool lines_disagree(const struct model_line *a, const struct model_line *b, unsigned cluster,
                           unsigned day)
{
	for (int key = 0; key < KEYS; key++) {
		const unsigned rank = rank_of(a, a->subject, key, cluster, day);

		if (rank && rank == rank_of(b, a->subject, key, cluster, day) &&
		    a->values[key] != b->values[key])
			return true;
	}
	return false;
}

static bool has_conflict(const struct model *model, unsigned cluster, unsigned day)
{
	for (size_t i = 0; i < model->count; i++)
		for (size_t j = 0; j < i; j++)
			if (lines_disagree(&model->lines[i], &model->lines[j], cluster, day))
				return true;
	return false;
}

static bool has_cycle(const struct model *model, unsigned cluster, unsigned day)
{
	for (unsigned start = 1; start <= ACCOUNTS; start++) {
		unsigned account = start;

		for (int step = 0; account && step <= ACCOUNTS; step++)
			account = value_of(model, FIRST_ACCOUNT + account - 1, KEY_PARENT, cluster,
			                   day);
		if (account)
			return true;
	}
	return false;
}

static bool anywhere(const struct model *model,
                     bool (*has)(const struct model *, unsigned, unsigned))
{
	for (unsigned i = 0; i < CLUSTERS * DAYS; i++)
		if (has(model, i / DAYS, i % DAYS))
			return true;
	return false;
}

static void write_line(FILE *out, const struct model_line *line)
{
	const unsigned *values = line->values;
	const char *separator = " Cluster=";

	if (line->subject >= FIRST_ACCOUNT)
		fprintf(out, "AccountName=%s", accounts[line->subject - FIRST_ACCOUNT]);
	else
		fprintf(out, "ClusterName=%s", line->subject == CLUSTER_C0 ? "c0" : "DEFAULT");
	if (line->until)
		fprintf(out, " Until=%s", day_text(days[line->until]).text);
	if (values[KEY_CPU])
		fprintf(out, " UserCap=cpu=%u", values[KEY_CPU]);
	if (values[KEY_MEM])
		fprintf(out, "%smem=%uM", values[KEY_CPU] ? "," : " UserCap=", values[KEY_MEM]);
	for (unsigned i = 0; i < CLUSTERS; i++) {
		if (line->cluster_bits >> i & 1) {
			fprintf(out, "%s%s", separator, clusters[i]);
			separator = ",";
		}
	}
	if (values[KEY_JOBS])
		fprintf(out, " MaxJobsPerUser=%u", values[KEY_JOBS]);
	if (values[KEY_PARENT])
		fprintf(out, " Parent=%s", accounts[values[KEY_PARENT] - 1]);
	if (line->from)
		fprintf(out, " From=%s", day_text(days[line->from]).text);
	fputc('\n', out);
}

static char *text_of(const struct model *model)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	for (size_t i = 0; i < model->count; i++)
		write_line(out, &model->lines[i]);
	fclose(out);
	return text;
}

static uint64_t value_in(const struct rules *rules, int key)
{
	if (!rules)
		return 0;
	if (key == KEY_JOBS)
		return rules_limit(rules, FIELD_MAX_JOBS_PER_USER, NULL)->number;
	for (size_t i = 0; key == KEY_PARENT && rules->parent.text && i <= ACCOUNTS; i++)
		if (strcmp(rules->parent.text, accounts[i]) == 0)
			return i + 1;
	return key == KEY_PARENT
	               ? 0
	               : rules_limit(rules, FIELD_MAX_TRES_PER_USER, key == KEY_CPU ? "cpu" : "mem")
	                         ->number;
}

static void assert_view_follows(const struct model *model, const struct policy *policy,
                                unsigned cluster, unsigned day)
{
	struct view *view = view_create(policy, clusters[cluster], days[day]);

	for (int key = 0; key < KEYS; key++) {
		const unsigned own = cluster ? 0 : value_of(model, CLUSTER_C0, key, cluster, day);

		assert_int_equal(value_in(&view->cluster, key),
		                 own ? own : value_of(model, EVERY_CLUSTER, key, cluster, day));
		for (unsigned i = 0; i < ACCOUNTS; i++)
			assert_int_equal(value_in(rules_find(&view->accounts, accounts[i]), key),
			                 value_of(model, FIRST_ACCOUNT + i, key, cluster, day));
	}
	view_destroy(view);
}

static void errors_and_views_follow_the_model(void **state)
{
	size_t conflicts = 0, cycles = 0, valid = 0;
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 4 * ROUNDS; round++) {
		const struct model model = random_model(&seed);
		const bool conflict = anywhere(&model, has_conflict);
		char *text = text_of(&model);

		if (conflict || anywhere(&model, has_cycle)) {
			char *errors = text_to_errors(text);

			assert_int_equal(strstr(errors, "disagrees") != NULL, conflict);
			assert_true(conflict || strstr(errors, "cycle"));
			++*(conflict ? &conflicts : &cycles);
			free(errors);
		} else {
			struct policy *policy = text_to_policy(text);

			for (unsigned i = 0; i < CLUSTERS * DAYS; i++)
				assert_view_follows(&model, policy, i / DAYS, i % DAYS);
			policy_destroy(policy);
			valid++;
		}
		free(text);
	}
	assert_true(conflicts > 500 && cycles > 500 && valid > 500);
}

/* Lines of the kinds that the model leaves out. */
static const char other_lines[] =
	"GroupName=DEFAULT Account=%g Partition=1,2 Parent=a0 Cluster=c1,c2\n"
	"UserName=7 Partition=1,2 DefaultAccount=a0,a1 QOS+=x,y QOS-=z UserFairshare=parent\n"
	"UserName=7 UserCap=core=4,gres/gpu:a100=12.5%,mem=1.5G,node=unlimited\n"
	"PartitionName=1 DefaultAccount=%a-x,a2 GrpSubmitJobs=1024/node From=2027-02-01\n"
	"PoolName=5 Partition=3,4 UserCap=cpu=50% MaxWall=1d12h GrpTRESMins=cpu=9h\n"
	"AccountName=a2 Pool=5 MaxJobsPerUser=3 MinTRESPerJob=cpu=2 Until=2027-02-02\n"
	"QOSName=x Priority=5 Flags=DenyOnLimit,NoDecay MaxTRESPerUser=mem=1G UsageFactor=0.5\n"
	"InvestmentName=9 Account=a1 Amount=30K Until=2027-01-31\n"
	"Mode=shadow CapScope=user Notify=yes EnrollTimeout=2min FallbackAccount=a2 Port=6820\n";

static void assert_rewriting_keeps_views(char *(*rewrite)(const char *text, uint64_t *seed))
{
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		const struct model model = random_model(&seed);

		if (anywhere(&model, has_conflict) || anywhere(&model, has_cycle))
			continue;

		char *lines = text_of(&model), *text = must_format("%s%s", other_lines, lines);
		char *rewritten = rewrite(text, &seed);
		struct policy *before = text_to_policy(text), *after = text_to_policy(rewritten);

		for (unsigned i = 0; i < CLUSTERS * DAYS; i++) {
			char *expected = view_to_text(before, clusters[i / DAYS], days[i % DAYS]);
			char *actual = view_to_text(after, clusters[i / DAYS], days[i % DAYS]);

			assert_string_equal(actual, expected);
			free(expected);
			free(actual);
		}
		policy_destroy(before);
		policy_destroy(after);
		free(rewritten);
		free(text);
		free(lines);
	}
}

static char *normalized(const char *text, uint64_t *seed)
{
	struct policy *policy = text_to_policy(text);
	char *printed = policy_to_text(policy);

	(void)seed;
	policy_destroy(policy);
	return printed;
}

static char *dirtied(const char *text, uint64_t *seed)
{
	static const char *const blanks[] = {" ", "\t", "  \t ", " \\\n", "\\ # x=\"\r\n\t"};
	static const char *const ends[] = {"\n", "\r\n", " \r\n\r\n", "# x\n", "\n\t# \\\n"};
	char *dirty = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&dirty, &size));

	fputs(random_below(seed, 2) ? "\xef\xbb\xbf" : "", out);
	for (const char *c = text; *c; c++) {
		const bool roomy = (*c == '=' || *c == ',') && random_below(seed, 2);

		if (*c == ' ' || (roomy && random_below(seed, 2)))
			fputs(blanks[random_below(seed, COUNT_OF(blanks))], out);
		if (*c == '\n' && (c[1] || random_below(seed, 2)))
			fputs(ends[random_below(seed, COUNT_OF(ends))], out);
		else if (*c != '\n' && *c != ' ')
			fputc(random_below(seed, 2) ? toupper(*c) : tolower(*c), out);
		if (roomy)
			fputs(blanks[random_below(seed, COUNT_OF(blanks))], out);
	}
	fclose(out);
	return dirty;
}

static void a_printed_policy_gives_the_same_views(void **state)
{
	(void)state;
	assert_rewriting_keeps_views(normalized);
}

static void a_dirty_policy_gives_the_same_views(void **state)
{
	(void)state;
	assert_rewriting_keeps_views(dirtied);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_and_views_follow_the_model),
		cmocka_unit_test(a_printed_policy_gives_the_same_views),
		cmocka_unit_test(a_dirty_policy_gives_the_same_views),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
