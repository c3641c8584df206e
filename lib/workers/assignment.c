/* assignment.c: see assignment.h. */
#include "workers/assignment.h"

void list_thread(struct pool_thread *thread, struct list *list)
{
    struct idle *idle = &thread->scheduler->idle;
    if (thread->listed_in)
        list_remove(thread->listed_in, &thread->link);
    bool goes_first = list == &idle->free_threads && !pin_is_listed(thread);
    if ((thread->listed_in = list))
        (goes_first ? list_prepend : list_append)(list, &thread->link);
    bool is_in_line = list && list >= idle->lines;
    if (!is_in_line && !atomic_get(&thread->is_in_line, RELAXED))
        return;
    /* Release: pairs with handover_leave_line(). */
    atomic_set(&thread->is_in_line, is_in_line, RELEASE);
    int priority = NOT_IN_LINE + LINE_COUNT;
    while (priority > NOT_IN_LINE && list_is_empty(idle_line(idle, priority)))
        priority--;
    if (priority != atomic_get(&idle->line_priority, RELAXED))
        atomic_set(&idle->line_priority, priority, RELAXED);
}

/* With no spare threads, every thread is shared, and serves any job. */
void list_parked_thread(struct pool_thread *thread)
{
    struct scheduler *scheduler = thread->scheduler;
    bool is_free = pool_thread_is_free(thread) &&
                   !(pool_thread_is_shared(thread) && scheduler_has_spare_threads(scheduler));
    list_thread(thread, is_free ? &scheduler->idle.free_threads : &scheduler->idle.loaded_threads);
}

void list_worker(struct scheduler *scheduler, struct worker *worker, unsigned leaving)
{
    worker->is_listed = worker - scheduler->workers < scheduler_active(scheduler);
    if (worker->is_listed)
        list_prepend(&scheduler->idle.workers, &worker->link);
    (void)atomic_add(&scheduler->idle.word, worker->is_listed * IDLE_SLEEPING - leaving, SEQ_CST);
}

void unlist_worker(struct scheduler *scheduler, struct worker *worker, unsigned searchers)
{
    list_remove(&scheduler->idle.workers, &worker->link);
    worker->is_listed = false;
    (void)atomic_sub(&scheduler->idle.word, IDLE_SLEEPING - searchers, SEQ_CST);
}

void assign_worker(struct pool_thread *thread, struct worker *worker)
{
    /* Release: these pair with worker_thread() and carry_pick_up(). */
    atomic_set(&worker->thread, thread, RELEASE);
    atomic_set(&thread->held, (int)(worker - thread->scheduler->workers), RELEASE);
    list_thread(thread, NULL);
}

struct worker *unassign_worker(struct pool_thread *thread)
{
    struct worker *worker = &thread->scheduler->workers[pool_thread_held(thread)];
    atomic_set(&thread->held, NO_WORKER, RELAXED);
    atomic_set(&worker->thread, NULL, RELAXED);
    return worker;
}

bool assign_idle_worker(struct pool_thread *thread, unsigned searchers, int near)
{
    struct scheduler *scheduler = thread->scheduler;
    if (pin_is_listed(thread))
        near = atomic_get(&thread->pin, RELAXED);
    struct worker *worker = near == NO_WORKER ? NULL : &scheduler->workers[near];
    if (worker)
        (void)rest_part(worker_thread(worker));
    if (!worker || !worker->is_listed) {
        /* A worker that has just been made inactive is not listed as it is parted. */
        while (list_is_empty(&scheduler->idle.workers)) {
            if (!rest_part_any(scheduler))
                return false;
        }
        worker = CONTAINER_OF(scheduler->idle.workers.first, struct worker, link);
    }
    unlist_worker(scheduler, worker, searchers);
    assign_worker(thread, worker);
    return true;
}

void rest_set_bit(struct pool_thread *thread, bool is_resting)
{
    int worker = pool_thread_held(thread);
    ATOMIC(uint64_t) *bits = &thread->scheduler->idle.resting[worker / 64];
    if (is_resting)
        (void)atomic_or(bits, UINT64_C(1) << worker % 64, SEQ_CST);
    else
        (void)atomic_and(bits, ~(UINT64_C(1) << worker % 64), SEQ_CST);
}

/* It counts down, round the ring. Steal orders count up, so the thread that is woken looks at its
 * waker first, and not last. */
struct pool_thread *rest_find(struct scheduler *scheduler, int skipped)
{
    int words = (scheduler_active(scheduler) + 63) / 64, start = MAXIMUM(skipped, 0);
    uint64_t up_to_start = UINT64_MAX >> (63 - start % 64);
    for (int step = 0; step <= words; step++) {
        int word = (start / 64 + words - step) % words;
        uint64_t bits = atomic_get(&scheduler->idle.resting[word], SEQ_CST);
        bits &= step == 0 ? up_to_start : step == words ? ~up_to_start : UINT64_MAX;
        for (int bit; bits; bits ^= UINT64_C(1) << bit) {
            int worker = 64 * word + (bit = 63 - __builtin_clzll(bits));
            struct pool_thread *thread = worker_thread(&scheduler->workers[worker]);
            if (worker != skipped && pool_thread_is_resting(thread))
                return thread;
        }
    }
    return NULL;
}

bool rest_part(struct pool_thread *thread)
{
    if (!pool_thread_is_resting(thread) || !rest_end(thread, REST_NONE))
        return false;
    rest_set_bit(thread, false);
    list_worker(thread->scheduler, unassign_worker(thread), IDLE_SLEEPING);
    list_parked_thread(thread);
    return true;
}

bool rest_part_any(struct scheduler *scheduler)
{
    struct pool_thread *thread;
    while ((thread = rest_find(scheduler, NO_WORKER)) && !rest_part(thread))
        continue;
    return thread != NULL;
}
