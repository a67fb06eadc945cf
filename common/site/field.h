/* What fields.def says about each field. */
#ifndef STEWARD_FIELD_H
#define STEWARD_FIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum field {
#define FIELD(id, ...) FIELD_##id,
#include "common/site/fields.def"
	FIELD_COUNT
};

/* In the order of how a site keeps them: as a set, a count, a bool or a text. */
enum field_type {
	TYPE_TRES,
	TYPE_TRES_MINUTES,
	TYPE_JOBS,
	TYPE_MINUTES,
	TYPE_ACCRUING, /* a number of jobs, of which 0 stops none from starting */
	TYPE_SECONDS,
	TYPE_SHARES, /* unset for Slurm's default of 1 */
	TYPE_NUMBER,
	TYPE_YES, /* can be written but not cleared */
	TYPE_QOS,
	TYPE_QOS_LIST, /* see qos_list.h */
	TYPE_ACCOUNT,
	TYPE_USERS, /* sorted names, with commas; in no record of an association */
	TYPE_FLAGS, /* sorted names, with commas */
	TYPE_PREEMPT_MODE,
	TYPE_FACTOR, /* as "%.15g" prints it */
	TYPE_TEXT,
};

#define MEMBER_TRES const struct tres_set *
#define MEMBER_TRES_MINUTES const struct tres_set *
#define MEMBER_JOBS uint32_t
#define MEMBER_MINUTES uint32_t
#define MEMBER_ACCRUING uint32_t
#define MEMBER_SECONDS uint32_t
#define MEMBER_SHARES uint32_t
#define MEMBER_NUMBER uint32_t
#define MEMBER_YES bool
#define MEMBER_QOS const char *
#define MEMBER_QOS_LIST const char *
#define MEMBER_ACCOUNT const char *
#define MEMBER_USERS const char *
#define MEMBER_FLAGS const char *
#define MEMBER_PREEMPT_MODE const char *
#define MEMBER_FACTOR const char *
#define MEMBER_TEXT const char *

enum on_assoc { ASSOC_NO, ASSOC_OWN, ASSOC_INHERITED };
enum on_qos { QOS_NO, QOS_SETTING, QOS_PER_JOB, QOS_PER_USER, QOS_SHARED };

/* IF_##column(...) keeps its arguments unless the column says NO. */
#define IF_NO(...)
#define IF_OWN(...) __VA_ARGS__
#define IF_INHERITED(...) __VA_ARGS__
#define IF_SETTING(...) __VA_ARGS__
#define IF_PER_JOB(...) __VA_ARGS__
#define IF_PER_USER(...) __VA_ARGS__
#define IF_SHARED(...) __VA_ARGS__

/* Which associations get the value of a policy's key. */
enum placing {
	PLACING_NONE,
	PLACING_EACH_USER,    /* every user's below the line's subject */
	PLACING_HANDED_DOWN,  /* the subject's own, from which Slurm hands it down */
	PLACING_OWN_ROW,      /* the subject's own, where it counts all that is below */
	PLACING_EACH_ACCOUNT, /* every account's below the subject that has users */
	PLACING_POOL_ONLY,    /* none: only a QOS has such a field */
};

struct field_info {
	const char *name;
	enum field_type type;
	enum on_assoc on_assoc;
	enum on_qos on_qos;
	size_t in_assoc, in_qos; /* offsets in site_assoc and site_qos */

	/* A policy's limit goes by the field whose row has its key. */
	const char *key;
	enum placing placing;
	enum field placed_in;
};

extern const struct field_info fields[FIELD_COUNT];

static inline bool field_is_tres(enum field field)
{
	return fields[field].type <= TYPE_TRES_MINUTES;
}

static inline bool field_is_text(enum field field)
{
	return fields[field].type > TYPE_YES;
}

static inline bool field_is_inherited(enum field field)
{
	return fields[field].on_assoc == ASSOC_INHERITED;
}

/* Whether a value of 0 keeps jobs from starting. */
static inline bool field_is_ceiling(enum field field)
{
	return fields[field].type <= TYPE_MINUTES && field != FIELD_MIN_TRES_PER_JOB;
}

static inline const char *field_name(enum field field)
{
	return fields[field].name;
}

/* The policy's limit that goes into this field of a user's row, or of an account's. FIELD_COUNT if
 * there is none. */
enum field field_limit_in(enum field placed_in, bool of_user);

/* What stands for "unlimited" where an unset value would be inherited. slurmdbd's columns hold no
 * larger count, and "sacctmgr load" would read a much longer time as 0. */
#define COUNT_LARGEST UINT32_C(0x7fffffff)
#define MINUTES_LARGEST (UINT32_C(9999) * 24 * 60)

static inline uint64_t field_largest(enum field field)
{
	return fields[field].type == TYPE_MINUTES ? MINUTES_LARGEST : COUNT_LARGEST;
}

/* Whether Slurm reads it from a job's own QOS only, and never from a partition's. */
bool field_needs_job_qos(enum field field);

/* The first release that enforces it on a QOS, as site_config has versions; 0 for any. */
uint32_t field_first_release(enum field field);

/* The field that counts each account as this one counts all together, or else the field itself. */
enum field field_per_account(enum field field);

#endif
