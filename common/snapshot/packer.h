/* Collects the rows of a snapshot, and lays them out as one block. */
#ifndef STEWARD_PACKER_H
#define STEWARD_PACKER_H

#include "common/snapshot/snapshot.h"

struct packer;

struct packer *packer_create(void);

/* Copies count rows to the end of a table. */
struct rows packer_add(struct packer *packer, enum snapshot_table table, const void *rows,
                       size_t count);
/* The same, unless it has added equal rows to that table before: then it gives those. */
struct rows packer_share(struct packer *packer, enum snapshot_table table, const void *rows,
                         size_t count);
uint32_t packer_count(const struct packer *packer, enum snapshot_table table);

text_ref packer_add_text(struct packer *packer, const char *text); /* NULL gives "" */
text_ref packer_share_text(struct packer *packer, const char *text);

/* An empty set with room for this many bits. */
struct rows packer_add_bits(struct packer *packer, size_t bit_count);
void packer_set_bit(struct packer *packer, struct rows bits, size_t index);

/* Destroys the packer. The caller frees the result. */
struct snapshot *packer_finish(struct packer *packer, const struct snapshot_settings *settings);

#endif
