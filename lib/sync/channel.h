/* channel.h: a channel's steps, for a select, which waits on several channels with one waiter. */
#ifndef SYNC_CHANNEL_H
#define SYNC_CHANNEL_H

#include "wait/waiter.h"

/* A waiter's place among one channel's senders or receivers. The channel claims the waiter with 0
 * as it moves the item, or with -EPIPE. */
struct channel_wait {
    struct watch watch;
    void *item;
};

/* Returns 0, -EINVAL or -ESTALE. */
int channel_check(const weir_channel *channel, const void *item);
/* Sends or receives if that needs no waiting. Returns 0, -EPIPE or -EAGAIN. */
int channel_try(weir_channel *channel, bool sends, void *item);
/* Joins the senders or the receivers. False, with nothing done, if channel_try might now succeed.
 */
bool channel_enlist(weir_channel *channel, bool sends, struct channel_wait *wait,
                    struct waiter *waiter);
/* For a wait that is over, unless the channel won it: that one may be gone. */
void channel_delist(weir_channel *channel, bool sends, struct channel_wait *wait);

#endif
