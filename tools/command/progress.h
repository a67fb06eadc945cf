/* Progress and interruption for a verb that writes in batches. */
#ifndef STEWARD_PROGRESS_H
#define STEWARD_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

/* From now on, the first SIGINT or SIGTERM only makes progress_report return false. */
void progress_begin(const char *label);

/* Draws a bar if stderr is a terminal. Fits writer.on_progress; context is not used. */
bool progress_report(size_t done, size_t total, void *context);
void progress_end(void);

#endif
