#include "tools/write/enroll_pace.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { SHORTEST_STALL_MS = 300, SHORTEST_WRITE_MS = 2000, LONGEST_MS = 6000, LARGEST = 200 };
enum { STALL_MS_PER_USER = 6, SITE_USERS_PER_USER = 50, VERSION_WITHOUT_RENUMBERING = 2311 };

/* Before 23.11, slurmdbd renumbers its whole table for each account in a batch. */
static const struct enroll_pace first = {.users = 50, .accounts = 10};
static const struct enroll_pace least = {.users = 20, .accounts = 3};

/* A fiftieth of the site adds little to the rebuild of all of it. */
void enroll_pace_begin(struct enroll_pace *pace, size_t site_users, uint32_t version)
{
	if (pace->users)
		return;
	pace->users = MAX(first.users, MIN(site_users / SITE_USERS_PER_USER, LARGEST));
	pace->accounts = version < VERSION_WITHOUT_RENUMBERING ? first.accounts : pace->users;
}

static const char *first_account(const struct enrollment *enrollment)
{
	return enrollment->grants.count ? enrollment->grants.items[0].account : "";
}

/* Those who have failed alone go last, where they hold nobody up. */
static int by_turn(const void *left, const void *right)
{
	const struct enrollment *a = *(struct enrollment *const *)left;
	const struct enrollment *b = *(struct enrollment *const *)right;
	int order = (a->outcome != ENROLL_PENDING) - (b->outcome != ENROLL_PENDING);

	if (order || a->outcome != ENROLL_PENDING)
		return order;
	order = (int)a->lone_failures - (int)b->lone_failures;
	if (!order)
		order = strcmp(first_account(a), first_account(b));
	return order ? order : strcmp(a->identity.name, b->identity.name);
}

/* Two people whom Slurm would take for one go in turn, so that the second finds the first. */
static bool has_namesake(struct enrollment *const *batch, size_t count, const struct identity *who)
{
	for (size_t i = 0; i < count; i++)
		if (batch[i]->identity.uid != who->uid &&
		    strcasecmp(batch[i]->identity.name, who->name) == 0)
			return true;
	return false;
}

struct enroll_pace enroll_pace_choose(struct enroll_pace *pace, struct enrollment **list,
                                      size_t count)
{
	struct enroll_pace size = {0};
	struct map accounts = {0};

	enroll_pace_begin(pace, 0, 0);
	array_sort(list, count, sizeof(struct enrollment *), by_turn);
	for (size_t room = pace->users; size.users < count; size.users++) {
		const struct enrollment *next = list[size.users];

		if (next->outcome != ENROLL_PENDING)
			break;
		if (next->largest_batch && next->largest_batch < room)
			room = next->largest_batch;
		for (size_t i = 0; i < next->grants.count; i++)
			map_add(&accounts, next->grants.items[i].account);

		const bool too_wide =
			accounts.count > pace->accounts && accounts.count > size.accounts;

		if (size.users && (size.users >= room || too_wide ||
		                   has_namesake(list, size.users, &next->identity)))
			break;
		size.accounts = accounts.count;
	}
	map_clear(&accounts, NULL);
	return size;
}

/* A quick batch says nothing about a limit that it did not reach. */
static size_t adjust(size_t limit, size_t used, size_t floor, bool is_quick, bool is_slow)
{
	if (is_slow && used > floor)
		limit = used / 2;
	else if (is_quick && used >= limit)
		limit *= 2;
	return MAX(floor, MIN(limit, LARGEST));
}

static int64_t bounded(int64_t duration_ms, int64_t shortest_ms)
{
	return MIN(MAX(duration_ms, shortest_ms), LONGEST_MS);
}

/* slurmctld rebuilds its tree for each commit, whatever its size, and later releases of slurmdbd do
 * too. On a large site that is most of the cost, which more and smaller batches would only repeat.
 * So a batch is judged against a small one. */
void enroll_pace_learn(struct enroll_pace *pace, struct enroll_pace size, int64_t write_ms,
                       int64_t stall_ms)
{
	if (!pace->small_write_ms || size.users <= least.users) {
		pace->small_write_ms = write_ms;
		pace->small_stall_ms = stall_ms;
	}

	const int64_t most_stall = bounded(pace->small_stall_ms * 7 / 4, SHORTEST_STALL_MS);
	const int64_t most_extra =
		bounded(MAX(pace->small_stall_ms * 4, pace->small_write_ms), SHORTEST_WRITE_MS);
	const int64_t extra = write_ms - MIN(pace->small_write_ms, LONGEST_MS);
	const bool wrote_quickly = extra <= most_extra / 2, wrote_slowly = extra > most_extra;

	pace->users = adjust(pace->users, size.users, least.users,
	                     wrote_quickly && stall_ms <= most_stall * 3 / 4,
	                     wrote_slowly || stall_ms > most_stall);
	/* A lone user shows the rebuild by itself, and so how many more would hardly add to it. */
	if (size.users == 1)
		pace->users = MAX(pace->users, MIN((size_t)stall_ms / STALL_MS_PER_USER, LARGEST));
	pace->accounts =
		adjust(pace->accounts, size.accounts, least.accounts, wrote_quickly, wrote_slowly);
}
