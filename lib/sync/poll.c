/* poll.c: waiting for descriptors. Whatever ends the wait, poll() has the last word, so a stale
 * event can never be reported. */
#include "sync/poll.h"

#include "wait/executor.h"
#include "wait/waiter.h"

#include <stdlib.h>
#include <string.h>

static int poll_suspend(struct waiter *waiter, const struct pollfd *fds, size_t count,
                        weir_time deadline)
{
    struct descriptors *descriptors = &waiter->thread->executor->descriptors;
    struct descriptor_wait wait = {.waiter = waiter, .fds = fds, .count = count};
    int status = descriptors_add(descriptors, &wait);
    if (status)
        return waiter_withdraw(waiter, status);
    status = waiter_park(waiter, deadline);
    descriptors_remove(descriptors, &wait);
    return status ? status : wait.error;
}

static int poll_block(struct waiter *waiter, const struct pollfd *fds, size_t count,
                      weir_time deadline)
{
    struct pollfd few[FEW_ON_STACK + 1];
    struct pollfd *copy = count <= FEW_ON_STACK ? few : malloc((count + 1) * sizeof *copy);
    if (!copy)
        return waiter_withdraw(waiter, -ENOMEM);
    if (count > 0)
        memcpy(copy + 1, fds, count * sizeof *fds);
    waiter->descriptors = copy;
    waiter->descriptor_count = count + 1;
    int status = waiter_park(waiter, deadline);
    if (copy != few)
        free(copy);
    return status;
}

int waiter_park_polling(struct waiter *waiter, const struct pollfd *fds, size_t count,
                        weir_time deadline)
{
    return (waiter->fiber ? poll_suspend : poll_block)(waiter, fds, count, deadline);
}

static int poll_wait(struct pollfd *fds, size_t count, weir_time deadline)
{
    waiter_cooperate(deadline);
    int status = weir_cancelled() ? -ECANCELED : 0;
    while (status == 0 || status == -ETIMEDOUT) {
        int ready = poll_until(fds, count, 0);
        if (ready != 0)
            return MINIMUM(ready, 0);
        if (deadline_has_passed(deadline))
            return -ETIMEDOUT;
        struct waiter waiter;
        waiter_init_cancellable(&waiter, WAIT_DESCRIPTOR, count > 0 ? fds : NULL);
        status = waiter_park_polling(&waiter, fds, count, deadline);
    }
    return status;
}

int weir_poll(struct pollfd *fds, size_t count, weir_time timeout)
{
    if ((!fds && count > 0) || count > INT_MAX)
        return -EINVAL;
    int saved_errno = errno;
    int status = poll_wait(fds, count, deadline_after(timeout));
    errno = saved_errno;
    for (size_t i = 0; i < count && status == 0; i++)
        status = fds[i].revents & POLLNVAL ? -EBADF : 0;
    return status;
}

int weir_wait_fd(int fd, int events, weir_time timeout)
{
    int status = poll_check(fd, events);
    if (status)
        return status;
    return weir_poll(&(struct pollfd){.fd = fd, .events = (short)events}, 1, timeout);
}
