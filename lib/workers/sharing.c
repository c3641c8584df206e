/* sharing.c: the set of shared threads, and their batons. */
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

static void batons_remove(struct pool_thread *thread, struct baton *baton)
{
    list_remove(&thread->batons, &baton->link);
    baton->is_listed = false;
    atomic_set(&thread->has_batons, !list_is_empty(&thread->batons), RELAXED);
}

void baton_give(struct pool_thread *thread, struct baton *baton)
{
    lock_acquire(&thread->batons_lock);
    baton->is_listed = true;
    list_append(&thread->batons, &baton->link);
    atomic_set(&thread->has_batons, true, SEQ_CST);
    lock_release(&thread->batons_lock);
    idle_alert_monitor(thread->scheduler);
}

bool baton_take(struct pool_thread *self, struct baton *baton)
{
    lock_acquire(&self->batons_lock);
    bool is_kept = baton->is_listed;
    if (is_kept)
        batons_remove(self, baton);
    lock_release(&self->batons_lock);
    return is_kept;
}

/* Each may give this thread another, for the next of its waiters. */
void batons_pass_on(struct pool_thread *thread)
{
    while (atomic_get(&thread->has_batons, RELAXED)) {
        lock_acquire(&thread->batons_lock);
        if (list_is_empty(&thread->batons)) {
            lock_release(&thread->batons_lock);
            return;
        }
        struct baton *baton = CONTAINER_OF(thread->batons.first, struct baton, link);
        batons_remove(thread, baton);
        baton->pass_on(baton, &thread->batons_lock);
    }
}
