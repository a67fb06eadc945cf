/* The state folder: making it, and taking turns in it. */
#ifndef STEWARD_FOLDER_H
#define STEWARD_FOLDER_H

#include <stddef.h>

#include "common/base/error.h"

/* Makes the folder if need be, and waits a few seconds for the lock file of this name. Gives a
 * descriptor whose closing ends the lock, or -1. */
int folder_lock(const char *folder, const char *name, struct error *err);

/* Adds to a file that exists. After a failure, a part may have been written. */
bool folder_append(const char *path, const void *bytes, size_t size, bool sync, struct error *err);

#endif
