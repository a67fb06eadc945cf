/* The state folder: making it, taking turns in it, and remembering what it held. */
#ifndef STEWARD_FOLDER_H
#define STEWARD_FOLDER_H

#include <stddef.h>

#include "common/base/error.h"

/* Makes the folder if need be, and waits a few seconds for the lock file of this name. Gives a
 * descriptor whose closing ends the lock, or -1. */
int folder_lock(const char *folder, const char *name, struct error *err);

/* Adds to a file that exists. After a failure, a part may have been written. */
bool folder_append(const char *path, const void *bytes, size_t size, bool sync, struct error *err);

/* The marker lists the stores that were ever written. It lies beside the folder, so that it
 * outlives it. Add to it under a lock. */
bool marker_has(const char *folder, const char *store);
void marker_add(const char *folder, const char *store);

#endif
