/* Which Slurm release is installed, and whether steward was built for it. A version number has a
 * byte each for major, minor and micro. */
#ifndef STEWARD_RELEASE_H
#define STEWARD_RELEASE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

struct release_text {
	char text[16];
};

/* The major release, such as "24.11". */
struct release_text release_text(uint32_t version);
bool release_is_same(uint32_t one, uint32_t other); /* but for the point release */

/* The version of the headers that this program was built with. */
uint32_t release_built_for(void);

/* For "steward --version". */
void release_print(void);

/* What the files in Slurm's PluginDir tell. No daemon is asked, and no plugin's code runs.
 * plugin_dir is a list with colons, and may be NULL. */

#define SUBMIT_PLUGIN_FILE "job_submit_steward.so"

/* The file that Slurm would take, for the caller to free, or NULL. */
char *plugin_dir_find(const char *plugin_dir, const char *name);

/* The version of the installed Slurm. False if none of its own plugins is there. */
bool plugin_dir_release(const char *plugin_dir, uint32_t *version);

enum plugin_fitness {
	PLUGIN_WORKS,
	PLUGIN_IS_OFF,     /* Slurm loads it, but it does nothing */
	PLUGIN_UNLOADABLE, /* slurmctld does not start with it */
};

/* Judges a loader of steward's, with the implementation beside it. Unless it works, why has the
 * cause, and *cure a sentence that says what to do. */
enum plugin_fitness plugin_dir_judge(const char *loader, uint32_t installed, struct error *why,
                                     const char **cure);

#endif
