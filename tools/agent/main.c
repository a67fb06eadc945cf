/* stewardd: started by the plugin, and ended when their socket closes. The main loop never waits
 * for Slurm, the name service or a client: all that may is a task for a worker (task.h). */
#include <dirent.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/agent/ctld_worker.h"
#include "tools/agent/dbd_worker.h"

enum { MAX_REPORTS_PER_TURN = 256, LONGEST_WAIT_MS = 250, OWN_MAPPING_BYTES = 1 << 20 };

/* If the agent kept one of slurmctld's listening sockets open, slurmctld could not restart. */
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

static void take_event(struct agent *agent, struct event *event)
{
	/* The name service may be hanging on this user, so the audit log gets their uid. */
	if (!event->user[0] && enrollments_looks_up(agent, event->uid))
		snprintf(event->user, sizeof(event->user), "%u", event->uid);
	audit_writer_add(agent, event);
	if (event->sibling_job_id)
		federation_follow_up(agent, event->sibling_job_id, event->message);
}

static void take_miss(struct agent *agent, const struct miss *miss)
{
	controller_expect_uid(agent, miss->uid);
	/* A recheck for an unknown user: the hook let their job pass, since the name service seemed
	 * to have no users at all. Enroll them now if it has this one, for their next job. */
	if (miss->wait_id == WAIT_ID_RECHECK && agent->link.sent &&
	    !snapshot_find_user(agent->link.sent->snap, miss->uid))
		enrollments_add(agent, &(struct miss){.wait_id = WAIT_ID_CLIENT, .uid = miss->uid});
	else if (miss->wait_id == WAIT_ID_RECHECK)
		recheck_note_job(agent, miss->uid);
	else
		enrollments_add(agent, miss);
	if (miss->sibling_job_id && miss->wait_id != WAIT_ID_SIBLING)
		federation_follow_up(agent, miss->sibling_job_id, NULL);
}

static void take_counters(struct agent *agent, const struct counters *counters)
{
	agent->controller.saw_job |=
		counters->values[COUNTER_JOBS] != agent->link.counters.values[COUNTER_JOBS];
	agent->link.counters = *counters;
}

static void take_report(struct agent *agent, const struct frame *frame)
{
	void *report = frame->payload;

	if (frame->type == FRAME_MISS && frame->size == sizeof(struct miss))
		take_miss(agent, report);
	else if (frame->type == FRAME_EVENT && frame->size == sizeof(struct event))
		take_event(agent, report);
	else if (frame->type == FRAME_COUNTERS && frame->size == sizeof(struct counters))
		take_counters(agent, report);
	else if (frame->type == FRAME_REJECTION)
		controller_note_rejection(agent, report);
	else if (frame->type == FRAME_RECEIPT && frame->size == sizeof(uint64_t))
		plugin_link_note_receipt(&agent->link, *(const uint64_t *)report);
}

static void listen_to_plugin(struct agent *agent, struct frame_reader *reader)
{
	enum frame_status status = FRAME_WHOLE;
	struct frame frame;
	struct error err;

	for (int taken = 0; taken < MAX_REPORTS_PER_TURN &&
	                    (status = frame_read(reader, AGENT_SOCKET_FD, QUERY_MAX_SIZE, &frame,
	                                         &err)) == FRAME_WHOLE;
	     taken++) {
		take_report(agent, &frame);
		free(frame.payload);
	}
	agent->link.is_closed |= status > FRAME_WHOLE;
}

static void run(struct agent *agent)
{
	struct frame_reader reader = {0};

	while (!agent->link.is_closed) {
		const int wait_ms = scheduler_start_tasks(agent, LONGEST_WAIT_MS);

		plugin_link_flush(&agent->link);

		struct pollfd fds[2 + SERVER_MAX_FDS] = {
			{.fd = AGENT_SOCKET_FD,
		         .events = (short)(POLLIN | (agent->link.count ? POLLOUT : 0))},
			{.fd = agent->scheduler.finished.read_fd, .events = POLLIN},
		};

		poll(fds, 2 + server_fds(&agent->server, fds + 2), wait_ms);
		if (fds[0].revents)
			listen_to_plugin(agent, &reader);
		if (fds[1].revents)
			scheduler_finish_tasks(agent);
		/* Before any client is answered, so that "healthy" means that the plugin has been
		 * sent all that follows from the finished tasks. */
		scheduler_start_tasks(agent, 0);
		plugin_link_flush(&agent->link);
		server_step(agent, fds + 2);
	}
}

static struct agent *agent_create(const struct local_config *config)
{
	struct agent *agent = must_alloc(1, sizeof(*agent));

	agent->config = config;
	agent->health.log = &agent->link;
	agent->controller.started_at = clock_ms();
	server_open(&agent->server);
	scheduler_open(&agent->scheduler, &agent_schedule);
	return agent;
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
	struct local_config config;
	struct error err;

	if (!was_started_by_plugin(argc, argv)) {
		fputs("stewardd is started by slurmctld: add steward to JobSubmitPlugins.\n",
		      stderr);
		return 2;
	}
	/* Left to itself, glibc raises this to the size of the largest reply so far, and each
	 * thread then keeps twice that much. */
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
	close_inherited();
	signal(SIGPIPE, SIG_IGN);
	if (!local_start(argc == 3 ? argv[2] : NULL, &config, &err)) {
		fprintf(stderr, "%s\n", err.text);
		return 1;
	}
	local_pin_controller(&config);

	struct agent *agent = agent_create(&config);

	if (!ctld_worker_start(&config, &agent->scheduler.ctld_worker) ||
	    !dbd_worker_start(&config, &agent->scheduler.dbd_worker)) {
		fputs("cannot start a thread\n", stderr);
		_exit(1);
	}
	run(agent);
	/* Not exit: its handlers would free what other threads are using inside libslurm. */
	_exit(0);
}
