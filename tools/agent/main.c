/* stewardd: started by the plugin, and ended when their socket closes. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/wire/frame.h"
#include "common/wire/heartbeat.h"
#include "tools/agent/channel.h"
#include "tools/agent/clerk.h"
#include "tools/agent/desk.h"
#include "tools/agent/federation.h"
#include "tools/agent/health.h"
#include "tools/agent/queries.h"
#include "tools/agent/recheck.h"
#include "tools/agent/roster.h"
#include "tools/agent/scribe.h"
#include "tools/agent/server.h"
#include "tools/agent/uid_watch.h"
#include "tools/agent/watcher.h"

enum { MAX_REPORTS_PER_TURN = 256 };

/* A listening socket of slurmctld's that lived on in us would keep it from restarting. */
static void close_inherited(void)
{
	DIR *open_files = opendir("/proc/self/fd");
	uint64_t fd;

	if (!open_files)
		return;
	for (const struct dirent *entry; (entry = readdir(open_files));)
		if (text_to_number(entry->d_name, &fd) && fd > AGENT_SOCKET_FD &&
		    (int)fd != dirfd(open_files))
			close((int)fd);
	closedir(open_files);
}

static void take_event(struct event *event)
{
	/* The name service hangs on this user: do not ask it again. */
	if (!event->user[0] && desk_is_looking_up(event->uid))
		snprintf(event->user, sizeof(event->user), "%u", event->uid);
	scribe_record(event);
	if (event->sibling_job_id)
		federation_follow_up(event->sibling_job_id, event->message);
}

static void take_miss(const struct miss *miss)
{
	if (miss->wait_id == WAIT_ID_RECHECK)
		recheck_note_job(miss->uid);
	else
		desk_receive(miss);
	if (miss->sibling_job_id && miss->wait_id != WAIT_ID_SIBLING)
		federation_follow_up(miss->sibling_job_id, NULL);
}

static void take_counters(const struct counters *counters)
{
	static uint64_t jobs;

	if (counters->values[COUNTER_JOBS] != jobs)
		watcher_note_job();
	jobs = counters->values[COUNTER_JOBS];
	respond_note_counters(counters);
}

static void take_rejection(const char *why)
{
	if (!why[0]) {
		health_clear(CONCERN_SNAPSHOT);
		desk_announce(); /* the hook trusts it only after a heartbeat */
		return;
	}
	health_set(CONCERN_SNAPSHOT,
	           "the plugin rejected a snapshot: %s. The last good one stays, and jobs pass "
	           "unchecked. If steward was upgraded, restart slurmctld",
	           why);
}

static void take_report(const struct frame *frame)
{
	void *report = frame->payload;

	if (frame->type == FRAME_MISS && frame->size == sizeof(struct miss))
		take_miss(report);
	else if (frame->type == FRAME_EVENT && frame->size == sizeof(struct event))
		take_event(report);
	else if (frame->type == FRAME_COUNTERS && frame->size == sizeof(struct counters))
		take_counters(report);
	else if (frame->type == FRAME_REJECTION)
		take_rejection(report);
	else if (frame->type == FRAME_RECEIPT && frame->size == sizeof(uint64_t))
		roster_note_receipt(*(const uint64_t *)report);
}

/* False when the plugin is gone. */
static bool listen_to_plugin(struct frame_reader *reader)
{
	for (int taken = 0; taken < MAX_REPORTS_PER_TURN; taken++) {
		struct frame frame;
		struct error err;
		const enum frame_status status =
			frame_read(reader, AGENT_SOCKET_FD, QUERY_MAX_SIZE, &frame, &err);

		if (status != FRAME_WHOLE)
			return status == FRAME_PENDING;
		take_report(&frame);
		free(frame.payload);
	}
	return true;
}

static void run(void)
{
	struct frame_reader reader = {0};

	for (int64_t idle_ms = 0;;) {
		struct pollfd fds[2 + SERVER_MAX_FDS] = {
			{.fd = AGENT_SOCKET_FD, .events = POLLIN},
			{.fd = desk_fd(), .events = POLLIN},
		};

		poll(fds, 2 + server_fds(fds + 2), (int)MIN(idle_ms, HEARTBEAT_INTERVAL_MS / 2));
		if (fds[0].revents && !listen_to_plugin(&reader))
			return;
		/* The desk first: "healthy" then means that the plugin has been told. */
		desk_step();
		idle_ms = recheck_step();
		server_step(fds + 2);
		clerk_check_pulse();
	}
}

static bool was_started_by_plugin(int argc, char **argv)
{
	int type;

	return (argc == 1 || (argc == 3 && strcmp(argv[1], "-f") == 0)) &&
	       getsockopt(AGENT_SOCKET_FD, SOL_SOCKET, SO_TYPE, &type,
	                  &(socklen_t){sizeof(type)}) == 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (!was_started_by_plugin(argc, argv)) {
		fputs("stewardd is started by slurmctld: add steward to JobSubmitPlugins.\n",
		      stderr);
		return 2;
	}
	close_inherited();
	signal(SIGPIPE, SIG_IGN);

	const struct local_config *config = local_start(argc == 3 ? argv[2] : NULL, &err);

	if (!config) {
		fprintf(stderr, "%s\n", err.text);
		return 1;
	}
	local_pin_controller();
	desk_open();
	watcher_open(config);
	clerk_open(config);
	scribe_open(config);
	federation_open(config->cluster);
	respond_open(config);
	server_open(config);
	if (!thread_start(watcher_run, NULL) || !thread_start(clerk_run, NULL) ||
	    !thread_start(scribe_run, NULL) || !thread_start(federation_run, NULL) ||
	    !thread_start(uid_watch_run, NULL)) {
		fputs("cannot start a thread\n", stderr);
		_exit(1);
	}
	run();
	_exit(0); /* the other threads may be inside libslurm, where exit handlers would trip them
	           */
}
