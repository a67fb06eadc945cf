/* The files of a policy, in the order in which Include reaches them, and their stored form. */
#ifndef STEWARD_POLICY_SOURCES_H
#define STEWARD_POLICY_SOURCES_H

#include "common/policy/model.h"

struct source {
	char *name;
	char *text; /* NULL if it could not be read, and then cause is the errno */
	size_t size;
	int cause;
};

struct sources {
	struct source *items;
	size_t count;
};

void sources_add(struct sources *sources, struct span name, struct span text);
void sources_clear(struct sources *sources);

/* The caller frees the block. */
char *sources_pack(const struct sources *sources, size_t *size);
bool sources_unpack(struct sources *sources, const char *packed, size_t size, struct error *err);

#endif
