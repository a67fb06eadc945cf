/* A round: read the users who need it from slurmctld, step each, tell the hook, then write. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/engine/split_parts.h"
#include "tools/slurm/job_updates.h"

enum {
	ROUND_MS = 250,
	URGENT_ROUND_MS = 20,
	HOLDERS_MS = 1000, /* between looks at users with work under one association */
	SWEEP_MS = 60000,  /* between looks at all users, for jobs that went past the hook */
	REST_FACTOR = 9,   /* reading takes a tenth of the time at most, unless a client waits */
	LONGEST_PAUSE_MS = LEDGER_LIFE_MS / 3,
	RETRY_MS = 2000,
	STUCK_REPEATS = 30,
	RESTORE_PATIENCE_S = 30,
};

enum extent { READ_RESTLESS, READ_HOLDERS, READ_ALL };

struct divider {
	struct writer *writer;
	struct divider_calls calls;
	struct store *record;
	struct map patrons;

	int64_t as_of, swept_at;
	int64_t holders_due, sweep_due, sweep_rested_at, retry_at;
	int64_t allowance, allowance_at; /* thousandths of a row */
	bool needs_barrier;
	struct split_tally tally;
	struct error write_failure; /* until retry_at */
};

struct roster {
	struct patron **items;
	size_t count;
};

bool split_is_wanted(const struct view *view)
{
	return view->settings.cap_scope == CAP_SCOPE_USER && view->settings.mode == MODE_ENFORCE;
}

struct divider *divider_create(struct writer *writer, const struct divider_calls *calls)
{
	struct divider *divider = must_alloc(1, sizeof(*divider));

	divider->writer = writer;
	divider->calls = *calls;
	divider->record = split_record_create(writer->config->state_folder);
	divider->patrons.ignore_case = true;
	divider->allowance = SPLIT_BURST_ROWS * INT64_C(1000);
	divider->needs_barrier = true;
	return divider;
}

static void patron_destroy(void *pointer)
{
	struct patron *patron = pointer;

	free(patron->seats);
	free(patron->name);
	free(patron);
}

void divider_destroy(struct divider *divider)
{
	if (!divider)
		return;
	map_clear(&divider->patrons, patron_destroy);
	store_destroy(divider->record);
	free(divider);
}

static struct patron *patron_for(struct divider *divider, const char *name)
{
	struct map_entry *entry = map_add(&divider->patrons, name);

	if (!entry->pointer) {
		struct patron *patron = must_alloc(1, sizeof(*patron));

		*patron = (struct patron){.name = must_strdup(name),
		                          .uid = UID_UNKNOWN,
		                          .is_new = true,
		                          .is_divisible = true,
		                          .is_settled = true};
		entry->pointer = patron;
	}
	return entry->pointer;
}

void divider_knock(struct divider *divider, const struct knock *knock)
{
	char name[sizeof(knock->user) + 1] = "";

	memcpy(name, knock->user, sizeof(knock->user));

	struct patron *patron = patron_for(divider, name);

	patron->uid = knock->uid;
	patron->is_divisible = true;
	patron_knock(patron, knock);
}

void divider_doubt(struct divider *divider)
{
	divider->sweep_due = 0;
}

static enum extent extent_due(const struct divider *divider, const struct round *round)
{
	if (round->divides && round->now >= MAX(divider->sweep_due, divider->sweep_rested_at))
		return READ_ALL;
	return round->now >= divider->holders_due ? READ_HOLDERS : READ_RESTLESS;
}

static int by_queue_age(const void *left, const void *right)
{
	const struct patron *a = *(struct patron *const *)left, *b = *(struct patron *const *)right;

	return (a->queue_read_at > b->queue_read_at) - (a->queue_read_at < b->queue_read_at);
}

static bool is_recorded(const struct round *round, const struct patron *patron)
{
	size_t count;

	return split_entries_of(&round->entries, patron->name, &count) != NULL;
}

/* Those who were passed over last time come first. */
static struct roster roster_of(const struct divider *divider, const struct round *round,
                               enum extent extent)
{
	struct roster roster = {0};

	for (struct map_entry *entry = NULL; (entry = map_next(&divider->patrons, entry));) {
		struct patron *patron = entry->pointer;

		/* By the last round's clock, so that one look follows the end of each doubt. */
		if (extent == READ_ALL || is_recorded(round, patron) ||
		    (extent == READ_HOLDERS && patron->is_divisible) ||
		    patron_is_restless(patron, divider->as_of + LEDGER_GRACE_MS))
			*ARRAY_ADD(roster.items, roster.count) = patron;
	}
	array_sort(roster.items, roster.count, sizeof(struct patron *), by_queue_age);
	return roster;
}

