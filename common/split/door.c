/* A pass is one word that refers to no other memory, so the atomics here pair with nothing. */
#include "common/split/door.h"

enum { PROBES = 64, KNOCK_INTERVAL_MS = 250 };

struct pass {
	uint32_t key; /* 0: none */
	bool was_knocked;
	int64_t at;
};

static uint64_t word_of(struct pass pass)
{
	return ((uint64_t)pass.at << 1 | pass.was_knocked) << SEAT_KEY_BITS | pass.key;
}

static struct pass pass_of(uint64_t word)
{
	return (struct pass){(uint32_t)(word & ((1 << SEAT_KEY_BITS) - 1)),
	                     word >> SEAT_KEY_BITS & 1, (int64_t)(word >> (SEAT_KEY_BITS + 1))};
}

/* NULL if the table is full around this uid. */
static _Atomic uint64_t *last_pass_of(struct door *door, uint32_t uid)
{
	const uint32_t home = uid * UINT32_C(2654435761) >> 16;

	for (uint32_t probe = 0; probe < PROBES; probe++) {
		struct door_slot *slot = &door->slots[(home + probe) % DOOR_SLOTS];
		uint64_t owner = atomic_load(&slot->owner);

		if (!owner &&
		    atomic_compare_exchange_strong(&slot->owner, &owner, uid + UINT64_C(1)))
			return &slot->last_pass;
		if (owner == uid + UINT64_C(1))
			return &slot->last_pass;
	}
	return NULL;
}

/* A stream of jobs knocks a few times a second, until the ledger has it. */
static bool is_news(struct pass last, const struct arrival *arrival)
{
	return last.key != arrival->key || !last.was_knocked ||
	       last.at / KNOCK_INTERVAL_MS != arrival->at / KNOCK_INTERVAL_MS;
}

static uint64_t passing(const struct arrival *arrival, bool was_knocked)
{
	return word_of((struct pass){arrival->key, was_knocked, arrival->at});
}

bool door_let_in(struct door *door, const struct arrival *arrival)
{
	_Atomic uint64_t *word = last_pass_of(door, arrival->uid);

	return !word || is_news(pass_of(atomic_exchange(word, passing(arrival, true))), arrival);
}

void door_note(struct door *door, const struct arrival *arrival)
{
	_Atomic uint64_t *word = last_pass_of(door, arrival->uid);

	if (word)
		atomic_store(word, passing(arrival, false));
}

static enum admission contend(struct door *door, const struct ledger *ledger,
                              const struct arrival *arrival)
{
	_Atomic uint64_t *word = last_pass_of(door, arrival->uid);

	if (!word)
		return ADMIT_AND_KNOCK;
	for (uint64_t seen = atomic_load(word);;) {
		const struct pass last = pass_of(seen);
		const bool has_rival =
			last.key && last.key != arrival->key &&
			last.at >= (last.was_knocked ? ledger->as_of : ledger->swept_at);

		if (has_rival && last.was_knocked)
			return AWAIT_SPLIT;

		/* The knock of this job makes the agent look at its rival's too. */
		const uint64_t next = has_rival
		                              ? word_of((struct pass){last.key, true, arrival->at})
		                              : passing(arrival, true);

		if (atomic_compare_exchange_strong(word, &seen, next))
			return has_rival                ? AWAIT_SPLIT
			       : is_news(last, arrival) ? ADMIT_AND_KNOCK
			                                : ADMIT;
	}
}

static bool would_be_denied(const struct ledger_seat *seat, const struct arrival *arrival)
{
	if (arrival->must_be_startable && seat->flags & SEAT_CLOSED)
		return true;
	return (arrival->is_denied_on_limit || arrival->must_be_startable) &&
	       ((seat->cpus != UINT32_MAX && arrival->cpus > seat->cpus) ||
	        (seat->flags & SEAT_LACKS_GRES && arrival->needs_gres) ||
	        seat->flags & SEAT_LACKS_OTHER);
}

enum admission door_decide(struct door *door, const struct ledger *ledger,
                           const struct arrival *arrival)
{
	size_t count;
	const struct ledger_seat *seats = ledger_seats_of(ledger, arrival->uid, &count);
	uint32_t own_flags = 0, all_flags = 0;

	for (size_t i = 0; i < count; i++) {
		all_flags |= seats[i].flags;
		if (seats[i].key != arrival->key)
			continue;
		if (would_be_denied(&seats[i], arrival))
			return AWAIT_WINDOW;
		own_flags = seats[i].flags;
	}
	if (own_flags & SEAT_LEFT_OPEN)
		return arrival->must_be_startable && own_flags & SEAT_ADMITTED ? ADMIT_WITH_DELAY
		                                                               : AWAIT_SPLIT;
	if (own_flags & SEAT_ADMITTED)
		return ADMIT;
	if (!(own_flags & SEAT_HOLDS) && all_flags & (SEAT_HOLDS | SEAT_DIVIDED))
		return AWAIT_SPLIT;

	const enum admission admission = contend(door, ledger, arrival);

	return admission == ADMIT_AND_KNOCK && own_flags & SEAT_HOLDS ? ADMIT : admission;
}
