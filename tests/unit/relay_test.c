/* What the agent's heartbeats do to those who wait. */
#include "plugins/job_submit/relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/wire/heartbeat.h"
#include "tests/unit/hook_kit.h"

enum { KEY = 42, TIMEOUT_MS = 30000 };

static void deliver(struct relay *relay, enum frame_type type, const void *payload, size_t size)
{
	struct error err;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_true(frame_write(ends[1], type, payload, size));
	assert_int_equal(relay_receive(relay, ends[0], &err), FRAME_PENDING);
	close(ends[0]);
	close(ends[1]);
}

static void only_an_answer_lets_a_wait_begin_anew(void **state)
{
	struct relay relay = {.shared = plugin_state_create()};
	struct waiters *waiters = &relay.shared->waiters;
	struct heartbeat *done = must_alloc(1, sizeof(*done) + sizeof(struct answer));
	const int64_t now = clock_ms();
	wait_id_t wait_id;

	stage_policy(*state, "ClusterName=c1 EnrollTimeout=30\n");

	const struct snapshot *snap = stage_snapshot(*state);

	deliver(&relay, FRAME_SNAPSHOT, snap, snap->size);
	assert_string_equal(relay.rejection.text, "");

	/* slurmdbd comes and goes while the client sleeps from its retry at 21 s to that at 28 s.
	 */
	waiters_enter(waiters, KEY, now - 25000, TIMEOUT_MS, false, &wait_id);
	deliver(&relay, FRAME_HEARTBEAT, &(struct heartbeat){.trouble = "down"}, sizeof(*done));
	deliver(&relay, FRAME_HEARTBEAT, &(struct heartbeat){0}, sizeof(*done));
	assert_int_equal(waiters_enter(waiters, KEY, now + 3000, TIMEOUT_MS, false, &wait_id),
	                 WAIT_OVER);

	done->answers[done->answer_count++] = (struct answer){wait_id, ADA, ANSWER_DONE, ""};
	deliver(&relay, FRAME_HEARTBEAT, done, sizeof(*done) + sizeof(struct answer));
	assert_int_equal(waiters_enter(waiters, KEY, now + 3000, TIMEOUT_MS, false, &wait_id),
	                 WAIT_BEGUN);
	free(done);
	plugin_state_destroy(relay.shared);
}

static enum freshness after_heartbeat_for(struct relay *relay, uint64_t checksum)
{
	const struct heartbeat heartbeat = {.current_checksum = checksum};

	deliver(relay, FRAME_HEARTBEAT, &heartbeat, sizeof(heartbeat));
	return plugin_state_freshness(relay->shared);
}

static void an_overtaken_heartbeat_casts_no_doubt(void **state)
{
	struct relay relay = {.shared = plugin_state_create()};
	const struct snapshot *snap = stage_snapshot(*state);
	const uint64_t first = snap->checksum;

	deliver(&relay, FRAME_SNAPSHOT, snap, snap->size);
	assert_int_equal(after_heartbeat_for(&relay, first + 1), FRESHNESS_STALE);
	assert_int_equal(after_heartbeat_for(&relay, first), FRESHNESS_LIVE);

	stage_account(*state, "lab", "root");
	snap = stage_snapshot(*state);
	deliver(&relay, FRAME_SNAPSHOT, snap, snap->size);
	assert_int_equal(after_heartbeat_for(&relay, first), FRESHNESS_LIVE);
	assert_int_equal(after_heartbeat_for(&relay, 0), FRESHNESS_RECENT);
	assert_int_equal(after_heartbeat_for(&relay, snap->checksum), FRESHNESS_LIVE);

	deliver(&relay, FRAME_SNAPSHOT, snap, snap->size - 1);
	assert_int_equal(after_heartbeat_for(&relay, first), FRESHNESS_RECENT);
	plugin_state_destroy(relay.shared);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGE_TEST(only_an_answer_lets_a_wait_begin_anew),
		STAGE_TEST(an_overtaken_heartbeat_casts_no_doubt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
