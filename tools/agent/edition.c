#include "tools/agent/edition.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct edition *current;
static uint64_t applied_number;

void edition_publish(struct policy *policy, struct view *view)
{
	struct edition *edition = must_alloc(1, sizeof(*edition));

	pthread_mutex_lock(&lock);

	struct edition *old = current;

	*edition = (struct edition){old ? old->number + 1 : 1, policy, view, 1};
	current = edition;
	pthread_mutex_unlock(&lock);
	edition_release(old);
}

struct edition *edition_hold(void)
{
	pthread_mutex_lock(&lock);

	struct edition *edition = current;

	if (edition)
		edition->holders++;
	pthread_mutex_unlock(&lock);
	return edition;
}

void edition_release(struct edition *edition)
{
	pthread_mutex_lock(&lock);

	const bool was_last = edition && --edition->holders == 0;

	pthread_mutex_unlock(&lock);
	if (!was_last)
		return;
	view_destroy(edition->view);
	policy_destroy(edition->policy);
	free(edition);
}

bool edition_is_current(const struct edition *edition)
{
	pthread_mutex_lock(&lock);

	const bool is_current = edition == current;

	pthread_mutex_unlock(&lock);
	return is_current;
}

void edition_mark_applied(const struct edition *edition)
{
	pthread_mutex_lock(&lock);
	applied_number = edition->number;
	pthread_mutex_unlock(&lock);
}

enum policy_progress edition_progress(const struct edition *edition)
{
	pthread_mutex_lock(&lock);

	const bool applied = applied_number == edition->number;

	pthread_mutex_unlock(&lock);
	return applied ? POLICY_APPLIED : POLICY_IN_TRANSIT;
}
