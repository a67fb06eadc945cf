#include "tools/agent/hook_state.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "plugins/decide/decide.h"

struct snapshot_ref *snapshot_ref_hold(struct snapshot_ref *ref)
{
	if (ref)
		ref->holders++;
	return ref;
}

void snapshot_ref_release(struct snapshot_ref *ref)
{
	if (!ref || --ref->holders)
		return;
	free(ref->snap);
	free(ref);
}

void hook_state_note_sent(struct hook_state *hook, struct snapshot *snap)
{
	snapshot_ref_release(hook->sent);
	hook->sent = must_alloc(1, sizeof(*hook->sent));
	*hook->sent = (struct snapshot_ref){snap, 1};
}

void hook_state_note_receipt(struct hook_state *hook, uint64_t checksum)
{
	if (!hook->sent || hook->sent == hook->received || hook->sent->snap->checksum != checksum)
		return;
	snapshot_ref_release(hook->received);
	hook->received = snapshot_ref_hold(hook->sent);
}

/* In shadow mode the hook's own report of the first job is the one to log. */
static bool would_enroll(const struct snapshot *snap, uid_t uid)
{
	struct verdict verdict;

	decide_submit(snap, FRESHNESS_LIVE, &(struct job_request){.uid = uid}, &verdict);
	return verdict.action == ACTION_ASK_AGENT && !snapshot_has(snap, SNAPSHOT_SHADOW);
}

enum user_state hook_state_of_user(const struct hook_state *hook, uid_t uid)
{
	if (hook->sent && !snapshot_find_user(hook->sent->snap, uid))
		return would_enroll(hook->sent->snap, uid) ? USER_ENROLLABLE : USER_EXCLUDED;
	return hook->received && snapshot_find_user(hook->received->snap, uid) ? USER_KNOWN
	                                                                       : USER_ARRIVING;
}
