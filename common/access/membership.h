/* Whether a recorded grant still holds. A name service that is failing looks like users who have
 * left, so a grant is doubted for a while before it lapses:
 *
 *   HOLDS -> DOUBTED    the name service says that the user has left, or has no login
 *   DOUBTED -> HOLDS    it says otherwise, or fails
 *   DOUBTED -> LAPSED   it has said so at every look for LapseAfter
 *   either -> LAPSED    the line has ended or gone, and no other gives the association
 *   LAPSED -> HOLDS     it shows the user in a group that a line names; never by the policy alone,
 *                       since next term's line may name the same group with other members */
#ifndef STEWARD_MEMBERSHIP_H
#define STEWARD_MEMBERSHIP_H

#include "common/access/grant.h"
#include "common/access/grant_record.h"

enum member_lookup { MEMBER_FOUND, MEMBER_UNKNOWN, MEMBER_NO_ANSWER };

struct member_answer {
	enum member_lookup lookup;
	struct identity identity; /* with MEMBER_FOUND */
};

/* For map_clear. */
void member_answer_destroy(void *answer);

/* A record for the association, if a line grants it to this user. */
bool membership_begin(const struct view *view, const struct identity *who,
                      const struct site_assoc *assoc, struct grant_record *record);

enum line_support {
	LINE_GRANTS,      /* the association, to the recorded group */
	LINE_FOR_ANOTHER, /* only to another group, so the name service must say who is in that */
	LINE_IS_MISSING,
};

enum line_support membership_line(const struct view *view, const struct grant_record *record);

/* Whether a change of the policy has left the record open to question. */
bool membership_needs_look(const struct view *view, const struct grant_record *record);

void membership_lapse(struct grant_record *record, enum lapse_cause cause, time_t now);

/* Takes in an answer. It lets no doubt lapse, however old: see membership_is_overdue. */
void membership_follow(struct grant_record *record, const struct view *view,
                       const struct member_answer *answer, time_t now);

/* Whether a doubt has lasted long enough to count. */
bool membership_is_overdue(const struct grant_record *record, const struct view *view, time_t now);

/* Counts of users whose grants have not lapsed. */
struct doubts {
	size_t users, by_secondary_group; /* all; and those whose grant rests on such a group */
	size_t doubted, overdue;
	size_t no_login, no_groups; /* by the cause of the doubt */
};

struct doubts doubts_count(const struct store *owned, const struct view *view, time_t now);

/* So many that the name service is the likelier cause. Then only "steward apply" closes them. */
bool doubts_are_many(const struct doubts *doubts);

/* "no longer in group lab". */
struct error membership_cause(const struct view *view, const struct grant_record *record);

#endif
