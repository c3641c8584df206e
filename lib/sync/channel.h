/* channel.h: a channel's steps, for a select, which waits on several channels with one waiter. */
#ifndef SYNC_CHANNEL_H
#define SYNC_CHANNEL_H

#include "wait/waiter.h"

/* A waiter's place among one channel's senders or receivers. */
struct channel_wait {
    struct link link;
    struct waiter *waiter;
    void *item;
    bool is_listed; /* under the channel's locks */
    bool is_chosen; /* the channel claimed the waiter, and has set `status` */
    int status;     /* 0 if the item was moved, or -EPIPE */
};

/* Returns 0, -EINVAL or -ESTALE. */
int channel_check(const weir_channel *channel, const void *item);
/* Sends or receives if that needs no waiting. Returns 0, -EPIPE or -EAGAIN. */
int channel_try(weir_channel *channel, bool sends, void *item);
/* Joins the senders or the receivers. False, with nothing done, if channel_try might now succeed.
 */
bool channel_enlist(weir_channel *channel, bool sends, struct channel_wait *wait);
/* Call once the wait is over. The channel of a chosen wait is not touched, and may be gone. */
void channel_delist(weir_channel *channel, bool sends, struct channel_wait *wait);

#endif
