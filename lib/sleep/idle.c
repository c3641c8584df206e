/* idle.c: the steps of the protocol in idle.h. */
#include "sleep/idle.h"

#include "base/thread.h"
#include "hardware/placement.h"

static void idle_unlist(struct idle *idle, struct sleeper *sleeper)
{
    unsigned watch = sleeper->is_watching ? IDLE_WATCHING : 0;
    list_remove(&idle->sleepers, &sleeper->link);
    sleeper->is_listed = sleeper->is_watching = false;
    (void)atomic_sub(&idle->word, IDLE_SLEEPING - IDLE_SEARCHING + watch, SEQ_CST);
}

NOINLINE void idle_wake_one(struct idle *idle)
{
    int saved_errno = errno;
    /* The worker on the caller's CPU would only compete with it. */
    int shunned = placement_nearest_worker(idle->placement);
    struct thread *chosen = NULL;
    lock_acquire(&idle->lock);
    if (idle_needs_waking(atomic_get(&idle->word, RELAXED))) {
        /* The latest to sleep has the warmest cache. */
        struct link *link = idle->sleepers.last;
        if (CONTAINER_OF(link, struct sleeper, link)->index == shunned && link->previous)
            link = link->previous;
        struct sleeper *sleeper = CONTAINER_OF(link, struct sleeper, link);
        idle_unlist(idle, sleeper);
        sleeper->shares_cpu = sleeper->index == shunned;
        chosen = sleeper->thread;
    }
    lock_release(&idle->lock);
    thread_unpark(chosen);
    errno = saved_errno;
}

unsigned idle_start_searching(struct idle *idle)
{
    return idle_searching(atomic_add(&idle->word, IDLE_SEARCHING, SEQ_CST));
}

bool idle_stop_searching(struct idle *idle)
{
    unsigned word = atomic_sub(&idle->word, IDLE_SEARCHING, SEQ_CST) - IDLE_SEARCHING;
    atomic_fence(); /* pairs with idle_observe() */
    return idle_needs_waking(word);
}

bool idle_begin_park(struct idle *idle, struct sleeper *sleeper, bool asks_to_watch)
{
    lock_acquire(&idle->lock);
    bool watches = asks_to_watch && !(atomic_get(&idle->word, RELAXED) & IDLE_WATCHING);
    sleeper->is_listed = true;
    sleeper->shares_cpu = false;
    sleeper->is_watching = watches;
    list_append(&idle->sleepers, &sleeper->link);
    unsigned watch = watches ? IDLE_WATCHING : 0;
    (void)atomic_add(&idle->word, IDLE_SLEEPING - IDLE_SEARCHING + watch, SEQ_CST);
    lock_release(&idle->lock);
    atomic_fence(); /* pairs with idle_observe() */
    return watches;
}

bool idle_end_park(struct idle *idle, struct sleeper *sleeper)
{
    lock_acquire(&idle->lock);
    bool was_chosen = !sleeper->is_listed;
    if (!was_chosen)
        idle_unlist(idle, sleeper);
    lock_release(&idle->lock);
    return was_chosen;
}
