/* The standings of associations, read from the state folder and put into JSON. */
#ifndef STEWARD_ACCESS_REPORT_H
#define STEWARD_ACCESS_REPORT_H

#include "common/access/standing.h"
#include "common/plan/plan.h"
#include "tools/report/output.h"

/* As they are or, with a plan, as they will be after it. A record that cannot be read leaves only
 * the blocks. */
struct standings access_report_find(const struct view *view, const struct site *site,
                                    const char *state_folder, const struct plan *plan);

/* The array "access". Unless NULL, only those in this account. */
void access_report_put(struct json_object *parent, const struct standings *standings,
                       const char *account);

#endif
