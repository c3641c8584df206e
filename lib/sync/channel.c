/* channel.c: a bounded queue of copied items. Whoever claims a waiter moves its item for it, so an
 * item is never in the hands of a wait that then fails. */
#include "sync/channel.h"

#include "base/spinner.h"
#include "platform/memory.h"
#include "platform/misuse.h"
#include "pool/pool.h"
#include "workers/carry.h"

#include <stdlib.h>
#include <string.h>

/* Small enough that the first item shares its cache line. */
struct weir_channel {
    struct lock lock;
    uint16_t generation;
    bool is_closed;
    uint32_t item_size, capacity, first;
    ATOMIC(uint32_t) count; /* changes under the lock, and is only a hint without it */
    struct list senders, receivers;
    char items[];
};

_Static_assert(WEIR_MAX_CHANNEL_SIZE <= UINT32_MAX, "a channel's sizes fit their fields");

int weir_channel_create(weir_channel **channel, size_t item_size, size_t capacity)
{
    if (!channel)
        return -EINVAL;
    bool is_valid = item_size > 0 && item_size <= WEIR_MAX_CHANNEL_SIZE &&
                    capacity <= WEIR_MAX_CHANNEL_SIZE / item_size;
    int status = is_valid ? process_prepare() : -EINVAL;
    *channel = status ? NULL : allocate_aligned(sizeof **channel + item_size * capacity);
    if (!*channel)
        return status ? status : -ENOMEM;
    **channel = (weir_channel){.generation = process_generation,
                               .item_size = (uint32_t)item_size,
                               .capacity = (uint32_t)capacity};
    return 0;
}

static uint32_t channel_count(weir_channel *channel)
{
    return atomic_get(&channel->count, RELAXED);
}

static bool channel_is_ready(weir_channel *channel, bool sends)
{
    return channel_count(channel) != (sends ? channel->capacity : 0);
}

static void channel_push(weir_channel *channel, const void *item)
{
    size_t index = (size_t)channel->first + channel_count(channel);
    index -= index >= channel->capacity ? channel->capacity : 0;
    memcpy(channel->items + index * channel->item_size, item, channel->item_size);
    counter_add(&channel->count, 1);
}

static void channel_pop(weir_channel *channel, void *item)
{
    memcpy(item, channel->items + (size_t)channel->first * channel->item_size, channel->item_size);
    counter_add(&channel->count, UINT32_MAX);
    if (++channel->first == channel->capacity)
        channel->first = 0;
}

static struct channel_wait *channel_wait_of(struct link *link)
{
    return CONTAINER_OF(link, struct channel_wait, link);
}

/* Claims the first waiter that can be claimed, or returns NULL. Removes it and all before it. */
static ALWAYS_INLINE struct channel_wait *channel_claim(struct list *waits, int status)
{
    for (struct link *link; (link = list_take(waits));) {
        struct channel_wait *wait = channel_wait_of(link);
        wait->is_listed = false;
        if (FAULT_POINT(claim_case, waiter_claim(wait->waiter, 0))) {
            wait->is_chosen = true;
            wait->status = status;
            return wait;
        }
    }
    return NULL;
}

static ALWAYS_INLINE int channel_unlock_and_resume(weir_channel *channel,
                                                   const struct channel_wait *claimed)
{
    lock_release(&channel->lock);
    if (claimed)
        waiter_resume(claimed->waiter);
    return 0;
}

/* These two need the lock, and release it only if they return 0. Otherwise as channel_try. */

static ALWAYS_INLINE int channel_give(weir_channel *channel, const void *item)
{
    if (channel->is_closed)
        return -EPIPE;
    struct channel_wait *receiver = channel_claim(&channel->receivers, 0);
    if (receiver)
        memcpy(receiver->item, item, channel->item_size);
    else if (channel_is_ready(channel, true))
        channel_push(channel, item);
    else
        return -EAGAIN;
    return channel_unlock_and_resume(channel, receiver);
}

static ALWAYS_INLINE int channel_take(weir_channel *channel, void *item)
{
    struct channel_wait *sender = channel_claim(&channel->senders, 0);
    if (channel_is_ready(channel, false)) {
        channel_pop(channel, item);
        if (sender)
            channel_push(channel, sender->item);
    } else if (sender) {
        memcpy(item, sender->item, channel->item_size);
    } else {
        return channel->is_closed ? -EPIPE : -EAGAIN;
    }
    return channel_unlock_and_resume(channel, sender);
}

int channel_check(const weir_channel *channel, const void *item)
{
    return !channel || !item ? -EINVAL : channel->generation != process_generation ? -ESTALE : 0;
}

int channel_try(weir_channel *channel, bool sends, void *item)
{
    lock_acquire(&channel->lock);
    int status = sends ? channel_give(channel, item) : channel_take(channel, item);
    if (status)
        lock_release(&channel->lock);
    return status;
}

