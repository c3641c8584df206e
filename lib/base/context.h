/* context.h: what running code inherits from whatever started it. Contexts live on the stack, and
 * a forked job points at the one it was forked in, so a thief can carry on in a copy. */
#ifndef BASE_CONTEXT_H
#define BASE_CONTEXT_H

#include "base/work.h"
#include "platform/float_mode.h"
#include "platform/unwinding.h"

#include <string.h>
#include <weir.h>

/* One stolen job or lane in progress. The chain leads to every join that is waiting for it. */
struct theft {
    weir_job *join;
    struct thread *joiner;
    struct theft *outer;
    size_t depth;
    struct scheduler *scheduler;
    ATOMIC(bool) has_waited; /* so every join up the chain has been told */
    bool is_charged;         /* it counts among the pool's suspended thefts */
};

/* One task, or one outermost call by an ordinary thread, with all that it forks. */
struct activity {
    struct work *work;                     /* NULL for a thread's own call */
    ATOMIC(struct account *) account;      /* see pool/overdraft.h */
    ATOMIC(struct ancestor *) as_ancestor; /* see pending/lineage.h */
};

/* A lineage says what code descends from, through any number of forks and spawns. */
enum { LINEAGE_OF_BLOCKING_CALL = 1, LINEAGE_OF_LIMITED_MEMBER = 2 };

struct context;
struct waiter;

/* Tells a layer above the waiter that code is about to give up its thread, and that it is back. A
 * context holds a chain of these, so that a wait need not know who must hear of it. */
struct wait_hook {
    void (*before)(const struct wait_hook *hook, const struct context *context,
                   const struct waiter *waiter);
    /* May be NULL. */
    void (*after)(const struct wait_hook *hook, const struct context *context,
                  const struct waiter *waiter);
    const struct wait_hook *outer;
};

struct context {
    struct scope *scope; /* NULL: nothing can cancel this code */
    weir_pool *pool;     /* what a NULL pool means; NULL: the default pool */
    struct fork_queue
        *fork_queue; /* where forks go; NULL: the next one enters the pool as an external thread */
    struct theft *theft;       /* NULL if no fork was stolen on the way here */
    struct activity *activity; /* NULL outside any task, fork or loop: spawns are not nested */
    const struct loop *loop;   /* the innermost loop whose body this is */
    struct team_member *team_member; /* the innermost that this code descends from */
    const struct call *calls;        /* the pools that cannot be destroyed until this code ends */
    const struct binding *values;    /* from weir_with; may be NULL */
    const struct wait_hook *wait_hooks; /* innermost first */
    /* The outermost fork, or the loop or algorithm, that has read float_mode for its thieves. */
    const void *float_mode_reader;
    float_mode float_mode;
    uint8_t lineage;
    bool is_in_hook;           /* of on_start or on_stop */
    bool shares_threads;       /* what is stolen from it may */
    int lane;                  /* one more than the innermost lane's number, or 0 outside any */
    uint16_t depth;            /* of the tasks that it spawns */
    unsigned short fork_depth; /* kept in debug builds only */
};

struct call {
    const weir_pool *pool;
    const struct call *outer;
};

/* What an ordinary thread starts in. */
static const struct context empty_context = {0};

static inline struct context *context_current(void)
{
    return weir_forks_v1_.context;
}

/* Never NULL. */
static inline const struct context *context_read(void)
{
    const struct context *context = context_current();
    return context ? context : &empty_context;
}

static inline weir_priority context_priority(const struct context *context)
{
    const struct work *work = context->activity ? context->activity->work : NULL;
    return work ? work_priority(work) : WEIR_NORMAL;
}

/* Makes a new context carry on from another, which may belong to another thread. */
static inline void context_inherit(struct context *context, const struct context *from)
{
    if (!DEBUG_BUILD) {
        *context = *from;
        return;
    }
    /* That thread may be changing the last field. */
    memcpy(context, from, offsetof(struct context, fork_depth));
    context->fork_depth = 0;
}

/* For a thief: another thread has just written it, and each line would be a miss of its own. */
static inline void context_prefetch(const struct context *context)
{
    for (size_t offset = 0; offset < sizeof *context; offset += CACHE_LINE)
        PREFETCH((const char *)context + offset);
    PREFETCH((const char *)(context + 1) - 1);
}

/* From now on, what is stolen from this context runs in the thread's present mode. */
static inline void context_read_float_mode(struct context *context, const void *reader)
{
    context->float_mode_reader = reader;
    context->float_mode = float_mode_get();
}

/* Whether the pool's destruction would wait for this code. */
static inline bool context_is_inside(const struct context *context, const weir_pool *pool)
{
    const struct call *call = context->calls;
    while (call && call->pool != pool)
        call = call->outer;
    return call != NULL;
}

/* The pool's threads may all be in the same hook, so none of its tasks need ever start. */
static inline bool context_is_in_hook_of(const struct context *context, const weir_pool *pool)
{
    const struct call *call = context->is_in_hook ? context->calls : NULL;
    while (call && call->outer)
        call = call->outer;
    return call && call->pool == pool;
}

/* Returns the context to restore. The thread must have no private forks: see context_enter(). */
static inline struct context *context_switch_to(struct context *context)
{
    struct context *previous = context_current();
    weir_forks_v1_.context = context;
    return previous;
}

#endif
