#include "plugins/decide/closed.h"

#include "plugins/decide/wording.h"

/* Where the partition is not known, only an account that is closed on all of them counts. */
static const struct assoc_row *closed_in(const struct placement *place, bool is_placed,
                                         uint32_t account)
{
	const struct assoc_row *found = NULL;

	if (is_placed)
		return choice_access(place, account, &found) == ACCESS_CLOSED ? found : NULL;
	for (uint32_t i = 0; i < place->user->assocs.count; i++) {
		const struct assoc_row *assoc = snapshot_user_assoc(place->snap, place->user, i);

		if (assoc->account != account)
			continue;
		if (assoc->closure == CLOSURE_NONE)
			return NULL;
		found = assoc;
	}
	return found;
}

bool closed_refuse(const struct placement *place, bool is_placed, const char *account,
                   struct verdict *verdict)
{
	const char *name = account ? account : verdict->account;
	const struct assoc_row *closed =
		closed_in(place, is_placed,
	                  name ? snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(name))
	                       : place->user->default_account);
	char others[MESSAGE_SIZE] = "";

	if (!closed || verdict->action == ACTION_REFUSE_AMBIGUOUS)
		return false;
	verdict->is_closed = true;
	if (verdict->action != ACTION_ASK_AGENT || closed->closure == CLOSURE_USER_BLOCKED)
		verdict->action = ACTION_REFUSE_CLOSED;
	verdict->message[0] = '\0';
	/* Cut, so that whom to ask always fits. */
	SAY(verdict->message, "%.320s.", snapshot_text(place->snap, closed->closed_for));
	say_contact(verdict->message, place->snap);
	if (is_placed && say_valid_accounts(others, place))
		SAY(verdict->message, " You can use: %s.", others);
	return true;
}
