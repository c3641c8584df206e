/* wake.c: claims waiters, and resumes them. */
#include "wait/wake.h"

void waiters_claim_all(struct list *list, int outcome, struct waiter **chain)
{
    for (struct link *link = list->last, *previous; link; link = previous) {
        PREFETCH_TO_WRITE(link);
        struct waiter *waiter = waiter_of_link(link);
        waiter_prefetch(waiter);
        previous = link->previous;
        if (waiter_claim(waiter, outcome)) {
            waiter->winner = CONTAINER_OF(link, struct watch, link);
            watch_leave(list, waiter->winner);
            waiter_chain(chain, waiter);
        }
    }
}

void waiter_resume(struct waiter *waiter)
{
    struct thread *thread = waiter->thread;
    if (!waiter->fiber || !thread) {
        /* Release: pairs with waiter_block(). */
        FAULT_POINT(resume, atomic_set(&waiter->resumed, true, FAULT_POINT(resumed, RELEASE)));
        thread_unpark(thread);
    } else if (thread == current_thread) {
        waiter_queue_append(&thread->ready, waiter);
    } else {
        if (current_thread && current_thread->before_wake)
            current_thread->before_wake(current_thread->executor, waiter);
        /* A guess, since a load would fetch the cache line only for the swap to fetch it again. */
        struct waiter *head = NULL;
        /* Release: pairs with executor_collect_woken(). */
        do
            waiter->next = head;
        while (!atomic_cas(&thread->woken, &head, waiter, FAULT_POINT(push_woken, SEQ_CST)));
        /* Whoever found the stack empty has done this, or is about to. */
        if (FAULT_POINT(first_wake, !head))
            thread_unpark(thread);
    }
}

void waiters_resume(struct waiter *chain)
{
    for (struct waiter *next; chain; chain = next) {
        next = chain->next;
        waiter_resume(chain);
    }
}
