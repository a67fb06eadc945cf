#include "tools/agent/watcher.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/enroll/seen.h"
#include "tools/agent/channel.h"
#include "tools/agent/clerk.h"
#include "tools/agent/desk.h"
#include "tools/agent/echo.h"
#include "tools/agent/edition.h"
#include "tools/agent/health.h"
#include "tools/agent/judge.h"
#include "tools/agent/keepsake.h"
#include "tools/agent/link.h"
#include "tools/agent/policy_watch.h"
#include "tools/agent/roster.h"

enum {
	TICK_MS = 200,
	POLL_MS = 1000,
	KNOCK_MS = 20,
	ECHOES_PER_TURN = 5,
	RESEND_MS = 3000, /* a snapshot that the plugin rejected */
	VOUCH_MS = 10000,
	QUIET_START_MS = 30000, /* slurmctld loads its plugins long before it answers */
	/* slurmctld finds missing uids by itself every hour, and tells nobody. */
	ROUTINE_RELOAD_MS = 10 * 60 * 1000,
};

static const struct local_config *config;
static struct channel *inbox;
/* The channel's wake orders these. */
static atomic_bool change_expected, reload_wanted, read_deferred, job_seen;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watcher_state shared;

/* The thread's own. */
static struct watcher_state state;
static struct site *site;
static struct layout_stamp stamp;
static struct store *seen;
static bool site_changed, site_is_behind, seen_is_behind;
static int64_t started_at, poll_due, reload_due, rested_at, resend_due;
static size_t echoes_left;
static uint64_t published_edition, loaded_after_edition, heartbeat;

void watcher_open(const struct local_config *local)
{
	config = local;
	inbox = channel_create();
	seen = seen_create(config->state_folder);
	started_at = clock_ms();
}

struct watcher_state watcher_state(void)
{
	pthread_mutex_lock(&lock);

	struct watcher_state copy = shared;

	pthread_mutex_unlock(&lock);
	if (copy.role != ROLE_ACTIVE || clock_ms() - copy.confirmed_at > VOUCH_MS)
		copy.current_checksum = 0;
	return copy;
}

static void share_state(void)
{
	pthread_mutex_lock(&lock);

	const struct watcher_state before = shared;

	shared = state;
	pthread_mutex_unlock(&lock);
	if (before.current_checksum != state.current_checksum || before.edition != state.edition)
		desk_announce();
	if (before.role != state.role || before.layout_number != state.layout_number ||
	    before.current_checksum != state.current_checksum)
		clerk_wake();
}

void watcher_submit(struct applicant *applicant)
{
	channel_put(inbox, applicant);
}

void watcher_expect_change(void)
{
	atomic_store(&change_expected, true);
	channel_wake(inbox);
}

void watcher_expect_rows(const struct site_assoc *rows, size_t count, enum echo_kind kind)
{
	echo_add(rows, count, kind);
	channel_wake(inbox);
}

void watcher_expect_write(const struct site_assoc *rows, size_t count)
{
	watcher_expect_rows(rows, count, ECHO_IN_WRITING);
}

void watcher_reload(void)
{
	atomic_store(&reload_wanted, true);
	channel_wake(inbox);
}

void watcher_defer_read(void)
{
	atomic_store(&read_deferred, true);
	channel_wake(inbox);
}

void watcher_note_job(void)
{
	atomic_store(&job_seen, true);
}

/* A slurmctld that shuts down or executes itself anew drops a question, and that is no fault. */
static bool controller_failed(const struct error *err)
{
	if (state.role == ROLE_STARTING ? clock_ms() - started_at > QUIET_START_MS
	                                : clock_ms() - state.confirmed_at > VOUCH_MS)
		health_set(CONCERN_CONTROLLER, "%s. Check slurmctld and munge", err->text);
	return false;
}

static void record_seen(const struct site *rows)
{
	struct error err;

	/* Only all rows make up for a failure. */
	if (seen_is_behind && rows != site)
		return;
	seen_is_behind = !seen_record(seen, rows->assocs, rows->assoc_count, &err);
	if (seen_is_behind)
		health_set(CONCERN_SEEN, "%s. Mend the state folder: removals are not remembered",
		           err.text);
	else
		health_clear(CONCERN_SEEN);
}

static void schedule_reload(void)
{
	if (atomic_exchange(&change_expected, false)) {
		echoes_left = ECHO_COUNT;
		reload_due = 0;
	}
	if (atomic_exchange(&reload_wanted, false))
		reload_due = 0;
	/* Last, so that the read which makes up for a deferral is never taken before it. */
	if (atomic_exchange(&read_deferred, false) && !site_is_behind)
		site_is_behind = site_changed = true;
}

