#include "tools/agent/enroll_check.h"

#include "common/access/grant.h"
#include "plugins/decide/wording.h"
#include "tools/write/needed_grants.h"

static const char *named(const char *text)
{
	return *text ? text : NULL;
}

void enroll_check(struct enroll_request *request, const struct view *view, const struct site *site,
                  const struct store *seen)
{
	struct enrollment *enrollment = &request->enrollment;
	const struct miss *miss = &request->miss;
	const struct job_need need = {named(miss->account), miss->partitions, named(miss->qos),
	                              named(miss->reservation),
	                              request_is_recheck(request) || miss->gid};
	const struct grant_query query = {.view = view,
	                                  .site = site,
	                                  .identity = &enrollment->identity,
	                                  .need = &need,
	                                  .mark_needed = needed_grants_mark,
	                                  .seen = seen};
	size_t row_count;

	grants_clear(&enrollment->grants);
	site_user_assocs(site, enrollment->identity.name, &row_count);
	/* With no rows, the uid is another name's or they were just removed: that is for a job to
	 * find. */
	request->grant_outcome =
		need.is_ahead && !row_count
			? GRANT_NOTHING_MORE
			: grant_decide(&query, &enrollment->grants, &enrollment->reason);
	/* Where nobody is enrolled, the hook asks only in case slurmctld lacks the user's uid. */
	if (!row_count && !view->group_count && !view->settings.fallback_account.text) {
		error_set(&enrollment->reason, "you have no account on %s", site->cluster);
		grant_add_contact(view, &enrollment->reason);
	}
}

struct event enroll_check_event(const struct enroll_request *request)
{
	const struct enrollment *enrollment = &request->enrollment;
	struct event event = {.kind = EVENT_SHADOWED, .uid = request->miss.uid};

	text_copy(event.user, sizeof(event.user), enrollment->identity.name);
	if (request->grant_outcome == GRANT_REFUSED)
		SAY(event.message, "would not enroll: %s", enrollment->reason.text);
	for (size_t i = 0; i < enrollment->grants.count; i++) {
		const struct grant *grant = &enrollment->grants.items[i];

		SAY(event.message, "%s%s%s%s", i ? ", " : "would enroll in account ",
		    grant->account, grant->partition ? " on partition " : "",
		    grant->partition ? grant->partition : "");
		text_copy(event.policy_line, sizeof(event.policy_line), grant->cause);
	}
	return event;
}
