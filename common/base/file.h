/* Whole files, read with a limit and replaced atomically. */
#ifndef STEWARD_FILE_H
#define STEWARD_FILE_H

#include <stddef.h>

#include "common/base/error.h"

/* The content, with a NUL after it, for the caller to free. On failure NULL, and errno is set:
 * to EFBIG past the limit. A FIFO that nobody writes to reads as empty; it does not block. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *err);

/* The same from where fd stands. name is for the message. */
char *file_read_open(int fd, const char *name, size_t limit, size_t *size, struct error *err);

/* After a crash the file is the old or the new one, whole, and the next call removes the draft
 * that was left. So of two calls at once for one path, one may fail. Only its owner can read the
 * file. */
bool file_replace(const char *path, const void *bytes, size_t size, struct error *err);

/* Whether two paths lead to one place, where there need be no file yet. */
bool file_is_same(const char *a, const char *b);

#endif
