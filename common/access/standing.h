/* What plan, doctor, explain and tree say about associations that are not simply open. */
#ifndef STEWARD_STANDING_H
#define STEWARD_STANDING_H

#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/state/store.h"

enum standing_kind {
	STANDING_BLOCKED,
	STANDING_REMOVING,
	STANDING_CLOSED,
	STANDING_LAPSED,  /* under Lapsed=report */
	STANDING_OVERDUE, /* a doubt that has lasted LapseAfter */
	STANDING_DOUBTED,
};

struct standing {
	const struct site_assoc *assoc;
	enum standing_kind kind;
	char *cause;
};

struct standings {
	struct standing *items; /* by account, kind and cause */
	size_t count;
};

/* A blocked account stands for all below it. An association that is blocked and has lapsed is
 * listed twice. The result must not outlive the site. */
struct standings standings_find(const struct view *view, const struct site *site,
                                const struct store *owned, time_t now);
void standings_clear(struct standings *standings);

const char *standing_name(enum standing_kind kind); /* one word */

/* A line for each account, kind and cause, which names at most most_named users: "closed in lab
 * (ada, bob): CAUSE". With an account, only the lines for it, which then leave out its name. */
void standings_describe(const struct standings *standings, const char *account, size_t most_named,
                        struct names *lines);

/* The group lines that end within two weeks. Unless NULL, only those that give this account. */
void standings_ending_soon(const struct view *view, const char *account, time_t now,
                           struct names *lines);

#endif
