/* Whole files, read with a limit and replaced atomically. */
#ifndef STEWARD_FILE_H
#define STEWARD_FILE_H

#include <stddef.h>

#include "common/base/error.h"

/* The content, with a NUL after it, for the caller to free. On failure NULL, and errno is set:
 * to EFBIG past the limit. A FIFO that nobody writes to reads as empty; it does not block. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *err);

/* The same for the rest of a file that is open. name is for the error message. */
char *file_read_open(int fd, const char *name, size_t limit, size_t *size, struct error *err);

/* Writes a temporary file and renames it, so a crash leaves the old or the new content, whole. Each
 * call first removes temporary files that a crash has left, so of two calls at once for one path,
 * one may fail. Only its owner can read the file. */
bool file_replace(const char *path, const void *bytes, size_t size, struct error *err);

/* Whether two paths name the same file, which need not exist yet. */
bool file_is_same(const char *a, const char *b);

/* path as a file names it: unless it is absolute, it starts in the folder of file. The caller frees
 * it. */
char *file_beside(const char *file, const char *path);

#endif
