/* poller_linux.c: poller.h on epoll. */
#include "platform/poller.h"

#include "platform/standard_streams.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

struct poller {
    int epoll;
    struct epoll_event events[BATCH_MOST];
};

int poller_create(struct poller **poller)
{
    int epoll = above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
    if (epoll < 0)
        return -errno;
    *poller = malloc(sizeof **poller);
    if (!*poller) {
        close(epoll);
        return -ENOMEM;
    }
    (*poller)->epoll = epoll;
    return 0;
}

void poller_destroy(struct poller *poller)
{
    close(poller->epoll);
    free(poller);
}

int poller_arm(struct poller *poller, int fd, int events)
{
    /* The kernel is asked each time: only it knows whether the number was closed and reused. */
    struct epoll_event event = {.events = (uint16_t)events | EPOLLONESHOT, .data.fd = fd};
    if (epoll_ctl(poller->epoll, EPOLL_CTL_MOD, fd, &event) == 0)
        return 0;
    if (errno == ENOENT && epoll_ctl(poller->epoll, EPOLL_CTL_ADD, fd, &event) == 0)
        return 0;
    return -errno;
}

void poller_disarm(struct poller *poller, int fd)
{
    epoll_ctl(poller->epoll, EPOLL_CTL_DEL, fd, NULL);
}

size_t poller_describe(const struct poller *poller, struct pollfd *fds)
{
    fds[0] = (struct pollfd){.fd = poller->epoll, .events = POLLIN};
    return 1;
}

int poller_collect(struct poller *poller, struct pollfd ready[BATCH_MOST])
{
    int count = epoll_wait(poller->epoll, poller->events, BATCH_MOST, 0);
    for (int i = 0; i < count; i++)
        ready[i] = (struct pollfd){.fd = poller->events[i].data.fd,
                                   .revents = (short)poller->events[i].events};
    return MAXIMUM(count, 0);
}
