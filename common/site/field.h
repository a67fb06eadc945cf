/* What fields.def says about each field. */
#ifndef STEWARD_FIELD_H
#define STEWARD_FIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum field {
#define FIELD(id, ...) FIELD_##id,
#include "common/site/fields.def"
	FIELD_COUNT,
	FIELD_NONE = FIELD_COUNT,
};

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

enum field_storage { STORED_AS_SET, STORED_AS_COUNT, STORED_AS_BOOL, STORED_AS_TEXT };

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
	PLACING_OWN_ASSOC,    /* the subject's own, where it counts all that is below */
	PLACING_EACH_ACCOUNT, /* every account's below the subject that has users */
	PLACING_POOL_ONLY,    /* none: only a QOS has such a field */
};

/* What Slurm compares with a limit. */
enum limit_counts {
	COUNTS_NOTHING, /* the field is no limit */
	COUNTS_RUNNING_JOBS,
	COUNTS_SUBMITTED_JOBS,
	COUNTS_ACCRUING_JOBS, /* waiting jobs that gain priority with age */
	COUNTS_TRES,
	COUNTS_BOOKED_MINUTES, /* TRES times what is left of the time limits of running jobs */
	COUNTS_SPENT_MINUTES,
	COUNTS_SPENT_WALL,
	COUNTS_JOB_TIME,
	COUNTS_JOB_MINUTES,
	COUNTS_JOB_TRES,
	COUNTS_JOB_TRES_PER_NODE,
};

struct counting {
	const char *subject; /* for people; it follows the name of the TRES, if there is one */
	bool is_total;       /* it adds up many jobs */
	bool is_timed;       /* what a job needs of it grows with the job's time limit */
	bool is_budget;      /* what a job took stays counted after the job has ended */
	bool ends_jobs;      /* without "safe", Slurm ends a running job that reaches it */
};

struct limit_info {
	enum limit_counts counts;
	enum field replaces;                   /* or FIELD_NONE */
	const char *assoc_reason, *qos_reason; /* NULL where no job waits for it */
	const char *wording;                   /* "the total"; NULL for a number of jobs */
	const char *of_user;                   /* other words for it on a user's association */
	bool is_minimum;
	bool is_scaled;                        /* on an association, by the LimitFactor of a QOS */
	bool is_per_account;                   /* a QOS counts each account by itself */
	bool is_job_qos_only;                  /* see field_needs_job_qos */
	const struct field_info *each_account; /* see field_per_account */
	const struct field_info *repeats;      /* see field_repeated */
	uint32_t first_release; /* that enforces it, as site_config has versions; 0 for any */
};

struct field_info {
	const char *name;
	enum field_type type;
	enum field_storage storage;
	enum on_assoc on_assoc;
	enum on_qos on_qos;
	size_t in_assoc, in_qos; /* offsets in site_assoc and site_qos */

	/* A policy's limit goes by the field whose row has its key. */
	const char *key;
	enum placing placing;
	enum field placed_in;

	struct limit_info limit;
};

extern const struct field_info fields[FIELD_COUNT];
extern const struct counting countings[];

static inline const char *field_name(enum field field)
{
	return fields[field].name;
}

static inline bool field_is_tres(enum field field)
{
	return fields[field].storage == STORED_AS_SET;
}

static inline bool field_is_text(enum field field)
{
	return fields[field].storage == STORED_AS_TEXT;
}

static inline bool field_is_inherited(enum field field)
{
	return fields[field].on_assoc == ASSOC_INHERITED;
}

static inline enum limit_counts field_counts(enum field field)
{
	return fields[field].limit.counts;
}

static inline const struct counting *field_counting(enum field field)
{
	return &countings[field_counts(field)];
}

static inline bool field_is_limit(enum field field)
{
	return field_counts(field) != COUNTS_NOTHING;
}

/* A number of running or submitted jobs for all users together, such as GrpJobs. */
static inline bool field_is_grp_count(enum field field)
{
	return fields[field].type == TYPE_JOBS && fields[field].on_qos == QOS_SHARED &&
	       !fields[field].limit.is_per_account;
}

/* Whether a value of 0 keeps jobs from starting. */
static inline bool field_is_ceiling(enum field field)
{
	return field_is_limit(field) && field_counts(field) != COUNTS_ACCRUING_JOBS &&
	       !fields[field].limit.is_minimum;
}

/* Whether a allows less than b. AMOUNT_UNSET allows everything, for a minimum too. */
bool field_is_tighter(enum field field, uint64_t a, uint64_t b);

/* The policy's limit that goes into this field of a user's association, or of an account's.
 * FIELD_COUNT if there is none. */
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

static inline uint32_t field_first_release(enum field field)
{
	return fields[field].limit.first_release;
}

/* The field that counts each account as this one counts all together, or else the field itself. */
enum field field_per_account(enum field field);

/* A QOS that counts jobs replaces an association's MaxJobs, so on a user's association steward
 * repeats that number as GrpJobs. Gives the field that this one repeats there, or else the field
 * itself. */
enum field field_repeated(enum field field);

#endif
