/* Asks the name service about a user who was granted an association. It may hang as long as that
 * does. */
#ifndef STEWARD_MEMBER_LOOKUP_H
#define STEWARD_MEMBER_LOOKUP_H

#include "common/access/membership.h"

/* The caller frees it with member_answer_destroy. */
struct member_answer *member_look_up(const char *user);

/* Turns an answer that lacks the recorded group into MEMBER_NO_ANSWER, if the group's own entry
 * still lists the user. */
void member_cross_check(struct member_answer *answer, const struct grant_record *record);

#endif
