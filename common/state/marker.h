/* The list of the stores that were ever written. It lies beside the state folder, so that it
 * outlives it. */
#ifndef STEWARD_MARKER_H
#define STEWARD_MARKER_H

#include "common/base/error.h"

bool marker_has(const char *folder, const char *store);
void marker_add(const char *folder, const char *store); /* under a lock */
bool marker_remove(const char *folder, const char *store, struct error *err);

#endif
