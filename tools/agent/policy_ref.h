/* A policy as it reads on one day, and how far it has come. Workers only read policy and view. */
#ifndef STEWARD_POLICY_REF_H
#define STEWARD_POLICY_REF_H

#include "common/policy/model.h"
#include "common/policy/policy.h"
#include "common/policy/view.h"

/* Each stage follows from the task that its comment names. */
enum policy_stage {
	STAGE_READ,      /* TASK_POLL_POLICY */
	STAGE_WRITTEN,   /* TASK_APPLY_POLICY: slurmctld has all of its values */
	STAGE_RELOADED,  /* TASK_READ_ALL_USERS: and so has the ctld worker */
	STAGE_PUBLISHED, /* TASK_BUILD_SNAPSHOT: and the plugin */
	STAGE_DONE,      /* TASK_RECHECK: known users have the accounts that it adds */
};

struct policy_ref {
	uint64_t number;       /* counts up from 1 */
	struct policy *policy; /* NULL where the site has never had a good one */
	struct view *view;
	enum policy_stage stage;
	size_t holders;
};

/* These are for the main loop, and take NULL. */
struct policy_ref *policy_ref_hold(struct policy_ref *ref);
void policy_ref_release(struct policy_ref *ref);

/* Whether there is a policy, and it has another Mode than off. */
bool policy_ref_is_on(const struct policy_ref *ref);
/* Whether there is a policy, and it has Mode=enforce. */
bool policy_ref_enforces(const struct policy_ref *ref);

#endif
