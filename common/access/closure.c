#include "common/access/closure.h"

#include "common/access/membership.h"
#include "common/state/ownership.h"

/* Whether the limit is a 0 by which steward closes or blocks the association. */
static bool has_own_zero(const struct store *owned, const struct site_assoc *assoc,
                         enum field field)
{
	const struct holder holder = {.assoc = assoc};
	const struct setting value = value_read(holder, field, 0);

	return ownership_zero(owned, holder, &value).closes;
}

/* Whether steward has closed it, rather than blocked it: a block has GrpJobs=0 too. */
static bool is_closed_by_steward(const struct store *owned, const struct site_assoc *assoc)
{
	return has_own_zero(owned, assoc, FIELD_GRP_SUBMIT_JOBS) &&
	       !has_own_zero(owned, assoc, FIELD_GRP_JOBS);
}

static struct assoc_access access_of(struct site *site, const struct site_assoc *assoc,
                                     const struct view *view, const struct store *owned)
{
	struct assoc_access access = {0};
	struct grant_record record;

	access.is_granted = grant_record_find(owned, assoc, &record);
	access.gid = access.is_granted ? record.gid : 0;
	if (assoc->grp_submit_jobs != 0)
		return access;
	if (removal_closes(owned, assoc)) {
		access.recorded = ASSOC_REMOVING;
		access.closed_for = CAUSE_OF_REMOVAL;
	} else if (access.is_granted && record.state == GRANT_LAPSED) {
		access.recorded = ASSOC_LAPSED;
		access.closed_for = site_intern(site, membership_cause(view, &record).text);
	} else if (access.is_granted && is_closed_by_steward(owned, assoc)) {
		access.recorded = ASSOC_REOPENING;
		access.closed_for = "it is about to open again";
	}
	access.owns_zeros = has_own_zero(owned, assoc, FIELD_GRP_SUBMIT_JOBS) &&
	                    has_own_zero(owned, assoc, FIELD_MAX_SUBMIT_JOBS);
	return access;
}

void closure_mark(struct site *site, const char *user, const struct view *view,
                  const struct store *owned)
{
	size_t count = site->assoc_count - site->account_count, first = site->account_count;

	if (user) {
		const struct site_assoc *assocs = site_user_assocs(site, user, &count);

		first = count ? (size_t)(assocs - site->assocs) : 0;
	}
	for (size_t i = first; i < first + count; i++)
		site->assocs[i].access = access_of(site, &site->assocs[i], view, owned);
}
