/* channel.c: a bounded queue of copied items. Whoever claims a waiter moves its item for it, so an
 * item is never in the hands of a wait that then fails.
 *
 * The lists of waiters and `is_closed` change only under both of the buffer's locks, so either lock
 * is enough to read them. A call that finds the channel open, with nobody waiting at the other end,
 * takes only its own end's lock. No wake is lost: a waiter looks at the buffer and joins its list
 * under both locks, so each move at the other end either came before the look, or sees the list.
 * Nobody overtakes a waiter, since the buffer stays full or empty for as long as it has one. */
#include "sync/channel.h"

#include "base/spinner.h"
#include "platform/exiting.h"
#include "platform/memory.h"
#include "pool/pool.h"
#include "sync/buffer.h"
#include "workers/carry.h"

#include <stdlib.h>

struct weir_channel {
    struct list waits[2]; /* the receivers, and the senders */
    struct buffer buffer;
};

_Static_assert(WEIR_MAX_CHANNEL_SIZE - 1 <= UINT32_MAX / 2, "a position fits its field");
_Static_assert(sizeof(weir_channel) + sizeof(void *) <= CACHE_LINE, "the first item shares a line");
_Static_assert(offsetof(weir_channel, buffer) + sizeof(struct buffer) == sizeof(weir_channel),
               "the buffer's ring can follow it");

int weir_channel_create(weir_channel **channel, size_t item_size, size_t capacity)
{
    if (!channel)
        return -EINVAL;
    bool is_valid = item_size > 0 && item_size <= WEIR_MAX_CHANNEL_SIZE &&
                    capacity <= WEIR_MAX_CHANNEL_SIZE / item_size;
    int status = is_valid ? process_prepare() : -EINVAL;
    *channel =
        status ? NULL : allocate_aligned(sizeof **channel + buffer_room(item_size, capacity));
    if (!*channel)
        return status ? status : -ENOMEM;
    **channel = (weir_channel){0};
    buffer_init(&(*channel)->buffer, item_size, capacity);
    (*channel)->buffer.generation = process_generation;
    return 0;
}

/* Needs both locks, and releases them unless it returns -EAGAIN. Otherwise as channel_try. */
static ALWAYS_INLINE int channel_exchange(weir_channel *channel, bool sends, void *item)
{
    struct buffer *buffer = &channel->buffer;
    /* A closed channel has no waiter left to claim. */
    struct waiter *partner = waiters_claim_first(&channel->waits[!sends]);
    void *other = partner ? CONTAINER_OF(partner->winner, struct channel_wait, watch)->item : NULL;
    bool skips_buffer = sends && (partner || buffer->is_closed);
    int status = 0;
    if (!skips_buffer && buffer_is_ready(buffer, sends)) {
        buffer_move(buffer, sends, item);
        if (partner && buffer_is_ready(buffer, true))
            buffer_move(buffer, true, other);
    } else if (partner) {
        buffer_copy(buffer, sends ? other : item, sends ? item : other);
    } else if (buffer->is_closed) {
        status = -EPIPE;
    } else {
        return -EAGAIN;
    }
    bool hastens = buffer->capacity > 1; /* read now, since the partner may destroy the channel */
    buffer_unlock(buffer);
    if (partner && hastens)
        executor_hasten(partner);
    else if (partner)
        waiter_resume(partner);
    return status;
}

/* Whether a call at this end concerns only the buffer. Needs the end's lock. */
static ALWAYS_INLINE bool channel_is_plain(const weir_channel *channel, bool sends)
{
    return FAULT_POINT(nobody_opposite, list_is_empty(&channel->waits[!sends])) &&
           !channel->buffer.is_closed;
}

/* As channel_try, but after -EAGAIN the caller holds its own end's lock. */
static ALWAYS_INLINE int channel_attempt(weir_channel *channel, bool sends, void *item)
{
    struct buffer *buffer = &channel->buffer;
    struct lock *own = buffer_end_lock(buffer, sends);
    lock_acquire_lightly(own);
    if (channel_is_plain(channel, sends)) {
        if (!buffer_is_ready(buffer, sends))
            return -EAGAIN;
        buffer_move(buffer, sends, item);
        lock_release_lightly(own);
        return 0;
    }
    buffer_lock_other_end(buffer, sends);
    int status = channel_exchange(channel, sends, item);
    if (status == -EAGAIN && buffer->is_wide)
        lock_release_lightly(buffer_end_lock(buffer, !sends));
    return status;
}

int channel_check(const weir_channel *channel, const void *item)
{
    return !channel || !item                                  ? -EINVAL
           : channel->buffer.generation != process_generation ? -ESTALE
                                                              : 0;
}

int channel_try(weir_channel *channel, bool sends, void *item)
{
    int status = channel_attempt(channel, sends, item);
    if (status == -EAGAIN)
        lock_release_lightly(buffer_end_lock(&channel->buffer, sends));
    return status;
}

/* Needs both locks. */
static void channel_append_wait(struct list *waits, bool sends, struct channel_wait *wait,
                                struct waiter *waiter)
{
    waiter_note_rivals(waiter, waits, sends);
    watch_join(waits, &wait->watch, waiter);
}

/* Needs a lock. Whether the list has a waiter, other than `own`, that could still be claimed. */
static bool channel_has_partner(const struct list *waits, const struct waiter *own)
{
    for (struct link *link = waits->first; link; link = link->next) {
        struct waiter *waiter = waiter_of_link(link);
        if (waiter != own && atomic_get(&waiter->outcome, RELAXED) == WAITER_UNCLAIMED)
            return true;
    }
    return false;
}

