/* mail.h: jobs that one thread has taken for another to start.
 *
 * A sender first reserves the thread, which from then on does not count as free. The reservation
 * lasts until the job has been taken from the mail. */
#ifndef WORKERS_MAIL_H
#define WORKERS_MAIL_H

#include "workers/pool_thread.h"

static inline void mail_reserve(struct pool_thread *thread)
{
    (void)atomic_add(&thread->expected_mail, 1, SEQ_CST);
}

/* Delivers `work` to a reserved thread, or ends the reservation if that is NULL, and unparks it. */
static inline void mail_deliver(struct pool_thread *thread, struct work *work)
{
    struct thread *record = thread->executor.thread;
    if (work) {
        lock_acquire(&thread->mail_lock);
        list_append(&thread->mail, &work->link);
        atomic_set(&thread->has_mail, true, RELAXED);
        lock_release(&thread->mail_lock);
    } else {
        (void)atomic_sub(&thread->expected_mail, 1, SEQ_CST);
    }
    thread_unpark(record);
}

/* Any thread may take mail. NULL if there is none. */
static inline struct work *mail_take(struct pool_thread *thread)
{
    if (LIKELY(!atomic_get(&thread->has_mail, RELAXED)))
        return NULL;
    lock_acquire(&thread->mail_lock);
    struct work *work = work_of_link(list_take(&thread->mail));
    atomic_set(&thread->has_mail, !list_is_empty(&thread->mail), RELAXED);
    lock_release(&thread->mail_lock);
    if (work)
        (void)atomic_sub(&thread->expected_mail, 1, SEQ_CST);
    return work;
}

#endif
