/* What Slurm has on one cluster, as plain data. tools/slurm fills it in; everything else reads
 * it, and tests build it by hand. Its strings and sets are interned, and live as long as it does.
 */
#ifndef STEWARD_SITE_H
#define STEWARD_SITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/map.h"
#include "common/base/memory.h"
#include "common/base/names.h"
#include "common/site/field.h"
#include "common/site/tres.h"

#define COUNT_UNSET UINT32_MAX
#define SHARES_PARENT UINT32_C(0x7fffffff)
#define UID_UNKNOWN ((uid_t)-1)

/* Slurm gives uid 99 to whoever it cannot identify; the other is the kernel's overflow uid. */
enum { UID_SLURM_NOBODY = 99, UID_NOBODY = 65534 };

/* Whether an association takes new jobs and, if not, why. In every state but the first it has
 * GrpSubmitJobs=0, which leaves its queued jobs alone. Only the state folder tells the last three
 * from ASSOC_CLOSED, so they show only after closure_mark. */
enum assoc_state {
	ASSOC_OPEN,
	ASSOC_CLOSED,    /* by a Blocked line, by a limit of 0 in the policy, or by hand */
	ASSOC_LAPSED,    /* the group line that granted it no longer does */
	ASSOC_REOPENING, /* it had lapsed and is granted again; the next write opens it */
	ASSOC_REMOVING,  /* "steward remove" deletes it once its jobs have ended */
};

/* What the state folder says of a user's association. All is unset until closure_mark has run. */
struct assoc_access {
	enum assoc_state recorded; /* ask site_assoc_state */
	const char *closed_for;    /* in words, if it is lapsed, reopening or being removed */
	bool owns_zeros; /* no admin has set GrpSubmitJobs or MaxSubmitJobs to 0 as well */
	bool is_granted; /* by a group line, while the user had this primary group: */
	gid_t gid;
};

/* From slurmdbd, the values set on this very association. From slurmctld, the values in force,
 * which include inherited ones. */
struct site_assoc {
	uint32_t id;
	uid_t uid;             /* slurmctld only */
	const char *account;   /* lower case */
	const char *user;      /* NULL on an account's own association */
	const char *partition; /* NULL unless bound to one */
	const char *comment;

	/* On a user's association, this cluster's exception QOS stand apart from qos and without a
	 * sign, though Slurm has one list. Only accounts other than root have a parent. */
#define FIELD(id, name, type, member, slurm, assoc, qos, ...) IF_##assoc(MEMBER_##type member;)
#include "common/site/fields.def"

	/* slurmctld only, from the user's record. Where it has lost the default, is_default is the
	 * association's own flag, and a job must name the account. */
	bool default_is_lost, has_wckey;

	struct assoc_access access;
	bool has_budget; /* its GrpTRESMins follows one; unset until balances_mark has run */

	/* slurmctld only, and only if usage was asked for. */
	uint32_t running_jobs, submitted_jobs;
	const struct tres_set *in_use;
};

struct site_qos {
	uint32_t id;
	const char *name;

#define FIELD(id, name, type, member, slurm, assoc, qos, ...) IF_##qos(MEMBER_##type member;)
#include "common/site/fields.def"

	/* What qos_relate finds. */
	bool is_preemptee;
	bool is_exception; /* an exception QOS of this cluster: see exception_name.h */
	const char
		*original; /* what an exception QOS of any cluster copies; NULL if that is gone */
};

/* Configured nodes that are alike. Their state is not kept: draining one changes nothing. */
struct node_shape {
	uint32_t count;
	uint32_t cpus, cores;           /* of one node */
	uint32_t usable_cpus;           /* less specialized cores and CPUs */
	uint64_t memory, usable_memory; /* MiB; the second less MemSpecLimit */
	const struct tres_set *tres;    /* of one node */
	const char *partitions; /* among the cluster's nodes: those that they are in, with commas */
};

static inline uint32_t node_shape_threads(const struct node_shape *shape) /* of one core */
{
	return shape->cores ? shape->cpus / shape->cores : 1;
}

