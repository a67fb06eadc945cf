/* Works out, ahead of any job, all that the hook would otherwise have to. */
#ifndef STEWARD_SNAPSHOT_BUILD_H
#define STEWARD_SNAPSHOT_BUILD_H

#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/snapshot/snapshot.h"

enum policy_progress {
	POLICY_APPLIED, /* a value that differs from the policy's was set by hand */
	POLICY_IN_TRANSIT,
};

/* site is from slurmctld, with its layout. The caller frees the result. */
struct snapshot *snapshot_build(const struct site *site, const struct view *view,
                                enum policy_progress progress);

#endif
