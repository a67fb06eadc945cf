/* Lines for the audit log, gathered and then written together. */
#ifndef STEWARD_AUDIT_LINES_H
#define STEWARD_AUDIT_LINES_H

#include "common/plan/plan.h"
#include "common/state/audit.h"
#include "tools/write/writer.h"

/* The caller sets the first two members, and zeroes the rest. */
struct audit_lines {
	const char *actor; /* of changes */
	bool is_shadow;    /* changes are logged as what would have been done */
	struct audit_record *items;
	size_t count;
	struct arena texts;
};

/* Copies the record's strings. */
void audit_lines_add(struct audit_lines *lines, const struct audit_record *record);

/* site has the TRES. stored, unless NULL, is an added association as it was read back. */
void audit_lines_add_change(struct audit_lines *lines, const struct site *site,
                            const struct change *change, const struct site_assoc *stored);

/* The grants that the plan adopts and, under Lapsed=report, the grants that lapse with it. */
void audit_lines_add_grants(struct audit_lines *lines, const struct plan *plan,
                            const struct view *view);

/* Leaves the list empty, and err alone unless it fails. */
bool audit_lines_write(struct audit_lines *lines, const struct writer *writer, struct error *err);

#endif
