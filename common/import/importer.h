/* What the files of this folder share. A draft is the unfinished line for one account or user.
 * drafts has the indexes of site->assocs: a user's draft is at their first association. */
#ifndef STEWARD_IMPORTER_H
#define STEWARD_IMPORTER_H

#include "common/import/import.h"
#include "common/site/value.h"

struct line_draft {
	struct names words;
	struct names *tres; /* lists of a key and then its items, such as "cpu=4"; may be NULL */
	bool has_left_out;
};

struct importer {
	const struct import_input *input;
	const struct site *site;
	const struct store *owned;
	size_t *top_down; /* accounts, each after its parent, starting with root */
	size_t reachable;
	struct line_draft *drafts, cluster;
	struct names *left_out;
	struct map new_pools; /* by the QOS that a pool is to replace, the index of its line */
};

/* Whether the value is unset or steward's, so that a plan would change it to the policy's. */
bool importer_must_match(const struct importer *importer, const struct site_assoc *assoc,
                         const struct setting *value);
void importer_leave_out(struct importer *importer, const struct site_assoc *assoc,
                        const struct setting *value);
size_t importer_index(const struct importer *importer, const struct site_assoc *assoc);

/* line.c. key is the policy's key, or on a QOSName line sacctmgr's name for the field. */
void draft_say_text(struct line_draft *draft, const char *key, const char *text);
void draft_say_value(struct line_draft *draft, const char *key, const struct site *site,
                     const struct setting *value);
bool draft_is_empty(const struct line_draft *draft);
/* Consumes the draft. A line that says nothing is dropped, unless it is a QOS's. cluster may be
 * NULL. */
void draft_finish(struct line_draft *draft, const char *kind, const char *name, const char *cluster,
                  struct import *import);

/* qos_lines.c */
void import_qos(const struct importer *importer, struct import *import);
void import_pools(struct importer *importer, const char *cluster, struct import *import);
/* Once all lines stand. */
void import_drop_unfit_pools(struct importer *importer, struct import *import);

/* UserCap and the like, which the policy hands down and Slurm does not. */
void import_inherited(struct importer *importer, enum field field, uint32_t tres_id);

#endif
