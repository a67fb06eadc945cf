#include "tools/nss/member_lookup.h"

#include "tools/nss/identity.h"

struct member_answer *member_look_up(const char *user)
{
	struct member_answer *answer = must_alloc(1, sizeof(*answer));
	struct error unheard;

	if (identity_of_name(user, &answer->identity, &unheard))
		answer->lookup = MEMBER_FOUND;
	else
		answer->lookup = identity_is_unknown(user) ? MEMBER_UNKNOWN : MEMBER_NO_ANSWER;
	return answer;
}

void member_cross_check(struct member_answer *answer, const struct grant_record *record)
{
	struct names members = {0};
	struct error unheard;

	if (answer->lookup != MEMBER_FOUND || record->state == GRANT_LAPSED ||
	    names_has(&answer->identity.groups, record->group))
		return;
	if (identity_group_members(record->group, &members, &unheard) &&
	    names_has(&members, answer->identity.name))
		answer->lookup = MEMBER_NO_ANSWER;
	names_clear(&members);
}
