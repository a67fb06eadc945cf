#include "plugins/job_submit/supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "plugins/job_submit/agent_process.h"
#include "plugins/job_submit/compat.h"
#include "plugins/job_submit/relay.h"

enum {
	TICK_MS = 200, /* the hook does not wake us for a log line */
	FIRST_BACKOFF_MS = 200,
	LONGEST_BACKOFF_MS = 10000,
	SILENCE_LIMIT_MS = 15000,
	STABLE_AFTER_MS = 5000, /* an agent that has lived this long is not in a crash loop */
	MAX_FAULTS_LOGGED = 4,
};

struct supervisor {
	struct plugin_state *shared;
	char *slurm_conf;
	pthread_t thread;
	atomic_bool stopping;

	struct agent_process agent; /* its pid is 0 while there is none */
	struct relay relay;
	int64_t started_at, next_start, backoff;
	uint64_t logged_faults[MAX_FAULTS_LOGGED]; /* hashes, since the agent last ran well */
	size_t fault_count;
	bool logged_running, is_stable;
};

/* Whether to log the fault. An agent that crashes in a loop must not fill slurmctld's log, even if
 * it fails in several ways, or with new words each time. */
static bool is_new_fault(struct supervisor *self, const struct error *fault)
{
	const uint64_t hash = hash_bytes(HASH_SEED, fault->text, strlen(fault->text));

	for (size_t i = 0; i < self->fault_count; i++)
		if (self->logged_faults[i] == hash)
			return false;
	if (self->fault_count == MAX_FAULTS_LOGGED)
		return false;
	self->logged_faults[self->fault_count++] = hash;
	return true;
}

static void note_fault(struct supervisor *self, const struct error *fault)
{
	if (is_new_fault(self, fault))
		slurm_error("steward: %s; jobs pass unchecked while it is restarted", fault->text);
	self->logged_running = false;
	self->next_start = clock_ms() + self->backoff;
	self->backoff = MIN(2 * self->backoff, LONGEST_BACKOFF_MS);
}

static void note_progress(struct supervisor *self)
{
	if (!self->is_stable && self->relay.heard_at - self->started_at >= STABLE_AFTER_MS) {
		self->is_stable = true;
		self->backoff = FIRST_BACKOFF_MS;
		self->fault_count = 0;
		agent_process_reap_strays(self->agent.pid);
	}
	if (!self->logged_running && !self->fault_count &&
	    (self->relay.has_heartbeat || self->is_stable)) {
		slurm_info("steward: the agent is running");
		self->logged_running = true;
	}
}

static void start_agent(struct supervisor *self)
{
	struct error fault;

	if (!agent_process_start(&self->agent, self->slurm_conf, &fault)) {
		note_fault(self, &fault);
		return;
	}
	self->started_at = clock_ms();
	self->is_stable = false;
	self->relay = (struct relay){.shared = self->shared, .heard_at = self->started_at};
	plugin_state_count(self->shared, COUNTER_AGENT_STARTS);
}

static void end_agent(struct supervisor *self, struct error *how)
{
	plugin_state_distrust(self->shared);
	frame_reader_clear(&self->relay.reader);
	agent_process_end(&self->agent, how);
}

static void serve_agent(struct supervisor *self)
{
	struct error why, how;
	enum frame_status status = relay_receive(&self->relay, self->agent.socket, &why);

	agent_process_read_stderr(&self->agent);
	if (status == FRAME_PENDING && !relay_send(&self->relay, self->agent.socket))
		status = FRAME_CLOSED;
	if (status == FRAME_PENDING && clock_ms() - self->relay.heard_at > SILENCE_LIMIT_MS) {
		status = FRAME_BROKEN;
		error_set(&why, "it was silent for %d s", SILENCE_LIMIT_MS / 1000);
	}
	if (status == FRAME_PENDING) {
		note_progress(self);
		return;
	}
	end_agent(self, &how);
	if (status == FRAME_BROKEN)
		error_set(&how, "the agent was ended: %s", why.text);
	note_fault(self, &how);
}

static void await_work(const struct supervisor *self)
{
	const bool has_misses = queue_peek(self->shared->misses) != NULL;
	struct pollfd fds[] = {
		{.fd = self->shared->wake_fd, .events = POLLIN},
		{.fd = self->agent.socket, .events = has_misses ? POLLIN | POLLOUT : POLLIN},
		{.fd = self->agent.stderr_pipe, .events = POLLIN},
	};
	eventfd_t wakes;

	if (poll(fds, self->agent.pid ? COUNT_OF(fds) : 1, TICK_MS) > 0 && fds[0].revents)
		eventfd_read(self->shared->wake_fd, &wakes);
}

static void *supervise(void *argument)
{
	struct supervisor *self = argument;
	struct error how;

	/* Pairs with the store in supervisor_stop. */
	while (!atomic_load(&self->stopping)) {
		if (!self->agent.pid && clock_ms() >= self->next_start)
			start_agent(self);
		await_work(self);
		if (self->agent.pid)
			serve_agent(self);
		else
			relay_send(&self->relay, -1);
	}
	if (self->agent.pid)
		end_agent(self, &how);
	return NULL;
}

static void *read_snapshot(int fd)
{
	struct stat info;
	struct error ignored;

	if (fstat(fd, &info) != 0 || info.st_size <= 0 || info.st_size > (off_t)SNAPSHOT_MAX_SIZE)
		return NULL;

	const size_t size = (size_t)info.st_size;
	void *bytes = malloc(size);

	if (bytes && read(fd, bytes, size) == info.st_size && snapshot_check(bytes, size, &ignored))
		return bytes;
	free(bytes);
	return NULL;
}

/* slurmctld takes jobs before a new agent can ask it anything. With the snapshot that an earlier
 * agent saved, those jobs still get their accounts. If it is missing or unsound, they pass. */
static void load_saved_snapshot(struct plugin_state *shared, const char *state_save_location)
{
	char path[PATH_MAX] = "";

	text_append(path, sizeof(path), "%s/steward/snapshot", state_save_location);

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return;
	free(cache_publish(&shared->snapshot, read_snapshot(fd)));
	close(fd);
}

/* The thread inherits a full mask, so slurmctld's signals go to slurmctld's threads. */
static int start_thread(struct supervisor *self)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	const int cause = pthread_create(&self->thread, NULL, supervise, self);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!cause)
		pthread_setname_np(self->thread, "steward");
	return cause;
}

struct supervisor *supervisor_start(struct plugin_state *shared)
{
	struct supervisor *self = calloc(1, sizeof(*self));

	if (!self)
		return NULL;
	self->shared = self->relay.shared = shared;
	self->backoff = FIRST_BACKOFF_MS;
	/* Copied now: a reconfigure frees the original. */
	self->slurm_conf = slurm_conf.slurm_conf ? strdup(slurm_conf.slurm_conf) : NULL;
	load_saved_snapshot(shared, slurm_conf.state_save_location);

	const int cause = start_thread(self);

	if (!cause)
		return self;
	free(self->slurm_conf);
	free(self);
	errno = cause;
	return NULL;
}

void supervisor_stop(struct supervisor *self)
{
	if (!self)
		return;
	atomic_store(&self->stopping, true);
	plugin_state_wake(self->shared);
	pthread_join(self->thread, NULL);
	free(self->slurm_conf);
	free(self);
}
