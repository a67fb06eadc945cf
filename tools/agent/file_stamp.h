/* Notices that a file has changed, come or gone. It is polled with stat, since inotify sees nothing
 * of what another host writes over NFS. */
#ifndef STEWARD_FILE_STAMP_H
#define STEWARD_FILE_STAMP_H

#include <stdint.h>

#include "common/base/names.h"

uint64_t stamp_files(const struct names *paths);
uint64_t stamp_in_folder(const char *folder, const char *name);

/* Milliseconds since any of them last changed, by the clock of the host that has them. */
int64_t stamp_age(const struct names *paths);

#endif
