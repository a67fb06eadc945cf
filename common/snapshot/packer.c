#include "common/snapshot/packer.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/map.h"
#include "common/base/memory.h"

struct packed_table {
	char *bytes;
	size_t count, room;
	struct map shared; /* from a hash of rows to the first of them */
};

struct packer {
	struct packed_table tables[TABLE_COUNT];
};

struct packer *packer_create(void)
{
	struct packer *packer = must_alloc(1, sizeof(*packer));

	packer_add(packer, TABLE_TEXT, "", 1);
	return packer;
}

struct rows packer_add(struct packer *packer, enum snapshot_table table, const void *rows,
                       size_t count)
{
	struct packed_table *packed = &packer->tables[table];
	const struct rows added = {(uint32_t)packed->count, (uint32_t)count};
	const size_t row_size = snapshot_row_size(table);

	if (!count)
		return added;
	if (packed->count + count > packed->room) {
		packed->room = 2 * packed->room + count;
		packed->bytes = must_have(reallocarray(packed->bytes, packed->room, row_size));
	}
	memcpy(packed->bytes + packed->count * row_size, rows, count * row_size);
	packed->count += count;
	return added;
}

struct rows packer_share(struct packer *packer, enum snapshot_table table, const void *rows,
                         size_t count)
{
	struct packed_table *packed = &packer->tables[table];
	const size_t row_size = snapshot_row_size(table);
	uint64_t hash = hash_bytes(HASH_SEED, rows, count * row_size);
	char key[10] = "";

	/* Not snprintf, which is slow for a call that every user makes. */
	for (size_t i = 0; i + 1 < sizeof(key); i++, hash >>= 7)
		key[i] = (char)(hash | 0x80);

	struct map_entry *known = map_add(&packed->shared, key);

	if (!count || known->number + count > packed->count ||
	    memcmp(packed->bytes + known->number * row_size, rows, count * row_size) != 0)
		known->number = packer_add(packer, table, rows, count).first;
	return (struct rows){(uint32_t)known->number, (uint32_t)count};
}

uint32_t packer_count(const struct packer *packer, enum snapshot_table table)
{
	return (uint32_t)packer->tables[table].count;
}

text_ref packer_add_text(struct packer *packer, const char *text)
{
	return text ? packer_add(packer, TABLE_TEXT, text, strlen(text) + 1).first : 0;
}

text_ref packer_share_text(struct packer *packer, const char *text)
{
	return packer_share(packer, TABLE_TEXT, text, strlen(text) + 1).first;
}

struct rows packer_add_bits(struct packer *packer, size_t bit_count)
{
	const size_t word_count = (bit_count + 31) / 32;
	uint32_t *zeros = must_alloc(word_count, sizeof(*zeros));
	const struct rows bits = packer_add(packer, TABLE_WORDS, zeros, word_count);

	free(zeros);
	return bits;
}

void packer_set_bit(struct packer *packer, struct rows bits, size_t index)
{
	uint32_t *words = (void *)packer->tables[TABLE_WORDS].bytes;

	words[bits.first + index / 32] |= UINT32_C(1) << index % 32;
}

struct snapshot *packer_finish(struct packer *packer, const struct snapshot_settings *settings)
{
	struct snapshot header = {.magic = SNAPSHOT_MAGIC, .settings = *settings};
	size_t size = sizeof(header);

	/* The text comes last, so every table starts aligned. */
	for (enum snapshot_table table = 0; table < TABLE_COUNT; table++) {
		header.tables[table] = (struct rows){(uint32_t)size, packer_count(packer, table)};
		size += packer->tables[table].count * snapshot_row_size(table);
	}
	header.size = (uint32_t)size;

	struct snapshot *snap = must_alloc(1, size);

	*snap = header;
	for (enum snapshot_table table = 0; table < TABLE_COUNT; table++) {
		const struct packed_table *packed = &packer->tables[table];

		if (packed->count)
			memcpy((char *)snap + header.tables[table].first, packed->bytes,
			       packed->count * snapshot_row_size(table));
		free(packed->bytes);
		map_clear(&packer->tables[table].shared, NULL);
	}
	free(packer);
	snap->checksum = snapshot_checksum(snap, size);
	return snap;
}
