#include "tools/agent/policy_ref.h"

#include <stdlib.h>

struct policy_ref *policy_ref_hold(struct policy_ref *ref)
{
	if (ref)
		ref->holders++;
	return ref;
}

void policy_ref_release(struct policy_ref *ref)
{
	if (!ref || --ref->holders)
		return;
	view_destroy(ref->view);
	policy_destroy(ref->policy);
	free(ref);
}

bool policy_ref_is_on(const struct policy_ref *ref)
{
	return ref && ref->policy && ref->view->settings.mode != MODE_OFF;
}

bool policy_ref_enforces(const struct policy_ref *ref)
{
	return ref && ref->policy && ref->view->settings.mode == MODE_ENFORCE;
}
