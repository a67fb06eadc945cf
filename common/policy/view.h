/* What a policy says about one cluster on one day. Lines for other clusters and dates are gone,
 * and those about the same thing are merged by rank. A view never changes, and must not outlive
 * its policy. Account, QOS and TRES names are in lower case; the rest are as they were typed. */
#ifndef STEWARD_VIEW_H
#define STEWARD_VIEW_H

#include <stdint.h>
#include <time.h>

#include "common/policy/policy.h"
#include "common/site/field.h"

/* A local date as the number YYYYMMDD, and in its upper half perhaps a time of that day. 0 is no
 * date. Those with a time are compared by day_start and day_end. */
typedef uint64_t day_t;
day_t day_of(time_t moment);
day_t minute_of(time_t moment); /* with the time */
day_t day_at(day_t day, unsigned hour, unsigned minute);
/* Numbers that compare like times: when a From begins, and when an Until ends. Until with a date
 * alone lasts through that day. No date means always. */
uint64_t day_start(day_t day);
uint64_t day_end(day_t day);
bool day_exists(day_t day);
day_t day_after(day_t day);

/* The next day or time at which a line of the policy, which may be NULL, starts or stops. Or 0. */
day_t policy_next_change(const struct policy *policy, day_t now);

struct day_text {
	char text[32]; /* "2027-01-31" or "2027-01-31T17:00" */
};
struct day_text day_text(day_t day);

/* Whom a line is about, from the widest to the nearest. Any line but an AccountName or UserName
 * line is at LEVEL_CLUSTER. */
enum level { LEVEL_CLUSTER, LEVEL_ACCOUNT, LEVEL_USER };

/* The line behind a value. file is NULL where the policy says nothing. */
struct origin {
	const char *file;
	unsigned line;
	const char *subject; /* for messages: "account physics", "cluster c1", "every cluster" */
	day_t from, until;
	enum level level;
	const char *name; /* of its account or user */
	const char *pool; /* unless NULL, the value holds in that pool */
};

enum quantity_kind {
	QUANTITY_UNSET,
	QUANTITY_NUMBER, /* memory is in MiB */
	QUANTITY_UNLIMITED,
	QUANTITY_PERCENT, /* caps: number is in hundredths of a percent of the cluster */
	QUANTITY_CORES,   /* caps: core=N, which stands as a cap on "cpu" */
	QUANTITY_PER_CPU, /* job counts */
	QUANTITY_PER_CORE,
	QUANTITY_PER_NODE,
	QUANTITY_PARENT, /* fairshare */
};

struct text_rule {
	const char *text; /* NULL if unset; a list has commas and no spaces */
	struct origin origin;
};

/* A value as a line of the policy has it. common/policy/inheritance.h puts it in Slurm's units. */
struct limit_rule {
	enum field field; /* the one whose entry in fields.def has the key */
	const char *tres; /* "cpu", "mem", "gres/gpu:a100"; NULL unless the field lists TRES */
	enum quantity_kind kind;
	uint64_t number;
	const char *text; /* in place of those two, for a QOS's field that is text */
	struct origin origin;
};

struct choice_rule {
	const char *partition; /* NULL: any that has no rule of its own */
	struct text_rule accounts;
};

/* All that the policy sets on one cluster, account, user, partition, pool or QOS. */
struct rules {
	const char *name;
	struct origin origin; /* its first line */

	const struct limit_rule *limits;
	size_t limit_count;
	const struct limit_rule *pool_limits; /* account, user: from lines with Pool= */
	size_t pool_limit_count;
	struct text_rule partitions; /* pool */

	struct limit_rule fairshare; /* account */
	struct text_rule parent, description, organization, coordinators;
	struct text_rule default_qos;                 /* account, user; a list on a partition */
	struct text_rule qos, qos_added, qos_removed; /* account, user */
	struct limit_rule adopt;                      /* likewise; 0 or 1 */
	struct text_rule blocked;                     /* likewise; the reason */

	struct text_rule default_accounts; /* partition; may hold %a */
	const struct choice_rule *choices; /* user */
	size_t choice_count;
};

struct group_rule {
	const char *group;     /* NULL for DEFAULT */
	const char *account;   /* may hold %g */
	const char *partition; /* or NULL. A line that names several gives one rule each. */
	const char *parent;    /* or NULL */
	struct origin origin;
};

struct investment {
	const char *name, *account;
	uint64_t amount;
	struct origin origin;
};

enum mode { MODE_ENFORCE, MODE_SHADOW, MODE_OFF };
enum account_choice { ACCOUNT_CHOICE_ANY, ACCOUNT_CHOICE_UNIQUE, ACCOUNT_CHOICE_LISTED };
enum cap_scope { CAP_SCOPE_ASSOCIATION, CAP_SCOPE_USER };
enum cap_qos { CAP_QOS_NO, CAP_QOS_YES, CAP_QOS_IF_NEEDED }; /* the last is the default */
enum lapsed { LAPSED_CLOSE, LAPSED_REPORT };
enum oversize { OVERSIZE_REJECT, OVERSIZE_PEND };

/* With the defaults filled in. */
struct settings {
	enum mode mode;
	enum account_choice account_choice;
	enum cap_scope cap_scope;
	enum cap_qos cap_qos;
	enum oversize oversize;
	enum lapsed lapsed;
	uint32_t lapse_after; /* seconds */
	bool notify;
	uint32_t min_uid, enroll_timeout; /* seconds */
	uint64_t amount_per_share;
	uint16_t port; /* 0: off */
	struct text_rule allow_groups, deny_users, fallback_account, contact;
};

/* Sorted by name, ignoring letter case. */
struct rules_list {
	const struct rules *items;
	size_t count;
};

struct view {
	const struct policy *policy; /* may be NULL */
	day_t day;
	struct settings settings;
	struct rules cluster; /* this cluster's lines over ClusterName=DEFAULT's */
	struct rules_list accounts, users, partitions, pools, qos;
	const struct group_rule *groups; /* in the file's order */
	size_t group_count;
	const struct group_rule *ended_groups; /* those whose Until has passed */
	size_t ended_group_count;
	const struct investment *investments; /* those in service */
	size_t investment_count;
	bool has_investments; /* on this cluster, in service or not */
};

/* A NULL policy gives the defaults and no rules. Cannot fail: loading finds lines that would
 * disagree on any cluster or day. */
struct view *view_create(const struct policy *policy, const char *cluster, day_t day);
void view_destroy(struct view *view);

/* Whether the lines that held when the view was made, and no others, hold at that time. */
bool view_is_current(const struct view *view, day_t now);

/* Whether an AccountName line about it has this Until, be it past or not. */
bool view_has_account_line(const struct view *view, const char *account, day_t until);

/* Ignores letter case. NULL if the policy says nothing about name. */
const struct rules *rules_find(const struct rules_list *list, const char *name);

/* Never NULL, but QUANTITY_UNSET where rules, which may be NULL, do not have it. A NULL tres finds
 * the first of any. */
const struct limit_rule *rules_limit(const struct rules *rules, enum field field, const char *tres);

/* Whether the cluster's rules, an account's or a user's have it. */
bool view_has_limit(const struct view *view, enum field field, const char *tres);

/* Whether the test holds for the cluster's rules, an account's or a user's. */
bool view_any_rules(const struct view *view, bool (*test)(const struct rules *));
bool view_has_qos_lists(const struct view *view);

/* Adopt=no. rules may be NULL. */
bool rules_forbid_adoption(const struct rules *rules);

/* As a policy spells it. */
const char *mode_name(enum mode mode);

#endif
