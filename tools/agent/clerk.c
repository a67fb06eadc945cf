#include "tools/agent/clerk.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/agent/channel.h"
#include "tools/agent/comparison.h"
#include "tools/agent/desk.h"
#include "tools/agent/echo.h"
#include "tools/agent/edition.h"
#include "tools/agent/health.h"
#include "tools/agent/link.h"
#include "tools/agent/news.h"
#include "tools/agent/policy_watch.h"
#include "tools/agent/uid_watch.h"
#include "tools/agent/watcher.h"
#include "tools/write/apply_lease.h"
#include "tools/write/cap_qos_cleanup.h"
#include "tools/write/enroll_pace.h"
#include "tools/write/move.h"
#include "tools/write/move_jobs.h"
#include "tools/write/reconcile.h"
#include "tools/write/split_migration.h"

enum {
	TICK_MS = 250,
	YIELDING_TICK_MS = 25, /* "steward apply" waits for the plan that follows its own */
	POLL_MS = 1000,
	RETRY_MS = 2000,
	LULL_MS = 200,
	LONG_LULL_MS = 800,
	LONGEST_GATHERING_MS = 5000,
	MOVES_MS = 2000,
	TIDY_AGAIN_MS = 2000,
	TIDY_FOR_JOBS_MS = 30000, /* a requeued job waits longer than this before it can start */
	BLIND_RELOAD_MS = 30000,
	/* A poll takes milliseconds, so one that is slow shows a fault. A change may take seconds.
	 */
	SLOW_POLL_MS = 1500,
	STALLED_POLL_MS = 8000,
	STALLED_MS = 20000,
	HOPELESS_MS = 180000, /* libslurm would wait 900 s for a peer that has vanished */
};

enum trouble { TROUBLE_NONE, TROUBLE_UNREACHABLE, TROUBLE_FAILING };

/* Each stands alone, and orders nothing. */
static _Atomic int64_t pulse_at, polling_since; /* the second is 0 between polls */
static _Atomic enum trouble trouble;

static struct channel *inbox;

/* The thread's own. */
static struct writer *writer;
static struct edition *edition;
static struct site *cluster;
static uint64_t layout_number;
static struct batch waiting;
static struct enroll_pace pace;
static bool reconcile_wanted, has_written, read_is_owed;
static int64_t poll_due, enroll_due, reconcile_due, moves_due;
static int64_t tidy_due = INT64_MAX;
static bool tidy_repeats; /* for the jobs that came before the hook had the plan's result */
static size_t moves_turn;

static void pulse(void)
{
	atomic_store(&pulse_at, clock_ms());
}

static bool is_silent(int64_t poll_limit)
{
	const int64_t since = atomic_load(&polling_since), now = clock_ms();

	return (since && now - since > poll_limit) || now - atomic_load(&pulse_at) > STALLED_MS;
}

void clerk_submit(struct applicant *applicant)
{
	channel_put(inbox, applicant);
}

void clerk_wake(void)
{
	channel_wake(inbox);
}

void clerk_trouble(char *buffer, size_t size)
{
	static const char *const causes[] = {
		[TROUBLE_UNREACHABLE] = "slurmdbd, the accounting database, is not reachable",
		[TROUBLE_FAILING] = "it could not be written to slurmdbd, the accounting database",
	};
	const bool slow = is_silent(SLOW_POLL_MS);

	text_copy(buffer, size,
	          slow ? "slurmdbd, the accounting database, is not answering"
	               : causes[atomic_load(&trouble)]);
}

/* slurmdbd may serve others while we cannot reach it, and we would not hear of their changes. */
static void reload_blindly(void)
{
	static int64_t due;

	if (clock_ms() < due || (!health_has(CONCERN_STALL) && !health_has(CONCERN_DATABASE)))
		return;
	due = clock_ms() + BLIND_RELOAD_MS;
	watcher_reload();
}

void clerk_check_pulse(void)
{
	const int64_t silence = clock_ms() - atomic_load(&pulse_at);

	if (silence > HOPELESS_MS) {
		fprintf(stderr, "slurmdbd did not answer for %d s\n", HOPELESS_MS / 1000);
		_exit(1);
	}
	if (is_silent(STALLED_POLL_MS))
		health_set(CONCERN_STALL, "slurmdbd is not answering, so nobody is enrolled and no "
		                          "limit changes. Check slurmdbd and its database");
	else
		health_clear(CONCERN_STALL);
	reload_blindly();
}

/* Asked before every batch: the policy may have changed, or another controller taken over. */
static bool may_write(void)
{
	return policy_watch_may_write(writer->config, edition);
}

