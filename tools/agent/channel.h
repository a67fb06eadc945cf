/* How the agent's threads start and hand each other work. Whoever takes an item owns it. */
#ifndef STEWARD_CHANNEL_H
#define STEWARD_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct channel;

struct batch {
	void **items; /* the taker frees the array */
	size_t count;
};

struct channel *channel_create(void);
void channel_put(struct channel *channel, void *item);
void channel_wake(struct channel *channel);
size_t channel_length(struct channel *channel);

/* All that is there, once something is, or after a wake or the timeout. */
struct batch channel_take(struct channel *channel, int timeout_ms);

/* Readable when channel_take would return at once. */
int channel_fd(const struct channel *channel);

/* Nobody joins it: the agent ends by _exit, which it is built to survive at any point. */
bool thread_start(void *(*run)(void *), void *argument);

#endif
