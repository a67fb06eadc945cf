/* The calls to slurmdbd that make commit()'s steps. */
#ifndef STEWARD_STEP_CALLS_H
#define STEWARD_STEP_CALLS_H

#include "common/plan/steps.h"
#include "tools/write/writer.h"

/* One call, for steps that can share it. What it gives is slurmdbd's word, and no proof. */
enum step_outcome step_calls_write(struct writer *writer, struct step *const *steps, size_t count,
                                   struct error *err);

/* Waits for admins' open changes to the associations whose values these steps repeat. */
bool step_calls_await(struct writer *writer, struct step *const *steps, size_t count,
                      struct error *err);

#endif
