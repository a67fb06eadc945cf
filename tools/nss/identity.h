/* The name service, asked about one user or group at a time and never enumerated. Thread-safe.
 * Any call may hang for as long as the name service does. */
#ifndef STEWARD_IDENTITY_H
#define STEWARD_IDENTITY_H

#include "common/access/membership.h"

/* How an error starts that the name service has answered with "no such user". */
#define IDENTITY_UNKNOWN "the controller's name service does not know"

bool identity_of_uid(uid_t uid, struct identity *identity, struct error *err);
bool identity_of_name(const char *name, struct identity *identity, struct error *err);
/* For a list of users, most of whom share their groups: each gid is looked up once. group_names
 * starts empty, and the caller clears it with free. */
bool identity_of_listed_name(const char *name, struct map *group_names, struct identity *identity,
                             struct error *err);

/* Without the groups. The caller frees it. NULL if there is no such user. */
char *identity_name(uid_t uid);
/* Without the groups. UID_UNKNOWN if there is no such user. */
uid_t identity_uid(const char *name);

/* Whether the name service says that there is no such user, which a failure does not. */
bool identity_is_unknown(const char *name);

/* Adds the members that the group's entry lists. Finding the users whose primary group it is would
 * take enumeration, so such users are added only from this host's /etc/passwd. */
bool identity_group_members(const char *group, struct names *members, struct error *err);

/* False only if the name service says that there is no such group. */
bool identity_may_have_group(const char *group);
/* Adds the groups in this host's /etc/group. */
void identity_list_local_groups(struct map *groups);

/* For a user who was granted an association. The caller frees it with member_answer_destroy.
 * group_names is as for identity_of_listed_name, or NULL. */
struct member_answer *member_look_up(const char *user, struct map *group_names);

/* Turns an answer that lacks the recorded group into MEMBER_NO_ANSWER, if the group's own entry
 * still lists the user. */
void member_cross_check(struct member_answer *answer, const struct grant_record *record);

#endif
