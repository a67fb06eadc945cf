/* The last good policy, kept in the state folder so that it outlives a broken edit and a restart.
 * Saving is also how "steward apply" tells the agent that an edit is approved. */
#ifndef STEWARD_SAVED_POLICY_H
#define STEWARD_SAVED_POLICY_H

#include "common/policy/policy.h"

/* A damaged file is first kept under another name. One from a later release is an error, and stays
 * as it is. */
bool saved_policy_write(const char *state_folder, const struct policy *policy, struct error *err);

/* True, with *policy NULL, if none was ever saved. */
bool saved_policy_read(const char *state_folder, struct policy **policy, struct error *err);

#endif
