/* steward.conf, parsed. A policy never changes, so threads may share one. It knows no cluster
 * and no date: a view (view.h) adds both. */
#ifndef STEWARD_POLICY_H
#define STEWARD_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "common/base/names.h"

struct policy;

/* Reads path and all that it includes. NULL if anything is wrong, and then errors has every
 * fault as "FILE:LINE: cause". files, unless NULL, gets each path that was tried. */
struct policy *policy_load(const char *path, struct names *errors, struct names *files);

/* The same as if the file draft had been copied to path, which need not exist. */
struct stand_in {
	const char *draft, *path;
	bool was_read;
};
struct policy *policy_load_with(const char *path, struct stand_in *stand_in, struct names *errors,
                                struct names *files);

/* The same for text in memory, which is reported as name and may include nothing. */
struct policy *policy_parse(const char *name, const char *text, size_t size, struct names *errors);

void policy_destroy(struct policy *policy);

/* The lines that say something, leaving out blank ones, comments and Include. */
size_t policy_line_count(const struct policy *policy);

/* Normalized. The output parses to a policy that means the same. */
void policy_print(const struct policy *policy, FILE *out);

/* Prints only what slurmdbd does not store: settings, blocks, budgets, and the lines about groups,
 * pools and partitions. */
void policy_print_unstored(const struct policy *policy, FILE *out);

/* Prints a name, a list or free text, in quotes if it needs them. No value can hold a '"'. */
void policy_print_value(const char *text, FILE *out);

/* The name and text of every file that was read, as one block with a format version. It lives as
 * long as the policy does. policy_unpack makes the same policy of it, and opens no file. */
const char *policy_packed(const struct policy *policy, size_t *size);
struct policy *policy_unpack(const char *packed, size_t size, struct names *errors);

/* Whether the block has the format of a later release. Then err says so, and calls it name. */
bool policy_packed_is_later(const char *name, const char *packed, size_t size, struct error *err);

#endif
