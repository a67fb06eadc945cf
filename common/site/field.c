#include "common/site/field.h"

#include "common/site/site.h"

#define NO_KEY
#define KEY(name, how, where) .key = (name), .placing = PLACING_##how, .placed_in = FIELD_##where

const struct field_info fields[FIELD_COUNT] = {
/* NOLINTBEGIN(bugprone-macro-parentheses): policy is a list of initializers */
#define FIELD(id, name, type, member, slurm, assoc, qos, policy)                                   \
	{name, TYPE_##type, ASSOC_##assoc, QOS_##qos,                                              \
	 IF_##assoc(.in_assoc = offsetof(struct site_assoc, member), )                             \
	         IF_##qos(.in_qos = offsetof(struct site_qos, member), ) policy},
/* NOLINTEND(bugprone-macro-parentheses) */
#include "common/site/fields.def"
};

enum field field_limit_in(enum field placed_in, bool of_user)
{
	const enum placing other = of_user ? PLACING_EACH_USER : PLACING_OWN_ROW;
	enum field field = 0;

	while (field < FIELD_COUNT &&
	       (fields[field].placed_in != placed_in ||
	        (fields[field].placing != PLACING_HANDED_DOWN && fields[field].placing != other)))
		field++;
	return field;
}

bool field_needs_job_qos(enum field field)
{
	return fields[field].on_qos == QOS_SETTING || fields[field].type == TYPE_ACCRUING ||
	       field == FIELD_MIN_PRIO_THRESHOLD || field == FIELD_PREEMPT_EXEMPT_TIME;
}

uint32_t field_first_release(enum field field)
{
	return field == FIELD_MAX_TRES_RUN_MINS_PER_USER ||
	                       field == FIELD_MAX_TRES_RUN_MINS_PER_ACCOUNT
	               ? 2405
	               : 0;
}

enum field field_per_account(enum field field)
{
	switch (field) {
	case FIELD_GRP_TRES:
		return FIELD_MAX_TRES_PER_ACCOUNT;
	case FIELD_GRP_JOBS:
		return FIELD_MAX_JOBS_PER_ACCOUNT;
	case FIELD_GRP_SUBMIT_JOBS:
		return FIELD_MAX_SUBMIT_JOBS_PER_ACCOUNT;
	default:
		return field;
	}
}
