#include "tools/agent/plugin_link.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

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
	       (status = frame_write_some(AGENT_SOCKET_FD, &link->frames[done], &link->sent)) ==
	               FRAME_WHOLE) {
		free(link->frames[done++].payload);
		link->sent = 0;
	}
	link->count -= done;
	if (done)
		memmove(link->frames, link->frames + done, link->count * sizeof(*link->frames));
	link->is_closed |= status > FRAME_WHOLE;
}
