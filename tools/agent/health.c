#include "tools/agent/health.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tools/agent/link.h"

enum { MAX_LINES_LOGGED = 10 };

static const struct {
	const char *mended;  /* for the log */
	const char *summary; /* for an ordinary user, where the problem may name others */
} concerns[CONCERN_COUNT] = {
	[CONCERN_CONTROLLER] = {"slurmctld answers again", NULL},
	[CONCERN_SNAPSHOT] = {"the plugin takes snapshots again", NULL},
	[CONCERN_ENFORCEMENT] = {"Slurm enforces limits now", NULL},
	[CONCERN_POLICY] = {"the policy file is in force again", "the policy file is not in force"},
	[CONCERN_SAVED_POLICY] = {"the policy is saved again", NULL},
	[CONCERN_SEEN] = {"associations are recorded again", NULL},
	[CONCERN_DATABASE] = {"slurmdbd is reachable again", NULL},
	[CONCERN_STALL] = {"slurmdbd answers again", NULL},
	[CONCERN_ENROLLING] = {"enrollment no longer fails", "enrollment fails"},
	[CONCERN_MOVING] = {"moves go on again", "a move cannot be finished"},
	[CONCERN_WRITING] = {"limits are written again", "limits cannot be written"},
	[CONCERN_LIMITS] = {"the whole policy holds again", "a part of the policy does not hold"},
	[CONCERN_DIFFERENCE] = {"slurmctld has what slurmdbd has again",
                                "slurmctld differs from slurmdbd"},
	[CONCERN_UIDS] = {"slurmctld has the right uids again",
                          "slurmctld has a wrong uid for someone"},
	[CONCERN_REACH] = {"nobody can exceed their cap any more",
                           "some users can exceed their cap"},
	[CONCERN_CAP_QOS] = {"cap QOS are kept in order again", "cap QOS cannot be kept in order"},
	[CONCERN_AUDIT] = {"the audit log is written again", NULL},
	[CONCERN_SOCKET] = {"the agent takes questions again", NULL},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names standing[CONCERN_COUNT];
static bool is_standby;
static _Atomic uint64_t tallies[TALLY_COUNT]; /* they order nothing */

static void replace(enum concern concern, const struct names *problems, bool logs_changes)
{
	struct names copy = {0};

	for (size_t i = 0; i < problems->count; i++)
		names_add(&copy, problems->items[i]);
	pthread_mutex_lock(&lock);

	struct names before = standing[concern];

	standing[concern] = copy;
	pthread_mutex_unlock(&lock);
	if (before.count && !problems->count)
		link_info("%s", concerns[concern].mended);
	for (size_t i = 0; i < problems->count && i < MAX_LINES_LOGGED; i++)
		if (logs_changes ? !names_has(&before, problems->items[i]) : !before.count)
			link_error("%s", problems->items[i]);
	names_clear(&before);
}

void health_set_all(enum concern concern, const struct names *problems)
{
	replace(concern, problems, true);
}

void health_set(enum concern concern, const char *format, ...)
{
	char line[2000], *lines[] = {line};
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	replace(concern, &(struct names){lines, 1}, false);
}

void health_clear(enum concern concern)
{
	health_set_all(concern, &(struct names){0});
}

bool health_has(enum concern concern)
{
	pthread_mutex_lock(&lock);

	const bool has = standing[concern].count > 0;

	pthread_mutex_unlock(&lock);
	return has;
}

void health_set_standby(bool stands_by)
{
	pthread_mutex_lock(&lock);
	is_standby = stands_by;
	pthread_mutex_unlock(&lock);
}

void health_list(struct names *problems, bool with_details)
{
	pthread_mutex_lock(&lock);
	for (enum concern concern = 0; concern < CONCERN_COUNT; concern++) {
		const struct names *lines = &standing[concern];
		const char *summary = with_details ? NULL : concerns[concern].summary;

		if (is_standby && concern != CONCERN_CONTROLLER && concern != CONCERN_SOCKET)
			continue;
		if (summary && lines->count)
			names_add_line(problems, "%s; an admin can see why", summary);
		for (size_t i = 0; !summary && i < lines->count; i++)
			names_add_line(problems, "%s", lines->items[i]);
	}
	pthread_mutex_unlock(&lock);
}

void health_tally(enum tally tally, uint64_t added)
{
	atomic_fetch_add_explicit(&tallies[tally], added, memory_order_relaxed);
}

uint64_t health_tallied(enum tally tally)
{
	return atomic_load_explicit(&tallies[tally], memory_order_relaxed);
}
