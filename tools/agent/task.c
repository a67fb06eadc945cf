#include "tools/agent/task.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct policy_ref *policy_ref_hold(struct policy_ref *ref)
{
	if (ref)
		ref->holders++;
	return ref;
}

void policy_ref_release(struct policy_ref *ref)
{
	if (!ref || --ref->holders)
		return;
	view_destroy(ref->view);
	policy_destroy(ref->policy);
	free(ref);
}

bool policy_ref_is_on(const struct policy_ref *ref)
{
	return ref && ref->policy && ref->view->settings.mode != MODE_OFF;
}

bool policy_ref_enforces(const struct policy_ref *ref)
{
	return ref && ref->policy && ref->view->settings.mode == MODE_ENFORCE;
}

void task_report_all(struct task *task, enum problem problem, const struct names *lines)
{
	task->is_reported[problem] = true;
	names_clear(&task->problems[problem]);
	names_add_all(&task->problems[problem], lines, NULL);
}

void task_report(struct task *task, enum problem problem, const char *format, ...)
{
	struct names *lines = &task->problems[problem];
	va_list args;

	task_report_all(task, problem, &(struct names){0});
	if (!format)
		return;
	va_start(args, format);
	*ARRAY_ADD(lines->items, lines->count) = must_vformat(format, args);
	va_end(args);
}

/* A pipe of pointers. It holds thousands, and the agent never has more than a few hundred tasks. */
struct channel channel_open(void)
{
	int fds[2];

	must_have(pipe2(fds, O_CLOEXEC) == 0 ? fds : NULL);
	return (struct channel){fds[0], fds[1]};
}

void channel_put(const struct channel *channel, struct task *task)
{
	must_have(write(channel->write_fd, &task, sizeof(struct task *)) > 0 ? task : NULL);
}

struct task *channel_take(const struct channel *channel, int timeout_ms)
{
	struct task *task;

	if (poll(&(struct pollfd){.fd = channel->read_fd, .events = POLLIN}, 1, timeout_ms) <= 0)
		return NULL;
	return read(channel->read_fd, &task, sizeof(struct task *)) > 0 ? task : NULL;
}

bool thread_start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0;
}
