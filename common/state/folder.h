/* The state folder: making it, taking turns in it, and its time zone. */
#ifndef STEWARD_FOLDER_H
#define STEWARD_FOLDER_H

#include <stddef.h>

#include "common/base/error.h"

/* Makes the folder if need be, and waits a few seconds for the lock file of this name. Gives a
 * descriptor whose closing ends the lock, or -1. */
int folder_lock(const char *folder, const char *name, struct error *err);

/* Only makes the folder and opens the lock file at path, for a caller that waits in its own way. */
int folder_open_lock(const char *folder, const char *path, struct error *err);

/* For a lock that was waited for in vain: err names the process that holds it. Gives false. */
bool folder_name_holder(int fd, const char *path, struct error *err);

/* Adds to a file that exists. After a failure, a part may have been written. */
bool folder_append(const char *path, const void *bytes, size_t size, bool sync, struct error *err);

/* The dates in a policy are in slurmctld's time zone, which its environment may set. The agent
 * saves its TZ, and a verb takes that on in place of its caller's. */
void folder_save_time_zone(const char *folder);
void folder_use_time_zone(const char *folder);

#endif
