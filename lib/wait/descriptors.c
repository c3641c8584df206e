/* descriptors.c: lets the waiters on one descriptor share its registration. */
#include "wait/descriptors.h"

#include <stdlib.h>
#include <string.h>

struct registration {
    struct list interests;
    int armed_events;
    bool is_armed;
};

static int descriptors_prepare(struct descriptors *descriptors, struct parker *parker, int fd)
{
    int status = parker->read_end < 0 ? parker_open(parker) : 0;
    if (status == 0 && !descriptors->poller)
        status = poller_create(&descriptors->poller);
    if (status || (size_t)fd < descriptors->table_size)
        return status;
    size_t size = MAXIMUM((size_t)fd + 1, 2 * descriptors->table_size);
    struct registration *table = realloc(descriptors->table, size * sizeof *table);
    if (!table)
        return -ENOMEM;
    memset(table + descriptors->table_size, 0, (size - descriptors->table_size) * sizeof *table);
    descriptors->table = table;
    descriptors->table_size = size;
    return 0;
}

static int descriptors_arm(struct descriptors *descriptors, int fd, int events)
{
    struct registration *registration = &descriptors->table[fd];
    int status = poller_arm(descriptors->poller, fd, registration->armed_events | events);
    if (status == 0) {
        registration->armed_events |= events;
        registration->is_armed = true;
    }
    return status;
}

int descriptors_add(struct descriptors *descriptors, struct parker *parker,
                    struct interest *interest)
{
    int status = descriptors_prepare(descriptors, parker, interest->fd);
    /* Always asks the kernel, since the number may now belong to another file. */
    if (status == 0)
        status = descriptors_arm(descriptors, interest->fd, interest->events);
    if (status == 0) {
        list_append(&descriptors->table[interest->fd].interests, &interest->link);
        descriptors->interests++;
    }
    return status;
}

void descriptors_remove(struct descriptors *descriptors, struct interest *interest)
{
    struct registration *registration = &descriptors->table[interest->fd];
    list_remove(&registration->interests, &interest->link);
    descriptors->interests--;
    if (list_is_empty(&registration->interests) && registration->is_armed) {
        poller_disarm(descriptors->poller, interest->fd);
        *registration = (struct registration){0};
    }
}

/* Returns whether any waiter is left, and adds the events that those want to *wanted. */
static bool registration_wake(struct registration *registration, int happened, int *wanted)
{
    bool any_left = false;
    for (struct link *link = registration->interests.first; link; link = link->next) {
        struct interest *interest = CONTAINER_OF(link, struct interest, link);
        if (!(happened & (interest->events | POLLERR | POLLHUP | POLLNVAL))) {
            any_left = true;
            *wanted |= interest->events;
        } else if (waiter_claim(interest->waiter, 0)) {
            waiter_resume(interest->waiter);
        }
    }
    return any_left;
}

void descriptors_collect(struct descriptors *descriptors, struct parker *parker, weir_time deadline)
{
    struct pollfd ready[POLLER_BATCH];
    int count = poller_collect(descriptors->poller, parker, deadline, ready);
    for (int i = 0; i < count; i++) {
        struct registration *registration = &descriptors->table[ready[i].fd];
        int wanted = 0;
        registration->armed_events = 0;
        registration->is_armed = false;
        /* If it cannot be armed again, wake the rest, who will meet the error themselves. */
        if (registration_wake(registration, ready[i].revents, &wanted) &&
            descriptors_arm(descriptors, ready[i].fd, wanted) != 0)
            (void)registration_wake(registration, POLLERR, &wanted);
    }
}

void descriptors_destroy(struct descriptors *descriptors)
{
    if (descriptors->poller)
        poller_destroy(descriptors->poller);
    free(descriptors->table);
}
