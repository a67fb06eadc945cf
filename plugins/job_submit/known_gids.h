/* The pairs of uid and gid that the agent has been asked about. A pair that loses its slot costs
 * one more question. A slot refers to no other memory, so the atomics pair with nothing. */
#ifndef STEWARD_KNOWN_GIDS_H
#define STEWARD_KNOWN_GIDS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/text.h"

enum { GID_SLOTS = 16384 };

/* Zeroed, it is empty. */
struct known_gids {
	_Atomic uint64_t slots[GID_SLOTS];
};

static inline _Atomic uint64_t *known_gids_slot(struct known_gids *known, uint64_t pair)
{
	return &known->slots[hash_bytes(HASH_SEED, &pair, sizeof(pair)) % GID_SLOTS];
}

static inline bool known_gids_has(struct known_gids *known, uid_t uid, gid_t gid)
{
	const uint64_t pair = (uint64_t)uid << 32 | gid;

	return atomic_load(known_gids_slot(known, pair)) == pair;
}

static inline void known_gids_add(struct known_gids *known, uid_t uid, gid_t gid)
{
	const uint64_t pair = (uint64_t)uid << 32 | gid;

	atomic_store(known_gids_slot(known, pair), pair);
}

#endif
