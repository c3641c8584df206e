/* work.h: a task, as the scheduler sees it. */
#ifndef BASE_WORK_H
#define BASE_WORK_H

#include "platform/atomic.h"
#include "platform/float_mode.h"
#include "platform/list.h"

#include <weir.h>

struct pool_thread;

/* Where work was last queued: the number of a queue, from 1, above the index of a cell. Work that
 * has been taken may be marked as early instead (workers/crowding.h). */
enum { POSITION_NONE = 0, POSITION_EARLY = 1, POSITION_INDEX_BITS = 16 };
enum { INDEX_OF_DEPTH_ORDER = UINT16_MAX - 1, INDEX_OF_OVERFLOW = UINT16_MAX };

struct work {
    struct link link; /* for whichever list holds it */
    /* A non-zero refusal says why it must end without starting. */
    void (*run)(struct work *work, struct pool_thread *thread, int refusal);
    weir_fn *fn;                   /* the program's function that it will call */
    struct wait_group *wait_group; /* its group's count, or NULL */
    ATOMIC(uint32_t) position;
    /* Among its group's members if that has a limiter, or else its spawner's tasks. 0 if unknown.
     */
    uint32_t order;
    float_mode float_mode;        /* a task's spawner's */
    uint16_t depth;               /* how many tasks it descends from; this wraps round */
    ATOMIC(signed char) priority; /* its own, or WEIR_HIGH while urgent work needs it */
    bool shares_thread;
};

static inline uint32_t position_of(unsigned queue, uint64_t index)
{
    return queue << POSITION_INDEX_BITS | (uint32_t)index;
}

static inline struct work *work_of_link(struct link *link)
{
    return link ? CONTAINER_OF(link, struct work, link) : NULL;
}

static inline weir_priority work_priority(const struct work *work)
{
    return (weir_priority)atomic_get(&work->priority, RELAXED);
}

#endif
