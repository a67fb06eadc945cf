/* Tries the local socket and then each controller's port, and takes the first answer. Each attempt
 * has a thread, since neither getaddrinfo nor libmunge takes a deadline.
 *
 * With two controllers and 1 s, the first has 0.5 s to itself. Then the second attempt begins,
 * while the first keeps running. So a controller that is down costs only its share of the time, and
 * a busy one still gets all of it. */
#include "common/client/client.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/client/conversation.h"

enum outcome { OUTCOME_OPEN, OUTCOME_FAILED, OUTCOME_REFERRED, OUTCOME_ANSWERED };

struct attempt {
	struct conversation conversation; /* first, for a cast; the thread owns it while open */
	struct race *race;
	enum outcome outcome;
};

struct race {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t holders; /* the last one frees it */
	int64_t deadline;
	struct attempt *leader; /* the attempt whose agent has asked us to wait */
	size_t begun;
	struct attempt attempts[];
};

static struct race *race_create(size_t count, int timeout_ms)
{
	struct race *race = calloc(1, sizeof(*race) + count * sizeof(struct attempt));
	pthread_condattr_t monotonic;

	if (!race)
		return NULL;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&race->changed, &monotonic);
	pthread_condattr_destroy(&monotonic);
	pthread_mutex_init(&race->lock, NULL);
	race->holders = 1;
	race->deadline = clock_ms() + timeout_ms;
	return race;
}

/* Called with the lock held, and releases it. */
static void race_leave(struct race *race)
{
	const bool is_last = --race->holders == 0;

	pthread_mutex_unlock(&race->lock);
	if (!is_last)
		return;
	for (size_t i = 0; i < race->begun; i++)
		conversation_clear(&race->attempts[i].conversation);
	pthread_cond_destroy(&race->changed);
	pthread_mutex_destroy(&race->lock);
	free(race);
}

static void note_extension(struct conversation *conversation)
{
	struct attempt *attempt = (struct attempt *)conversation;
	struct race *race = attempt->race;

	pthread_mutex_lock(&race->lock);
	race->leader = attempt;
	if (race->deadline < conversation->deadline)
		race->deadline = conversation->deadline;
	pthread_mutex_unlock(&race->lock);
}

static void *run_attempt(void *argument)
{
	struct attempt *attempt = argument;
	const bool answered = conversation_run(&attempt->conversation);

	pthread_mutex_lock(&attempt->race->lock);
	attempt->outcome = !answered                               ? OUTCOME_FAILED
	                   : attempt->conversation.reply.elsewhere ? OUTCOME_REFERRED
	                                                           : OUTCOME_ANSWERED;
	pthread_cond_signal(&attempt->race->changed);
	race_leave(attempt->race);
	return NULL;
}

/* The thread blocks all signals, which srun and salloc expect on threads of their own. Returns an
 * errno. */
static int start_thread(struct attempt *attempt)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	const int failure = pthread_create(&thread, NULL, run_attempt, attempt);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		pthread_detach(thread);
	return failure;
}

static void begin_next(struct race *race, const struct destination *destination,
                       const struct query *query)
{
	const size_t route = race->begun + destination->skips_local_socket;
	const char *host = route ? destination->controllers[route - 1] : NULL;
	struct attempt *attempt = &race->attempts[race->begun++];

	attempt->outcome = OUTCOME_FAILED;
	if (!conversation_prepare(&attempt->conversation, destination, host, query))
		return;
	attempt->race = race;
	attempt->conversation.deadline = race->deadline;
	attempt->conversation.on_extended = note_extension;

	const int failure = start_thread(attempt);

	if (failure) {
		error_set(&attempt->conversation.err, "cannot start a thread: %s",
		          strerror(failure));
		return;
	}
	attempt->outcome = OUTCOME_OPEN;
	race->holders++;
}

static struct attempt *first_with(struct race *race, enum outcome outcome)
{
	for (size_t i = 0; i < race->begun; i++)
		if (race->attempts[i].outcome == outcome)
			return &race->attempts[i];
	return NULL;
}

static void await_changes(struct race *race, int64_t limit_ms)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += limit_ms % 1000 * 1000000;
	until.tv_sec += limit_ms / 1000 + until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	pthread_cond_timedwait(&race->changed, &race->lock, &until);
}

static void run_race(struct race *race, size_t count, const struct destination *destination,
                     const struct query *query)
{
	int64_t now, turn_ends = 0;

	while (!first_with(race, OUTCOME_ANSWERED) && (now = clock_ms()) < race->deadline) {
		const bool has_next = race->begun < count && !race->leader;

		if (has_next &&
		    (now >= turn_ends || race->attempts[race->begun - 1].outcome != OUTCOME_OPEN)) {
			turn_ends = now + (race->deadline - now) / (int64_t)(count - race->begun);
			begin_next(race, destination, query);
		} else if (race->leader ? race->leader->outcome == OUTCOME_OPEN
		                        : first_with(race, OUTCOME_OPEN) != NULL) {
			await_changes(race, (has_next ? turn_ends : race->deadline) - now);
		} else {
			return;
		}
	}
}

static bool describe_failures(const struct race *race, int timeout_ms, struct error *err)
{
	err->text[0] = '\0';
	for (size_t i = 0; i < race->begun; i++) {
		const struct conversation *conversation = &race->attempts[i].conversation;

		if (i)
			error_set(err, "%s; ", err->text);
		if (conversation->host)
			error_set(err, "%s%s port %u: ", err->text, conversation->host,
			          conversation->port);
		if (race->attempts[i].outcome == OUTCOME_FAILED)
			error_set(err, "%s%s", err->text, conversation->err.text);
		else
			error_set(err, "%sthe agent did not answer in %g s", err->text,
			          timeout_ms / 1000.0);
	}
	return race->begun ? false : error_set(err, "there is no controller to ask");
}

bool client_ask(const struct destination *destination, const struct query *query,
                struct reply *reply, struct error *err)
{
	const size_t count = !destination->skips_local_socket +
	                     (destination->port ? destination->controller_count : 0);
	struct race *race = race_create(count, destination->timeout_ms);

	*reply = (struct reply){0};
	if (!race)
		return error_set(err, "no memory to ask the agent");
	pthread_mutex_lock(&race->lock);
	run_race(race, count, destination, query);

	struct attempt *best = first_with(race, OUTCOME_ANSWERED);

	if (best || (best = first_with(race, OUTCOME_REFERRED))) {
		*reply = best->conversation.reply;
		reply->payload = best->conversation.frame.payload;
		best->conversation.frame.payload = NULL;
	} else {
		describe_failures(race, destination->timeout_ms, err);
	}
	race_leave(race);
	return best != NULL;
}
