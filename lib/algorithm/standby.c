/* standby.c: idle lanes' sleep, and their waking. */
#include "algorithm/standby.h"

#include "wait/executor.h"
#include "wait/waiter.h"

struct idler {
    struct ticket ticket;
    ATOMIC(bool) is_called; /* and so out of the line */
};

void standby_open(struct standby *standby)
{
    standby->ticket_lock = (struct ticket_lock){0};
    ticket_take(&standby->ticket_lock, &standby->holder);
    ticket_acquire(&standby->holder, context_read()->scope, context_read()->loop);
}

void standby_close(struct standby *standby)
{
    ticket_release(&standby->holder);
}

static void idler_keep_thread(struct idler *idler, weir_time deadline)
{
    struct thread *thread = idler->ticket.thread;
    bool spins = thread && deadline == WEIR_FOREVER;
    if (!spins || !spin_until_set(&thread->spinner, &idler->is_called))
        thread_park(thread, deadline);
}

void standby_wait(struct standby *standby, weir_time deadline)
{
    struct waiter waiter;
    struct idler idler = {.ticket.thread = thread_self()};
    bool suspends = standby->ticket_lock.holder_has_waited;
    if (suspends) {
        waiter_init(&waiter, WAIT_TICKET, standby);
        idler.ticket.waiter = &waiter;
    }
    list_append(&standby->ticket_lock.line, &idler.ticket.link);
    standby_unlock(standby);
    if (suspends)
        (void)waiter_park(&waiter, deadline);
    else
        idler_keep_thread(&idler, deadline);
    standby_lock(standby);
    if (!atomic_get(&idler.is_called, RELAXED))
        list_remove(&standby->ticket_lock.line, &idler.ticket.link);
}

void standby_unlock_and_wake(struct standby *standby)
{
    struct link *link = standby->holder.link.next;
    if (!link) {
        standby_unlock(standby);
        return;
    }
    struct idler *idler = CONTAINER_OF(link, struct idler, ticket.link);
    struct waiter *waiter = idler->ticket.waiter;
    struct thread *thread = idler->ticket.thread;
    list_remove(&standby->ticket_lock.line, link);
    atomic_set(&idler->is_called, true, RELAXED);
    /* Claimed under the lock, since an idler whose time is up leaves as soon as it has that. */
    bool is_claimed = waiter && waiter_claim(waiter, 0);
    standby_unlock(standby);
    if (!waiter)
        thread_unpark(thread);
    else if (is_claimed)
        waiter_resume(waiter);
}