/* Needs the lock. */
static void channel_append_wait(weir_channel *channel, bool sends, struct channel_wait *wait)
{
    wait->is_listed = true;
    wait->is_chosen = false;
    list_append(sends ? &channel->senders : &channel->receivers, &wait->link);
}

/* Needs the lock. Whether the list has a waiter, other than `own`, that could still be claimed. */
static bool channel_has_partner(const struct list *waits, const struct waiter *own)
{
    for (struct link *link = waits->first; link; link = link->next) {
        struct waiter *waiter = channel_wait_of(link)->waiter;
        if (waiter != own && atomic_get(&waiter->outcome, RELAXED) == WAITER_UNCLAIMED)
            return true;
    }
    return false;
}

bool channel_enlist(weir_channel *channel, bool sends, struct channel_wait *wait)
{
    lock_acquire(&channel->lock);
    bool is_ready =
        channel->is_closed || FAULT_POINT(item_ready, channel_is_ready(channel, sends)) ||
        FAULT_POINT(partner, channel_has_partner(sends ? &channel->receivers : &channel->senders,
                                                 wait->waiter));
    if (!is_ready)
        channel_append_wait(channel, sends, wait);
    lock_release(&channel->lock);
    return !is_ready;
}

void channel_delist(weir_channel *channel, bool sends, struct channel_wait *wait)
{
    if (wait->is_chosen)
        return;
    lock_acquire(&channel->lock);
    if (wait->is_listed)
        list_remove(sends ? &channel->senders : &channel->receivers, &wait->link);
    lock_release(&channel->lock);
}

/* Needs the lock, and releases it. */
static int channel_await(weir_channel *channel, bool sends, void *item, weir_time timeout)
{
    struct waiter waiter;
    waiter_init_cancellable(&waiter, sends ? WAIT_SEND : WAIT_RECEIVE, channel);
    struct channel_wait wait = {.waiter = &waiter, .item = item};
    channel_append_wait(channel, sends, &wait);
    lock_release(&channel->lock);
    int outcome = waiter_park(&waiter, deadline_after(timeout));
    channel_delist(channel, sends, &wait);
    return outcome ? outcome : wait.status;
}

/* Handing an item to a waiter on another CPU moves about ten cache lines, and leaving it in the
 * channel moves three. So a receiver watches briefly before it waits, as if it had called later.
 * Needs the lock, and returns as channel_take does. */
static NOINLINE int channel_linger(weir_channel *channel, void *item)
{
    lock_release(&channel->lock);
    for (weir_time start = clock_rough();
         !rough_elapsed(start, spin_once(), LINGER_TIME) && channel_count(channel) == 0;)
        continue;
    lock_acquire(&channel->lock);
    return channel_take(channel, item);
}

static ALWAYS_INLINE int channel_transfer(weir_channel *channel, bool sends, void *item,
                                          weir_time timeout)
{
    waiter_cooperate(timeout);
    int status = channel_check(channel, item);
    if (status || weir_cancelled())
        return status ? status : -ECANCELED;
    lock_acquire(&channel->lock);
    status = sends ? channel_give(channel, item) : channel_take(channel, item);
    if (status == -EAGAIN && timeout > 0 && !sends && channel->capacity > 0 &&
        scheduler_lets_caller_spin())
        status = channel_linger(channel, item);
    if (status == -EAGAIN && timeout > 0)
        return channel_await(channel, sends, item, timeout);
    if (status)
        lock_release(&channel->lock);
    return status == -EAGAIN ? -ETIMEDOUT : status;
}

int weir_channel_send(weir_channel *channel, const void *item, weir_time timeout)
{
    return channel_transfer(channel, true, (void *)item, timeout);
}

int weir_channel_receive(weir_channel *channel, void *item, weir_time timeout)
{
    return channel_transfer(channel, false, item, timeout);
}

/* Needs the lock. A wait that something else has ended stays listed until its owner removes it. */
static void channel_refuse_all(struct list *waits, struct waiter **claimed)
{
    for (struct link *link = waits->last, *previous; link; link = previous) {
        struct channel_wait *wait = channel_wait_of(link);
        previous = link->previous;
        if (waiter_claim(wait->waiter, 0)) {
            list_remove(waits, link);
            wait->is_chosen = true;
            wait->status = -EPIPE;
            waiter_chain(claimed, wait->waiter);
        }
    }
}

void weir_channel_close(weir_channel *channel)
{
    if (!channel || channel->generation != process_generation)
        return;
    struct waiter *claimed = NULL;
    lock_acquire(&channel->lock);
    channel->is_closed = true;
    channel_refuse_all(&channel->senders, &claimed);
    channel_refuse_all(&channel->receivers, &claimed);
    lock_release(&channel->lock);
    waiters_resume(claimed);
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
