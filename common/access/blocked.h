/* The policy's Blocked lines, as they bear on one association. */
#ifndef STEWARD_BLOCKED_H
#define STEWARD_BLOCKED_H

#include "common/policy/view.h"
#include "common/site/site.h"

bool blocked_any(const struct view *view);

/* Each is NULL if there is none. The first is about this very user or account; the second may also
 * be about an account above the row. */
const struct text_rule *blocked_itself(const struct view *view, const struct site_assoc *row);
const struct text_rule *blocked_by(const struct view *view, const struct site *site,
                                   const struct site_assoc *row);

/* "user bob is blocked until 2027-01-31: REASON". */
struct error blocked_text(const struct text_rule *rule);

#endif
