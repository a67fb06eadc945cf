#include "common/access/closure.h"

#include "common/access/membership.h"
#include "common/state/ownership.h"

static struct zero_record zero_in(const struct store *owned, const struct site_assoc *row,
                                  enum field field)
{
	const struct holder holder = {.assoc = row};
	const struct setting value = value_read(holder, field, 0);

	return ownership_zero(owned, holder, &value);
}

/* A grant that holds again leaves its row closed until the next write, and a job must ask for that
 * write. What is left of a block has GrpJobs too. */
static bool awaits_opening(const struct store *owned, const struct site_assoc *row)
{
	return zero_in(owned, row, FIELD_GRP_SUBMIT_JOBS).closes &&
	       !zero_in(owned, row, FIELD_GRP_JOBS).closes;
}

static struct assoc_access access_of(struct site *site, const struct site_assoc *row,
                                     const struct view *view, const struct store *owned)
{
	struct assoc_access access = {0};
	struct grant_record record;

	access.is_granted = grant_record_find(owned, row, &record);
	access.gid = access.is_granted ? record.gid : 0;
	if (row->grp_submit_jobs != 0)
		return access;
	if (removal_closes(owned, row)) {
		access.recorded = ASSOC_REMOVING;
		access.closed_for = CAUSE_OF_REMOVAL;
	} else if (access.is_granted && record.state == GRANT_LAPSED) {
		access.recorded = ASSOC_LAPSED;
		access.closed_for = site_intern(site, membership_cause(view, &record).text);
	} else if (access.is_granted && awaits_opening(owned, row)) {
		access.recorded = ASSOC_REOPENING;
		access.closed_for = "it is about to open again";
	}
	access.owns_zeros = zero_in(owned, row, FIELD_GRP_SUBMIT_JOBS).closes &&
	                    zero_in(owned, row, FIELD_MAX_SUBMIT_JOBS).closes;
	return access;
}

void closure_mark(struct site *site, const char *user, const struct view *view,
                  const struct store *owned)
{
	size_t count = site->assoc_count - site->account_count, first = site->account_count;

	if (user) {
		const struct site_assoc *rows = site_user_assocs(site, user, &count);

		first = count ? (size_t)(rows - site->assocs) : 0;
	}
	for (size_t i = first; i < first + count; i++)
		site->assocs[i].access = access_of(site, &site->assocs[i], view, owned);
}

void closure_mark_from(struct site *site, const struct view *view, const char *state_folder)
{
	struct store *owned = ownership_create(state_folder);
	struct error unread;

	if (store_refresh(owned, &unread))
		closure_mark(site, NULL, view, owned);
	store_destroy(owned);
}