static bool read_site(struct round *round, const struct roster *roster, bool all_users,
                      struct error *err)
{
	const char **users = must_alloc(roster->count, sizeof(*users));

	for (size_t i = 0; i < roster->count; i++)
		users[i] = roster->items[i]->name;
	round->site = controller_load_assocs(&(struct scope){.all_users = all_users,
	                                                     .users = users,
	                                                     .user_count = roster->count,
	                                                     .with_usage = true,
	                                                     .with_shares = true},
	                                     err);
	free(users);
	if (!round->site)
		return false;
	round->as_is = must_alloc(round->site->assoc_count, sizeof(*round->as_is));
	for (size_t i = 0; i < round->site->assoc_count; i++)
		round->as_is[i] = round->site->assocs[i];
	split_entries_overlay(&round->entries, round->site, FROM_CONTROLLER);
	return true;
}

static void find_busy_users(struct divider *divider, const struct site *site)
{
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (site->assocs[i].submitted_jobs)
			patron_for(divider, site->assocs[i].user);
}

static void schedule_reads(struct divider *divider, const struct round *round, enum extent extent)
{
	const int64_t now = clock_ms(), rest = REST_FACTOR * (now - round->now);

	if (extent >= READ_HOLDERS)
		divider->holders_due = now + MAX(HOLDERS_MS, rest);
	if (extent == READ_ALL) {
		divider->swept_at = round->now - LEDGER_GRACE_MS;
		divider->sweep_due = now + SWEEP_MS;
		divider->sweep_rested_at = now + rest;
	}
}

static bool read_users(struct divider *divider, struct round *round, struct roster *roster,
                       struct error *err)
{
	const enum extent extent = extent_due(divider, round);

	*roster = roster_of(divider, round, extent);
	if (!roster->count && extent != READ_ALL)
		return true;
	if ((divider->needs_barrier && !jobs_await_scheduler(err)) ||
	    !read_site(round, roster, extent == READ_ALL, err) ||
	    !store_refresh(divider->writer->owned, err))
		return false;
	divider->needs_barrier = false;
	if (extent == READ_ALL) {
		find_busy_users(divider, round->site);
		free(roster->items);
		*roster = roster_of(divider, round, extent);
	}
	schedule_reads(divider, round, extent);
	return true;
}

static int by_uid(const void *left, const void *right)
{
	const struct ledger_seat *a = left, *b = right;

	return (a->uid > b->uid) - (a->uid < b->uid);
}

static void publish(const struct divider *divider, bool can_divide)
{
	size_t room = 0;

	if (!divider->calls.publish)
		return;
	for (struct map_entry *entry = NULL; (entry = map_next(&divider->patrons, entry));)
		room += ((const struct patron *)entry->pointer)->seat_count;

	struct ledger *ledger = must_alloc(1, sizeof(*ledger) + room * sizeof(struct ledger_seat));

	*ledger = (struct ledger){clock_ms(), divider->as_of, divider->swept_at, can_divide, 0};
	for (struct map_entry *entry = NULL; (entry = map_next(&divider->patrons, entry));) {
		const struct patron *patron = entry->pointer;

		for (size_t i = 0; i < patron->seat_count; i++) {
			const struct ledger_seat seat =
				patron_ledger_seat(patron, &patron->seats[i]);

			if (seat.flags || seat.cpus != UINT32_MAX)
				ledger->seats[ledger->seat_count++] = seat;
		}
	}
	array_sort(ledger->seats, ledger->seat_count, sizeof(*ledger->seats), by_uid);
	divider->calls.publish(ledger,
	                       sizeof(*ledger) + ledger->seat_count * sizeof(*ledger->seats));
	free(ledger);
}

static int64_t rows_allowed(struct divider *divider, int64_t now)
{
	divider->allowance =
		MIN(SPLIT_BURST_ROWS * INT64_C(1000),
	            divider->allowance + (now - divider->allowance_at) * SPLIT_ROWS_PER_SECOND);
	divider->allowance_at = now;
	return MAX(divider->allowance, 0) / 1000;
}

static void write_steers(struct divider *divider, const struct round *round)
{
	const uint64_t before = divider->tally.rows_written;

	if (!round->steers.count || (divider->calls.may_write && !divider->calls.may_write()))
		return;
	if (!split_write(divider->writer, divider->record, &round->steers, &divider->tally,
	                 &divider->write_failure)) {
		divider->retry_at = clock_ms() + RETRY_MS;
		if (round->divides)
			publish(divider, false);
	}
	divider->allowance -= (int64_t)(divider->tally.rows_written - before) * 1000;
}

