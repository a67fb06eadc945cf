#include "plugins/decide/grantable.h"

bool grantable_account(const struct placement *place, uint32_t account)
{
	const struct partition_row *first = placement_partition(place, 0);

	if (account == ROW_NONE)
		return first->grants_new_accounts;
	if (!snapshot_bit(place->snap, first->grantable_bits, account) ||
	    !snapshot_bit(place->snap, first->account_bits, account))
		return false;

	const struct assoc_row *assoc;
	const enum access access = choice_access(place, account, &assoc);

	if (access == ACCESS_CLOSED)
		return assoc->closure == CLOSURE_LAPSED;
	return access == ACCESS_NOT_A_MEMBER || access == ACCESS_BOUND_ELSEWHERE;
}

/* A word of accounts at a time, since accepted jobs come this way too. */
bool grantable_any(const struct placement *place)
{
	const struct partition_row *first = placement_partition(place, 0);

	for (uint32_t i = 0; i < first->grantable_bits.count; i++)
		for (uint32_t word = snapshot_word(place->snap, first->grantable_bits, i) &
		                     snapshot_word(place->snap, first->account_bits, i);
		     word; word &= word - 1)
			if (grantable_account(place, i * 32 + (uint32_t)__builtin_ctz(word)))
				return true;
	return grantable_account(place, ROW_NONE);
}

bool grantable_before(const struct placement *place, struct choice choice)
{
	if (!snapshot_has(place->snap, SNAPSHOT_ENROLLS))
		return false;
	if (place->user->flags & USER_IS_IN_FALLBACK)
		return true;
	if (choice.reason == CHOICE_ONLY_ONE || choice.reason == CHOICE_FIRST_OF_SEVERAL)
		return grantable_any(place);
	for (enum choice_reason reason = CHOICE_USER_LINE; reason <= CHOICE_PARTITION_LINE;
	     reason++) {
		for (uint32_t i = 0; i < place->partition_count; i++) {
			const char *rest =
				snapshot_text(place->snap, choice_list(place, reason, i));

			for (struct span item; text_next_item(&rest, &item);) {
				const uint32_t account = choice_expand_item(place, item);

				if (account == choice.account)
					return false;
				if (grantable_account(place, account))
					return true;
			}
		}
	}
	return false;
}
