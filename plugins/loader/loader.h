/* What the loaders share. Slurm refuses a plugin from another release, and slurmctld then does not
 * start. So Slurm loads only a loader, which fits every release, and that loads the plugin's
 * implementation if the major release is the one that it was built for.
 *
 * A loader needs libc alone, and touches no Slurm struct. */
#ifndef STEWARD_LOADER_H
#define STEWARD_LOADER_H

#include <stddef.h>
#include <stdint.h>

/* The version of the program that loaded us: Slurm reads it after dlopen has run the constructor.
 * In the file it is the build's version, which "steward doctor" reads. */
__attribute__((visibility("default"))) extern uint32_t plugin_version;

/* The dlopen handle of the file name, which lies beside the loader. NULL, with the cause and the
 * cure in why, if it is missing or was built for another major release. */
void *loader_open(const char *name, char *why, size_t why_size);

#endif
