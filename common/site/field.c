#include "common/site/field.h"

#include "common/site/site.h"

#define NO_KEY
#define KEY(name, how, where) .key = (name), .placing = PLACING_##how, .placed_in = FIELD_##where
#define NO_LIMIT .replaces = FIELD_NONE
#define JOB_QOS_ONLY NO_LIMIT, .is_job_qos_only = true
#define LIMIT(counts, replaces, ...)                                                               \
	COUNTS_##counts, FIELD_##replaces, __VA_ARGS__,                                            \
		.is_job_qos_only = COUNTS_##counts == COUNTS_ACCRUING_JOBS
#define EACH_ACCOUNT(id) .each_account = (&fields[FIELD_##id])
#define REPEATS(id) .repeats = (&fields[FIELD_##id])
/* clang-format off */
#define STORAGE(type) _Generic((MEMBER_##type)0, const struct tres_set *: STORED_AS_SET, \
	uint32_t: STORED_AS_COUNT, bool: STORED_AS_BOOL, const char *: STORED_AS_TEXT)
/* clang-format on */

const struct field_info fields[FIELD_COUNT] = {
/* NOLINTBEGIN(bugprone-macro-parentheses): policy and test are lists of initializers */
#define FIELD(id, name, type, member, slurm, assoc, qos, policy, test)                             \
	{name,                                                                                     \
	 TYPE_##type,                                                                              \
	 STORAGE(type),                                                                            \
	 ASSOC_##assoc,                                                                            \
	 QOS_##qos,                                                                                \
	 .limit = {test},                                                                          \
	 IF_##assoc(.in_assoc = offsetof(struct site_assoc, member), )                             \
	         IF_##qos(.in_qos = offsetof(struct site_qos, member), ) policy},
/* NOLINTEND(bugprone-macro-parentheses) */
#include "common/site/fields.def"
};

/* clang-format off */
const struct counting countings[] = {
	[COUNTS_NOTHING]           = {.subject = ""},
	[COUNTS_RUNNING_JOBS]      = {"running jobs", .is_total = true},
	[COUNTS_SUBMITTED_JOBS]    = {"submitted jobs", .is_total = true},
	[COUNTS_ACCRUING_JOBS]     = {"jobs that gain priority with age", .is_total = true},
	[COUNTS_TRES]              = {"", .is_total = true},
	[COUNTS_BOOKED_MINUTES]    = {" minutes booked by running jobs", .is_total = true, .is_timed = true},
	[COUNTS_SPENT_MINUTES]     = {" minutes spent", .is_total = true, .is_timed = true, .is_budget = true, .ends_jobs = true},
	[COUNTS_SPENT_WALL]        = {"wall time spent", .is_total = true, .is_timed = true, .is_budget = true, .ends_jobs = true},
	[COUNTS_JOB_TIME]          = {"a job's time", .is_timed = true},
	[COUNTS_JOB_MINUTES]       = {" minutes for one job", .is_timed = true, .ends_jobs = true},
	[COUNTS_JOB_TRES]          = {" for one job", .is_total = false},
	[COUNTS_JOB_TRES_PER_NODE] = {" for one job on each node", .is_total = false},
};
/* clang-format on */

bool field_is_tighter(enum field field, uint64_t a, uint64_t b)
{
	if (a == AMOUNT_UNSET || b == AMOUNT_UNSET)
		return a != AMOUNT_UNSET;
	return fields[field].limit.is_minimum ? a > b : a < b;
}

enum field field_limit_in(enum field placed_in, bool of_user)
{
	const enum placing other = of_user ? PLACING_EACH_USER : PLACING_OWN_ASSOC;
	enum field field = 0;

	while (field < FIELD_COUNT &&
	       (fields[field].placed_in != placed_in ||
	        (fields[field].placing != PLACING_HANDED_DOWN && fields[field].placing != other)))
		field++;
	return field;
}

bool field_needs_job_qos(enum field field)
{
	return fields[field].on_qos == QOS_SETTING || fields[field].limit.is_job_qos_only;
}

enum field field_per_account(enum field field)
{
	return fields[field].limit.each_account ? fields[field].limit.each_account - fields : field;
}

enum field field_repeated(enum field field)
{
	return fields[field].limit.repeats ? fields[field].limit.repeats - fields : field;
}
