/* Puts a job in the exception QOS of its association, whatever QOS it names: a copy that the user
 * names stands for its original. Without an exception, a job's QOS stays as it is. Nothing here
 * allocates. */
#ifndef STEWARD_QOS_CHOICE_H
#define STEWARD_QOS_CHOICE_H

#include "plugins/decide/choice.h"
#include "plugins/decide/verdict.h"

/* Each sets verdict->qos if the job's is to change. assoc is the job's, or NULL if that is in
 * doubt. */
void qos_choose_submitted(const struct placement *place, const struct job_request *request,
                          const struct assoc_row *assoc, struct verdict *verdict);

/* A plugin cannot read the job that is being changed. Where the right QOS depends on something that
 * a user's request leaves out, the verdict refuses it, and this is false. */
bool qos_choose_updated(const struct placement *place, const struct job_request *request,
                        struct verdict *verdict);

/* Refuses a job whose QOS is a pause that one of its partitions' QOS would cancel. */
bool qos_refuse_paused(const struct placement *place, const struct job_request *request,
                       const struct assoc_row *assoc, struct verdict *verdict);

#endif
