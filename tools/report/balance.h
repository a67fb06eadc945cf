/* "steward balance", and the same figures in other reports. */
#ifndef STEWARD_BALANCE_REPORT_H
#define STEWARD_BALANCE_REPORT_H

#include "common/budget/balances.h"
#include "common/site/viewer.h"
#include "common/wire/query.h"
#include "tools/report/output.h"

/* balances may be NULL. asker is the viewer's name; NULL if they have no association. The format
 * "terminal" is text with bars. Asks slurmctld for the accounts, and for one user. */
bool balance_report(const struct balances *balances, const struct viewer *viewer, const char *asker,
                    const struct query *query, FILE *out, struct error *err);

/* Adds an object to the array, with null for what is spent, booked and left unless shows_use. */
struct json_object *balance_put(struct json_object *array, const struct balance *balance,
                                bool shows_use);

/* A line for each of those that parent has under "budgets". */
void balance_print_lines(FILE *out, struct json_object *parent);

/* Each account's figures, for Prometheus. */
void balance_print_metrics(const struct balances *balances, const char *cluster, FILE *out);

#endif
