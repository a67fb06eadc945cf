/* Puts the hook's refusals and advice into the audit log. */
#ifndef STEWARD_AUDIT_WRITER_H
#define STEWARD_AUDIT_WRITER_H

#include "tools/agent/scheduler.h"

/* An event without a user's name gets it from the name service. */
void audit_writer_add(struct agent *agent, const struct event *event);

bool prepare_write_audit(struct agent *agent, struct task *task);
bool write_audit(struct task *task);
void finish_write_audit(struct agent *agent, struct task *task);

#endif
