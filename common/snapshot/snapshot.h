/* All that the hook knows: one flat block with no pointers, built by the agent and never changed.
 * Rows are made of 32-bit words, so that snapshot_check can walk them by table. */
#ifndef STEWARD_SNAPSHOT_H
#define STEWARD_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define SNAPSHOT_MAGIC UINT32_C(0x5374574c) /* its last byte is the layout's version */
#define SNAPSHOT_MAX_SIZE ((size_t)256 << 20)
#define ROW_NONE UINT32_MAX

typedef uint32_t text_ref; /* an offset into TABLE_TEXT; 0 is "" */

typedef uint64_t wide_amount __attribute__((aligned(4)));
typedef double wide_factor __attribute__((aligned(4)));

struct rows {
	uint32_t first, count;
};

enum snapshot_table {
	TABLE_USERS,
	TABLE_ASSOCS,
	TABLE_PROFILES,
	TABLE_CAPS,
	TABLE_BUDGETS,
	TABLE_EXCEPTIONS,
	TABLE_CHOICES,
	TABLE_ACCOUNTS,
	TABLE_PARTITIONS,
	TABLE_SHAPES,
	TABLE_RESERVATIONS,
	TABLE_QOS,
	TABLE_TRES,
	TABLE_WORDS, /* bit sets, and numbers by TRES */
	TABLE_TEXT,
	TABLE_COUNT,
};

enum user_flag {
	USER_HAS_EXCEPTION = 1 << 0,
	USER_DEFAULT_IS_LOST =
		1 << 1, /* slurmctld has no default account, so a job must name one */
	USER_IS_IN_FALLBACK =
		1
		<< 2, /* FallbackAccount is their only one, and a group line may yet give another */
	USER_AWAITS_EXCEPTION = 1 << 4, /* which may allow more than the partition's QOS does */
	USER_LACKS_WCKEY = 1 << 3,      /* and Slurm requires a wckey */
};

/* TABLE_USERS is a hash table; a free slot has the uid ROW_NONE. */
struct user_row {
	uint32_t uid;
	text_ref name;
	uint32_t default_account; /* or ROW_NONE */
	uint32_t other_default;   /* of a second name for the uid, which Slurm may take instead */
	struct rows assocs;       /* by account name; other users may have the same rows */
	struct rows choices, budgets;
	/* Their primary group when a group line gave their default account, or ROW_NONE. */
	uint32_t gid;
	uint32_t flags;
};

enum closure {
	CLOSURE_NONE,
	CLOSURE_USER_BLOCKED,
	CLOSURE_FIRM,   /* the account is blocked, or the association is being removed */
	CLOSURE_LAPSED, /* a group line may open it again */
};

struct assoc_row {
	uint32_t account;
	uint32_t partition; /* or ROW_NONE */
	uint32_t profile;
	uint32_t closure;    /* enum closure */
	text_ref closed_for; /* a clause for the user */
};

/* What many associations have in common. */
struct profile_row {
	struct rows qos_bits;
	uint32_t default_qos; /* or ROW_NONE */
	struct rows caps, exception_qos;
};

/* An exception: on some partitions, a job in the original goes into the copy. */
struct exception_row {
	uint32_t original, copy;
	uint32_t lowers;          /* some limit of the copy is tighter */
	struct rows own_bits;     /* those partitions */
	struct rows allowed_bits; /* the partitions that a job in the copy may list */
};

/* A limit that one job can break by itself, or that replaces such a limit. */
struct cap_row {
	uint32_t field; /* enum field */
	uint32_t tres_id;
	uint32_t tres; /* its row in TABLE_TRES; any for a limit on jobs or time */
	wide_amount amount;
	text_ref rule;   /* "your cap on c1"; 0 where the policy does not ask for it */
	text_ref source; /* "account physics" */
	text_ref line;   /* FILE:LINE */
};

/* Amounts are TRES-minutes. */
struct budget_row {
	uint32_t account; /* the only one whose jobs it pays for, or ROW_NONE */
	uint32_t tres_id, tres;
	wide_amount left, unspent; /* the second includes what running jobs have booked */
	wide_amount later;         /* granted from the day of renewal */
	uint32_t is_private;       /* the user may not learn what is left */
	text_ref status;           /* "the budget of account physics has ... left until ..." */
	text_ref renewal, line;
};

/* A user's DefaultAccount line. */
struct choice_row {
	text_ref partition; /* "": any */
	text_ref accounts;
};

