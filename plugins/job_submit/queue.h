/* A bounded queue that many threads add to and one takes from. Nobody waits. */
#ifndef STEWARD_QUEUE_H
#define STEWARD_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

struct queue;

/* NULL if memory is short. */
struct queue *queue_create(size_t capacity, size_t item_size);
void queue_destroy(struct queue *queue);

/* False if it is full. */
bool queue_push(struct queue *queue, const void *item);

/* For the one consumer: the oldest item, or NULL. It stays until queue_pop. */
const void *queue_peek(struct queue *queue);
void queue_pop(struct queue *queue);

#endif
