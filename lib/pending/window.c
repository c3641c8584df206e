/* window.c: the submitter's naps. */
#include "pending/window.h"

#include "pool/pool.h"
#include "workers/queues.h"

/* Returns how many members ended meanwhile, or 0 if the nap was cut short. */
static size_t window_nap(weir_group *group, size_t *unfinished, weir_time nap)
{
    size_t before = *unfinished;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_BACKLOG, group);
    /* It wakes on one worker's CPU, and the next to end a task would be another. If that one gave
     * up its worker, its CPU would idle until the kernel next balanced them. */
    waiter.gives_way = true;
    int outcome = waiter_park(&waiter, deadline_after(nap));
    *unfinished = atomic_get(&group->wait_group.count, RELAXED);
    return outcome == -ETIMEDOUT && *unfinished < before ? before - *unfinished : 0;
}

NOINLINE void window_wait(weir_group *group)
{
    struct scheduler *scheduler = &group->options.pool->scheduler;
    size_t usual = WINDOW_FOR_EACH_WORKER * (size_t)scheduler->worker_count;
    size_t unfinished = atomic_get(&group->wait_group.count, RELAXED), ended;
    weir_time nap = SUBMITTER_NAP;
    for (size_t enough = usual; unfinished > enough; enough = usual / 2) {
        if (!scheduler_has_work(scheduler) || !(ended = window_nap(group, &unfinished, nap))) {
            atomic_set(&group->window, 2 * unfinished, RELAXED);
            return;
        }
        /* Each wake-up takes a CPU from a worker, so the next nap aims at the end of the wait. */
        weir_time left = nap * ((weir_time)unfinished - (weir_time)(usual / 2)) / (weir_time)ended;
        nap = MAXIMUM(SUBMITTER_NAP, MINIMUM(left, MONITOR_PERIOD));
    }
    atomic_set(&group->window, usual, RELAXED);
}
