/* The frames that wait to go to the plugin. Sending never blocks, even if slurmctld is frozen. */
#ifndef STEWARD_PLUGIN_LINK_H
#define STEWARD_PLUGIN_LINK_H

#include "common/wire/frame.h"

struct plugin_link {
	struct frame *frames;
	size_t count, sent; /* the second in bytes, of the first frame */
	bool is_closed;
};

/* Copies the payload. */
void plugin_link_send(struct plugin_link *link, enum frame_type type, const void *payload,
                      size_t size);

/* One line in slurmctld's log. type is FRAME_LOG_INFO or FRAME_LOG_ERROR. */
void plugin_link_log(struct plugin_link *link, enum frame_type type, const char *line);

/* Gives the socket what it takes. */
void plugin_link_flush(struct plugin_link *link);

#endif
