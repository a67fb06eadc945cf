/* For "did you mean". Letter case is ignored. */
#ifndef STEWARD_SPELLING_H
#define STEWARD_SPELLING_H

#include "common/base/map.h"
#include "common/base/text.h"

/* The number of edits that turn typed into word. Large if they are nothing alike. */
size_t spelling_distance(struct span typed, struct span word);

/* The key of known that was probably meant, or NULL if none is close. */
const char *spelling_nearest(const struct map *known, const char *typed);

#endif
