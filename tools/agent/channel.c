#include "tools/agent/channel.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/base/memory.h"

struct channel {
	pthread_mutex_t lock;
	void **items;
	size_t count;
	int fd; /* counts the items */
};

struct channel *channel_create(void)
{
	struct channel *channel = must_alloc(1, sizeof(*channel));

	pthread_mutex_init(&channel->lock, NULL);
	channel->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	return must_have(channel->fd < 0 ? NULL : channel);
}

void channel_put(struct channel *channel, void *item)
{
	pthread_mutex_lock(&channel->lock);
	*ARRAY_ADD(channel->items, channel->count) = item;
	pthread_mutex_unlock(&channel->lock);
	eventfd_write(channel->fd, 1);
}

void *channel_take(struct channel *channel, int timeout_ms)
{
	eventfd_t one;

	if (timeout_ms)
		poll(&(struct pollfd){.fd = channel->fd, .events = POLLIN}, 1, timeout_ms);
	if (eventfd_read(channel->fd, &one) != 0)
		return NULL;
	pthread_mutex_lock(&channel->lock);

	void *item = channel->items[0];

	memmove(channel->items, channel->items + 1, --channel->count * sizeof(void *));
	pthread_mutex_unlock(&channel->lock);
	return item;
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
