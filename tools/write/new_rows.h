/* What enrolling and moving share once rows have been added: waiting for them, and the records. */
#ifndef STEWARD_NEW_ROWS_H
#define STEWARD_NEW_ROWS_H

#include "common/state/audit.h"
#include "tools/write/writer.h"

enum { CONFIRM_PATIENCE_S = 15 };

bool new_rows_are_in(const struct site *site, const struct site_assoc *rows, size_t count);

/* These rows as slurmctld has them, once it has every one or the patience is spent.
 * count is not 0. */
struct site *new_rows_await(const struct site_assoc *rows, size_t count, struct error *err);

/* Into the record of rows seen (seen.h). */
bool new_rows_note_seen(const struct writer *writer, const struct site_assoc *rows, size_t count,
                        struct error *err);

/* Lines for the audit log, written together. A zeroed list is empty. */
struct audit_lines {
	struct audit_record *items;
	size_t count;
	struct arena texts;
};

/* Copies the record's strings. */
void audit_lines_add(struct audit_lines *lines, const struct audit_record *record);
/* A user's row that was added or removed, with the limits that stand on it. */
void audit_lines_add_row(struct audit_lines *lines, enum audit_kind kind, const struct site *site,
                         const struct site_assoc *row, const char *cause, const char *actor);
/* Leaves the list empty. */
bool audit_lines_write(struct audit_lines *lines, const struct writer *writer, struct error *err);

#endif
