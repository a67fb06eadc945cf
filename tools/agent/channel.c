#include "tools/agent/channel.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "common/base/memory.h"

struct channel {
	pthread_mutex_t lock;
	struct batch waiting;
	int fd;
};

struct channel *channel_create(void)
{
	struct channel *channel = must_alloc(1, sizeof(*channel));

	pthread_mutex_init(&channel->lock, NULL);
	channel->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return must_have(channel->fd < 0 ? NULL : channel);
}

void channel_put(struct channel *channel, void *item)
{
	pthread_mutex_lock(&channel->lock);
	*ARRAY_ADD(channel->waiting.items, channel->waiting.count) = item;
	pthread_mutex_unlock(&channel->lock);
	channel_wake(channel);
}

void channel_wake(struct channel *channel)
{
	eventfd_write(channel->fd, 1);
}

size_t channel_length(struct channel *channel)
{
	pthread_mutex_lock(&channel->lock);

	const size_t length = channel->waiting.count;

	pthread_mutex_unlock(&channel->lock);
	return length;
}

struct batch channel_take(struct channel *channel, int timeout_ms)
{
	eventfd_t wakes;

	if (poll(&(struct pollfd){.fd = channel->fd, .events = POLLIN}, 1, timeout_ms) > 0)
		eventfd_read(channel->fd, &wakes);
	pthread_mutex_lock(&channel->lock);

	const struct batch taken = channel->waiting;

	channel->waiting = (struct batch){0};
	pthread_mutex_unlock(&channel->lock);
	return taken;
}

int channel_fd(const struct channel *channel)
{
	return channel->fd;
}

bool thread_start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0;
}
