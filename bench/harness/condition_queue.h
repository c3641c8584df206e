/* condition_queue.h: a bounded queue under a mutex and conditions, for traffic.h. The includer
 * defines the types queue_mutex and queue_condition, which start zeroed, and the QUEUE_ macros. */
#ifndef BENCH_CONDITION_QUEUE_H
#define BENCH_CONDITION_QUEUE_H

#include "measure.h"

struct condition_queue {
    queue_mutex mutex;
    queue_condition has_room, has_item, is_taken;
    bool is_rendezvous; /* it has one place, and a sender waits until its item has left that */
    int64_t places, sent, received, items[];
};

static void *condition_queue_create(int capacity)
{
    struct condition_queue *queue =
        allocate(1, sizeof *queue + ((size_t)capacity + 1) * sizeof *queue->items);
    queue->is_rendezvous = capacity == 0;
    queue->places = capacity + queue->is_rendezvous;
    return queue;
}

static void condition_queue_send(void *arg, int64_t item)
{
    struct condition_queue *queue = arg;
    QUEUE_LOCK(&queue->mutex);
    while (queue->sent - queue->received == queue->places)
        QUEUE_WAIT(&queue->has_room, &queue->mutex);
    int64_t number = queue->sent++;
    queue->items[number % queue->places] = item;
    QUEUE_UNLOCK(&queue->mutex);
    QUEUE_SIGNAL(&queue->has_item);
    if (!queue->is_rendezvous)
        return;
    QUEUE_LOCK(&queue->mutex);
    while (queue->received <= number)
        QUEUE_WAIT(&queue->is_taken, &queue->mutex);
    QUEUE_UNLOCK(&queue->mutex);
}

static int64_t condition_queue_receive(void *arg)
{
    struct condition_queue *queue = arg;
    QUEUE_LOCK(&queue->mutex);
    while (queue->sent == queue->received)
        QUEUE_WAIT(&queue->has_item, &queue->mutex);
    int64_t item = queue->items[queue->received++ % queue->places];
    QUEUE_UNLOCK(&queue->mutex);
    if (queue->is_rendezvous)
        QUEUE_BROADCAST(&queue->is_taken);
    QUEUE_SIGNAL(&queue->has_room);
    return item;
}

#endif
