/* Lines that do nothing, or not what they seem to say. A policy with such lines is still valid. */
#ifndef STEWARD_POLICY_IDLE_H
#define STEWARD_POLICY_IDLE_H

#include "common/policy/view.h"

enum name_kind { NAME_CLUSTER, NAME_ACCOUNT, NAME_USER, NAME_PARTITION, NAME_QOS, NAME_GROUP };

struct surroundings {
	const char *cluster;  /* this one */
	const char *clusters; /* all, with commas */
	day_t day;
	/* Whether some cluster, or the name service, has or may have this name. */
	bool (*exists)(enum name_kind kind, const char *name, void *context);
	/* The name that was probably meant, or NULL. */
	const char *(*nearest)(enum name_kind kind, const char *name, void *context);
	void *context;
};

/* Adds "FILE:LINE: cause and cure" for each, up to most, and then a line that counts the rest. */
void policy_find_idle(const struct policy *policy, const struct surroundings *around, size_t most,
                      struct names *found);

#endif
