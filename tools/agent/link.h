/* What the agent sends to the plugin. Any thread may call. If the plugin is gone, so is the agent.
 */
#ifndef STEWARD_LINK_H
#define STEWARD_LINK_H

#include "common/wire/frame.h"

void link_send(enum frame_type type, const void *payload, size_t size);

/* One line in slurmctld's log. */
void link_info(const char *format, ...) PRINTF_LIKE(1);
void link_error(const char *format, ...) PRINTF_LIKE(1);

#endif
