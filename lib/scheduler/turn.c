/* turn.c: the line for a turn. */
#include "scheduler/turn.h"

#include "scheduler/thread.h"
#include "scheduler/waiter.h"

/* A callback is usually over sooner than a thread could sleep. */
enum { TURN_SPINS = 16 };

static struct turn_ticket *ticket_of_link(struct link *link)
{
    return CONTAINER_OF(link, struct turn_ticket, link);
}

void turn_queue(struct turn *turn, struct turn_ticket *ticket)
{
    ticket->turn = turn;
    ticket->thread = thread_self();
    ticket->waiter = NULL;
    lock_acquire(&turn->lock);
    list_append(&turn->line, &ticket->link);
    lock_release(&turn->lock);
}

static void turn_await(struct turn *turn, struct turn_ticket *ticket)
{
    struct waiter waiter;
    lock_acquire(&turn->lock);
    for (int looks = 0; turn->line.first != &ticket->link; looks++) {
        bool suspends = turn->holder_has_waited;
        if (suspends) {
            waiter_init(&waiter, WAIT_TURN, turn);
            ticket->waiter = &waiter;
        }
        lock_release(&turn->lock);
        if (suspends)
            (void)waiter_park(&waiter, WEIR_FOREVER);
        else if (looks < TURN_SPINS)
            (void)spin_once();
        else
            thread_sleep(ticket->thread, WEIR_FOREVER);
        lock_acquire(&turn->lock);
    }
    ticket->waiter = NULL;
    lock_release(&turn->lock);
}

void turn_begin(struct turn_ticket *ticket, struct scope *scope, const struct loop *loop)
{
    turn_await(ticket->turn, ticket);
    ticket->context = context_inherit(context_read());
    ticket->outer = ticket->context.turns;
    ticket->context.scope = scope;
    ticket->context.loop = loop;
    ticket->context.turns = ticket;
    ticket->restored = context_switch_to(&ticket->context);
}

void turn_end(struct turn_ticket *ticket)
{
    struct turn *turn = ticket->turn;
    context_switch_to(ticket->restored);
    lock_acquire(&turn->lock);
    list_remove(&turn->line, &ticket->link);
    struct turn_ticket *next = turn->line.first ? ticket_of_link(turn->line.first) : NULL;
    struct waiter *waiter = next ? next->waiter : NULL;
    struct thread *thread = next ? next->thread : NULL;
    lock_release(&turn->lock);
    if (!waiter)
        thread_wake(thread);
    else if (waiter_claim(waiter, 0))
        waiter_resume(waiter);
}

void turns_note_wait(const struct turn_ticket *held)
{
    for (; held; held = held->outer) {
        struct turn *turn = held->turn;
        lock_acquire(&turn->lock);
        for (struct link *link = turn->line.first->next; link && !turn->holder_has_waited;
             link = link->next)
            thread_wake(ticket_of_link(link)->thread);
        turn->holder_has_waited = true;
        lock_release(&turn->lock);
    }
}
