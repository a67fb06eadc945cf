#include "common/split/ledger.h"

#include "common/base/text.h"

static uint64_t hash_name(uint64_t hash, const char *name)
{
	for (; name && *name; name++) {
		const char letter = *name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name;

		hash = hash_bytes(hash, &letter, 1);
	}
	return hash_bytes(hash, "", 1);
}

uint32_t seat_key(const char *account, const char *partition)
{
	const uint64_t hash = hash_name(hash_name(HASH_SEED, account), partition);

	return (uint32_t)(hash % ((1 << SEAT_KEY_BITS) - 1)) + 1;
}

const struct ledger *ledger_check(const void *bytes, size_t size)
{
	const struct ledger *ledger = bytes;

	if (size < sizeof(*ledger) ||
	    size - sizeof(*ledger) != (uint64_t)ledger->seat_count * sizeof(struct ledger_seat))
		return NULL;
	return ledger;
}

const struct ledger_seat *ledger_seats_of(const struct ledger *ledger, uint32_t uid, size_t *count)
{
	size_t low = 0, high = ledger->seat_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ledger->seats[middle].uid < uid)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < ledger->seat_count && ledger->seats[high].uid == uid)
		high++;
	*count = high - low;
	return &ledger->seats[low];
}
