#include "tools/agent/echo.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tools/write/new_rows.h"

const int64_t echo_ms[ECHO_COUNT] = {500, 1500, 6000};

struct echo {
	enum echo_kind kind;
	struct site *rows;
	int64_t since, due;
	size_t readings;
	uint64_t write;
	bool is_begun, has_known_user; /* the second as it was before the first reading */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct echo *echoes;
static size_t echo_count;
static _Atomic uint64_t write_count, open_write; /* the second is 0 between writes */

static void put(const struct echo *echo)
{
	pthread_mutex_lock(&lock);
	*ARRAY_ADD(echoes, echo_count) = *echo;
	pthread_mutex_unlock(&lock);
}

static bool take(struct echo *echo)
{
	struct echo *next = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < echo_count; i++)
		if (echoes[i].due <= clock_ms() && (!next || echoes[i].due < next->due))
			next = &echoes[i];
	if (next) {
		*echo = *next;
		*next = echoes[--echo_count];
	}
	pthread_mutex_unlock(&lock);
	return next != NULL;
}

void echo_add(const struct site_assoc *rows, size_t count, enum echo_kind kind)
{
	struct echo echo = {kind, site_create(""), .since = clock_ms()};

	for (size_t i = 0; i < count; i++)
		site_add_assoc(echo.rows, &rows[i]);
	if (kind == ECHO_IN_WRITING) {
		echo.write = atomic_fetch_add(&write_count, 1) + 1;
		atomic_store(&open_write, echo.write);
		echo.due = echo.since + ECHO_WRITE_PAUSE_MS / 2;
	}
	put(&echo);
}

void echo_end_write(void)
{
	atomic_store(&open_write, 0);
}

bool echo_has_write(void)
{
	return atomic_load(&open_write) != 0;
}

static bool is_over(const struct echo *echo, const struct site *site)
{
	if (echo->kind == ECHO_IN_WRITING && echo->write != atomic_load(&open_write))
		return true;
	return echo->kind != ECHO_CHANGED &&
	       new_rows_are_in(site, echo->rows->assocs, echo->rows->assoc_count);
}

static bool has_accounts(const struct site *site, const struct names *accounts)
{
	for (size_t i = 0; i < accounts->count; i++)
		if (!site_find_account(site, accounts->items[i]))
			return false;
	return true;
}

/* The clerk changes a known user's other rows, to give them a cap QOS. */
static bool has_known_user(const struct site *site, const struct site *rows)
{
	size_t count = 0;

	for (size_t i = 0; i < rows->assoc_count && !count; i++)
		site_user_assocs(site, rows->assocs[i].user, &count);
	return count;
}

/* Each name costs slurmctld a pass over its rows, so one user of a commit is looked for first. */
static bool read_probing(const struct echo *echo, const struct site *site, struct scope scope,
                         echo_reader *read)
{
	const struct site_assoc *first = echo->rows->assocs;
	struct scope probe = scope; /* with all accounts, so that the user arrives whole */

	probe.user_count = 1;
	if (echo->kind == ECHO_IN_WRITING && !new_rows_are_in(site, first, 1)) {
		if (!read(&probe))
			return false;
		if (!new_rows_are_in(site, first, 1) || is_over(echo, site))
			return true;
	}
	return read(&scope);
}

static bool read_users(const struct echo *echo, const struct site *site, echo_reader *read)
{
	const size_t count = echo->rows->assoc_count;
	const char **users = site_list_users(echo->rows->assocs, count);
	struct names accounts = site_list_accounts(echo->rows->assocs, count);
	const bool only_adds = echo->kind == ECHO_IN_WRITING && has_accounts(site, &accounts) &&
	                       !echo->has_known_user;
	const struct scope scope = {
		.users = users, .user_count = count, .accounts = only_adds ? &accounts : NULL};
	const bool done = read_probing(echo, site, scope, read);

	names_clear(&accounts);
	free(users);
	return done;
}

/* False if that was the last reading. */
static bool schedule(struct echo *echo)
{
	const int64_t now = clock_ms();

	/* A question that comes during slurmctld's rebuild is answered as that ends, so little is
	 * lost by asking less often in a long write. */
	if (echo->kind == ECHO_IN_WRITING)
		echo->due = now + ECHO_WRITE_PAUSE_MS / 2 + (now - echo->since) / 8;
	else if (echo->readings < ECHO_COUNT)
		echo->due = now + echo_ms[echo->readings++];
	else
		return false;
	return true;
}

enum echo_result echo_follow(const struct site *site, echo_reader *read)
{
	struct echo echo;

	if (!take(&echo))
		return ECHO_NONE_DUE;
	if (!echo.is_begun)
		echo.has_known_user = has_known_user(site, echo.rows);
	echo.is_begun = true;

	const bool failed = !is_over(&echo, site) && !read_users(&echo, site, read);

	if (!failed && !is_over(&echo, site) && schedule(&echo))
		put(&echo);
	else
		site_destroy(echo.rows);
	return failed && echo.kind != ECHO_IN_WRITING ? ECHO_LOST : ECHO_FOLLOWED;
}
