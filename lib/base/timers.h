/* timers.h: one thread's deadlines. Most arrive in order and join the end of a list; the others go
 * in a pairing heap. Neither allocates, so setting a timer cannot fail. */
#ifndef BASE_TIMERS_H
#define BASE_TIMERS_H

#include "platform/compiler.h"
#include "platform/list.h"

#include <weir.h>

enum timer_place { TIMER_UNSET, TIMER_IN_LIST, TIMER_IN_HEAP };

struct timer {
    weir_time deadline;
    struct link link; /* in the heap: its siblings, or its parent before a first child */
    struct timer *child;
    enum timer_place place;
};

/* Zeroed is empty. */
struct timers {
    struct list ordered;
    struct timer *heap;
};

void timers_add(struct timers *timers, struct timer *timer, weir_time deadline);
/* Does nothing to a timer that is unset. */
void timers_remove(struct timers *timers, struct timer *timer);

static inline struct timer *timer_of_link(struct link *link)
{
    return link ? CONTAINER_OF(link, struct timer, link) : NULL;
}

/* The earliest, or NULL. */
static inline struct timer *timers_first(const struct timers *timers)
{
    struct timer *listed = timer_of_link(timers->ordered.first), *heaped = timers->heap;
    return heaped && (!listed || heaped->deadline < listed->deadline) ? heaped : listed;
}

static inline weir_time timers_next_deadline(const struct timers *timers)
{
    const struct timer *first = timers_first(timers);
    return first ? first->deadline : WEIR_FOREVER;
}

#endif