struct node_shapes {
	struct node_shape *items;
	size_t count;
};

/* DefMemPerCPU or DefMemPerNode; likewise MaxMem. */
struct memory_rule {
	uint64_t amount; /* MiB; 0 if unset or unlimited */
	bool is_set, per_cpu;
};

/* Lists have commas, and are NULL where slurm.conf has none or ALL. */
struct site_partition {
	const char *name, *qos, *alternate;
	const char *allow_accounts, *deny_accounts, *allow_qos, *deny_qos, *allow_groups;
	const char *billing_weights;
	bool is_default;
	bool is_restricted; /* Hidden, RootOnly or ReqResv */
	bool takes_jobs;    /* its state is UP or DOWN */
	uint32_t max_time;  /* minutes; 0 for none */
	bool has_default_time;
	uint32_t default_time;
	bool may_enlarge_jobs; /* it has MinNodes, or SelectTypeParameters of its own */
	bool exclusive;        /* every job gets whole nodes */
	struct memory_rule default_memory, max_memory; /* if unset, the cluster's */
	struct node_shapes nodes;
};

/* Lists are as scontrol shows them, with '-' before a name that is shut out. */
struct site_reservation {
	const char *name, *partition, *accounts, *users, *groups, *qos;
};

/* What slurmctld runs with. */
struct site_config {
	uint32_t version;    /* major * 100 + minor: 2205 */
	const char *release; /* "22.05.8" */
	time_t read_at;      /* when slurmctld last read slurm.conf */
	bool enforces_associations, enforces_limits, enforces_qos, enforces_wckeys;
	bool enforces_safe; /* a job starts only if its budgets would last to its end */
	bool enforces_partition_limits, needs_all_partitions; /* EnforcePartLimits; its value ALL */
	bool allocates_whole_nodes, allocates_sockets, allocates_cores, allocates_memory;
	bool preempts_within_qos;
	bool uses_client_ids; /* slurmctld takes names and uids from its clients */
	bool lacks_directory; /* with that: it looks as if the name service has no users. Agent
	                         only. */
	bool hides_partitions, hides_usage; /* PrivateData */
	bool bills_largest;                 /* billing is not the sum of the weighted TRES */
	struct memory_rule default_memory, max_memory;
	uint32_t max_job_count, max_array_size;
	const char *job_submit_plugins, *plugin_dir, *priority_type;
	uint32_t priority_weight_fairshare, priority_weight_assoc;
	uint32_t decay_half_life, calc_period; /* of usage, in seconds */
	bool resets_usage;                     /* PriorityUsageResetPeriod */
};

/* Fill the arrays with ARRAY_ADD. slurmdbd gives only tres, qos and assocs. */
struct site {
	const char *cluster; /* lower case */
	struct site_config config;
	bool has_siblings;     /* in a federation; as controller_load_site found it */
	const char *clusters;  /* all that slurmdbd has; only where all users were read from it */
	bool has_coordinators; /* they were read */
	struct tres_table tres;
	struct site_assoc *assocs; /* accounts by name, then users by name, account and partition */
	size_t assoc_count, account_count;
	struct site_qos *qos;
	size_t qos_count;
	struct node_shapes nodes;
	struct site_partition *partitions;
	size_t partition_count;
	struct site_reservation *reservations;
	size_t reservation_count;

	const struct balances *balances; /* borrowed; NULL until balances_mark has run */
	struct map usage;                /* see usage.h */
	struct map interned;
};

struct site *site_create(const char *cluster);
void site_destroy(struct site *site);

/* intern.c. Equal values give the same pointer. NULL and empty ones give NULL. */
const char *site_intern(struct site *site, const char *text);
const char *site_intern_lower(struct site *site, const char *text);
const struct tres_set *site_intern_tres(struct site *site, const struct tres_amount *amounts,
                                        size_t count);
const struct tres_set *site_intern_set(struct site *site, const struct tres_set *set);
/* A copy, with its values interned in this site. The original may be another site's. */
struct site_assoc site_intern_assoc(struct site *site, const struct site_assoc *assoc);
struct site_qos site_intern_qos(struct site *site, const struct site_qos *qos);

