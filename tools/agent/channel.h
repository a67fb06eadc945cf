/* How tasks go between the main loop and the workers. Whoever takes one owns it. */
#ifndef STEWARD_CHANNEL_H
#define STEWARD_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct channel;

struct channel *channel_create(void);
void channel_put(struct channel *channel, void *item);

/* The oldest item, or NULL if none has come by the timeout. */
void *channel_take(struct channel *channel, int timeout_ms);

/* Readable when channel_take would return at once. */
int channel_fd(const struct channel *channel);

/* Nobody joins it: the agent ends by _exit, which it is built to survive at any point. */
bool thread_start(void *(*run)(void *), void *argument);

#endif
