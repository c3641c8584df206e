/* sleeper.c: a thread's pin, and its mail. */
#include "workers/sleeper.h"

#include "hardware/placement.h"

_Static_assert((int)NO_WORKER == (int)PIN_TO_ACTIVE, "a home is a pin");

void sleeper_start_pinning(struct sleeper *sleeper, const struct placement *placement)
{
    lock_acquire(&sleeper->pin_lock);
    sleeper->os_id = thread_os_id(sleeper->thread);
    sleeper->pin = atomic_get(&sleeper->home, RELAXED);
    placement_bind(placement, sleeper->pin);
    lock_release(&sleeper->pin_lock);
}

void sleeper_stop_pinning(struct sleeper *sleeper)
{
    lock_acquire(&sleeper->pin_lock);
    sleeper->os_id = 0;
    lock_release(&sleeper->pin_lock);
}

/* The home is read under the lock, so of two racing calls the later applies the latest home. */
void sleeper_follow_home(struct sleeper *sleeper, const struct placement *placement, bool is_forced)
{
    if (!sleeper)
        return;
    lock_acquire(&sleeper->pin_lock);
    int home = sleeper->is_unbound ? PIN_TO_ALL : atomic_get(&sleeper->home, RELAXED);
    if (sleeper->os_id && (is_forced || home != sleeper->pin))
        placement_move(placement, sleeper->os_id, home);
    sleeper->pin = home;
    lock_release(&sleeper->pin_lock);
}

void sleeper_set_unbound(struct sleeper *sleeper, const struct placement *placement,
                         bool is_unbound, bool has_inactive_workers)
{
    lock_acquire(&sleeper->pin_lock);
    sleeper->is_unbound = is_unbound;
    /* While all workers are active these two are the same mask, so no system call is needed. */
    if (sleeper->pin < 0 && !has_inactive_workers)
        sleeper->pin = is_unbound ? PIN_TO_ALL : PIN_TO_ACTIVE;
    lock_release(&sleeper->pin_lock);
    sleeper_follow_home(sleeper, placement, false);
}

void sleeper_deliver(struct sleeper *sleeper, struct work *work)
{
    struct thread *thread = sleeper->thread;
    if (work) {
        lock_acquire(&sleeper->mail_lock);
        list_append(&sleeper->mail, &work->link);
        atomic_set(&sleeper->has_mail, true, RELAXED);
        lock_release(&sleeper->mail_lock);
    } else {
        (void)atomic_sub(&sleeper->expected, 1, SEQ_CST);
    }
    thread_unpark(thread);
}

struct work *sleeper_take_mail(struct sleeper *sleeper)
{
    if (LIKELY(!atomic_get(&sleeper->has_mail, RELAXED)))
        return NULL;
    lock_acquire(&sleeper->mail_lock);
    struct link *link = list_take(&sleeper->mail);
    atomic_set(&sleeper->has_mail, !list_is_empty(&sleeper->mail), RELAXED);
    lock_release(&sleeper->mail_lock);
    if (!link)
        return NULL;
    (void)atomic_sub(&sleeper->expected, 1, SEQ_CST);
    return CONTAINER_OF(link, struct work, link);
}
