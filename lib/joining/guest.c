/* guest.c: see guest.h. */
#include "joining/guest.h"

#include "wait/waiter.h"
#include "workers/aside.h"
#include "workers/carry.h"
#include "workers/threads.h"

struct stack_bounds guest_stack(struct scheduler *scheduler)
{
    struct thread *thread = scheduler->takes_guests ? thread_self() : NULL;
    if (!thread || thread->runs_blocking_calls)
        return (struct stack_bounds){0};
    if (UNLIKELY(!thread->stack.top))
        thread->stack = os_thread_stack();
    return thread->stack;
}

static bool guest_needs_worker(struct scheduler *scheduler, bool has_chains)
{
    return FAULT_POINT(chosen_workers, scheduler->has_chosen_workers) || has_chains ||
           scheduler_active(scheduler) < scheduler->worker_count;
}

bool guest_is_welcome(struct scheduler *scheduler, bool has_chains)
{
    return !guest_needs_worker(scheduler, has_chains) || idle_sleeping(idle_word(scheduler)) > 0;
}

bool guest_may_go_on(struct pool_thread *self, bool has_chains)
{
    if (!self->worker)
        carry_pick_up(self, MODE_BUSY);
    /* Below the first join, the thread is in the middle of a task in any case. */
    const struct job *joiner = executor_job(&self->executor)->joiner;
    return (joiner && joiner->joiner) || executor_job(&self->executor)->work ||
           !guest_needs_worker(self->scheduler, has_chains) ||
           (self->worker && carry_worker_is_active(self));
}

static void guest_adopt_thread(struct pool_thread *self, struct thread *thread)
{
    struct executor *executor = &self->executor;
    safepoint_start(&executor->safepoint);
    executor->thread = self->fork_queue.owner = thread;
    fibers_adopt_thread(&executor->fibers, (char *)thread->stack.bottom, (char *)thread->stack.top);
    executor->fibers.own.coroutine.first_locale = LC_GLOBAL_LOCALE;
    atomic_set(&self->os_id, thread_os_id(thread), RELAXED);
    thread->executor = executor;
}

struct pool_thread *guest_enter(struct scheduler *scheduler, bool has_chains)
{
    if (!guest_is_welcome(scheduler, has_chains))
        return NULL;
    struct pool_thread *self = threads_take_guest_record(scheduler);
    if (!self)
        return NULL;
    guest_adopt_thread(self, current_thread);
    if (guest_needs_worker(scheduler, has_chains))
        handover_take_worker(self, NOT_IN_LINE);
    if (guest_may_go_on(self, has_chains))
        return self;
    guest_leave(self);
    return NULL;
}

void guest_leave(struct pool_thread *self)
{
    struct executor *executor = &self->executor;
    aside_step_out(self);
    if (executor->descriptors.has_opened_parker)
        parker_close(&executor->thread->parker);
    executor_forget_waits(executor);
    executor->thread->executor = NULL;
    atomic_set(&self->os_id, 0, RELAXED);
    safepoint_enter(&executor->safepoint);
    threads_return_guest_record(self);
}

int guest_park_in(struct scheduler *scheduler, struct waiter *waiter, struct list *list,
                  struct lock *lock)
{
    struct threads *threads = &scheduler->threads;
    struct watch watch;
    lock_acquire(&threads->guests_lock);
    watch_join(&threads->turned_away, &watch, waiter);
    lock_release(&threads->guests_lock);
    int outcome = waiter_park_in(waiter, list, lock, WEIR_FOREVER);
    lock_acquire(&threads->guests_lock);
    watch_leave(&threads->turned_away, &watch);
    lock_release(&threads->guests_lock);
    return outcome;
}

void guests_call_back(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    struct waiter *claimed = NULL, *guest;
    lock_acquire(&threads->guests_lock);
    for (int calls = 0;
         calls < BATCH_MOST && (guest = waiters_claim_first_as(&threads->turned_away, -EAGAIN));
         calls++)
        waiter_chain(&claimed, guest);
    lock_release(&threads->guests_lock);
    waiters_resume(claimed);
}