/* An association with nothing set. */
struct site_assoc site_assoc_blank(void);
struct site_qos site_qos_blank(void);

/* Copies an association, which may be another site's. Call site_sort before the next look-up. */
void site_add_assoc(struct site *site, const struct site_assoc *assoc);
void site_sort(struct site *site);

/* For a site that has none yet. */
void site_take_tres(struct site *site, const struct site *other);
/* Takes the QOS of part in place of its own. False if that changed nothing. */
bool site_take_qos(struct site *site, const struct site *part);
/* Replaces the associations of all accounts, and of these users, with the ones in part. Leaves the
 * site sorted. False if that changed nothing. */
bool site_merge(struct site *site, const struct site *part, const char *const *users,
                size_t user_count);
/* The user of each association, in an array that the caller frees; and their accounts, each once.
 */
const char **site_list_users(const struct site_assoc *assocs, size_t count);
struct names site_list_accounts(const struct site_assoc *assocs, size_t count);

void site_clear_partitions(struct site *site); /* and the nodes */

/* Names match in any letter case, but for partitions' in site_find_partition. NULL if missing,
 * and for the QOS or partition of a NULL name. */
const struct site_assoc *site_find_account(const struct site *site, const char *account);
const struct site_assoc *site_find_assoc(const struct site *site, const char *user,
                                         const char *account, const char *partition);
/* As Slurm looks a job's up: the one that is bound to the partition, or else the unbound one. */
const struct site_assoc *site_assoc_on(const struct site *site, const char *user,
                                       const char *account, const char *partition);
const struct site_assoc *site_user_assocs(const struct site *site, const char *user, size_t *count);
/* The same for those in one account. */
const struct site_assoc *site_user_assocs_in(const struct site *site, const char *user,
                                             const char *account, size_t *count);
/* Whether the user has an association with the account or, for NULL, with any. */
bool site_has_user(const struct site *site, const char *user, const char *account);
const char *site_default_account(const struct site *site, const char *user);
bool site_has_assocs(const struct site *site, const struct site_assoc *assocs, size_t count);
/* For a site from slurmctld: whether it could not resolve some user's name. */
bool site_lacks_uids(const struct site *site);
/* How many associations the user of assocs[first] has, counted from there on. */
size_t site_assocs_of_user(const struct site *site, size_t first);
const struct site_qos *site_find_qos(const struct site *site, const char *name);
const struct site_qos *site_qos_by_id(const struct site *site, uint32_t id);
const struct site_partition *site_find_partition(const struct site *site, const char *name);
const struct site_partition *site_find_partition_any_case(const struct site *site,
                                                          const char *name);
const struct site_partition *site_default_partition(const struct site *site);
bool site_partition_names_qos(const struct site *site, const char *qos);
bool site_lists_exception_qos(const struct site *site); /* on some association */

enum assoc_state site_assoc_state(const struct site_assoc *assoc);
bool site_assoc_is_open(const struct site_assoc *assoc);
/* Whether it or an account above it is closed and starts no queued job either, as under a Blocked
 * line. An association that has lapsed or is being removed can be blocked as well. */
bool site_assoc_is_blocked(const struct site *site, const struct site_assoc *assoc);

/* The sentence that says how slurmctld is made to read all accounts and uids anew. */
const char *site_reload_advice(const struct site_config *config);
/* Whether an update that changes a job's QOS, and names no time limit, sets that to the QOS's
 * MaxWall or to none. */
bool site_new_qos_resets_time(const struct site_config *config);

/* For a value of JobSubmitPlugins, which may be NULL. */
bool site_lists_steward(const char *plugins);

/* The association of a user's account, or of an account's parent. NULL for root. */
const struct site_assoc *site_parent(const struct site *site, const struct site_assoc *assoc);
/* What sacctmgr gives an account that is added without an Organization. */
const char *site_usual_organization(const struct site_assoc *account);

/* True if account is ancestor, or lies below it. */
bool site_account_within(const struct site *site, const char *account, const char *ancestor);

#endif
