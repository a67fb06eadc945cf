#include "plugins/job_submit/agent_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/frame.h"

#define AGENT_NAME "stewardd"
#define AGENT_PATH STEWARD_LIBEXECDIR "/" AGENT_NAME

enum { REAP_TIMEOUT_MS = 2000 };

/* False for a process that is stuck in the kernel. agent_process_reap_strays gets it later. */
static bool kill_and_reap(pid_t pid, int *status)
{
	const int64_t deadline = clock_ms() + REAP_TIMEOUT_MS;
	pid_t reaped;

	/* Never signal a number that is no longer our child's. */
	while ((reaped = waitpid(pid, status, WNOHANG)) == 0 && clock_ms() < deadline) {
		kill(pid, SIGKILL);
		clock_sleep_ms(2);
	}
	return reaped == pid;
}

static bool is_agent(pid_t pid)
{
	char path[64], name[sizeof(AGENT_NAME) + 1] = "";

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const bool named = fd >= 0 && read(fd, name, sizeof(name) - 1) > 0;

	if (fd >= 0)
		close(fd);
	return named && strcmp(name, AGENT_NAME "\n") == 0;
}

void agent_process_reap_strays(pid_t spared)
{
	DIR *processes = opendir("/proc");

	if (!processes)
		return;
	for (const struct dirent *entry; (entry = readdir(processes));) {
		siginfo_t info;
		uint64_t pid;
		int status;

		if (text_to_number(entry->d_name, &pid) && (pid_t)pid != spared &&
		    waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
		    is_agent((pid_t)pid))
			kill_and_reap((pid_t)pid, &status);
	}
	closedir(processes);
}

static int spawn_with(pid_t *pid, const char *slurm_conf, const posix_spawn_file_actions_t *actions)
{
	char name[] = AGENT_NAME, flag[] = "-f", path[PATH_MAX];
	char *const arguments[] = {name, slurm_conf ? flag : NULL, path, NULL};
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int cause = posix_spawnattr_init(&attributes);

	if (cause)
		return cause;
	text_copy(path, sizeof(path), slurm_conf);
	/* slurmctld blocks most signals, and a child would inherit that. */
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
	                                              POSIX_SPAWN_SETPGROUP);
	cause = posix_spawn(pid, AGENT_PATH, actions, &attributes, arguments, environ);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

/* 0, or an errno. */
static int spawn(pid_t *pid, const char *slurm_conf, int socket, int stderr_pipe)
{
	posix_spawn_file_actions_t actions;
	int cause = posix_spawn_file_actions_init(&actions);

	if (cause)
		return cause;
	if (posix_spawn_file_actions_adddup2(&actions, stderr_pipe, STDERR_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, socket, AGENT_SOCKET_FD) ||
	    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) ||
	    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO))
		cause = ENOMEM;
	else
		cause = spawn_with(pid, slurm_conf, &actions);
	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

bool agent_process_start(struct agent_process *agent, const char *slurm_conf, struct error *err)
{
	int sockets[2] = {-1, -1}, errors[2] = {-1, -1};
	int cause;

	agent_process_reap_strays(0);
	*agent = (struct agent_process){0};
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0 ||
	    fcntl(sockets[0], F_SETFL, O_NONBLOCK) < 0 || pipe2(errors, O_CLOEXEC | O_NONBLOCK) < 0)
		cause = errno;
	else
		cause = spawn(&agent->pid, slurm_conf, sockets[1], errors[1]);
	close_if_open(&sockets[1]);
	close_if_open(&errors[1]);
	agent->socket = sockets[0];
	agent->stderr_pipe = errors[0];
	if (!cause)
		return true;
	agent->pid = 0;
	close_if_open(&agent->socket);
	close_if_open(&agent->stderr_pipe);
	return error_set(err, "cannot start %s: %s", AGENT_PATH, strerror(cause));
}

void agent_process_read_stderr(struct agent_process *agent)
{
	char text[4096];
	ssize_t got = agent->stderr_pipe < 0 ? 0 : read(agent->stderr_pipe, text, sizeof(text) - 1);

	if (got == 0)
		close_if_open(&agent->stderr_pipe);
	while (got > 0 && text[got - 1] == '\n')
		got--;
	if (got <= 0)
		return;
	text[got] = '\0';

	const char *newline = strrchr(text, '\n');

	text_copy(agent->last_line, sizeof(agent->last_line), newline ? newline + 1 : text);
}

void agent_process_end(struct agent_process *agent, struct error *how)
{
	int status = 0;
	const bool reaped = kill_and_reap(agent->pid, &status);

	agent_process_read_stderr(agent);
	if (!reaped)
		error_set(how, "the agent does not end");
	else if (WIFSIGNALED(status))
		error_set(how, "the agent was ended by signal %d", WTERMSIG(status));
	else
		error_set(how, "the agent exited with status %d%s%s", WEXITSTATUS(status),
		          agent->last_line[0] ? ": " : "", agent->last_line);
	close_if_open(&agent->socket);
	close_if_open(&agent->stderr_pipe);
	agent->pid = 0;
}
