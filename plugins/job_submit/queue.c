/* A ring in which each slot says whose turn it is: position P is free while its slot's turn is P,
 * and holds an item while it is P + 1. */
#include "plugins/job_submit/queue.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct queue {
	size_t capacity, item_size;
	char *items;
	uint64_t head; /* the consumer's own */
	_Atomic uint64_t tail;
	_Atomic uint64_t turns[];
};

struct queue *queue_create(size_t capacity, size_t item_size)
{
	struct queue *queue = calloc(1, sizeof(*queue) + capacity * sizeof(queue->turns[0]));
	char *items = calloc(capacity, item_size);

	if (!queue || !items) {
		free(queue);
		free(items);
		return NULL;
	}
	queue->capacity = capacity;
	queue->item_size = item_size;
	queue->items = items;
	for (size_t i = 0; i < capacity; i++)
		atomic_init(&queue->turns[i], i);
	return queue;
}

void queue_destroy(struct queue *queue)
{
	if (queue)
		free(queue->items);
	free(queue);
}

bool queue_push(struct queue *queue, const void *item)
{
	/* The tail only hands out positions; the turns order the data. */
	uint64_t position = atomic_load_explicit(&queue->tail, memory_order_relaxed);

	for (;;) {
		const size_t slot = position % queue->capacity;

		/* Pairs with the store in queue_pop: the consumer has finished with the slot. */
		if (atomic_load_explicit(&queue->turns[slot], memory_order_acquire) < position)
			return false;
		if (atomic_compare_exchange_weak_explicit(&queue->tail, &position, position + 1,
		                                          memory_order_relaxed,
		                                          memory_order_relaxed)) {
			memcpy(queue->items + slot * queue->item_size, item, queue->item_size);
			/* Pairs with the load in queue_peek: the item is whole. */
			atomic_store_explicit(&queue->turns[slot], position + 1,
			                      memory_order_release);
			return true;
		}
	}
}

const void *queue_peek(struct queue *queue)
{
	const size_t slot = queue->head % queue->capacity;

	if (atomic_load_explicit(&queue->turns[slot], memory_order_acquire) != queue->head + 1)
		return NULL;
	return queue->items + slot * queue->item_size;
}

void queue_pop(struct queue *queue)
{
	atomic_store_explicit(&queue->turns[queue->head % queue->capacity],
	                      queue->head + queue->capacity, memory_order_release);
	queue->head++;
}
