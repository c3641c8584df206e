/* channel.c: a bounded queue of copied items. Whoever claims a waiter moves its item for it, so an
 * item is never in the hands of a wait that then fails. */
#include "platform/misuse.h"
#include "pool/pool.h"

#include <stdlib.h>
#include <string.h>

struct weir_channel {
    struct lock lock;
    uint16_t generation;
    bool is_closed;
    size_t item_size, capacity;
    size_t first, count;
    struct list senders, receivers;
    char items[];
};

int weir_channel_create(weir_channel **channel, size_t item_size, size_t capacity)
{
    if (!channel)
        return -EINVAL;
    bool is_valid = item_size > 0 && item_size <= WEIR_MAX_CHANNEL_SIZE &&
                    capacity <= WEIR_MAX_CHANNEL_SIZE / item_size;
    int status = is_valid ? process_prepare() : -EINVAL;
    *channel = status ? NULL : malloc(sizeof **channel + item_size * capacity);
    if (!*channel)
        return status ? status : -ENOMEM;
    **channel = (weir_channel){
        .generation = process_generation, .item_size = item_size, .capacity = capacity};
    return 0;
}

static void channel_push(weir_channel *channel, const void *item)
{
    size_t index = channel->first + channel->count++;
    index -= index >= channel->capacity ? channel->capacity : 0;
    memcpy(channel->items + index * channel->item_size, item, channel->item_size);
}

static void channel_pop(weir_channel *channel, void *item)
{
    memcpy(item, channel->items + channel->first * channel->item_size, channel->item_size);
    channel->count--;
    if (++channel->first == channel->capacity)
        channel->first = 0;
}

/* Takes the lock, unless it returns an error. */
static int channel_enter(weir_channel *channel, const void *item)
{
    if (!channel || !item)
        return -EINVAL;
    if (channel->generation != process_generation)
        return -ESTALE;
    if (weir_cancelled())
        return -ECANCELED;
    lock_acquire(&channel->lock);
    return 0;
}

static int channel_leave(weir_channel *channel, struct waiter *claimed)
{
    lock_release(&channel->lock);
    waiters_resume(claimed);
    return 0;
}

static int channel_wait(weir_channel *channel, enum wait_reason reason, void *item,
                        weir_time timeout)
{
    if (channel->is_closed || timeout <= 0) {
        int status = channel->is_closed ? -EPIPE : -ETIMEDOUT;
        lock_release(&channel->lock);
        return status;
    }
    struct waiter waiter;
    waiter_init_cancellable(&waiter, reason, channel);
    waiter.item = item;
    struct list *list = reason == WAIT_SEND ? &channel->senders : &channel->receivers;
    int status = waiter_park_in(&waiter, list, &channel->lock, deadline_after(timeout));
    return status ? status : waiter.result;
}

int weir_channel_send(weir_channel *channel, const void *item, weir_time timeout)
{
    int status = channel_enter(channel, item);
    if (status)
        return status;
    struct waiter *receiver = waiters_claim_first(&channel->receivers);
    if (receiver)
        memcpy(receiver->item, item, channel->item_size);
    else if (channel->count < channel->capacity && !channel->is_closed)
        channel_push(channel, item);
    else
        return channel_wait(channel, WAIT_SEND, (void *)item, timeout);
    return channel_leave(channel, receiver);
}

int weir_channel_receive(weir_channel *channel, void *item, weir_time timeout)
{
    int status = channel_enter(channel, item);
    if (status)
        return status;
    struct waiter *sender = waiters_claim_first(&channel->senders);
    if (channel->count > 0) {
        channel_pop(channel, item);
        if (sender)
            channel_push(channel, sender->item);
    } else if (sender) {
        memcpy(item, sender->item, channel->item_size);
    } else {
        return channel_wait(channel, WAIT_RECEIVE, item, timeout);
    }
    return channel_leave(channel, sender);
}

void weir_channel_close(weir_channel *channel)
{
    if (!channel || channel->generation != process_generation)
        return;
    struct waiter *claimed = NULL;
    lock_acquire(&channel->lock);
    channel->is_closed = true;
    waiters_claim_all(&channel->senders, -EPIPE, &claimed);
    waiters_claim_all(&channel->receivers, -EPIPE, &claimed);
    (void)channel_leave(channel, claimed);
}

void weir_channel_destroy(weir_channel *channel)
{
    if (channel && channel->generation == process_generation) {
        lock_acquire(&channel->lock);
        if (!list_is_empty(&channel->senders) || !list_is_empty(&channel->receivers))
            misuse("weir_channel_destroy: the channel still has waiters");
        lock_release(&channel->lock);
    }
    free(channel);
}