static bool reload(struct error *err)
{
	const int64_t began = clock_ms();
	struct edition *edition = edition_hold();
	const uint64_t applied =
		edition && edition_progress(edition) == POLICY_APPLIED ? edition->number : 0;
	struct site *fresh = controller_load_site(&(struct scope){.all_users = true}, err);

	edition_release(edition);
	if (!fresh)
		return false;
	site_destroy(site);
	site = fresh;
	site_changed = true;
	site_is_behind = false;
	loaded_after_edition = applied;
	state.loaded_at = began;
	health_tally(TALLY_RELOADS, 1);
	record_seen(site);
	malloc_trim(0); /* the reply was many times the size of what we keep */

	const int64_t now = clock_ms();

	/* A stream of changes must not keep slurmctld's association lock busy. */
	rested_at = now + (now - began);
	reload_due = now + (echoes_left ? echo_ms[ECHO_COUNT - echoes_left--] : ROUTINE_RELOAD_MS);
	return true;
}

static void stand_by(void)
{
	if (state.role != ROLE_STANDBY)
		link_info("this controller stands by, and so does its agent");
	state = (struct watcher_state){.role = ROLE_STANDBY,
	                               .layout_number = state.layout_number + 1};
	site_destroy(site);
	site = NULL;
	health_clear(CONCERN_CONTROLLER);
	health_set_standby(true);
	heartbeat = local_last_heartbeat();
	atomic_store(&job_seen, false);
}

/* A standby slurmctld logs an error for every question, so it gets none without a sign. */
static bool has_taken_over(void)
{
	const uint64_t latest = local_last_heartbeat();

	return (latest && latest != heartbeat) || atomic_load(&job_seen);
}

/* libslurm would sleep for a second on a closed port, and jobs would pass unchecked meanwhile. */
static void await_controller(void)
{
	for (const int64_t deadline = clock_ms() + QUIET_START_MS;
	     !controller_listens() && clock_ms() < deadline;)
		clock_sleep_ms(KNOCK_MS);
}

static bool poll_controller(struct error *err)
{
	if (!site)
		await_controller();

	const enum layout_result result =
		site ? controller_poll_layout(site, &stamp, err) : controller_probe(err);

	if (result == LAYOUT_FAILED)
		return controller_failed(err);
	poll_due = clock_ms() + POLL_MS;
	if (result == LAYOUT_STANDBY) {
		stand_by();
		return false;
	}
	if (result != LAYOUT_SAME) {
		state.layout_number++;
		site_changed = true;
	}
	if (!site || result == LAYOUT_RECONFIGURED)
		reload_due = rested_at = 0;
	if (site && seen_is_behind)
		record_seen(site);
	return true;
}

/* False unless this controller is active and site is up to date. */
static bool follow_controller(void)
{
	const bool stands_by = state.role == ROLE_STANDBY;
	const bool polls = stands_by ? has_taken_over() : clock_ms() >= poll_due;
	struct error err;

	schedule_reload();
	if (polls ? !poll_controller(&err) : !site)
		return false;
	if (clock_ms() >= reload_due && clock_ms() >= rested_at && !reload(&err))
		return controller_failed(&err);
	if (stands_by) {
		link_info("this controller has taken over, and its agent is active");
		state.role = ROLE_STARTING;
		health_set_standby(false);
	}
	if (polls)
		state.confirmed_at = clock_ms();
	health_clear(CONCERN_CONTROLLER);
	return true;
}

static void check_enforcement(const struct view *view)
{
	if (view->settings.mode != MODE_OFF && !site->config.enforces_limits)
		health_set(CONCERN_ENFORCEMENT,
		           "Slurm is not enforcing limits. Add AccountingStorageEnforce=limits to "
		           "slurm.conf, and restart slurmctld");
	else if (view->settings.mode != MODE_OFF && !site->config.enforces_qos &&
	         view_has_qos_lists(view))
		health_set(CONCERN_ENFORCEMENT,
		           "Slurm is not enforcing the policy's QOS lists. Add qos to "
		           "AccountingStorageEnforce in slurm.conf, and restart slurmctld");
	else
		health_clear(CONCERN_ENFORCEMENT);
}

