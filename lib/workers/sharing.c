/* sharing.c: the set of shared threads, and their movable wakes. */
#include "workers/sharing.h"

bool sharing_map_stacks(struct pool_thread *thread)
{
    return fibers_map(&thread->executor.fibers, thread->scheduler->options->stack_size,
                      thread->scheduler->threads.run_on_fiber);
}

bool sharing_enrol(struct pool_thread *thread, int index)
{
    struct sharing *sharing = thread->scheduler->sharing;
    if (pool_thread_is_shared(thread) || !sharing_has_vacancy(thread->scheduler))
        return pool_thread_is_shared(thread);
    lock_acquire(&sharing->lock);
    if (sharing_has_vacancy(thread->scheduler) && !pool_thread_is_shared(thread)) {
        while (sharing_thread(sharing, index))
            index = (index + 1) % thread->scheduler->worker_count;
        counter_add(&sharing->count, 1);
        atomic_set(&thread->shared_index, index, RELAXED);
        /* Release: pairs with sharing_thread(). */
        atomic_set(&sharing->threads[index], thread, SEQ_CST);
    }
    lock_release(&sharing->lock);
    return pool_thread_is_shared(thread);
}

/* A sender reserves and then reads the entry. A thread that leaves clears the entry, and then looks
 * for reservations. So one of them sees the other. */
bool sharing_leave(struct pool_thread *self)
{
    struct sharing *sharing = self->scheduler->sharing;
    lock_acquire(&sharing->lock);
    int index = atomic_get(&self->shared_index, RELAXED);
    atomic_set(&sharing->threads[index], NULL, SEQ_CST);
    bool leaves = !pool_thread_expects_mail(self);
    if (leaves) {
        atomic_set(&self->shared_index, NOT_SHARED, RELAXED);
        counter_add(&sharing->count, -1);
    } else {
        atomic_set(&sharing->threads[index], self, SEQ_CST);
    }
    lock_release(&sharing->lock);
    return leaves;
}

struct pool_thread *sharing_reserve(struct sharing *sharing, int index)
{
    struct pool_thread *thread = sharing_thread(sharing, index);
    if (!thread)
        return NULL;
    mail_reserve(thread);
    if (sharing_thread(sharing, index) == thread)
        return thread;
    mail_deliver(thread, NULL);
    return NULL;
}

static void movable_wakes_remove(struct pool_thread *thread, struct movable_wake *wake)
{
    list_remove(&thread->movable_wakes, &wake->link);
    wake->is_listed = false;
    atomic_set(&thread->has_movable_wakes, !list_is_empty(&thread->movable_wakes), RELAXED);
}

void movable_wake_give(struct pool_thread *thread, struct movable_wake *wake)
{
    lock_acquire(&thread->movable_wakes_lock);
    wake->is_listed = true;
    list_append(&thread->movable_wakes, &wake->link);
    atomic_set(&thread->has_movable_wakes, true, SEQ_CST);
    lock_release(&thread->movable_wakes_lock);
    idle_alert_monitor(thread->scheduler);
}

bool movable_wake_take(struct pool_thread *self, struct movable_wake *wake)
{
    lock_acquire(&self->movable_wakes_lock);
    bool is_kept = wake->is_listed;
    if (is_kept)
        movable_wakes_remove(self, wake);
    lock_release(&self->movable_wakes_lock);
    return is_kept;
}

/* Each may give this thread another, for the next of its waiters. */
void movable_wakes_pass_on(struct pool_thread *thread)
{
    while (atomic_get(&thread->has_movable_wakes, RELAXED)) {
        lock_acquire(&thread->movable_wakes_lock);
        if (list_is_empty(&thread->movable_wakes)) {
            lock_release(&thread->movable_wakes_lock);
            return;
        }
        struct movable_wake *wake =
            CONTAINER_OF(thread->movable_wakes.first, struct movable_wake, link);
        movable_wakes_remove(thread, wake);
        wake->pass_on(wake, &thread->movable_wakes_lock);
    }
}
