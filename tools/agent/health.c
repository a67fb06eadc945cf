#include "tools/agent/health.h"

enum { MAX_LINES_LOGGED = 10 };

static const struct {
	const char *mended;  /* for the log */
	const char *summary; /* for an ordinary user, where the problem may name others */
} wordings[PROBLEM_COUNT] = {
	[PROBLEM_CONTROLLER] = {"slurmctld answers again", NULL},
	[PROBLEM_SNAPSHOT] = {"the plugin takes snapshots again", NULL},
	[PROBLEM_ENFORCEMENT] = {"Slurm enforces limits now", NULL},
	[PROBLEM_POLICY] = {"the policy file is in force again", "the policy file is not in force"},
	[PROBLEM_SAVED_POLICY] = {"the policy is saved again", NULL},
	[PROBLEM_SEEN] = {"associations are recorded again", NULL},
	[PROBLEM_DATABASE] = {"slurmdbd is reachable again", NULL},
	[PROBLEM_STALL] = {"slurmdbd answers again", NULL},
	[PROBLEM_ENROLLING] = {"enrollment no longer fails", "enrollment fails"},
	[PROBLEM_MOVING] = {"moves and removals go on again",
                            "a move or a removal cannot be finished"},
	[PROBLEM_WRITING] = {"limits are written again", "limits cannot be written"},
	[PROBLEM_LIMITS] = {"the whole policy holds again", "a part of the policy does not hold"},
	[PROBLEM_DIFFERENCE] = {"slurmctld has what slurmdbd has again",
                                "slurmctld differs from slurmdbd"},
	[PROBLEM_UIDS] = {"slurmctld has the right uids again",
                          "slurmctld has a wrong uid for someone"},
	[PROBLEM_MEMBERS] = {"no closing waits for steward apply any more", NULL},
	[PROBLEM_REACH] = {"nobody can exceed their cap any more",
                           "some users can exceed their cap"},
	[PROBLEM_CAP_QOS] = {"cap QOS are kept in order again", "cap QOS cannot be kept in order"},
	[PROBLEM_AUDIT] = {"the audit log is written again", NULL},
	[PROBLEM_SOCKET] = {"the agent takes questions again", NULL},
};

static void replace(struct health *health, enum problem problem, const struct names *lines,
                    bool logs_changes)
{
	struct names *before = &health->lines[problem];

	if (before->count && !lines->count)
		plugin_link_log(health->log, FRAME_LOG_INFO, wordings[problem].mended);
	for (size_t i = 0; i < lines->count && i < MAX_LINES_LOGGED; i++)
		if (logs_changes ? !names_has(before, lines->items[i]) : !before->count)
			plugin_link_log(health->log, FRAME_LOG_ERROR, lines->items[i]);
	names_clear(before);
	names_add_all(before, lines, NULL);
}

void health_set_all(struct health *health, enum problem problem, const struct names *lines)
{
	replace(health, problem, lines, true);
}

void health_set(struct health *health, enum problem problem, const char *text)
{
	struct names lines = {0};

	if (text && *text)
		names_add(&lines, text);
	replace(health, problem, &lines, false);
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