/* Sorted by name. */
struct account_row {
	text_ref name;
	struct rows caps;    /* the Grp limits of the account and of all above it */
	struct rows budgets; /* likewise */
};

struct tres_row {
	text_ref name;
	uint32_t id;
};

struct memory_row {
	uint32_t amount; /* MiB; 0: all of a node's, or no limit */
	uint32_t per_cpu;
};

enum billing_rule { BILLING_CPUS, BILLING_SUM, BILLING_LARGEST };

struct partition_row {
	text_ref name;
	uint32_t successor; /* where its jobs go: itself, an Alternate, or ROW_NONE */
	uint32_t qos;       /* or ROW_NONE */
	uint32_t exclusive;
	uint32_t is_for_all;                 /* Slurm shows it to everyone, and asks for no group */
	uint32_t max_time, has_default_time; /* minutes; 0 for none */
	uint32_t usual_time;                 /* DefaultTime, else MaxTime, else UINT32_MAX */
	uint32_t may_enlarge_jobs;           /* by MinNodes, or to whole sockets */
	struct rows account_bits, qos_bits;  /* the accounts and QOS that it lets in */
	struct rows grantable_bits;          /* accounts that a group line could give here */
	uint32_t grants_new_accounts;
	text_ref default_accounts;
	struct rows default_qos; /* words: rows of TABLE_QOS, as its DefaultQOS line lists them */
	struct rows shapes;
	struct memory_row default_memory, max_memory;
	uint32_t billing_rule;
	struct rows weights; /* by TRES, the bits of a float */
};

struct shape_row {
	uint32_t count, usable_cpus, threads_per_core, usable_memory;
	struct rows amounts; /* by TRES */
};

struct reservation_row {
	text_ref name;
	uint32_t partition; /* or ROW_NONE */
	struct rows account_bits, qos_bits;
};

struct qos_row {
	text_ref name;
	struct rows caps;
	wide_factor limit_factor; /* 0 if unset */
	wide_factor time_factor;  /* see qos_time_factor */
	uint32_t denies_on_limit;
	uint32_t needs_reservation, for_partitions_only, over_partition_qos;
	uint32_t original;                /* of an exception QOS; else ROW_NONE */
	struct rows cancelled_pause_bits; /* partitions whose QOS would replace its limit of 0 */
};

enum snapshot_flag {
	SNAPSHOT_SHADOW = 1 << 0,
	SNAPSHOT_OFF = 1 << 1,
	SNAPSHOT_ENROLLS = 1 << 2, /* the policy has a group line or a fallback account */
	SNAPSHOT_UNIQUE_CHOICE = 1 << 3,
	SNAPSHOT_NOTIFY = 1 << 4,
	SNAPSHOT_OVERSIZE_PENDS = 1 << 5,
	SNAPSHOT_ENFORCES_ASSOCS = 1 << 6,
	SNAPSHOT_ENFORCES_LIMITS = 1 << 7,
	SNAPSHOT_ENFORCES_QOS = 1 << 8,
	SNAPSHOT_NEEDS_ALL_PARTITIONS = 1 << 9,
	SNAPSHOT_WHOLE_NODES = 1 << 10,
	SNAPSHOT_WHOLE_CORES = 1 << 11,
	SNAPSHOT_ALLOCATES_MEMORY = 1 << 12,
	SNAPSHOT_ROOT_IS_EXEMPT = 1 << 13, /* root may use any reservation */
	SNAPSHOT_HAS_EXCEPTIONS = 1 << 14,
	SNAPSHOT_LISTED_CHOICE = 1 << 15,
	SNAPSHOT_HAS_CANCELLED_PAUSE = 1 << 22,
	SNAPSHOT_NEW_QOS_RESETS_TIME = 1 << 23, /* in an update that names no time limit */
	SNAPSHOT_HAS_QOS_CAPS = 1 << 24,        /* some QOS has a limit that the policy asks for */
	SNAPSHOT_LIMITS_TIME = 1 << 25,     /* the policy has a limit on time or on TRES-minutes */
	SNAPSHOT_HAS_SIBLINGS = 1 << 16,    /* in a federation */
	SNAPSHOT_LACKS_UIDS = 1 << 28,      /* slurmctld could not resolve some user's name */
	SNAPSHOT_CLIENT_IDS = 1 << 29,      /* and learns the missing uids from requests */
	SNAPSHOT_LACKS_DIRECTORY = 1 << 30, /* and the agent's name service has no users */
};

