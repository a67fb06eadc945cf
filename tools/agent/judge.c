#include "tools/agent/judge.h"

#include "common/hook/wording.h"
#include "tools/agent/clerk.h"
#include "tools/agent/desk.h"
#include "tools/agent/scribe.h"

static void log_shadowed(const struct applicant *applicant, enum grant_outcome outcome)
{
	const struct enrollment *enrollment = &applicant->enrollment;
	struct event event = {.kind = EVENT_SHADOWED, .uid = applicant->miss.uid};

	text_copy(event.user, sizeof(event.user), enrollment->identity.name);
	if (outcome == GRANT_REFUSED)
		SAY(event.message, "would not enroll: %s", enrollment->reason.text);
	for (size_t i = 0; outcome == GRANT_SOME && i < enrollment->grants.count; i++) {
		const struct grant *grant = &enrollment->grants.items[i];

		SAY(event.message, "%s%s%s%s", i ? ", " : "would enroll in account ",
		    grant->account, grant->partition ? " on partition " : "",
		    grant->partition ? grant->partition : "");
		text_copy(event.policy_line, sizeof(event.policy_line), grant->cause);
	}
	if (event.message[0])
		scribe_log_and_record(&event);
}

static const char *named(const char *text)
{
	return *text ? text : NULL;
}

static enum grant_outcome decide(struct applicant *applicant, const struct edition *edition,
                                 const struct site *site, const struct store *seen)
{
	struct enrollment *enrollment = &applicant->enrollment;
	const struct miss *miss = &applicant->miss;
	const struct need need = {named(miss->account), miss->partitions, named(miss->qos),
	                          named(miss->reservation), applicant_is_recheck(applicant)};
	const struct grant_query query = {.view = edition->view,
	                                  .site = site,
	                                  .identity = &enrollment->identity,
	                                  .need = &need,
	                                  .seen = seen};
	size_t row_count;

	grants_clear(&enrollment->grants);
	site_user_assocs(site, enrollment->identity.name, &row_count);
	/* The uid is another name's, or its rows have just been removed: that is for a job to find.
	 */
	if (need.is_ahead && !row_count)
		return GRANT_NOTHING_MORE;
	return grant_decide(&query, &enrollment->grants, &enrollment->reason);
}

bool judge_needs_fresh_rows(struct applicant *applicant, const struct edition *edition,
                            const struct site *site, const struct store *seen)
{
	return !applicant_is_recheck(applicant) || applicant->enrollment.outcome == ENROLL_DONE ||
	       decide(applicant, edition, site, seen) == GRANT_SOME;
}

void judge_applicant(struct applicant *applicant, const struct edition *edition,
                     const struct site *site, const struct store *seen)
{
	struct enrollment *enrollment = &applicant->enrollment;

	if (enrollment->outcome == ENROLL_DONE) {
		desk_return(applicant, APPLICANT_SERVED);
		return;
	}

	const enum grant_outcome outcome = decide(applicant, edition, site, seen);
	const enum mode mode = edition->view->settings.mode;

	if (mode == MODE_SHADOW)
		log_shadowed(applicant, outcome);
	if (outcome != GRANT_REFUSED)
		enrollment->reason.text[0] = '\0';
	applicant->edition_number = edition->number;
	if (outcome == GRANT_SOME && mode == MODE_ENFORCE)
		clerk_submit(applicant);
	else
		desk_return(applicant, APPLICANT_REFUSED);
}
