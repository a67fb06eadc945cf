/* The arguments on spank_steward.so's line of plugstack.conf. The command reads them too. */
#ifndef STEWARD_SPANK_SETTINGS_H
#define STEWARD_SPANK_SETTINGS_H

#include <stdint.h>

#include "common/base/error.h"

enum { SPANK_DEFAULT_TIMEOUT_MS = 1000 };

struct spank_settings {
	bool enroll;
	uint16_t port; /* 0: the local socket only */
	int timeout_ms;
};

/* A bad argument is named in err, and leaves the settings as they were. */
bool spank_settings_take(struct spank_settings *settings, const char *argument, struct error *err);

/* False unless text is a number from 1 to 65535. */
bool port_parse(const char *text, uint16_t *port);

#endif
