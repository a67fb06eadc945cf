#include "tools/agent/splitter.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/split/record.h"
#include "tools/agent/channel.h"
#include "tools/agent/clerk.h"
#include "tools/agent/edition.h"
#include "tools/agent/health.h"
#include "tools/agent/link.h"
#include "tools/agent/policy_watch.h"
#include "tools/agent/watcher.h"
#include "tools/engine/split.h"

enum {
	TICK_MS = 100,
	GATHER_MS = 20,       /* so that jobs that come together are divided for together */
	TROUBLE_MS = 1500,    /* a slurmdbd that is only slow for a moment stops no split */
	COMPLAIN_MS = 5000,   /* an outage is the clerk's or the watcher's to report */
	HOPELESS_MS = 180000, /* as for the clerk */
	MAX_KNOCKS = 8192,    /* they pile up while a write hangs */
};

static _Atomic int64_t pulse_at; /* stands alone, and orders nothing */
static struct channel *inbox;

/* The thread's own. */
static struct writer *writer;
static struct divider *divider; /* NULL while there is nothing to do */
static struct edition *edition;
static struct site *cluster;
static uint64_t layout_number, snapshot_checksum_seen, rows_tallied, losses_seen;
static int64_t round_due, well_at, failing_since;
static bool is_announced;

void splitter_open(const struct local_config *config)
{
	inbox = channel_create();
	writer = writer_create(config);
	atomic_store(&pulse_at, clock_ms());
}

void splitter_knock(const struct knock *knock)
{
	if (channel_length(inbox) >= MAX_KNOCKS)
		return;

	struct knock *copy = must_alloc(1, sizeof(*copy));

	*copy = *knock;
	channel_put(inbox, copy);
}

void splitter_check_pulse(void)
{
	if (clock_ms() - atomic_load(&pulse_at) <= HOPELESS_MS)
		return;
	fprintf(stderr, "a split did not go on for %d s\n", HOPELESS_MS / 1000);
	_exit(1);
}

static void publish(const struct ledger *ledger, size_t size)
{
	link_send(FRAME_LEDGER, ledger, size);
}

static bool database_is_well(void)
{
	char trouble[MESSAGE_SIZE];

	clerk_trouble(trouble, sizeof(trouble));
	if (!trouble[0] || (health_has(CONCERN_ENROLLING) && !health_has(CONCERN_STALL)))
		well_at = clock_ms();
	return !health_has(CONCERN_DATABASE) && clock_ms() - well_at < TROUBLE_MS;
}

/* Another controller may have taken over, or "steward apply" be giving the full values back. */
static bool may_write(void)
{
	return policy_watch_may_write(writer->config, edition);
}

static void rest(void)
{
	divider_destroy(divider);
	divider = NULL;
	rows_tallied = losses_seen = 0;
	is_announced = false;
	health_clear(CONCERN_SPLITS);
}

static void take_edition(void)
{
	static const struct divider_calls calls = {publish, database_is_well, may_write};

	edition_release(edition);
	edition = edition_hold();
	if (edition && !divider &&
	    (split_is_wanted(edition->view) || split_record_was_made(writer->config->state_folder)))
		divider = divider_create(writer, &calls);
	round_due = 0;
}

/* False unless there is work, and the writer has the present policy and layout. */
static bool catch_up(void)
{
	const struct watcher_state state = watcher_state();
	struct error err;

	if (state.role != ROLE_ACTIVE) {
		rest();
		edition_release(edition);
		edition = NULL;
		return false;
	}
	if (!edition || !edition_is_current(edition))
		take_edition();
	if (!divider)
		return false;
	if (!cluster || layout_number != state.layout_number) {
		site_destroy(cluster);
		cluster = controller_load_site(&(struct scope){0}, &err);
		layout_number = state.layout_number;
	}
	if (snapshot_checksum_seen != state.vouched_checksum)
		divider_doubt(divider);
	snapshot_checksum_seen = state.vouched_checksum;
	writer->view = edition->view;
	writer->cluster = cluster;
	return cluster != NULL;
}

static void report(const struct divider_state *state, const struct error *failure)
{
	const bool is_outage = health_has(CONCERN_DATABASE) || health_has(CONCERN_STALL) ||
	                       health_has(CONCERN_CONTROLLER);

	failing_since = !failure ? 0 : failing_since ? failing_since : clock_ms();
	if (state->damage)
		health_set(
			CONCERN_SPLITS,
			"the record of divided caps is incomplete: %s. A share may stand in place "
			"of a cap; run: steward apply --adopt",
			state->damage);
	else if (is_outage || (!failure && !state->is_stuck))
		health_clear(CONCERN_SPLITS);
	else if (!failure)
		health_set(
			CONCERN_SPLITS,
			"slurmctld does not take the shares of divided caps. Check that slurmdbd "
			"can reach it, then run: scontrol reconfigure");
	else if (clock_ms() - failing_since >= COMPLAIN_MS)
		health_set(CONCERN_SPLITS, "caps cannot be divided, and it is tried again: %s",
		           failure->text);
}

static void run_round(void)
{
	const bool divides = split_is_wanted(edition->view) && cluster->config.enforces_limits;
	struct divider_state state;
	struct error err;
	const bool well = divider_round(divider, divides, &state, &err);

	round_due = clock_ms() + state.pause_ms;
	health_tally(TALLY_SHARES_WRITTEN, state.rows_written - rows_tallied);
	rows_tallied = state.rows_written;
	/* Until now the record hid the admin's value from the snapshot. */
	if (state.values_lost != losses_seen)
		watcher_reload();
	losses_seen = state.values_lost;
	report(&state, well ? NULL : &err);
	if (divides && well && state.has_swept && !is_announced)
		link_info("each user's cap holds over all their associations (CapScope=user)");
	is_announced = divides && (is_announced || (well && state.has_swept));
	if (well && !split_is_wanted(edition->view) && !state.has_record && !state.damage)
		rest();
}

static void take_knocks(const struct batch *knocks)
{
	/* Some may have been dropped. */
	if (divider && knocks->count >= MAX_KNOCKS)
		divider_doubt(divider);
	for (size_t i = 0; i < knocks->count; i++) {
		const struct knock *knock = knocks->items[i];

		if (divider)
			divider_knock(divider, knock);
		if (knock->kind != KNOCK_PASSED && knock->kind != KNOCK_UPDATED &&
		    round_due > clock_ms() + GATHER_MS)
			round_due = clock_ms() + GATHER_MS;
		free(knocks->items[i]);
	}
	free(knocks->items);
}

void *splitter_run(void *unused)
{
	(void)unused;
	for (int64_t wait = 0;;) {
		const struct batch knocks = channel_take(inbox, (int)wait);
		const bool has_work = catch_up();

		take_knocks(&knocks);
		if (has_work && clock_ms() >= round_due && !channel_length(inbox))
			run_round();
		atomic_store(&pulse_at, clock_ms());
		wait = has_work ? round_due - clock_ms() : TICK_MS;
		wait = wait < 0 ? 0 : wait > TICK_MS ? TICK_MS : wait;
	}
	return NULL;
}