static void publish(const struct edition *edition)
{
	const bool applied = loaded_after_edition == edition->number;
	const enum policy_progress progress = applied ? POLICY_APPLIED : POLICY_IN_TRANSIT;
	struct snapshot *snap =
		snapshot_build(site, edition->view, site_is_behind ? POLICY_IN_WRITING : progress);
	const bool is_new = snap->checksum != state.current_checksum;

	resend_due = clock_ms() + RESEND_MS;
	if (is_new || health_has(CONCERN_SNAPSHOT))
		link_send(FRAME_SNAPSHOT, snap, snap->size);
	state.current_checksum = snap->checksum;
	state.snapshot_size = snap->size;
	state.users = state.assocs = 0;
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_USERS); i++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, i);

		state.users += user->uid != ROW_NONE;
		state.assocs += user->assocs.count;
	}
	state.edition = edition->number;
	state.settled_edition = applied ? edition->number : 0;
	if (is_new)
		keepsake_note(snap);
	roster_offer(snap);
	check_enforcement(edition->view);
	if (published_edition != edition->number)
		clerk_wake();
	published_edition = edition->number;
	site_changed = false;
}

static bool refresh_users(const struct scope *scope)
{
	struct error err;

	/* Before the rows, or one that was just added would pass for one that was removed. */
	store_refresh(seen, &err);

	struct site *part = controller_load_assocs(scope, &err);

	if (!part)
		return false;
	site_changed |= site_take_qos(site, part);
	site_changed |= scope->accounts ? site_add_missing(site, part)
	                                : site_merge(site, part, scope->users, scope->user_count);
	record_seen(part);
	site_destroy(part);
	return true;
}

static bool is_seen_enrolled(const struct enrollment *enrollment)
{
	const struct grants *grants = &enrollment->grants;
	size_t row_count;

	/* A row that was there before may no longer be the default. */
	site_user_assocs(site, enrollment->identity.name, &row_count);
	if (row_count > grants->count)
		return false;
	for (size_t i = 0; i < grants->count; i++) {
		const struct site_assoc *row =
			site_find_assoc(site, enrollment->identity.name, grants->items[i].account,
		                        grants->items[i].partition);

		if (!row || row->uid != enrollment->identity.uid)
			return false;
	}
	return enrollment->outcome == ENROLL_DONE;
}

/* Their rows are read anew: an admin, or the clerk, may have added one a moment ago. */
static bool refresh_applicants(const struct batch *applicants, const struct edition *edition)
{
	const char **users = must_alloc(applicants->count, sizeof(*users));
	size_t count = 0;

	for (size_t i = 0; i < applicants->count; i++) {
		struct applicant *applicant = applicants->items[i];

		if (!is_seen_enrolled(&applicant->enrollment) &&
		    judge_needs_fresh_rows(applicant, edition, site, seen))
			users[count++] = applicant->enrollment.identity.name;
	}

	const bool refreshed =
		!count || refresh_users(&(struct scope){.users = users, .user_count = count});

	free(users);
	return refreshed;
}

/* A few at a turn, since first jobs wait for this thread. */
static void follow_echoes(void)
{
	for (int taken = 0; taken < ECHOES_PER_TURN; taken++) {
		const enum echo_result result = echo_follow(site, refresh_users);

		if (result == ECHO_LOST)
			watcher_expect_change();
		if (result != ECHO_FOLLOWED)
			return;
	}
}

static void serve(const struct batch *applicants)
{
	struct edition *edition = NULL;
	bool can_judge = follow_controller() && policy_watch_step(config, site);

	if (can_judge) {
		state.role = ROLE_ACTIVE;
		edition = edition_hold();
		follow_echoes();
		can_judge = applicants->count && refresh_applicants(applicants, edition);
		if (site_changed || edition->number != published_edition ||
		    (health_has(CONCERN_SNAPSHOT) && clock_ms() >= resend_due))
			publish(edition);
	}
	share_state();
	/* After the snapshot, so that the retry of one who is told "done" finds their association.
	 */
	for (size_t i = 0; i < applicants->count; i++) {
		if (can_judge)
			judge_applicant(applicants->items[i], edition, site, seen);
		else
			desk_return(applicants->items[i], APPLICANT_DROPPED);
	}
	edition_release(edition);
}

void *watcher_run(void *unused)
{
	(void)unused;
	for (int wait = 0;; wait = echo_has_write() ? ECHO_WRITE_PAUSE_MS : TICK_MS) {
		const struct batch applicants = channel_take(inbox, wait);
		const int64_t began = clock_ms();

		serve(&applicants);
		free(applicants.items);
		/* Asking about a crowd without a pause would keep slurmctld busy. */
		if (applicants.count > 1)
			clock_sleep_ms(MIN(2 * (clock_ms() - began), TICK_MS));
		if (state.role == ROLE_STANDBY)
			keepsake_follow(config->state_folder);
		else
			keepsake_save(config->state_folder);
	}
	return NULL;
}