struct snapshot_settings {
	uint32_t flags, min_uid, enroll_timeout;
	uint32_t default_partition; /* or ROW_NONE */
	uint32_t gpu_tres;          /* the row of gres/gpu, or ROW_NONE */
	text_ref cluster, contact;
};

struct snapshot {
	uint64_t checksum; /* of all that follows it */
	uint32_t magic, size;
	struct snapshot_settings settings;
	struct rows tables[TABLE_COUNT]; /* first is an offset in bytes from the start */
};

/* The bytes as a snapshot, or NULL. Once this has passed them, no look-up can leave the block. */
const struct snapshot *snapshot_check(const void *bytes, size_t size, struct error *err);
uint64_t snapshot_checksum(const void *bytes, size_t size);

/* The slot at which the search for uid starts. */
uint32_t snapshot_home_slot(uid_t uid, uint32_t slot_count);

/* Results live as long as the snapshot does. Inline, since one decision makes hundreds of calls. */
static inline size_t snapshot_row_size(enum snapshot_table table)
{
	static const size_t sizes[TABLE_COUNT] = {
		[TABLE_USERS] = sizeof(struct user_row),
		[TABLE_ASSOCS] = sizeof(struct assoc_row),
		[TABLE_PROFILES] = sizeof(struct profile_row),
		[TABLE_CAPS] = sizeof(struct cap_row),
		[TABLE_BUDGETS] = sizeof(struct budget_row),
		[TABLE_EXCEPTIONS] = sizeof(struct exception_row),
		[TABLE_CHOICES] = sizeof(struct choice_row),
		[TABLE_ACCOUNTS] = sizeof(struct account_row),
		[TABLE_PARTITIONS] = sizeof(struct partition_row),
		[TABLE_SHAPES] = sizeof(struct shape_row),
		[TABLE_RESERVATIONS] = sizeof(struct reservation_row),
		[TABLE_QOS] = sizeof(struct qos_row),
		[TABLE_TRES] = sizeof(struct tres_row),
		[TABLE_WORDS] = sizeof(uint32_t),
		[TABLE_TEXT] = 1,
	};

	return sizes[table];
}

static inline const void *snapshot_row(const struct snapshot *snap, enum snapshot_table table,
                                       uint32_t index)
{
	return (const char *)snap + snap->tables[table].first + index * snapshot_row_size(table);
}

static inline uint32_t snapshot_count(const struct snapshot *snap, enum snapshot_table table)
{
	return snap->tables[table].count;
}

static inline const char *snapshot_text(const struct snapshot *snap, text_ref text)
{
	return snapshot_row(snap, TABLE_TEXT, text);
}

static inline bool snapshot_has(const struct snapshot *snap, enum snapshot_flag flag)
{
	return snap->settings.flags & flag;
}

/* 0 past the end. */
static inline uint32_t snapshot_word(const struct snapshot *snap, struct rows words, uint32_t index)
{
	if (index >= words.count)
		return 0;
	return *(const uint32_t *)snapshot_row(snap, TABLE_WORDS, words.first + index);
}

static inline bool snapshot_bit(const struct snapshot *snap, struct rows bits, uint32_t index)
{
	return snapshot_word(snap, bits, index / 32) >> index % 32 & 1;
}

static inline const struct assoc_row *
snapshot_user_assoc(const struct snapshot *snap, const struct user_row *user, uint32_t index)
{
	return snapshot_row(snap, TABLE_ASSOCS, user->assocs.first + index);
}

static inline const struct profile_row *snapshot_profile(const struct snapshot *snap,
                                                         const struct assoc_row *assoc)
{
	return snapshot_row(snap, TABLE_PROFILES, assoc->profile);
}

/* The QOS that an exception QOS copies. Any other, and ROW_NONE, gives itself. */
static inline uint32_t snapshot_original_qos(const struct snapshot *snap, uint32_t qos)
{
	const struct qos_row *row = qos == ROW_NONE ? NULL : snapshot_row(snap, TABLE_QOS, qos);

	return row && row->original != ROW_NONE ? row->original : qos;
}

/* NULL if uid has no association. */
const struct user_row *snapshot_find_user(const struct snapshot *snap, uid_t uid);
/* For the tables whose rows start with a name: accounts, partitions, reservations and QOS. */
uint32_t snapshot_find(const struct snapshot *snap, enum snapshot_table table, struct span name);
const char *snapshot_name(const struct snapshot *snap, enum snapshot_table table, uint32_t index);

#endif
