/* A small site as slurmctld has it, and the hook's decisions on it. */
#ifndef STEWARD_TEST_HOOK_KIT_H
#define STEWARD_TEST_HOOK_KIT_H

#include "common/snapshot/snapshot_build.h"
#include "plugins/decide/decide.h"
#include "tests/unit/kit.h"

enum { ADA = 2001, BOB = 2002 };
enum { STAGE_GPU = 1001, STAGE_A100, STAGE_LICENSE };

/* Cluster c1 enforces everything, and allocates cores and memory, 100 MiB a CPU by default. It has
 * the account root, the QOS normal and fast, and two partitions, each of four nodes with 16 CPUs,
 * 16000 MiB and no GPU: "std", the default, and "amd". */
struct stage {
	struct site *site;
	struct policy *policy;
	struct view *view;
	enum policy_progress progress;
	enum freshness freshness;
	struct snapshot *snap;
	struct verdict verdict;
};

/* cmocka setup and teardown; the state is a stage. */
int stage_enter(void **state);
int stage_leave(void **state);
#define STAGE_TEST(test) cmocka_unit_test_setup_teardown(test, stage_enter, stage_leave)

/* Strings must outlive the stage. A result is good until the next of its kind is added. */
struct site_partition *stage_partition(struct stage *stage, const char *name); /* adds it if new */
struct site_qos *stage_qos(struct stage *stage, const char *name);             /* likewise */
void stage_reservation(struct stage *stage, struct site_reservation reservation);
struct node_shape *stage_nodes(struct stage *stage, const char *partition, uint32_t cpus,
                               uint32_t threads, uint32_t memory, uint32_t gpus);
void stage_account(struct stage *stage, const char *account, const char *parent);
/* A user's first account is their default. A missing account is made below root. */
struct site_assoc *stage_member(struct stage *stage, const char *user, uid_t uid,
                                const char *account, const char *partition);

/* The policy is reported as p.conf. Its caps are put on the associations, as the agent would. */
void stage_policy(struct stage *stage, const char *text);

/* Each builds and checks the snapshot anew. */
const struct snapshot *stage_snapshot(struct stage *stage);
const struct verdict *stage_submit(struct stage *stage, struct job_request request);
const struct verdict *stage_update(struct stage *stage, struct job_request request);

#endif