/* False unless this controller is active, and the writer has the present policy and layout. */
static bool catch_up(void)
{
	const struct watcher_state state = watcher_state();
	struct error err;

	if (state.role != ROLE_ACTIVE)
		return false;
	if (!edition || !edition_is_current(edition)) {
		edition_release(edition);
		edition = edition_hold();
		reconcile_wanted = true;
		reconcile_due = 0;
	}
	if (!cluster || layout_number != state.layout_number) {
		site_destroy(cluster);
		cluster = controller_load_site(&(struct scope){0}, &err);
		layout_number = state.layout_number;
		writer->stale_digest = 0; /* a repair may work now */
		comparison_hasten();
		reconcile_wanted = true;
	}
	writer->view = edition->view;
	writer->cluster = cluster;
	return cluster != NULL;
}

/* Neither the loss of the record nor its end in "apply --adopt" shows in slurmdbd. */
static void poll_record(void)
{
	static bool was_damaged;
	struct error err;

	if (store_refresh(writer->owned, &err) && was_damaged == !store_damage(writer->owned)) {
		was_damaged = !was_damaged;
		reconcile_wanted = true;
	}
}

static bool apply_is_at_work(void)
{
	return apply_lease_is_held(writer->config->state_folder);
}

static void defer_read(void)
{
	read_is_owed = true;
	watcher_defer_read();
}

/* Only a whole plan can tell that a problem is over, or tidy the record after a write. */
static void take_news(const struct txn_changes *news)
{
	if (!news->is_broad && !news->row_count)
		return;
	comparison_hasten();
	/* One read at its end, or slurmctld would list every row each second. Only for a policy in
	 * transit, since apply then waits for that read. */
	if (news_is_bulk(news) && edition_progress(edition) == POLICY_IN_TRANSIT &&
	    apply_is_at_work()) {
		reconcile_wanted = true;
		defer_read();
		return;
	}
	reconcile_wanted |= news_follow(writer, news) || has_written ||
	                    health_has(CONCERN_LIMITS) ||
	                    (news->has_modified && health_has(CONCERN_REACH));
	pulse();
}

/* False while slurmdbd is away. */
static bool poll_database(void)
{
	struct txn_changes news;
	struct error err;

	if (clock_ms() < poll_due)
		return atomic_load(&trouble) != TROUBLE_UNREACHABLE;
	atomic_store(&polling_since, clock_ms());

	const bool reached = database_poll(writer->db, &news, &err);

	atomic_store(&polling_since, 0);
	pulse();
	poll_due = clock_ms() + (!reached && waiting.count ? TICK_MS : POLL_MS);
	if (!reached) {
		free(news.row_ids);
		atomic_store(&trouble, TROUBLE_UNREACHABLE);
		health_set(CONCERN_DATABASE,
		           "%s. Nobody is enrolled and no limit changes until it is back",
		           err.text);
		return false;
	}
	if (atomic_load(&trouble) == TROUBLE_UNREACHABLE) {
		atomic_store(&trouble, TROUBLE_NONE);
		desk_announce();
	}
	health_clear(CONCERN_DATABASE);
	poll_record();
	take_news(&news);
	free(news.row_ids);
	return true;
}

/* An outage is one problem, however many calls it makes fail. */
static bool is_outage(void)
{
	poll_due = 0;
	return !poll_database();
}

static bool is_outdated(const struct applicant *applicant)
{
	return !edition || applicant->edition_number != edition->number ||
	       clock_ms() - applicant->since >
	               edition->view->settings.enroll_timeout * INT64_C(2000);
}

/* The job that asked for the recheck did not wait for it. */
static void follow_recheck(const struct applicant *applicant)
{
	enum { NOTICE_S = 3 }; /* from a job to the start of its recheck */
	const time_t since = time(NULL) - (clock_ms() - applicant->since) / 1000 - NOTICE_S;
	struct error err;

	if (!move_recent_jobs(writer, &applicant->enrollment.identity, since, &err))
		link_error("the waiting jobs of %s keep their account: %s",
		           applicant->enrollment.identity.name, err.text);
}

static void hand_back(bool drop_all)
{
	size_t left = 0;

	for (size_t i = 0; i < waiting.count; i++) {
		struct applicant *applicant = waiting.items[i];

		if (applicant->enrollment.outcome == ENROLL_DONE) {
			health_tally(TALLY_ENROLLMENTS, 1);
			if (applicant_is_recheck(applicant))
				follow_recheck(applicant);
			watcher_submit(applicant);
		} else if (applicant->enrollment.outcome == ENROLL_REFUSED) {
			desk_return(applicant, APPLICANT_REFUSED);
		} else if (drop_all || is_outdated(applicant)) {
			desk_return(applicant, APPLICANT_DROPPED);
		} else {
			waiting.items[left++] = applicant;
		}
	}
	waiting.count = left;
}

