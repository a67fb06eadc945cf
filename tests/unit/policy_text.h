/* Policies to and from text, for the parser's tests. The caller frees each result. */
#ifndef STEWARD_TEST_POLICY_TEXT_H
#define STEWARD_TEST_POLICY_TEXT_H

#include "common/policy/view.h"

/* The text is known as "f". The test fails if it has errors. */
struct policy *text_to_policy(const char *text);
/* Its errors, a line each. The test fails if it has none. */
char *text_to_errors(const char *text);

char *policy_to_text(const struct policy *policy);
/* All that a view says, a line for each value, without files and line numbers. */
char *view_to_text(const struct policy *policy, const char *cluster, day_t day);

#endif
