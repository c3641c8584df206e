/* events.c: eventfd and ppoll for the simulator. As in the kernel, the lowest free number is next.
 */
#include "simulator/simulator.h"

#include "platform/clock.h"
#include "program/host.h"

enum { FIRST_EVENT = 3, MOST_EVENTS = FIRST_EVENT + 128 };

static enum event_state { CLOSED, CLEAR, SET } events[MOST_EVENTS];

static enum event_state *open_event(int event)
{
    if (event < 0 || event >= MOST_EVENTS || events[event] == CLOSED)
        fail("descriptor %d was used while it was closed", event);
    return &events[event];
}

int event_open(void)
{
    for (int event = FIRST_EVENT; event < MOST_EVENTS; event++) {
        if (events[event] == CLOSED) {
            events[event] = CLEAR;
            return event;
        }
    }
    fail("the simulator's descriptors are used up");
}

void event_close(int event)
{
    STEP(NULL);
    *open_event(event) = CLOSED;
}

long event_write(int event)
{
    STEP(NULL);
    *open_event(event) = SET;
    simulated_wake_all(events);
    return sizeof(uint64_t);
}

long event_read(int event)
{
    STEP(NULL);
    bool was_set = *open_event(event) == SET;
    events[event] = CLEAR;
    return was_set ? (long)sizeof(uint64_t) : -1;
}

int events_poll(struct pollfd *fds, size_t count, const struct timespec *timeout)
{
    STEP(NULL);
    weir_time deadline =
        timeout ? time_add(machine.now, WEIR_SECONDS(timeout->tv_sec) + timeout->tv_nsec)
                : WEIR_FOREVER;
    for (;;) {
        int ready = 0;
        for (size_t i = 0; i < count; i++) {
            bool is_set = fds[i].fd >= 0 && *open_event(fds[i].fd) == SET;
            fds[i].revents = (short)(is_set ? fds[i].events & POLLIN : 0);
            ready += fds[i].revents != 0;
        }
        if (ready > 0 || machine.now >= deadline)
            return ready;
        simulated_block(events, deadline);
    }
}

void events_audit(void)
{
    for (int event = 0; event < MOST_EVENTS; event++) {
        if (events[event] != CLOSED)
            fail("leak: descriptor %d", event);
    }
}
