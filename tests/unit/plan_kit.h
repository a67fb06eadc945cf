/* A site in memory, with a policy and a record of ownership, for the planner's tests. */
#ifndef STEWARD_TEST_PLAN_KIT_H
#define STEWARD_TEST_PLAN_KIT_H

#include "common/plan/plan.h"
#include "tests/unit/kit.h"

enum { TRES_ID_GPU = 1001, TRES_ID_A100 = 1002 };

/* Cluster c1 has four nodes of 32 CPUs, 16 cores, 64G and 2 GPUs; "regular" has them all and
 * "amd" one. The database has the account root, the user root and the QOS normal, high and long. */
struct world {
	struct site *database, *cluster;
	struct store *owned;
	struct policy *policy;
	struct view *view;
	struct plan *plan; /* the latest */
	struct plan_options options;
	const struct jobs *jobs;
	day_t day;
	uint32_t last_id;
};

/* cmocka setup and teardown; the state is a world. */
int world_enter(void **state);
int world_leave(void **state);
#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_enter, world_leave)

void world_add_account(struct world *world, const char *account, const char *parent);
void world_add_user(struct world *world, const char *user, const char *account);
/* A NULL user means the account's own association. Good until the next association is added. */
struct site_assoc *world_assoc(const struct world *world, const char *user, const char *account);
struct site_qos *world_qos(const struct world *world, const char *name);
uint64_t world_cap(const struct world *world, const char *user, const char *account, uint32_t tres);
void world_set_cap(struct world *world, const char *user, const char *account, uint32_t tres,
                   uint64_t amount);

/* The policy is reported as p.conf. */
void world_set_policy(struct world *world, const char *text);
const struct plan *world_plan(struct world *world);
/* The database's part of a change. */
void world_write(struct world *world, const struct change *change);
/* Makes the latest plan's changes as reconcile does. */
void world_carry_out(struct world *world);
/* Sets the policy, carries out its plan, and asserts that the next plan is empty. */
void world_apply(struct world *world, const char *policy);

void assert_says(const struct names *lines, const char *part);

#endif
