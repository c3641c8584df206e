/* pin.h: which thread is pinned to each worker's CPUs.
 *
 * A worker's pin is on at most one thread. Once either is used without the other, the pin is
 * dropped, or the thread might wake on a CPU that is in use while another is idle. Moving a pin
 * costs two system calls, so only the monitor gives one, to a thread that has kept its worker. */
#ifndef WORKERS_PIN_H
#define WORKERS_PIN_H

#include "workers/scheduler.h"

/* The thread calls the first as it starts, and the second before it ends. They set its os_id. */
void pin_start(struct pool_thread *self);
void pin_stop(struct pool_thread *self);
/* Sets the thread's CPU mask, if its pin has changed or it `is_forced`. It may be NULL. */
void pin_apply(struct pool_thread *thread, bool is_forced);
/* Drops the pins of the thread and of the worker, if it still holds that. If it `pins`, the thread
 * then gets the worker's. */
void pin_reset(struct pool_thread *thread, struct worker *worker, bool pins);
/* Drops the thread's pin and gives it the mask of the pool's creator, or ends that. */
void pin_set_unbound(struct pool_thread *self, bool is_unbound);
/* Needs the idle lock, and leaves the thread's mask for pin_apply to change. */
void pin_drop(struct pool_thread *thread);

/* Needs the idle lock, or a thread that has not started. */
static inline void pin_give(struct pool_thread *thread, struct worker *worker)
{
    atomic_set(&worker->pinned, thread, RELAXED);
    atomic_set(&thread->pin, worker->index, RELAXED);
}

/* For a thread that has just been given this worker. */
static inline void pin_drop_stale(struct pool_thread *self, struct worker *worker)
{
    struct pool_thread *pinned = atomic_get(&worker->pinned, RELAXED);
    if (UNLIKELY(pinned != self) && !self->is_guest &&
        (pinned || atomic_get(&self->pin, RELAXED) != NO_WORKER))
        pin_reset(self, worker, false);
}

#endif
