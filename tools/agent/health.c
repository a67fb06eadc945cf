#include "tools/agent/health.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tools/agent/link.h"

enum { MAX_LINES_LOGGED = 10 };

static const struct {
	const char *mended;  /* for the log */
	const char *summary; /* for an ordinary user, where the problem may name others */
} concerns[CONCERN_COUNT] = {
	[CONCERN_CONTROLLER] = {"slurmctld answers again", NULL},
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
	[CONCERN_AUDIT] = {"the audit log is written again", NULL},
	[CONCERN_SOCKET] = {"the agent takes questions again", NULL},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names standing[CONCERN_COUNT];
static _Atomic uint64_t tallies[TALLY_COUNT]; /* they order nothing */

static bool same_lines(const struct names *a, const struct names *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return true;
}

void health_set_all(enum concern concern, const struct names *problems)
{
	pthread_mutex_lock(&lock);

	const bool changed = !same_lines(&standing[concern], problems);

	if (changed) {
		names_clear(&standing[concern]);
		for (size_t i = 0; i < problems->count; i++)
			names_add(&standing[concern], problems->items[i]);
	}
	pthread_mutex_unlock(&lock);
	if (changed && !problems->count)
		link_info("%s", concerns[concern].mended);
	for (size_t i = 0; changed && i < problems->count && i < MAX_LINES_LOGGED; i++)
		link_error("%s", problems->items[i]);
}

void health_set(enum concern concern, const char *format, ...)
{
	char line[2000], *lines[] = {line};
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	health_set_all(concern, &(struct names){lines, 1});
}

void health_clear(enum concern concern)
{
	health_set_all(concern, &(struct names){0});
}

void health_list(struct names *problems, bool with_details)
{
	pthread_mutex_lock(&lock);
	for (enum concern concern = 0; concern < CONCERN_COUNT; concern++) {
		const struct names *lines = &standing[concern];
		const char *summary = with_details ? NULL : concerns[concern].summary;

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
