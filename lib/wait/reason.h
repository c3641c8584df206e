/* reason.h: what a wait is for, and what follows from that. */
#ifndef WAIT_REASON_H
#define WAIT_REASON_H

#include <stdbool.h>

enum wait_reason {
    WAIT_TASK,
    WAIT_GROUP,
    WAIT_SEMAPHORE,
    WAIT_MUTEX,
    WAIT_CONDITION,
    WAIT_SELECT,
    WAIT_POLLING_SELECT, /* one with a descriptor among its cases */
    WAIT_SEND,
    WAIT_RECEIVE,
    WAIT_BACKLOG,
    WAIT_CAPACITY,
    WAIT_FORK,
    WAIT_BARRIER,
    WAIT_TICKET,
    WAIT_SLEEP,
    WAIT_YIELD,
    WAIT_DESCRIPTOR,
    WAIT_BLOCKING_CALL
};

enum wait_trait {
    /* Time or the world outside ends it. Any other wait ends only when other work acts. */
    WAIT_ENDS_BY_ITSELF = 1,
    /* It is often over sooner than a thread could park. */
    WAIT_IS_OFTEN_BRIEF = 2,
    /* Starting more work on the same thread would not hasten it, so it counts as that thread's
       load. */
    WAIT_ADDS_LOAD = 4,
    /* Its object is one that the program knows, so the dump prints its address. */
    WAIT_NAMES_OBJECT = 8,
    /* The end of a task ends it. */
    WAIT_IS_JOIN = 16,
    /* A task may use it to hear from its children. */
    WAIT_CARRIES_RESULTS = 32
};

static inline bool wait_has_trait(enum wait_reason reason, enum wait_trait trait)
{
    static const unsigned char traits[] = {
        [WAIT_TASK] = WAIT_IS_JOIN | WAIT_IS_OFTEN_BRIEF | WAIT_NAMES_OBJECT,
        [WAIT_GROUP] = WAIT_IS_JOIN | WAIT_IS_OFTEN_BRIEF | WAIT_NAMES_OBJECT,
        [WAIT_SEMAPHORE] =
            WAIT_IS_OFTEN_BRIEF | WAIT_ADDS_LOAD | WAIT_NAMES_OBJECT | WAIT_CARRIES_RESULTS,
        [WAIT_MUTEX] = WAIT_IS_OFTEN_BRIEF | WAIT_ADDS_LOAD | WAIT_NAMES_OBJECT,
        [WAIT_CONDITION] =
            WAIT_IS_OFTEN_BRIEF | WAIT_ADDS_LOAD | WAIT_NAMES_OBJECT | WAIT_CARRIES_RESULTS,
        [WAIT_SELECT] = WAIT_IS_OFTEN_BRIEF | WAIT_ADDS_LOAD | WAIT_CARRIES_RESULTS,
        [WAIT_POLLING_SELECT] = WAIT_ENDS_BY_ITSELF | WAIT_ADDS_LOAD,
        [WAIT_SEND] = WAIT_IS_OFTEN_BRIEF | WAIT_ADDS_LOAD | WAIT_NAMES_OBJECT,
        [WAIT_RECEIVE] =
            WAIT_IS_OFTEN_BRIEF | WAIT_ADDS_LOAD | WAIT_NAMES_OBJECT | WAIT_CARRIES_RESULTS,
        [WAIT_BACKLOG] = WAIT_NAMES_OBJECT,
        [WAIT_CAPACITY] = WAIT_NAMES_OBJECT,
        [WAIT_FORK] = WAIT_IS_OFTEN_BRIEF,
        [WAIT_BARRIER] = 0,
        [WAIT_TICKET] = WAIT_IS_OFTEN_BRIEF,
        [WAIT_SLEEP] = WAIT_ENDS_BY_ITSELF | WAIT_ADDS_LOAD,
        [WAIT_YIELD] = WAIT_ENDS_BY_ITSELF,
        [WAIT_DESCRIPTOR] = WAIT_ENDS_BY_ITSELF | WAIT_ADDS_LOAD,
        [WAIT_BLOCKING_CALL] = WAIT_ENDS_BY_ITSELF | WAIT_ADDS_LOAD,
    };
    return traits[reason] & trait;
}

#endif
