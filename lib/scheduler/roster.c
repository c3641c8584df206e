/* roster.c: makes, lists and recycles guest records. */
#include "scheduler/roster.h"

#include "platform/memory.h"
#include "scheduler/credit.h"
#include "scheduler/guest.h"

/* Needs the lock. Every store is a release: they pair with first_guest() and next_guest(). */
static void roster_link(struct roster *roster, struct guest *guest)
{
    struct guest *first = atomic_get(&roster->first, RELAXED);
    guest->previous = NULL;
    if (first)
        first->previous = guest;
    atomic_set(&guest->next, first, RELEASE);
    atomic_set(&roster->first, guest, RELEASE);
}

/* Likewise. */
static void roster_unlink(struct roster *roster, struct guest *guest)
{
    struct guest *next = atomic_get(&guest->next, RELAXED);
    if (next)
        next->previous = guest->previous;
    atomic_set(guest->previous ? &guest->previous->next : &roster->first, next, RELEASE);
}

void roster_set_listed(struct guest *guest, bool is_listed)
{
    struct roster *roster = &guest->shelf.pool->roster;
    if (guest->is_listed == is_listed)
        return;
    guest->is_listed = is_listed;
    lock_acquire(&roster->lock);
    (is_listed ? roster_link : roster_unlink)(roster, guest);
    lock_release(&roster->lock);
}

/* Needs the lock. */
static struct guest *roster_add(weir_pool *pool)
{
    struct roster *roster = &pool->roster;
    struct guest *guest = allocate_lines(sizeof *guest);
    if (!guest)
        return NULL;
    guest->shelf.pool = pool;
    guest->shelf.guest = guest;
    guest->shelf.is_transient = roster->resident_count == ROSTER_RESIDENTS;
    if (!guest->shelf.is_transient) {
        atomic_set(&guest->in_use, true, RELAXED);
        roster->residents[roster->resident_count++] = guest;
        roster_link(roster, guest);
    }
    return guest;
}

struct guest *roster_claim(weir_pool *pool)
{
    struct roster *roster = &pool->roster;
    struct guest *guest = NULL;
    lock_acquire(&roster->lock);
    for (size_t i = 0; !guest && i < roster->resident_count; i++)
        guest = resident_try_claim(roster->residents[i]) ? roster->residents[i] : NULL;
    if (!guest && (guest = roster->vacant))
        roster->vacant = guest->next_vacant;
    if (!guest)
        guest = roster_add(pool);
    roster->transients_in_use += guest && guest->shelf.is_transient;
    lock_release(&roster->lock);
    return guest;
}

void roster_release(struct guest *guest)
{
    if (LIKELY(!guest->shelf.is_transient)) {
        /* Release: pairs with resident_try_claim() and roster_is_idle(). */
        atomic_set(&guest->in_use, false, RELEASE);
        return;
    }
    struct roster *roster = &guest->shelf.pool->roster;
    lock_acquire(&roster->lock);
    guest->next_vacant = roster->vacant;
    roster->vacant = guest;
    roster->transients_in_use--;
    lock_release(&roster->lock);
}

bool roster_is_idle(struct roster *roster)
{
    lock_acquire(&roster->lock);
    bool is_idle = roster->transients_in_use == 0;
    /* Acquire: pairs with roster_release(). */
    for (size_t i = 0; is_idle && i < roster->resident_count; i++)
        is_idle = !atomic_get(&roster->residents[i]->in_use, SEQ_CST);
    lock_release(&roster->lock);
    return is_idle;
}

static void guest_free(struct guest *guest)
{
    credit_end(activity_credit(&guest->activity), NULL);
    free(guest);
}

void roster_destroy(struct roster *roster)
{
    for (size_t i = 0; i < roster->resident_count; i++)
        guest_free(roster->residents[i]);
    for (struct guest *guest = roster->vacant, *next; guest; guest = next) {
        next = guest->next_vacant;
        guest_free(guest);
    }
}
