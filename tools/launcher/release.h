/* Slurm's version numbers, which have a byte each for major, minor and micro. */
#ifndef STEWARD_RELEASE_H
#define STEWARD_RELEASE_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
