/* The line format of every state file: fields between tabs, then a checksum. */
#ifndef STEWARD_RECORD_H
#define STEWARD_RECORD_H

#include <stdio.h>

#include "common/base/error.h"

enum { RECORD_FORMAT = 1, RECORD_MAX_FIELDS = 16 };

struct record {
	const char *fields[RECORD_MAX_FIELDS]; /* any text, or NULL */
	size_t count;
};

void record_write(FILE *out, const struct record *record);

/* Takes a line with its newline apart in place. False if it is not as record_write left it. */
bool record_parse(char *line, size_t length, struct record *record);

/* A file's first line is "steward KIND FORMAT". */
void record_write_header(FILE *out, const char *kind);

enum header { HEADER_KNOWN, HEADER_LATER, HEADER_BROKEN };
/* Sets err for HEADER_LATER. */
enum header record_read_header(FILE *in, const char *kind, const char *path, struct error *err);

#endif
