/* fiber.h: one thread's stacks: its own, and any that it has mapped in order
 * to be shared. Each has the scheduler's loop at its base, so a fiber is idle when it is paused
 * in that loop, and suspended when it is paused in work that the loop started. */
#ifndef WAIT_FIBER_H
#define WAIT_FIBER_H

#include "base/holdings.h"
#include "base/work.h"
#include "platform/coroutine.h"
#include "platform/list.h"

#include <weir.h>

/* The job that a fiber is running. */
struct job {
    struct work *work;       /* NULL unless it is a task */
    struct waiter *waiter;   /* set while it waits */
    struct context *context; /* valid with `waiter` */
    struct holdings holdings;
    uintptr_t function;     /* the program's function that it was started for */
    weir_priority priority; /* of that */
    bool shares_thread;     /* the program has asked for that, and the thread is shared */
    struct job *joiner;     /* the job below it on the stack, if it runs in the place of a join */
};

/* That of a task may change while it runs. */
static inline weir_priority job_priority(const struct job *job)
{
    return job->work ? work_priority(job->work) : job->priority;
}

struct fiber {
    struct coroutine coroutine;
    struct link link;    /* among all the thread's fibers */
    struct fiber *next;  /* among the idle ones */
    struct arena *arena; /* NULL for the thread's own */
    struct job job;
    char *bottom, *top;
    char *floor; /* while it is switched out, its frames end a little below this */
    size_t kept; /* bytes of frames that were live at a trim, and so are still in memory */
};

struct fibers {
    struct fiber *current, *idle;
    size_t idle_count;
    struct list all;
    struct list open_arenas; /* those with a free stack */
    struct list full_arenas; /* listed only for leak checkers, which do not search the stacks */
    size_t stack_size, mapped_stacks, count;
    long page_faults_at_trim;
    weir_time last_look;       /* rough */
    bool has_kept_deep_frames; /* which may end without another page fault */
    weir_time trim_due;        /* 0 if there is nothing to give back */
    void (*entry)(struct coroutine *self);
    struct fiber own;
};

/* Maps the first stacks, unless it has some. Any thread may call this and fibers_destroy, while the
 * fibers' own is not using them. False if that fails. */
bool fibers_map(struct fibers *fibers, size_t stack_size, void (*entry)(struct coroutine *self));
void fibers_destroy(struct fibers *fibers);

/* The rest are for the fibers' own thread alone. */
void fibers_adopt_thread(struct fibers *fibers, char *bottom, char *top);
/* Switches to the thread's own stack, which must be idle. The current fiber becomes idle. */
void fibers_return_to_own(struct fibers *fibers);
/* False if the system has no stack to give. */
bool fibers_add_idle(struct fibers *fibers);
/* Gives an idle fiber back to the system. False if there is none but the thread's own. */
bool fibers_drop_idle(struct fibers *fibers);
/* Call before parking. Gives back the memory of a past burst, and returns when to call again. */
weir_time fibers_trim(struct fibers *fibers);

static inline void fibers_push_idle(struct fibers *fibers, struct fiber *fiber)
{
    fiber->next = fibers->idle;
    fibers->idle = fiber;
    fibers->idle_count++;
}

static inline struct fiber *fibers_pop_idle(struct fibers *fibers)
{
    struct fiber *fiber = fibers->idle;
    fibers->idle = fiber->next;
    fibers->idle_count--;
    return fiber;
}

static inline void fibers_switch(struct fibers *fibers, struct fiber *to)
{
    struct fiber *from = fibers->current;
    fibers->current = to;
    from->floor = __builtin_frame_address(0);
    coroutine_switch(&from->coroutine, &to->coroutine);
}

#endif
