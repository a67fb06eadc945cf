#include "common/wire/reports.h"

struct error event_line(const struct event *event)
{
	static const char *const verbs[] = {
		[EVENT_REFUSED] = "refused a job of",
		[EVENT_ADVISED] = "advised",
		[EVENT_SHADOWED] = "shadow: for a job of",
	};
	const bool named = event->user[0] != '\0', cited = event->policy_line[0] != '\0';
	struct error line;

	error_set(&line, "%s %s%suid %u%s: %s%s%s%s", verbs[event->kind], event->user,
	          named ? " (" : "", event->uid, named ? ")" : "", event->message,
	          cited ? " [" : "", event->policy_line, cited ? "]" : "");
	return line;
}
