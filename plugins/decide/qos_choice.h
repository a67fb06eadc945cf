/* Puts a job in the cap QOS of its association, whatever QOS it names: a cap QOS that the user
 * names stands for the QOS that it copies. Pure and allocation-free. */
#ifndef STEWARD_QOS_CHOICE_H
#define STEWARD_QOS_CHOICE_H

#include "plugins/decide/choice.h"
#include "plugins/decide/verdict.h"

/* The cap QOS that the association has for a QOS in a pool, or ROW_NONE for none; or else that QOS.
 */
uint32_t qos_for_assoc(const struct snapshot *snap, const struct assoc_row *assoc, uint32_t qos,
                       uint32_t pool);

/* Each sets verdict->qos if the job's is to change, and kept_partitions if its list is. assoc is
 * the job's, or NULL if that is in doubt. */
void qos_choose_submitted(const struct placement *place, const struct job_request *request,
                          const struct assoc_row *assoc, struct verdict *verdict);
/* A plugin cannot read the job that is being changed. Where the right QOS depends on something that
 * the request leaves out, the verdict refuses it, and this is false. */
bool qos_choose_updated(const struct placement *place, const struct job_request *request,
                        struct verdict *verdict);

#endif
