/* stewardd: started by the plugin, and ended when their socket closes. The main loop never waits
 * for Slurm, the name service or a client: all that may is a task for a worker (task.h). */
#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/agent/answers.h"
#include "tools/agent/compare_daemons.h"
#include "tools/agent/connection.h"
#include "tools/agent/ctld_worker.h"
#include "tools/agent/dbd_worker.h"

enum { MAX_REPORTS_PER_TURN = 256, LONGEST_WAIT_MS = 250, FIRST_UID_CHECK_MS = 5000 };

static const struct task_type task_types[TASK_COUNT] = {
	[TASK_POLL_CONTROLLER] = {ON_CTLD_WORKER, prepare_poll_controller, finish_poll_controller,
                                  NULL},
	[TASK_POLL_POLICY] = {ON_CTLD_WORKER, prepare_poll_policy, finish_poll_policy, NULL},
	[TASK_BUILD_SNAPSHOT] = {ON_CTLD_WORKER, prepare_build_snapshot, finish_build_snapshot,
                                 NULL},
	[TASK_CHECK_GRANTS] = {ON_CTLD_WORKER, prepare_check_grants, finish_check_grants, NULL},
	[TASK_READ_ALL_USERS] = {ON_CTLD_WORKER, prepare_read_all_users, finish_read_all_users,
                                 NULL},
	[TASK_READ_SOME_USERS] = {ON_CTLD_WORKER, prepare_read_some_users, finish_read_some_users,
                                  NULL},
	[TASK_SAVE_SNAPSHOT] = {ON_CTLD_WORKER, NULL, finish_save_snapshot, NULL},

	[TASK_POLL_DATABASE] = {BETWEEN_BATCHES, prepare_poll_database, finish_poll_database, NULL},
	[TASK_ENROLL] = {BETWEEN_BATCHES, prepare_enroll, finish_enroll, NULL},
	[TASK_APPLY_POLICY] = {ON_DBD_WORKER, prepare_apply_policy, finish_apply_policy, NULL},
	[TASK_CLEAN_UP_CAP_QOS] = {ON_DBD_WORKER, prepare_clean_up_cap_qos, finish_clean_up_cap_qos,
                                   NULL},
	[TASK_RESUME_MOVES] = {ON_DBD_WORKER, prepare_resume_moves, finish_resume_moves, NULL},
	[TASK_REPAIR_CONTROLLER] = {ON_DBD_WORKER, prepare_repair_controller,
                                    finish_repair_controller, NULL},
	[TASK_REPAIR_UIDS] = {ON_DBD_WORKER, prepare_repair_uids, finish_repair_uids, NULL},

	[TASK_LOOK_UP_USER] = {ON_OWN_THREAD, NULL, finish_look_up_user, look_up_user},
	[TASK_SERVE_CLIENT] = {ON_OWN_THREAD, NULL, finish_serve_client, serve_client},
	[TASK_WRITE_AUDIT] = {ON_OWN_THREAD, prepare_write_audit, finish_write_audit, write_audit},
	[TASK_COMPARE_DAEMONS] = {ON_OWN_THREAD, prepare_compare_daemons, finish_compare_daemons,
                                  compare_daemons},
	[TASK_CHECK_UIDS] = {ON_OWN_THREAD, prepare_check_uids, finish_check_uids, check_uids},
	[TASK_FIND_STRANDED] = {ON_OWN_THREAD, prepare_find_stranded, finish_find_stranded,
                                find_stranded},
	[TASK_CHECK_MEMBERS] = {ON_OWN_THREAD, prepare_check_members, finish_check_members,
                                check_members},
	[TASK_FOLLOW_SIBLING_JOBS] = {ON_OWN_THREAD, prepare_follow_sibling_jobs,
                                      finish_follow_sibling_jobs, follow_sibling_jobs},

	[TASK_ANSWER_REQUESTS] = {IN_LOOP, .prepare = answer_requests},
	[TASK_RECHECK] = {IN_LOOP, .prepare = recheck_next},
	[TASK_WATCH_DBD_WORKER] = {IN_LOOP, .prepare = watch_dbd_worker},
	[TASK_HEARTBEAT] = {IN_LOOP, .prepare = send_heartbeat},
};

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

static void take_event(struct agent *agent, struct event *event)
{
	/* The name service hangs on this user: do not ask it again. */
	if (!event->user[0] && enrollments_looks_up(agent, event->uid))
		snprintf(event->user, sizeof(event->user), "%u", event->uid);
	audit_writer_add(agent, event);
	if (event->sibling_job_id)
		federation_follow_up(agent, event->sibling_job_id, event->message);
}

static void take_miss(struct agent *agent, const struct miss *miss)
{
	controller_expect_uid(agent, miss->uid);
	/* The hook let a stranger's job pass, since the name service seemed to have no users. If it
	 * has this one, their next job has an account. */
	if (miss->wait_id == WAIT_ID_RECHECK && agent->hook.sent &&
	    !snapshot_find_user(agent->hook.sent->snap, miss->uid))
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
		counters->values[COUNTER_JOBS] != agent->hook.counters.values[COUNTER_JOBS];
	agent->hook.counters = *counters;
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
		hook_state_note_receipt(&agent->hook, *(const uint64_t *)report);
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
			{.fd = channel_fd(agent->scheduler.finished), .events = POLLIN},
		};

		poll(fds, 2 + server_fds(&agent->server, fds + 2), wait_ms);
		if (fds[0].revents)
			listen_to_plugin(agent, &reader);
		if (fds[1].revents)
			scheduler_finish_tasks(agent);
		/* Before any client is answered: "healthy" then means that the plugin has been
		 * told. */
		scheduler_start_tasks(agent, 0);
		plugin_link_flush(&agent->link);
		server_step(agent, fds + 2);
	}
}

static struct agent *agent_create(const struct local_config *config)
{
	static const enum task_kind first_tasks[] = {TASK_POLL_CONTROLLER, TASK_POLL_POLICY,
	                                             TASK_POLL_DATABASE,   TASK_RESUME_MOVES,
	                                             TASK_COMPARE_DAEMONS, TASK_WATCH_DBD_WORKER,
	                                             TASK_HEARTBEAT,       TASK_CHECK_MEMBERS};
	struct agent *agent = must_alloc(1, sizeof(*agent));

	agent->config = config;
	agent->health.log = &agent->link;
	agent->controller.started_at = clock_ms();
	server_open(&agent->server);
	scheduler_open(&agent->scheduler, task_types);
	for (size_t i = 0; i < COUNT_OF(first_tasks); i++)
		timer_set(agent, first_tasks[i], 0);
	timer_set(agent, TASK_CHECK_UIDS, FIRST_UID_CHECK_MS);
	timer_set(agent, TASK_FIND_STRANDED, 0);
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
	close_inherited();
	signal(SIGPIPE, SIG_IGN);
	if (!local_start(argc == 3 ? argv[2] : NULL, &config, &err)) {
		fprintf(stderr, "%s\n", err.text);
		return 1;
	}
	local_pin_controller(&config);

	struct agent *agent = agent_create(&config);
	const struct scheduler *scheduler = &agent->scheduler;

	if (!ctld_worker_start(&config, scheduler->ctld_worker, scheduler->finished) ||
	    !dbd_worker_start(&config, scheduler->dbd_worker, scheduler->finished)) {
		fputs("cannot start a thread\n", stderr);
		_exit(1);
	}
	run(agent);
	_exit(0); /* the other threads may be inside libslurm, where exit handlers would trip them
	           */
}
