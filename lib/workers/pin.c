/* pin.c: see pin.h. */
#include "workers/pin.h"

#include "hardware/placement.h"

_Static_assert((int)NO_WORKER == (int)PIN_TO_ACTIVE, "a thread with no pin may use any active CPU");

void pin_start(struct pool_thread *self)
{
    lock_acquire(&self->pin_lock);
    atomic_set(&self->os_id, thread_os_id(self->executor.thread), RELAXED);
    self->applied_pin = atomic_get(&self->pin, RELAXED);
    placement_bind(self->scheduler->placement, self->applied_pin);
    lock_release(&self->pin_lock);
}

void pin_stop(struct pool_thread *self)
{
    lock_acquire(&self->pin_lock);
    atomic_set(&self->os_id, 0, RELAXED);
    lock_release(&self->pin_lock);
}

/* The pin is read under the lock, so of two racing calls the later applies the latest. */
void pin_apply(struct pool_thread *thread, bool is_forced)
{
    if (!thread || thread->is_guest)
        return;
    struct scheduler *scheduler = thread->scheduler;
    lock_acquire(&thread->pin_lock);
    int pin = thread->is_unbound ? PIN_TO_ALL : atomic_get(&thread->pin, RELAXED);
    int os_id = atomic_get(&thread->os_id, RELAXED);
    /* While all workers are active, the two masks that are no pin are the same. */
    bool is_same =
        pin == thread->applied_pin || (pin < 0 && thread->applied_pin < 0 &&
                                       scheduler_active(scheduler) == scheduler->worker_count);
    if (os_id && (is_forced || !is_same))
        placement_move(scheduler->placement, os_id, pin);
    thread->applied_pin = pin;
    lock_release(&thread->pin_lock);
}

void pin_drop(struct pool_thread *thread)
{
    int pin = atomic_swap(&thread->pin, NO_WORKER, RELAXED);
    if (pin != NO_WORKER)
        atomic_set(&thread->scheduler->workers[pin].pinned, NULL, RELAXED);
}

void pin_reset(struct pool_thread *thread, struct worker *worker, bool pins)
{
    lock_acquire(&thread->scheduler->idle.lock);
    struct pool_thread *displaced = atomic_get(&worker->pinned, RELAXED);
    if (worker_thread(worker) == thread) {
        if (displaced)
            pin_drop(displaced);
        pin_drop(thread);
        if (pins)
            pin_give(thread, worker);
    }
    lock_release(&thread->scheduler->idle.lock);
    pin_apply(displaced, false);
    pin_apply(thread, false);
}

void pin_set_unbound(struct pool_thread *self, bool is_unbound)
{
    if (atomic_get(&self->pin, RELAXED) != NO_WORKER) {
        lock_acquire(&self->scheduler->idle.lock);
        pin_drop(self);
        lock_release(&self->scheduler->idle.lock);
    }
    lock_acquire(&self->pin_lock);
    self->is_unbound = is_unbound;
    lock_release(&self->pin_lock);
    pin_apply(self, false);
}
