/* ticket_lock.c: the line for a ticket lock. */
#include "forkjoin/ticket_lock.h"

#include "forkjoin/fork.h"
#include "wait/executor.h"
#include "wait/waiter.h"

static struct ticket *ticket_of_link(struct link *link)
{
    return CONTAINER_OF(link, struct ticket, link);
}

void ticket_take(struct ticket_lock *ticket_lock, struct ticket *ticket)
{
    ticket->ticket_lock = ticket_lock;
    ticket->thread = thread_self();
    ticket->waiter = NULL;
    lock_acquire(&ticket_lock->lock);
    list_append(&ticket_lock->line, &ticket->link);
    lock_release(&ticket_lock->lock);
}

static void ticket_await(struct ticket_lock *ticket_lock, struct ticket *ticket)
{
    struct waiter waiter;
    lock_acquire(&ticket_lock->lock);
    for (int looks = 0; ticket_lock->line.first != &ticket->link; looks++) {
        bool suspends = ticket_lock->holder_has_waited;
        if (suspends) {
            waiter_init(&waiter, WAIT_TICKET, ticket_lock);
            ticket->waiter = &waiter;
        }
        lock_release(&ticket_lock->lock);
        if (suspends)
            (void)waiter_park(&waiter, WEIR_FOREVER);
        else if (looks < LOCK_TRIES)
            (void)spin_once();
        else
            thread_park(ticket->thread, WEIR_FOREVER);
        lock_acquire(&ticket_lock->lock);
    }
    ticket->waiter = NULL;
    lock_release(&ticket_lock->lock);
}

/* The holder is about to wait, so those in line must stop keeping their threads. */
static void ticket_note_wait(const struct wait_hook *hook, const struct context *context,
                             const struct waiter *waiter)
{
    (void)context, (void)waiter;
    struct ticket_lock *ticket_lock = CONTAINER_OF(hook, struct ticket, hook)->ticket_lock;
    lock_acquire(&ticket_lock->lock);
    for (struct link *link = ticket_lock->line.first->next; link && !ticket_lock->holder_has_waited;
         link = link->next)
        thread_unpark(ticket_of_link(link)->thread);
    ticket_lock->holder_has_waited = true;
    lock_release(&ticket_lock->lock);
}

void ticket_acquire(struct ticket *ticket, struct scope *scope, const struct loop *loop)
{
    ticket_await(ticket->ticket_lock, ticket);
    context_inherit(&ticket->context, context_read());
    ticket->hook =
        (struct wait_hook){.before = ticket_note_wait, .outer = ticket->context.wait_hooks};
    ticket->context.scope = scope;
    ticket->context.loop = loop;
    ticket->context.wait_hooks = &ticket->hook;
    ticket->restored = context_enter(&ticket->context);
}

void ticket_release(struct ticket *ticket)
{
    struct ticket_lock *ticket_lock = ticket->ticket_lock;
    context_enter(ticket->restored);
    lock_acquire(&ticket_lock->lock);
    list_remove(&ticket_lock->line, &ticket->link);
    struct ticket *next = ticket_lock->line.first ? ticket_of_link(ticket_lock->line.first) : NULL;
    struct waiter *waiter = next ? next->waiter : NULL;
    struct thread *thread = next ? next->thread : NULL;
    lock_release(&ticket_lock->lock);
    if (!waiter)
        thread_unpark(thread);
    else if (waiter_claim(waiter, 0))
        waiter_resume(waiter);
}
