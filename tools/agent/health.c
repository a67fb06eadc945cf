#include "tools/agent/health.h"

enum { MAX_LINES_LOGGED = 10 };

static const struct {
	const char *mended;  /* for the log */
	const char *summary; /* for an ordinary user, where the problem may name others */
	bool is_list;        /* each line is a problem of its own, and is logged when it comes */
} wordings[PROBLEM_COUNT] = {
	[PROBLEM_CONTROLLER] = {.mended = "slurmctld answers again"},
	[PROBLEM_CALL_HANGS] = {.mended = "the call that hung has ended"},
	[PROBLEM_SNAPSHOT] = {.mended = "the plugin takes snapshots again"},
	[PROBLEM_ENFORCEMENT] = {.mended = "Slurm enforces limits now"},
	[PROBLEM_POLICY] = {.mended = "the policy file is in force again",
                            .summary = "the policy file is not in force",
                            .is_list = true},
	[PROBLEM_SAVED_POLICY] = {.mended = "the policy is saved again"},
	[PROBLEM_SEEN] = {.mended = "associations are recorded again"},
	[PROBLEM_DATABASE] = {.mended = "slurmdbd is reachable again"},
	[PROBLEM_STALL] = {.mended = "slurmdbd answers again"},
	[PROBLEM_ENROLLING] = {.mended = "enrollment no longer fails",
                               .summary = "enrollment fails"},
	[PROBLEM_MOVING] = {.mended = "moves and removals go on again",
                            .summary = "a move or a removal cannot be finished"},
	[PROBLEM_WRITING] = {.mended = "limits are written again",
                             .summary = "limits cannot be written"},
	[PROBLEM_LIMITS] = {.mended = "the whole policy holds again",
                            .summary = "a part of the policy does not hold",
                            .is_list = true},
	[PROBLEM_BUDGETS] = {.mended = "budgets are counted up to now"},
	[PROBLEM_DIFFERENCE] = {.mended = "slurmctld has what slurmdbd has again",
                                .summary = "slurmctld differs from slurmdbd"},
	[PROBLEM_UIDS] = {.mended = "slurmctld has the right uids again",
                          .summary = "slurmctld has a wrong uid for someone",
                          .is_list = true},
	[PROBLEM_MEMBERS] = {.mended = "no closing waits for steward apply any more"},
	[PROBLEM_REACH] = {.mended = "nobody can exceed their cap any more",
                           .summary = "some users can exceed their cap",
                           .is_list = true},
	[PROBLEM_EXCEPTIONS] = {.mended = "exception QOS are kept in order again",
                                .summary = "exception QOS cannot be kept in order",
                                .is_list = true},
	[PROBLEM_AUDIT] = {.mended = "the audit log is written again"},
	[PROBLEM_SOCKET] = {.mended = "the agent takes questions again", .is_list = true},
};

void health_set_all(struct health *health, enum problem problem, const struct names *lines)
{
	struct names *before = &health->lines[problem];

	if (before->count && !lines->count)
		plugin_link_log(health->log, FRAME_LOG_INFO, wordings[problem].mended);
	for (size_t i = 0; i < lines->count && i < MAX_LINES_LOGGED; i++)
		if (wordings[problem].is_list ? !names_has(before, lines->items[i])
		                              : !before->count)
			plugin_link_log(health->log, FRAME_LOG_ERROR, lines->items[i]);
	names_clear(before);
	names_add_all(before, lines, NULL);
}

void health_set(struct health *health, enum problem problem, const char *text)
{
	struct names lines = {0};

	if (text && *text)
		names_add(&lines, text);
	health_set_all(health, problem, &lines);
	names_clear(&lines);
}

bool health_has(const struct health *health, enum problem problem)
{
	return health->lines[problem].count > 0;
}

void health_list(const struct health *health, bool stands_by, bool with_details,
                 struct names *problems)
{
	for (enum problem problem = 0; problem < PROBLEM_COUNT; problem++) {
		const struct names *lines = &health->lines[problem];
		const char *summary = with_details ? NULL : wordings[problem].summary;

		if (stands_by && problem != PROBLEM_CONTROLLER && problem != PROBLEM_SOCKET)
			continue;
		if (summary && lines->count)
			names_add_line(problems, "%s; an admin can see why", summary);
		for (size_t i = 0; !summary && i < lines->count; i++)
			names_add_line(problems, "%s", lines->items[i]);
	}
}
