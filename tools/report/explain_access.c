/* Which of the user's associations are blocked, have lapsed or are about to. */
#include <stdlib.h>
#include <strings.h>

#include "common/access/blocked.h"
#include "common/waiting/limit_wording.h"
#include "tools/report/access_report.h"
#include "tools/report/explain_parts.h"

/* By name too, for a login that is gone. */
static bool is_own(const struct subject *subject, const struct site_assoc *row)
{
	return strcasecmp(row->user, subject->name) == 0 ||
	       (row->uid == subject->uid && row->uid != UID_UNKNOWN);
}

static bool bears_on(const struct subject *subject, const struct site_assoc *row)
{
	const struct site *site = subject->site;

	if (row->user)
		return is_own(subject, row);
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (is_own(subject, &site->assocs[i]) &&
		    site_account_within(site, site->assocs[i].account, row->account))
			return true;
	return false;
}

static void note_endings(const struct subject *subject)
{
	const struct site *site = subject->site;
	struct names endings = {0};

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[i];

		if (is_own(subject, row) && row->access.is_granted &&
		    (row[-1].user != row->user || row[-1].account != row->account))
			standings_ending_soon(subject->request->view, row->account, time(NULL),
			                      &endings);
	}
	for (size_t i = 0; i < endings.count; i++)
		explain_note(subject, "The %s.", endings.items[i]);
	names_clear(&endings);
}

void explain_access(const struct subject *subject)
{
	const struct explain_request *request = subject->request;
	struct standings all = access_report_find(request->view, subject->site,
	                                          request->config->state_folder, NULL);
	struct standings own = {0};

	for (size_t i = 0; i < all.count; i++) {
		const struct standing *standing = &all.items[i];
		const char *partition = standing->row->partition;

		if (!bears_on(subject, standing->row))
			continue;
		*ARRAY_ADD(own.items, own.count) = *standing;
		explain_note(subject, "Account %s%s%s (%s): %s.", standing->row->account,
		             partition ? " on partition " : "", partition ? partition : "",
		             standing_name(standing->kind), standing->cause);
	}
	access_report_put(subject->report, &own, NULL);
	note_endings(subject);
	free(own.items);
	standings_clear(&all);
}

const char *explain_access_source(const struct subject *subject, const struct site_assoc *row,
                                  uint64_t in_force, uint64_t wanted)
{
	if (!row || in_force == wanted)
		return NULL;
	if (in_force == 0 && blocked_by(subject->request->view, subject->site, row))
		return "the block";
	return row->access.closed_for ? SOURCE_OF_CLOSED : NULL;
}
