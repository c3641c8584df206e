/* poller_posix.c: poller.h on an array for poll. */
#include "platform/poller.h"

#include <stdlib.h>

struct poller {
    struct pollfd *fds;
    size_t count, room;
};

int poller_create(struct poller **poller)
{
    *poller = calloc(1, sizeof **poller);
    return *poller ? 0 : -ENOMEM;
}

void poller_destroy(struct poller *poller)
{
    free(poller->fds);
    free(poller);
}

static size_t poller_find(const struct poller *poller, int fd)
{
    size_t index = 0;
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

size_t poller_describe(const struct poller *poller, struct pollfd *fds)
{
    for (size_t index = 0; index < poller->count; index++)
        fds[index] = poller->fds[index];
    return poller->count;
}

int poller_collect(struct poller *poller, struct pollfd ready[BATCH_MOST])
{
    struct pollfd *fds = poller->fds;
    int found = poll_until(fds, poller->count, 0), count = 0;
    for (size_t index = 0; found > 0 && index < poller->count && count < BATCH_MOST;) {
        if (fds[index].revents) {
            ready[count++] = fds[index];
            fds[index] = fds[--poller->count];
        } else {
            index++;
        }
    }
    return count;
}
