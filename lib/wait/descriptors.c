/* descriptors.c: scans new waits, and lets the older waits on a descriptor share its registration
 * with the poller. */
#include "wait/descriptors.h"

#include "platform/clock.h"
#include "wait/common_poller.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In the array for poll(): one entry for the parker, and one for the poller. */
enum { SCAN_EXTRA_ENTRIES = 2 };

/* The descriptors that threads have opened to be woken through. */
static ATOMIC(long) wake_descriptors;

struct registration {
    struct list interests;
    int armed_events;
    bool is_armed;
};

static int descriptors_prepare(struct descriptors *descriptors, int fd)
{
    int status = descriptors->poller ? 0 : poller_create(&descriptors->poller);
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

static int interest_register(struct descriptors *descriptors, struct interest *interest)
{
    int status = descriptors_prepare(descriptors, interest->fd);
    /* Always asks the kernel, since the number may now belong to another file. */
    if (status == 0)
        status = descriptors_arm(descriptors, interest->fd, interest->events);
    if (status == 0) {
        list_append(&descriptors->table[interest->fd].interests, &interest->link);
        descriptors->registered++;
    }
    return status;
}

static void interest_unregister(struct descriptors *descriptors, struct interest *interest)
{
    struct registration *registration = &descriptors->table[interest->fd];
    list_remove(&registration->interests, &interest->link);
    descriptors->registered--;
    if (list_is_empty(&registration->interests) && registration->is_armed) {
        poller_disarm(descriptors->poller, interest->fd);
        *registration = (struct registration){0};
    }
}

void descriptor_wait_unregister(struct descriptors *descriptors, struct descriptor_wait *wait)
{
    while (wait->interest_count > 0)
        interest_unregister(descriptors, &wait->interests[--wait->interest_count]);
    if (wait->interests != &wait->only_interest)
        free(wait->interests);
    wait->interests = NULL;
}

int descriptor_wait_register(struct descriptors *descriptors, struct descriptor_wait *wait)
{
    wait->interests =
        wait->count <= 1 ? &wait->only_interest : malloc(wait->count * sizeof *wait->interests);
    int status = wait->interests ? 0 : -ENOMEM;
    for (size_t i = 0; i < wait->count && status == 0; i++) {
        if (wait->fds[i].fd < 0)
            continue;
        struct interest *interest = &wait->interests[wait->interest_count];
        *interest = (struct interest){
            .waiter = wait->waiter, .fd = wait->fds[i].fd, .events = wait->fds[i].events};
        status = interest_register(descriptors, interest);
        wait->interest_count += status == 0;
        /* The poller refuses a file whose readiness never changes. */
        status = status == -EPERM ? 0 : status;
    }
    if (status)
        descriptor_wait_unregister(descriptors, wait);
    return status;
}

static void descriptor_wait_end_scanning(struct descriptors *descriptors,
                                         struct descriptor_wait *wait)
{
    if (wait->is_scanned)
        list_remove(&descriptors->scanned, &wait->link);
    wait->is_scanned = false;
}

int descriptors_add(struct descriptors *descriptors, struct descriptor_wait *wait)
{
    size_t needed = descriptors->interests + wait->count + SCAN_EXTRA_ENTRIES;
    if (needed > descriptors->scan_room) {
        struct pollfd *scan = realloc(descriptors->scan, 2 * needed * sizeof *scan);
        if (!scan)
            return -ENOMEM;
        descriptors->scan = scan;
        descriptors->scan_room = 2 * needed;
    }
    descriptors->interests += wait->count;
    wait->is_scanned = true;
    list_append(&descriptors->scanned, &wait->link);
    return 0;
}

void descriptors_remove(struct descriptors *descriptors, struct descriptor_wait *wait)
{
    if (descriptors->common_wait)
        common_poller_leave(wait);
    descriptors->common_wait = NULL;
    descriptor_wait_end_scanning(descriptors, wait);
    descriptor_wait_unregister(descriptors, wait);
    descriptors->interests -= wait->count;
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

void descriptors_collect_registered(struct descriptors *descriptors)
{
    struct pollfd ready[BATCH_MOST];
    int count = poller_collect(descriptors->poller, ready);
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

static bool any_has_events(const struct pollfd *fds, size_t count)
{
    size_t i = 0;
    while (i < count && !fds[i].revents)
        i++;
    return i < count;
}

/* Acts on what poll() said of one scanned wait. `ready` is its count, or its error: a scan of all
 * the waits together can be longer than poll() allows. */
static void descriptor_wait_review(struct descriptors *descriptors, struct descriptor_wait *wait,
                                   const struct pollfd *answers, int ready)
{
    if (ready <= 0 || !any_has_events(answers, wait->count)) {
        /* A lone wait slows no other, so it is not worth a poller's descriptor. */
        if (ready >= 0 && (descriptors->has_lone_fiber || ++wait->scans % SCANS_BEFORE_REGISTERING))
            return;
        int status = descriptor_wait_register(descriptors, wait);
        if (status == 0)
            descriptor_wait_end_scanning(descriptors, wait);
        /* A wait that cannot be registered goes on being scanned, if that works. */
        if (status == 0 || ready >= 0)
            return;
        wait->error = status;
    }
    descriptor_wait_end_scanning(descriptors, wait);
    if (waiter_claim(wait->waiter, 0))
        waiter_resume(wait->waiter);
}

/* The thread's one wait, if it has no other and only a cancellation could need to wake it. */
static const struct waiter *descriptors_lone_waiter(const struct descriptors *descriptors)
{
    if (!descriptors->has_lone_fiber || list_is_empty(&descriptors->scanned))
        return NULL;
    const struct waiter *waiter =
        CONTAINER_OF(descriptors->scanned.first, struct descriptor_wait, link)->waiter;
    return waiter->reason == WAIT_DESCRIPTOR ? waiter : NULL;
}

/* With a thread for each connection, opening one for each would halve the program's own supply. */
static bool descriptors_open_parker(struct descriptors *descriptors, struct parker *parker)
{
    long most = descriptors_lone_waiter(descriptors) ? sysconf(_SC_OPEN_MAX) / WAKE_DESCRIPTOR_SHARE
                                                     : LONG_MAX;
    /* Counted first, or threads that asked together could all go over. */
    bool has_room = atomic_add(&wake_descriptors, PARKER_DESCRIPTORS, RELAXED) < most;
    descriptors->has_opened_parker = has_room && parker_open(parker) == 0;
    if (!descriptors->has_opened_parker)
        (void)atomic_sub(&wake_descriptors, PARKER_DESCRIPTORS, RELAXED);
    return descriptors->has_opened_parker;
}

/* Like parker_poll on the scan, but a deadline of 0 only looks, and the parker need not be open. */
static int descriptors_poll(struct descriptors *descriptors, struct parker *parker, size_t count,
                            weir_time deadline)
{
    if (deadline == 0)
        return poll_until(descriptors->scan + 1, count - 1, 0);
    if (parker->read_end >= 0 || descriptors_open_parker(descriptors, parker))
        return parker_poll(parker, descriptors->scan, count, deadline);
    const struct waiter *lone = descriptors_lone_waiter(descriptors);
    weir_time age = lone ? clock_coarse() - lone->since : 0;
    weir_time sleep = MAXIMUM(nap_for_age(age, SETTLING_TIME), UNWAKEABLE_NAP);
    return poll_until(descriptors->scan + 1, count - 1, MINIMUM(deadline, deadline_after(sleep)));
}

/* Many waits end in their first nap, which costs less than registering. */
static bool descriptors_use_common_poller(struct descriptors *descriptors,
                                          const struct parker *parker)
{
    if (POLLER_IS_DESCRIPTOR && descriptors->is_alone && parker->read_end < 0 &&
        descriptors_lone_waiter(descriptors)) {
        struct descriptor_wait *wait =
            CONTAINER_OF(descriptors->scanned.first, struct descriptor_wait, link);
        if (wait->scans++ == 1 && common_poller_join(wait)) {
            descriptor_wait_end_scanning(descriptors, wait);
            descriptors->common_wait = wait;
        }
    }
    return descriptors->common_wait != NULL;
}

void descriptors_collect(struct descriptors *descriptors, struct parker *parker, weir_time deadline)
{
    if (deadline != 0 && descriptors_use_common_poller(descriptors, parker)) {
        common_poller_park(descriptors->common_wait, parker, deadline);
        return;
    }
    if (deadline == 0 && list_is_empty(&descriptors->scanned)) {
        if (descriptors->registered > 0)
            descriptors_collect_registered(descriptors);
        return;
    }
    struct pollfd *scan = descriptors->scan;
    size_t for_poller =
        descriptors->registered > 0 ? poller_describe(descriptors->poller, scan + 1) : 0;
    size_t count = 1 + for_poller;
    for (struct link *link = descriptors->scanned.first; link; link = link->next) {
        struct descriptor_wait *wait = CONTAINER_OF(link, struct descriptor_wait, link);
        for (size_t i = 0; i < wait->count; i++)
            scan[count++] = wait->fds[i];
    }

    int ready = descriptors_poll(descriptors, parker, count, deadline);

    if (ready > 0 && any_has_events(scan + 1, for_poller))
        descriptors_collect_registered(descriptors);
    const struct pollfd *answers = scan + 1 + for_poller;
    for (struct link *link = descriptors->scanned.first, *next; link; link = next) {
        struct descriptor_wait *wait = CONTAINER_OF(link, struct descriptor_wait, link);
        next = link->next;
        descriptor_wait_review(descriptors, wait, answers, ready);
        answers += wait->count;
    }
}

void descriptors_destroy(struct descriptors *descriptors)
{
    if (descriptors->has_opened_parker)
        (void)atomic_sub(&wake_descriptors, PARKER_DESCRIPTORS, RELAXED);
    if (descriptors->poller)
        poller_destroy(descriptors->poller);
    free(descriptors->table);
    free(descriptors->scan);
}
