/* Trackable resources. An id follows from the name alone, so it is the same in every site and
 * every run. For those that a site adds, such as gres/gpu, it is not slurmdbd's own id. */
#ifndef STEWARD_TRES_H
#define STEWARD_TRES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AMOUNT_UNSET UINT64_MAX

/* The same on every site. */
enum {
	TRES_ID_CPU = 1,
	TRES_ID_MEM = 2,
	TRES_ID_ENERGY = 3,
	TRES_ID_NODE = 4,
	TRES_ID_BILLING = 5,
	TRES_ID_PAGES = 8
};

struct tres_amount {
	uint32_t id;
	uint64_t amount; /* memory in MiB */
};

/* Sorted by id, without AMOUNT_UNSET. NULL is the empty set. */
struct tres_set {
	size_t count;
	struct tres_amount items[];
};

struct tres_kind {
	uint32_t id;
	const char *name; /* "cpu", "gres/gpu:a100" */
	uint64_t total;   /* on the whole cluster; slurmctld only */
};

/* From slurmctld, those that this cluster tracks. From slurmdbd, those of all clusters. */
struct tres_table {
	struct tres_kind *items;
	size_t count;
};

size_t tres_set_count(const struct tres_set *set);
uint64_t tres_set_get(const struct tres_set *set, uint32_t id);  /* or AMOUNT_UNSET */
uint64_t tres_set_used(const struct tres_set *set, uint32_t id); /* or 0 */

/* NULL if it is not in the table. */
const struct tres_kind *tres_by_id(const struct tres_table *table, uint32_t id);
const struct tres_kind *tres_by_name(const struct tres_table *table, const char *name);

/* As a policy would have it: "32", "64G" for memory, "unlimited". */
struct amount_text {
	char text[24];
};
struct amount_text tres_amount_text(uint32_t id, uint64_t amount);

/* As Slurm prints a time: "2-00:00:00", "00:30:00". */
struct amount_text time_text(uint64_t seconds);

struct amount_text hours_text(int64_t minutes); /* "1200", "0.25", "-3.5" */

bool tres_is_gres(const struct tres_kind *kind);
bool tres_is_needed_by_every_job(uint32_t id);

#endif