bool channel_enlist(weir_channel *channel, bool sends, struct channel_wait *wait,
                    struct waiter *waiter)
{
    buffer_lock(&channel->buffer);
    bool is_ready = channel->buffer.is_closed ||
                    FAULT_POINT(item_ready, buffer_is_ready(&channel->buffer, sends)) ||
                    FAULT_POINT(partner, channel_has_partner(&channel->waits[!sends], waiter));
    if (!is_ready)
        channel_append_wait(&channel->waits[sends], sends, wait, waiter);
    buffer_unlock(&channel->buffer);
    return !is_ready;
}

void channel_delist(weir_channel *channel, bool sends, struct channel_wait *wait)
{
    buffer_lock(&channel->buffer);
    watch_leave(&channel->waits[sends], &wait->watch);
    buffer_unlock(&channel->buffer);
}

/* Needs this end's lock, and releases it. */
static ALWAYS_INLINE int channel_await(weir_channel *channel, bool sends, void *item,
                                       weir_time timeout)
{
    if (channel->buffer.is_wide) {
        buffer_lock_other_end(&channel->buffer, sends);
        int status =
            FAULT_POINT(look_under_both, true) ? channel_exchange(channel, sends, item) : -EAGAIN;
        if (status != -EAGAIN)
            return status;
    }
    struct waiter waiter;
    waiter_init_cancellable(&waiter, sends ? WAIT_SEND : WAIT_RECEIVE, channel);
    waiter_expect_partner(&waiter);
    struct channel_wait wait = {.item = item};
    channel_append_wait(&channel->waits[sends], sends, &wait, &waiter);
    buffer_unlock(&channel->buffer);
    int outcome = waiter_park(&waiter, deadline_after(timeout));
    if (waiter.winner != &wait.watch)
        channel_delist(channel, sends, &wait);
    return outcome;
}

/* Handing an item to a waiter on another CPU moves about ten cache lines, and leaving it in the
 * buffer moves three. So a caller watches briefly before it waits, as if it had called later. Each
 * look costs the other end its line, so in a stream it first lets that end get ahead, by a pause
 * for each line. Needs this end's lock, and returns as channel_attempt does. */
static NOINLINE int channel_linger(weir_channel *channel, bool sends, void *item)
{
    struct buffer *buffer = &channel->buffer;
    size_t lines = buffer_is_streaming(buffer, sends)
                       ? (size_t)buffer->capacity * buffer->item_size / CACHE_LINE
                       : 0;
    lock_release_lightly(buffer_end_lock(buffer, sends));
    unsigned *failures = &current_thread->spinner.linger_failures;
    weir_time start = clock_rough(), budget = spin_budget(LINGER_TIME, *failures);
    while (lines-- > 0 && !rough_elapsed(start, spin_once(), budget / 2))
        continue;
    while (!rough_elapsed(start, spin_once(), budget) && !buffer_seems_ready(buffer, sends))
        continue;
    int status = channel_attempt(channel, sends, item);
    *failures = status == -EAGAIN ? *failures + 1 : 0;
    return status;
}

static ALWAYS_INLINE int channel_transfer(weir_channel *channel, bool sends, void *item,
                                          weir_time timeout)
{
    waiter_cooperate(timeout);
    int status = channel_check(channel, item);
    if (status || caller_is_cancelled())
        return status ? status : -ECANCELED;
    status = channel_attempt(channel, sends, item);
    if (status == -EAGAIN && timeout > 0 && channel->buffer.capacity > 0 &&
        (!sends || channel->buffer.is_wide) && list_is_empty(&channel->waits[sends]) &&
        scheduler_lets_caller_spin())
        status = channel_linger(channel, sends, item);
    if (status != -EAGAIN)
        return status;
    if (timeout > 0)
        return channel_await(channel, sends, item, timeout);
    lock_release_lightly(buffer_end_lock(&channel->buffer, sends));
    return -ETIMEDOUT;
}

int weir_channel_send(weir_channel *channel, const void *item, weir_time timeout)
{
    return channel_transfer(channel, true, (void *)item, timeout);
}

int weir_channel_receive(weir_channel *channel, void *item, weir_time timeout)
{
    return channel_transfer(channel, false, item, timeout);
}

void weir_channel_close(weir_channel *channel)
{
    if (!channel || channel->buffer.generation != process_generation)
        return;
    struct waiter *claimed = NULL;
    buffer_lock(&channel->buffer);
    channel->buffer.is_closed = true;
    waiters_claim_all(&channel->waits[true], -EPIPE, &claimed);
    waiters_claim_all(&channel->waits[false], -EPIPE, &claimed);
    buffer_unlock(&channel->buffer);
    waiters_resume(claimed);
}

static bool channel_has_waiters(weir_channel *channel)
{
    if (!channel || channel->buffer.generation != process_generation)
        return false;
    buffer_lock(&channel->buffer);
    bool has_any = !list_is_empty(&channel->waits[true]) || !list_is_empty(&channel->waits[false]);
    buffer_unlock(&channel->buffer);
    return has_any;
}

bool weir_exit_leaves_channel_(weir_channel *channel)
{
    return channel_has_waiters(channel) && is_inside_exit();
}

void weir_channel_destroy(weir_channel *channel)
{
    if (channel_has_waiters(channel)) {
        misuse_unless_exiting("weir_channel_destroy: the channel still has waiters");
        return;
    }
    free(channel);
}