static void gather(int timeout_ms)
{
	const struct batch arrived = channel_take(inbox, timeout_ms);

	for (size_t i = 0; i < arrived.count; i++)
		*ARRAY_ADD(waiting.items, waiting.count) = arrived.items[i];
	free(arrived.items);
	pulse();
}

/* How long after one arrival another is still expected. A look-up may hang, so there is an end. */
static int64_t lull_ms(void)
{
	if (desk_waiting_count() > waiting.count)
		return LONG_LULL_MS;
	return waiting.count > 1 ? LULL_MS : 0;
}

/* Each commit has a high fixed cost, so a crowd that is still arriving is waited for. */
static void await_lull(void)
{
	const int64_t timeout_s = edition ? edition->view->settings.enroll_timeout : 0;
	const int64_t deadline = clock_ms() + MIN(timeout_s * 1000 / 6, LONGEST_GATHERING_MS);

	for (int64_t arrival = clock_ms(); clock_ms() < MIN(deadline, arrival + lull_ms());) {
		const size_t before = waiting.count;

		gather(LULL_MS / 4);
		if (waiting.count > before)
			arrival = clock_ms();
	}
}

static void enroll_waiting(void)
{
	struct error err;

	if (waiting.count && (clock_ms() < enroll_due || !may_write()))
		return;

	struct enrollment **list = must_alloc(waiting.count, sizeof(struct enrollment *));

	for (size_t i = 0; i < waiting.count; i++)
		list[i] = &((struct applicant *)waiting.items[i])->enrollment;
	if (waiting.count)
		enroll_pace_begin(&pace, watcher_state().users, cluster->config.version);

	const bool done = !waiting.count || enroll_batch(writer, list, waiting.count, &pace, &err);

	echo_end_write();
	if (done) {
		atomic_store(&trouble, TROUBLE_NONE);
		health_clear(CONCERN_ENROLLING);
	} else if (!is_outage()) {
		atomic_store(&trouble, TROUBLE_FAILING);
		health_set(CONCERN_ENROLLING, "enrollment fails, and is tried again: %s", err.text);
		enroll_due = clock_ms() + TICK_MS;
	}
	free(list);
	pulse();
	hand_back(false);
}

/* First jobs do not wait for the end of a long change. */
static bool between_batches(size_t done, size_t total, void *context)
{
	(void)total, (void)context;
	/* A poll would bring mostly our own writes, so none is made before the end. */
	if (done && clock_ms() >= poll_due + POLL_MS)
		defer_read();
	gather(0);
	if (!may_write())
		return false;
	hand_back(false);
	enroll_waiting();
	return !apply_is_at_work();
}

static void while_waiting(void)
{
	between_batches(0, 0, NULL);
}

static void note_difference(const struct error *difference)
{
	if (health_has(CONCERN_DIFFERENCE) && !difference->text[0])
		watcher_reload();
	if (difference->text[0])
		health_set(CONCERN_DIFFERENCE, "%s", difference->text);
	else
		health_clear(CONCERN_DIFFERENCE);
}

static bool is_enforcing(void)
{
	return edition->policy && edition->view->settings.mode == MODE_ENFORCE;
}

/* Repairs what the comparison has found, unless that was tried and did not help. */
static void follow_comparison(void)
{
	struct reconcile_result result = {0};
	struct stale found;
	struct error err;

	if (edition->view->settings.mode == MODE_OFF)
		health_clear(CONCERN_DIFFERENCE);
	if (edition->view->settings.mode == MODE_OFF ||
	    !comparison_step(writer->config->cluster, &found))
		return;
	if (found.count)
		result.difference = stale_describe(&found, &cluster->config);
	if (found.count && found.digest != writer->stale_digest && is_enforcing() && may_write()) {
		const struct error before = result.difference;

		if (!reconcile_repair(writer, &result, &err) || !result.compared)
			result.difference = before;
		watcher_reload();
	}
	note_difference(&result.difference);
	reconcile_result_clear(&result);
}

static void renew_uids(void)
{
	char *user = uid_watch_take_missing();
	struct error unheard; /* the uid stays missing, which is reported */

	if (user && is_enforcing() && may_write() && reconcile_renew_uids(writer, user, &unheard))
		watcher_expect_change();
	free(user);
}

