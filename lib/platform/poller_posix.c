/* poller_posix.c: poller.h on an array for poll. */
#include "platform/poller.h"

#include <stdlib.h>

struct poller {
    struct pollfd *fds; /* fds[0] is the parker's */
    size_t count, room;
};

int poller_create(struct poller **poller)
{
    *poller = calloc(1, sizeof **poller);
    if (!*poller)
        return -ENOMEM;
    (*poller)->count = 1;
    return 0;
}

void poller_destroy(struct poller *poller)
{
    free(poller->fds);
    free(poller);
}

static size_t poller_find(const struct poller *poller, int fd)
{
    size_t index = 1;
    while (index < poller->count && poller->fds[index].fd != fd)
        index++;
    return index;
}

int poller_arm(struct poller *poller, int fd, int events)
{
    size_t index = poller_find(poller, fd);
    if (index >= poller->room) {
        struct pollfd *larger = realloc(poller->fds, 2 * (index + 1) * sizeof *larger);
        if (!larger)
            return -ENOMEM;
        poller->fds = larger;
        poller->room = 2 * (index + 1);
    }
    poller->count += index == poller->count;
    poller->fds[index] = (struct pollfd){.fd = fd, .events = (short)events};
    return 0;
}

void poller_disarm(struct poller *poller, int fd)
{
    size_t index = poller_find(poller, fd);
    if (index < poller->count)
        poller->fds[index] = poller->fds[--poller->count];
}

int poller_collect(struct poller *poller, struct parker *parker, weir_time deadline,
                   struct pollfd ready[POLLER_BATCH])
{
    struct pollfd only_parker;
    struct pollfd *fds = poller->fds ? poller->fds : &only_parker;
    int found = deadline != 0 ? parker_poll(parker, fds, poller->count, deadline)
                              : poll_until(fds + 1, poller->count - 1, 0);
    int count = 0;
    for (size_t index = 1; found > 0 && index < poller->count && count < POLLER_BATCH;) {
        if (fds[index].revents) {
            ready[count++] = fds[index];
            fds[index] = fds[--poller->count];
        } else {
            index++;
        }
    }
    return count;
}
