/* What the files of this folder share. A draft is the line for one account or user; a user's is
 * kept at the index of their first row, and root's account stands for the cluster. */
#ifndef STEWARD_IMPORTER_H
#define STEWARD_IMPORTER_H

#include "common/import/import.h"
#include "common/site/value.h"

struct line_draft {
	struct names words, caps;
	bool has_left_out;
};

struct importer {
	const struct site *site;
	const struct store *owned;
	size_t *top_down; /* accounts, each after its parent, starting with root */
	size_t reachable;
	struct line_draft *drafts, cluster;
	struct names *left_out;
};

/* Whether a plan would change this value of a user's row if the policy had another. */
bool importer_must_match(const struct importer *importer, const struct site_assoc *row,
                         const struct setting *value);
void importer_leave_out(struct importer *importer, const struct site_assoc *row,
                        const struct setting *value);
size_t importer_index(const struct importer *importer, const struct site_assoc *row);

/* UserCap and UserFairshare, which the policy hands down and Slurm does not. */
void import_inherited(struct importer *importer, enum field field, uint32_t tres_id);

#endif
