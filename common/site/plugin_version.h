/* The Slurm release that a plugin was built for, read from its bytes: none of its code runs. */
#ifndef STEWARD_PLUGIN_VERSION_H
#define STEWARD_PLUGIN_VERSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A byte each for major, minor and micro. False unless the bytes are a shared object of this
 * machine's kind that exports plugin_version. */
bool plugin_version_read(const void *bytes, size_t size, uint32_t *version);

#endif
