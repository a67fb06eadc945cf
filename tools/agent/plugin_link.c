#include "tools/agent/plugin_link.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "plugins/decide/decide.h"

enum { MOST_LINES_WAITING = 4096 };

void plugin_link_send(struct plugin_link *link, enum frame_type type, const void *payload,
                      size_t size)
{
	*ARRAY_ADD(link->frames, link->count) =
		(struct frame){type, memcpy(must_alloc(size + 1, 1), payload, size), size};
}

void plugin_link_log(struct plugin_link *link, enum frame_type type, const char *line)
{
	if (link->count < MOST_LINES_WAITING)
		plugin_link_send(link, type, line, strlen(line));
}

void plugin_link_flush(struct plugin_link *link)
{
	enum frame_status status = FRAME_WHOLE;
	size_t done = 0;

	while (done < link->count &&
	       (status = frame_write_some(AGENT_SOCKET_FD, &link->frames[done],
	                                  &link->bytes_sent)) == FRAME_WHOLE) {
		free(link->frames[done++].payload);
		link->bytes_sent = 0;
	}
	link->count -= done;
	if (done)
		memmove(link->frames, link->frames + done, link->count * sizeof(*link->frames));
	link->is_closed |= status > FRAME_WHOLE;
}

bool plugin_link_has_queued(const struct plugin_link *link, enum frame_type type)
{
	for (size_t i = 0; i < link->count; i++)
		if (link->frames[i].type == type)
			return true;
	return false;
}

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

void plugin_link_send_snapshot(struct plugin_link *link, struct snapshot *snap)
{
	plugin_link_send(link, FRAME_SNAPSHOT, snap, snap->size);
	snapshot_ref_release(link->sent);
	link->sent = must_alloc(1, sizeof(*link->sent));
	*link->sent = (struct snapshot_ref){snap, .holders = 1};
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_USERS); i++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, i);

		link->sent->user_count += user->uid != ROW_NONE;
		link->sent->assoc_count += user->assocs.count;
	}
}

void plugin_link_note_receipt(struct plugin_link *link, uint64_t checksum)
{
	if (!link->sent || link->sent == link->received || link->sent->snap->checksum != checksum)
		return;
	snapshot_ref_release(link->received);
	link->received = snapshot_ref_hold(link->sent);
}

/* Not under Mode=shadow: the user's job will log what would be done, and once is enough. */
static bool would_enroll(const struct snapshot *snap, uid_t uid)
{
	struct verdict verdict;

	decide_submit(snap, FRESHNESS_LIVE, &(struct job_request){.uid = uid}, &verdict);
	return verdict.action == ACTION_ASK_AGENT && !snapshot_has(snap, SNAPSHOT_SHADOW);
}

enum user_state plugin_link_user_state(const struct plugin_link *link, uid_t uid)
{
	if (link->sent && !snapshot_find_user(link->sent->snap, uid))
		return would_enroll(link->sent->snap, uid) ? USER_ENROLLABLE : USER_EXCLUDED;
	return link->received && snapshot_find_user(link->received->snap, uid) ? USER_KNOWN
	                                                                       : USER_ARRIVING;
}