static void reconcile_limits(void)
{
	struct reconcile_result result = {0};
	struct names unmigrated = {0};
	const int64_t began = clock_ms();
	const bool was_applied = edition_progress(edition) == POLICY_APPLIED;
	/* A write that failed may have reached slurmdbd alone, and then no plan shows it. */
	const struct reconcile_options options = {.compares = health_has(CONCERN_WRITING)};
	struct error err;

	/* Cleared first, so that a change that is noticed between batches gets a round of its own.
	 */
	reconcile_wanted = false;

	/* With no policy there is nothing to write, and what was written once is left alone. */
	const bool done = split_migrate(writer, false, &unmigrated, &err) &&
	                  (!edition->policy || reconcile(writer, &options, &result, &err));
	const bool wrote = result.changed && edition->view->settings.mode == MODE_ENFORCE;

	health_tally(TALLY_VALUES_WRITTEN, wrote ? result.changed : 0);
	if (!done) {
		if (!is_outage())
			health_set(CONCERN_WRITING,
			           "limits cannot be written, and are tried again: %s", err.text);
		reconcile_wanted = true;
		reconcile_due = clock_ms() + RETRY_MS;
	} else if (result.stopped) {
		reconcile_wanted = true;
	} else {
		has_written = wrote;
		reconcile_due =
			wrote ? 0 : 2 * clock_ms() - began; /* half the time is slurmdbd's own */
		if (result.compared)
			note_difference(&result.difference);
		health_clear(CONCERN_WRITING);
		names_add_all(&result.problems, &unmigrated, NULL);
		health_set_all(CONCERN_LIMITS, &result.problems);
		health_set_all(CONCERN_REACH, &result.reach);
		edition_mark_applied(edition);
		tidy_repeats = is_enforcing();
		tidy_due = tidy_repeats ? 0 : INT64_MAX;
		if (!tidy_repeats)
			health_clear(CONCERN_CAP_QOS);
		if (wrote || !was_applied)
			watcher_reload();
	}
	names_clear(&unmigrated);
	reconcile_result_clear(&result);
	malloc_trim(0); /* a plan is most of what the agent ever holds */
}

static void tidy_cap_qos(void)
{
	const int64_t began = clock_ms();
	struct cleanup_result result = {0};
	struct error err;
	const bool done = cap_qos_cleanup(writer, &result, &err);

	if (done)
		health_set_all(CONCERN_CAP_QOS, &result.problems);
	else if (!is_outage())
		health_set(CONCERN_CAP_QOS,
		           "cap QOS cannot be kept in order, and it is tried again: %s", err.text);
	/* With its last entry, a row may lose a value that stood only for that. */
	reconcile_wanted |= result.entries_removed > 0;
	if (!done || tidy_repeats || result.awaits_hook)
		tidy_due = clock_ms() + MAX(TIDY_AGAIN_MS, 2 * (clock_ms() - began));
	else
		tidy_due = result.awaits_jobs ? clock_ms() + TIDY_FOR_JOBS_MS : INT64_MAX;
	tidy_repeats = false;
	names_clear(&result.problems);
	malloc_trim(0);
}

static void resume_moves(void)
{
	struct error err;

	if (move_resume(writer, &moves_turn, &err))
		health_clear(CONCERN_MOVING);
	else if (!is_outage())
		health_set(CONCERN_MOVING, "a move cannot be finished, and is tried again: %s",
		           err.text);
	moves_due = clock_ms() + MOVES_MS;
}

void clerk_open(const struct local_config *config)
{
	inbox = channel_create();
	writer = writer_create(config);
	writer->on_progress = between_batches;
	writer->on_waiting = while_waiting;
	writer->on_adding = watcher_expect_write;
	pulse();
}

void *clerk_run(void *unused)
{
	(void)unused;
	for (int wait = 0;;) {
		const size_t left_over = waiting.count;

		gather(wait);
		if (waiting.count > left_over)
			await_lull();
		wait = TICK_MS;

		const bool is_active = catch_up();

		hand_back(!is_active);
		if (!is_active || !poll_database())
			continue;

		const size_t before = waiting.count;

		enroll_waiting();
		if (waiting.count < before)
			wait = 0;
		else if (reconcile_wanted && apply_is_at_work())
			wait = YIELDING_TICK_MS;
		else if (reconcile_wanted && clock_ms() >= reconcile_due && may_write())
			reconcile_limits();
		else if (clock_ms() >= tidy_due && !reconcile_wanted && !apply_is_at_work() &&
		         may_write())
			tidy_cap_qos();
		else if (clock_ms() >= moves_due && edition->view->settings.mode == MODE_ENFORCE)
			resume_moves();
		if (!waiting.count && !reconcile_wanted && !apply_is_at_work()) {
			follow_comparison();
			renew_uids();
		}
		if (read_is_owed && !apply_is_at_work()) {
			read_is_owed = false;
			watcher_expect_change();
		}
	}
	return NULL;
}
