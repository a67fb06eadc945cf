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

void judge_applicant(struct applicant *applicant, const struct edition *edition,
                     const struct site *site, const struct store *seen)
{
	struct enrollment *enrollment = &applicant->enrollment;
	const struct miss *miss = &applicant->miss;

	if (enrollment->outcome == ENROLL_DONE) {
		desk_return(applicant, APPLICANT_SERVED);
		return;
	}

	const struct need need = {miss->account[0] ? miss->account : NULL, miss->partitions};
	const struct grant_query query = {.view = edition->view,
	                                  .site = site,
	                                  .identity = &enrollment->identity,
	                                  .need = &need,
	                                  .seen = seen};
	const enum grant_outcome outcome =
		grant_decide(&query, &enrollment->grants, &enrollment->reason);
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
