/* idle.c: a thread's steps in the protocol of idle.h, as it parks and gets up again. */
#include "workers/idle.h"

#include "hardware/placement.h"
#include "workers/assignment.h"
#include "workers/pin.h"

/* The count comes first, so that whoever ends the rest finds it there to take away. */
static void idle_begin_rest(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    int worker = pool_thread_held(self);
    self->is_called = self->shares_cpu = false;
    (void)atomic_add(&scheduler->idle.word, IDLE_SLEEPING - self->is_counted, SEQ_CST);
    self->is_counted = false;
    rest_set_bit(self, true);
    /* Release: pairs with rest_end(). The mark, then `active`: pairs with idle_set_active(), which
     * does the reverse. */
    atomic_set(&self->rest, REST_RESTING, FAULT_POINT(rest, SEQ_CST));
    if (UNLIKELY(worker >= atomic_get(&scheduler->active, FAULT_POINT(rest_active, SEQ_CST)))) {
        lock_acquire(&scheduler->idle.lock);
        (void)rest_part(self);
        lock_release(&scheduler->idle.lock);
    }
}

bool idle_begin_park(struct pool_thread *self, bool has_worker)
{
    bool parks = true;
    if (has_worker) {
        idle_begin_rest(self);
    } else {
        lock_acquire(&self->scheduler->idle.lock);
        if ((parks = !pool_thread_has_worker(self))) {
            self->is_called = self->shares_cpu = false;
            list_parked_thread(self);
        }
        lock_release(&self->scheduler->idle.lock);
    }
    FAULT_POINT(sleeper_fence, atomic_fence()); /* pairs with idle_observe() */
    return parks;
}

/* Returns whether the thread has been called back to the worker that it rested with. */
static bool idle_answer_call(struct pool_thread *self)
{
    /* Acquire: pairs with rest_end(). */
    uint64_t call = atomic_get(&self->rest, ACQUIRE);
    if (call == REST_NONE || call == REST_RESTING)
        return false;
    atomic_set(&self->rest, REST_NONE, RELAXED);
    self->is_counted = (call & RUN_FIELD_MASK) == REST_CALLED_TO_SEARCH;
    idle_wake_run(self->scheduler, worker_run_unpack(call));
    rest_set_bit(self, false);
    return true;
}

/* Ends the thread's own rest, and keeps the worker, unless someone else has ended it. */
static bool idle_get_up(struct pool_thread *self, bool searches)
{
    if (!pool_thread_is_resting(self) || !rest_end(self, REST_NONE))
        return false;
    rest_set_bit(self, false);
    self->is_counted = searches;
    (void)atomic_sub(&self->scheduler->idle.word, IDLE_SLEEPING - searches, SEQ_CST);
    return true;
}

/* Needs the lock, and releases it. A thread that was called is counted already, though its worker
 * may have gone to one that was running. */
static bool idle_unlock_and_search(struct pool_thread *self, int near)
{
    struct scheduler *scheduler = self->scheduler;
    bool was_called = self->is_called, searches = pool_thread_has_worker(self);
    if (!searches)
        searches = assign_idle_worker(self, !was_called, near);
    else if (!was_called)
        (void)idle_start_searching(scheduler);
    lock_release(&scheduler->idle.lock);
    if (was_called && !searches && idle_stop_searching(scheduler))
        idle_wake_one(scheduler);
    return self->is_counted = searches;
}

bool idle_end_park(struct pool_thread *self, bool has_seen_work, bool may_retire)
{
    struct scheduler *scheduler = self->scheduler;
    bool has_own_job = pool_thread_suspended(self) > 0 || atomic_get(&self->has_mail, RELAXED);
    if (((has_seen_work || has_own_job) && idle_get_up(self, has_seen_work)) ||
        idle_answer_call(self))
        return true;
    int near = has_seen_work ? placement_nearest_worker(scheduler->placement) : NO_WORKER;
    lock_acquire(&scheduler->idle.lock);
    if (!rest_part(self) && atomic_get(&self->rest, RELAXED) != REST_NONE) {
        lock_release(&scheduler->idle.lock);
        return idle_answer_call(self);
    }
    list_thread(self, NULL);
    if (self->is_called || has_seen_work)
        return idle_unlock_and_search(self, near);
    self->has_retired =
        may_retire && !pool_thread_has_worker(self) && !pool_thread_expects_mail(self);
    if (self->has_retired)
        pin_drop(self);
    lock_release(&scheduler->idle.lock);
    return false;
}

COLD int idle_set_active(struct scheduler *scheduler, int active)
{
    lock_acquire(&scheduler->idle.lock);
    int before = atomic_swap(&scheduler->active, active, SEQ_CST);
    for (int index = MINIMUM(active, before); index < MAXIMUM(active, before); index++) {
        struct worker *worker = &scheduler->workers[index];
        if (rest_part(worker_thread(worker)))
            continue;
        if (worker->is_listed)
            unlist_worker(scheduler, worker, 0);
        else if (!worker_thread(worker))
            list_worker(scheduler, worker, 0);
    }
    lock_release(&scheduler->idle.lock);
    atomic_fence(); /* pairs with idle_observe() */
    return before;
}
