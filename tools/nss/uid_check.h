/* slurmctld turns a name into a uid once, and the name service may say otherwise later. */
#ifndef STEWARD_UID_CHECK_H
#define STEWARD_UID_CHECK_H

#include "common/site/site.h"

enum uid_state {
	UID_RIGHT,   /* or the login is gone, and its uid is nobody's */
	UID_MISSING, /* slurmctld has none, though the name service has */
	UID_WRONG,   /* it is someone else's, or the user has another */
};

/* association is from slurmctld. Unless it is right, finding has the cause and the cure. May hang
 * for as long as the name service does. */
enum uid_state uid_check(const struct site_assoc *assoc, const struct site_config *config,
                         struct error *finding);

/* Whether the name service knows any of the first users, other than root, who have a uid. */
bool uid_check_finds_anyone(const struct site *site);

#endif
