/* window.c: the submitter's naps. */
#include "pending/window.h"

#include "pool/pool.h"

NOINLINE void window_wait(weir_group *group)
{
    weir_pool *pool = group->options.pool;
    size_t usual = WINDOW_FOR_EACH_WORKER * (size_t)pool->scheduler.worker_count;
    size_t unfinished = atomic_get(&group->wait_group.count, RELAXED);
    bool is_draining = true;
    for (size_t enough = usual; is_draining && unfinished > enough; enough = usual / 2) {
        size_t before = unfinished;
        struct waiter waiter;
        waiter_init_cancellable(&waiter, WAIT_BACKLOG, group);
        int outcome = waiter_park(&waiter, deadline_after(WINDOW_NAP));
        unfinished = atomic_get(&group->wait_group.count, RELAXED);
        is_draining = outcome == -ETIMEDOUT && unfinished < before;
    }
    atomic_set(&group->window, is_draining ? usual : 2 * unfinished, RELAXED);
}
