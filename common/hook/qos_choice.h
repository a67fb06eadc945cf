/* Puts a job in the cap QOS of its association, whatever QOS it names: a cap QOS that the user
 * names stands for the QOS that it copies. Pure and allocation-free. */
#ifndef STEWARD_QOS_CHOICE_H
#define STEWARD_QOS_CHOICE_H

#include "common/hook/choice.h"
#include "common/hook/verdict.h"

/* The cap QOS that the association has for a QOS, or else that QOS. */
uint32_t qos_for_assoc(const struct snapshot *snap, const struct assoc_row *assoc, uint32_t qos);

/* Writes the QOS for a job of assoc, which may be NULL, into a buffer of QOS_LIST_SIZE. names is
 * the job's list, or NULL for the default. False if that needs no change. */
bool qos_choose(const struct snapshot *snap, const struct assoc_row *assoc, const char *names,
                char *chosen);

/* Each sets verdict->qos if the job's is to change. account is the one that the job will get. */
void qos_choose_submitted(const struct placement *place, const struct job_request *request,
                          const char *account, struct verdict *verdict);
/* A plugin cannot read the job that is being changed. Where the right QOS depends on something that
 * the request leaves out, the verdict refuses it, and this is false. */
bool qos_choose_updated(const struct placement *place, const struct job_request *request,
                        struct verdict *verdict);

#endif
