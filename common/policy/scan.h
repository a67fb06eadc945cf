/* From a file's bytes to its lines, without comments and with continued lines joined. */
#ifndef STEWARD_POLICY_SCAN_H
#define STEWARD_POLICY_SCAN_H

#include "common/policy/model.h"

/* What separates the words of a scanned line. */
#define BLANKS " \n"

/* What is left of a file. */
struct scanner {
	const char *next, *end;
	unsigned lines_read;
};

/* Without comments or tabs. Each place where it was continued holds a newline. */
struct scanned_line {
	unsigned at;
	size_t length;
	char text[MAX_LINE_BYTES + 1];
};

enum scan_result { SCAN_LINE, SCAN_END, SCAN_TOO_LONG, SCAN_UNFINISHED };

/* Why these bytes cannot be a policy at all, or NULL. No other function here takes such bytes. */
const char *scan_encoding_fault(const char *bytes, size_t size);

/* The next line that is not blank. */
enum scan_result scan_line(struct scanner *scanner, struct scanned_line *line);

/* Reports characters that have no place in a line, and a quote that is not closed. */
bool scan_check(const struct scanned_line *line, const char *file, struct faults *faults);

/* What is wrong with the character at text, if it only looks like a plain one. Else NULL. */
const char *scan_lookalike(const char *text);

/* The path on an Include line, for the caller to free. NULL for any other line. */
char *scan_include(const struct scanned_line *line);

#endif
