/* Closing and opening some users' associations, without waiting for a plan of the whole cluster. */
#ifndef STEWARD_WRITE_ACCESS_H
#define STEWARD_WRITE_ACCESS_H

#include "tools/write/enroll.h"

/* Makes these users' associations open or closed as their records say, and mends their default
 * accounts. */
bool access_write(struct writer *writer, const char *const *users, size_t count, struct error *err);

/* Makes the account the user's default, if they have it in stored, which is from slurmdbd. Without
 * a cause, the line in the audit log is left to the caller. */
bool access_set_default(struct writer *writer, const struct site *stored, const char *user,
                        const char *account, const char *cause, struct error *err);

/* The two halves of an enrollment, under the writer's lock. The first comes before the associations
 * are added, with the users' associations as slurmdbd has them then, and records which group gave
 * each. */
void access_record_grants(struct writer *writer, const struct site *stored,
                          const struct enrollment *enrollment);
bool access_follow_grants(struct writer *writer, const struct site *stored,
                          struct enrollment *const *list, size_t count, struct error *err);

/* For an admin's verb, before it plans and without the lock: fills writer->answers for the users
 * whose grants are in question and, with adopts, for those who have an association on no record. */
bool access_ask_name_service(struct writer *writer, bool adopts, struct error *err);

#endif
