/* Asks the name service about a user who was granted an association. It may hang as long as that
 * does. */
#ifndef STEWARD_MEMBER_LOOKUP_H
#define STEWARD_MEMBER_LOOKUP_H

#include "common/access/membership.h"

/* For member_answer_destroy. */
struct member_answer *member_look_up(const char *user);

/* An answer that lacks the recorded group is none, if the group's own entry still lists the user.
 */
void member_cross_check(struct member_answer *answer, const struct grant_record *record);

#endif
