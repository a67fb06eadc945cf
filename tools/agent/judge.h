/* What becomes of an applicant, decided without slurmdbd. Runs on the watcher's thread. */
#ifndef STEWARD_JUDGE_H
#define STEWARD_JUDGE_H

#include "tools/agent/applicant.h"
#include "tools/agent/edition.h"

/* Hands the applicant on, to the clerk or the desk. site has their rows fresh, and is published. */
void judge_applicant(struct applicant *applicant, const struct edition *edition,
                     const struct site *site, const struct store *seen);

/* False for a recheck that comes to nothing by the rows at hand, which then costs slurmctld
 * nothing.
 */
bool judge_needs_fresh_rows(struct applicant *applicant, const struct edition *edition,
                            const struct site *site, const struct store *seen);

#endif