static void forget_idle(struct divider *divider, const struct round *round,
                        const struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++) {
		struct patron *patron = roster->items[i];

		if (!is_recorded(round, patron) && patron_is_idle(patron, round->now)) {
			map_remove(&divider->patrons, patron->name);
			patron_destroy(patron);
		}
	}
}

static void act(struct divider *divider, struct round *round, const struct roster *roster)
{
	struct error unheard; /* the scheduler also runs by its own timers */

	divider->as_of = round->now - LEDGER_GRACE_MS;
	divider->needs_barrier |= round->needs_barrier;
	if (round->divides)
		publish(divider, round->can_write);
	if (round->wake_job)
		jobs_wake_scheduler(round->wake_job, &unheard);
	if (round->can_write)
		write_steers(divider, round);
	forget_idle(divider, round, roster);
}

static void describe(const struct divider *divider, const struct round *round, int64_t read_ms,
                     struct divider_state *state)
{
	*state = (struct divider_state){
		.has_record = store_entries(divider->record)->count || round->steers.count,
		.has_swept = divider->swept_at != 0,
		.values_lost = divider->tally.values_lost,
		.rows_written = divider->tally.rows_written,
		.pause_ms = (int)(round->is_urgent ? MAX(URGENT_ROUND_MS, read_ms)
	                                           : MAX(ROUND_MS, REST_FACTOR * read_ms)),
		.damage = store_damage(divider->record),
	};
	state->pause_ms = MIN(state->pause_ms, LONGEST_PAUSE_MS);
	for (struct map_entry *entry = NULL; (entry = map_next(&divider->patrons, entry));) {
		const struct patron *patron = entry->pointer;

		state->is_stuck |= round->can_write && patron->repeats > STUCK_REPEATS;
	}
}

bool divider_round(struct divider *divider, bool divides, struct divider_state *state,
                   struct error *err)
{
	const int64_t now = clock_ms();
	struct round round = {
		.writer = divider->writer,
		.divides = divides,
		.can_write = now >= divider->retry_at && (!divider->calls.database_is_well ||
	                                                  divider->calls.database_is_well()),
		.now = now,
		.rows_allowed = divides ? rows_allowed(divider, now) : SPLIT_BURST_ROWS,
	};
	struct roster roster = {0};
	bool well = store_refresh(divider->record, err);

	round.entries = split_record_list(divider->record);
	for (size_t i = 0; i < round.entries.count; i++)
		patron_for(divider, round.entries.items[i].user);
	well = well && read_users(divider, &round, &roster, err);

	for (size_t i = 0; well && i < roster.count; i++)
		patron_step(roster.items[i], &round);

	const int64_t read_ms = clock_ms() - now; /* lists of jobs included */

	if (well)
		act(divider, &round, &roster);
	else if (divides)
		publish(divider, false);
	describe(divider, &round, read_ms, state);
	free(roster.items);
	free(round.steers.items);
	free(round.as_is);
	limits_destroy(round.limits);
	site_destroy(round.site);
	split_entries_clear(&round.entries);
	return well && (clock_ms() >= divider->retry_at ||
	                error_set(err, "%s", divider->write_failure.text));
}

bool split_restore_all(struct writer *writer, uint64_t *rows_written, struct error *err)
{
	*rows_written = 0;
	if (!split_record_exists(writer->config->state_folder))
		return true;

	struct divider *divider = divider_create(writer, &(struct divider_calls){0});
	struct divider_state state = {.has_record = true};
	int64_t deadline = 0;
	bool well = true;

	while (well && state.has_record) {
		if (!deadline || state.rows_written > *rows_written)
			deadline = clock_ms() + RESTORE_PATIENCE_S * INT64_C(1000);
		*rows_written = state.rows_written;
		clock_sleep_ms(state.pause_ms);
		well = divider_round(divider, false, &state, err) &&
		       (clock_ms() < deadline ||
		        error_set(err,
		                  "slurmctld has not taken the full caps back in %d s. Check that "
		                  "slurmdbd can reach it, then run steward apply again",
		                  RESTORE_PATIENCE_S));
	}
	*rows_written = state.rows_written;
	divider_destroy(divider);
	return well;
}

bool split_forgive_loss(struct writer *writer, struct error *err)
{
	struct store *record = split_record_create(writer->config->state_folder);
	const bool forgiven =
		store_refresh(record, err) && (!store_damage(record) || store_forgive(record, err));

	store_destroy(record);
	return forgiven;
}
