/* handover.c: see handover.h. */
#include "workers/handover.h"

#include "hardware/placement.h"
#include "workers/assignment.h"
#include "workers/mail.h"

/* A thread takes microseconds to wake, and a running one can use its worker meanwhile. But the
 * waking thread was called for queued work. So a taker with a job of its own counts as one that was
 * served from the line, and is refused if the line has had enough. */
static bool handover_take_from_waking(struct pool_thread *thread, int priority)
{
    struct scheduler *scheduler = thread->scheduler;
    struct pool_thread *waking = pool_thread_of_link(scheduler->idle.waking_threads.first);
    bool has_own_job = priority != NOT_IN_LINE || thread->is_guest;
    if (!waking || (has_own_job && (priority < WEIR_NORMAL || line_has_had_enough(scheduler) ||
                                    atomic_get(&scheduler->urgent, RELAXED))))
        return false;
    list_thread(waking, NULL);
    assign_worker(thread, unassign_worker(waking));
    counter_add(&scheduler->idle.line_streak, has_own_job);
    return true;
}

void handover_take_worker(struct pool_thread *thread, int priority)
{
    struct idle *idle = &thread->scheduler->idle;
    int near = placement_nearest_worker(thread->scheduler->placement);
    lock_acquire(&idle->lock);
    if (!pool_thread_has_worker(thread) && !assign_idle_worker(thread, 0, near) &&
        !handover_take_from_waking(thread, priority) && priority != NOT_IN_LINE &&
        !thread->listed_in)
        list_thread(thread, idle_line(idle, priority));
    lock_release(&idle->lock);
}

void handover_leave_line(struct pool_thread *thread)
{
    /* Acquire: pairs with list_thread(), so that a worker which it was given shows. */
    if (!atomic_get(&thread->is_in_line, ACQUIRE))
        return;
    lock_acquire(&thread->scheduler->idle.lock);
    if (atomic_get(&thread->is_in_line, RELAXED))
        list_thread(thread, NULL);
    lock_release(&thread->scheduler->idle.lock);
}

void handover_release(struct pool_thread *thread)
{
    lock_acquire(&thread->scheduler->idle.lock);
    list_worker(thread->scheduler, unassign_worker(thread), 0);
    lock_release(&thread->scheduler->idle.lock);
    atomic_fence(); /* pairs with idle_observe() */
}

/* Needs the lock. */
static struct pool_thread *line_first(struct scheduler *scheduler)
{
    int priority = line_priority(scheduler);
    return priority == NOT_IN_LINE
               ? NULL
               : pool_thread_of_link(idle_line(&scheduler->idle, priority)->first);
}

bool handover_to_line(struct pool_thread *from)
{
    struct idle *idle = &from->scheduler->idle;
    lock_acquire(&idle->lock);
    struct pool_thread *first = line_first(from->scheduler);
    if (first) {
        assign_worker(first, unassign_worker(from));
        counter_add(&idle->line_streak, 1);
    }
    lock_release(&idle->lock);
    return first != NULL;
}

bool handover_to(struct pool_thread *from, struct pool_thread *to, int shunned)
{
    lock_acquire(&from->scheduler->idle.lock);
    (void)rest_part(to);
    bool needs_one = !pool_thread_has_worker(to) && !to->has_retired;
    bool passes = needs_one && (!pin_is_listed(to) || atomic_get(&to->pin, RELAXED) == shunned);
    if (passes)
        assign_worker(to, unassign_worker(from));
    else if (needs_one)
        (void)assign_idle_worker(to, 0, NO_WORKER);
    lock_release(&from->scheduler->idle.lock);
    return passes;
}

struct pool_thread *handover_first_in_line(struct scheduler *scheduler)
{
    if (line_priority(scheduler) == NOT_IN_LINE)
        return NULL;
    lock_acquire(&scheduler->idle.lock);
    struct pool_thread *first = line_first(scheduler);
    lock_release(&scheduler->idle.lock);
    return first;
}

int handover_count_line_above(struct scheduler *scheduler, int priority, int most)
{
    int count = 0;
    lock_acquire(&scheduler->idle.lock);
    while (++priority <= NOT_IN_LINE + LINE_COUNT) {
        for (struct link *link = idle_line(&scheduler->idle, priority)->first; link && count < most;
             link = link->next)
            count++;
    }
    lock_release(&scheduler->idle.lock);
    return count;
}

/* Needs the lock, and releases it. The thread may be NULL. */
static struct pool_thread *handover_reserve(struct idle *idle, struct pool_thread *thread)
{
    if (thread) {
        list_thread(thread, NULL);
        mail_reserve(thread);
    }
    lock_release(&idle->lock);
    return thread;
}

/* One whose pinned worker is idle leaves the caller its own, and neither thread changes its pin. */
struct pool_thread *handover_reserve_free(struct scheduler *scheduler)
{
    struct idle *idle = &scheduler->idle;
    struct pool_thread *thread;
    lock_acquire(&idle->lock);
    do
        thread = idle_best_free_thread(idle);
    while ((!thread || !pin_is_listed(thread)) && rest_part_any(scheduler));
    return handover_reserve(idle, thread);
}

struct pool_thread *handover_reserve_spare(struct scheduler *scheduler)
{
    lock_acquire(&scheduler->idle.lock);
    struct pool_thread *thread = pool_thread_of_link(scheduler->idle.free_threads.first);
    while (thread && thread->number < scheduler->worker_count)
        thread = pool_thread_of_link(thread->link.next);
    return handover_reserve(&scheduler->idle, thread);
}

struct pool_thread *handover_reserve_loaded(struct scheduler *scheduler, uint64_t most)
{
    lock_acquire(&scheduler->idle.lock);
    struct pool_thread *thread = pool_thread_of_link(scheduler->idle.loaded_threads.first);
    while (thread && (pool_thread_suspended(thread) > most || pool_thread_expects_mail(thread)))
        thread = pool_thread_of_link(thread->link.next);
    return handover_reserve(&scheduler->idle, thread);
}
