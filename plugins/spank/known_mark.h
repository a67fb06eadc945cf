/* Remembers for a minute that the agent knows this user, since asking takes as many trips to munged
 * as the submission itself. The mark is an empty file in memory. It grants nothing: with a false
 * one, a first job is enrolled by the hook. */
#ifndef STEWARD_KNOWN_MARK_H
#define STEWARD_KNOWN_MARK_H

#include <stdbool.h>

bool known_mark_is_fresh(const char *cluster);
void known_mark_renew(const char *cluster);

#endif
