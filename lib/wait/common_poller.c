/* common_poller.c: see common_poller.h. */
#include "wait/common_poller.h"

#include "platform/clock.h"

static struct common_poller {
    struct lock lock;
    struct descriptors descriptors;
    struct list waits; /* the first is the leader's */
} common;

/* Needs the lock. */
static void common_poller_close_if_unused(void)
{
    if (list_is_empty(&common.waits)) {
        descriptors_destroy(&common.descriptors);
        common.descriptors = (struct descriptors){0};
    }
}

COLD bool common_poller_join(struct descriptor_wait *wait)
{
    lock_acquire(&common.lock);
    bool has_joined =
        descriptor_wait_register(&common.descriptors, wait) == 0 && wait->interest_count > 0;
    if (has_joined)
        list_append(&common.waits, &wait->common_link);
    else
        descriptor_wait_unregister(&common.descriptors, wait);
    common_poller_close_if_unused();
    lock_release(&common.lock);
    return has_joined;
}

/* The poller lasts as long as the leader's wait. */
static void common_poller_lead(struct parker *parker, weir_time deadline)
{
    struct pollfd fds[2];
    size_t count = 1 + poller_describe(common.descriptors.poller, fds + 1);
    lock_release(&common.lock);
    int ready =
        parker->read_end >= 0 || parker_open(parker) == 0
            ? parker_poll(parker, fds, count, deadline)
            : poll_until(fds + 1, count - 1, MINIMUM(deadline, deadline_after(UNWAKEABLE_NAP)));
    if (ready > 0) {
        lock_acquire(&common.lock);
        descriptors_collect_registered(&common.descriptors);
        lock_release(&common.lock);
    }
}

void common_poller_park(struct descriptor_wait *wait, struct parker *parker, weir_time deadline)
{
    lock_acquire(&common.lock);
    if (common.waits.first == &wait->common_link) {
        common_poller_lead(parker, deadline);
    } else {
        lock_release(&common.lock);
        parker_park(parker, deadline);
    }
}

void common_poller_leave(struct descriptor_wait *wait)
{
    lock_acquire(&common.lock);
    bool has_led = common.waits.first == &wait->common_link;
    list_remove(&common.waits, &wait->common_link);
    descriptor_wait_unregister(&common.descriptors, wait);
    if (has_led && common.waits.first)
        thread_unpark(
            CONTAINER_OF(common.waits.first, struct descriptor_wait, common_link)->waiter->thread);
    common_poller_close_if_unused();
    lock_release(&common.lock);
    parker_close(&wait->waiter->thread->parker);
}

/* The poller is the parent's too, so the child must not use it. */
void common_poller_after_fork_in_child(void)
{
    common = (struct common_poller){0};
}
