#include "tools/agent/recheck.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/agent/desk.h"
#include "tools/agent/edition.h"
#include "tools/agent/roster.h"
#include "tools/agent/watcher.h"

enum {
	GAP_MS = 20, /* between any two, to spare the name service */
	MOST_AT_ONCE = 4,
	FIRST_INTERVAL_MS = 1000,
	LAST_INTERVAL_MS = 30 * 60 * 1000,
	PATIENCE_MS = 5000,
};

struct candidate {
	uid_t uid;
	int64_t due, interval;
};

static struct candidate *candidates; /* by uid */
static size_t count;
static uint64_t listed_checksum, listed_edition;
static int64_t edited_at, next_start;

static int by_uid(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->uid, b->uid);
}

static struct candidate *find(uid_t uid)
{
	return count ? bsearch(&(struct candidate){.uid = uid}, candidates, count,
	                       sizeof(*candidates), by_uid)
	             : NULL;
}

/* Whoever has just been enrolled was looked up a moment ago, but perhaps before they had groups. */
static void list_candidates(bool is_new_policy)
{
	size_t fresh_count = 0;
	uid_t *uids = roster_list_improvable(&fresh_count);
	struct candidate *fresh = must_alloc(fresh_count, sizeof(*fresh));
	const int64_t now = clock_ms();

	for (size_t i = 0; i < fresh_count; i++) {
		const struct candidate *old = find(uids[i]);

		if (is_new_policy)
			fresh[i] = (struct candidate){uids[i], now,
			                              old ? old->interval : LAST_INTERVAL_MS};
		else
			fresh[i] = old ? *old
			               : (struct candidate){uids[i], now + FIRST_INTERVAL_MS,
			                                    FIRST_INTERVAL_MS};
	}
	array_sort(fresh, fresh_count, sizeof(*fresh), by_uid);
	free(uids);
	free(candidates);
	candidates = fresh;
	count = fresh_count;
	edited_at = is_new_policy ? now : edited_at;
}

void recheck_note_job(uid_t uid)
{
	struct candidate *candidate = find(uid);

	if (candidate)
		*candidate = (struct candidate){uid, 0, FIRST_INTERVAL_MS};
}

static struct candidate *earliest(void)
{
	struct candidate *first = candidates;

	for (size_t i = 1; i < count; i++)
		if (candidates[i].due < first->due)
			first = &candidates[i];
	return count ? first : NULL;
}

static bool is_shadowing(void)
{
	struct edition *edition = edition_hold();
	const bool shadows = edition && edition->view->settings.mode == MODE_SHADOW;

	edition_release(edition);
	return shadows;
}

int64_t recheck_step(void)
{
	const struct watcher_state state = watcher_state();
	const int64_t now = clock_ms();

	if (!state.current_checksum)
		return LAST_INTERVAL_MS;
	if (state.current_checksum != listed_checksum || state.edition != listed_edition)
		list_candidates(state.edition != listed_edition);
	listed_checksum = state.current_checksum;
	listed_edition = state.edition;
	if (now < next_start)
		return next_start - now;

	struct candidate *next = earliest();

	if (!next || desk_recheck_count() >= MOST_AT_ONCE)
		return LAST_INTERVAL_MS;
	if (next->due > now)
		return next->due - now;
	desk_receive(&(struct miss){.wait_id = WAIT_ID_RECHECK, .uid = next->uid});
	/* What would be done is logged once for each policy. */
	next->due = is_shadowing() ? INT64_MAX : now + next->interval;
	next->interval = MIN(2 * next->interval, LAST_INTERVAL_MS);
	next_start = now + GAP_MS;
	return GAP_MS;
}

bool recheck_has_covered(uint64_t edition_number)
{
	const struct candidate *next = earliest();

	return listed_edition == edition_number &&
	       (clock_ms() - edited_at > PATIENCE_MS ||
	        (!desk_recheck_count() && (!next || next->due > edited_at)));
}
