/* scheduler_setup.c: see scheduler_setup.h. */
#include "pool/scheduler_setup.h"

#include "base/trace.h"
#include "forkjoin/external.h"
#include "hardware/placement.h"
#include "helpers/board.h"
#include "helpers/roll.h"
#include "monitor/monitor.h"
#include "platform/barrier.h"
#include "platform/memory.h"
#include "search/run.h"
#include "workers/queues.h"
#include "workers/sharing.h"
#include "workers/threads.h"

static void scheduler_configure_threads(struct scheduler *scheduler)
{
    const weir_pool_options *options = scheduler->options;
    struct threads *threads = &scheduler->threads;
    bool has_hooks = options->on_start || options->on_stop;
    int spares = options->spare_threads;
    /* Such a program may keep something for each number below the worker count, and no more. */
    if (spares == 0)
        spares = has_hooks ? WEIR_NONE : WEIR_UNBOUNDED;
    scheduler->spare_threads = MAXIMUM(spares, 0);
    scheduler->joins_in_place = FAULT_POINT(in_place, options->spare_threads != WEIR_UNBOUNDED);
    /* An outside thread has not run the hooks, and has a signal mask of its own. */
    scheduler->takes_guests = !FAULT_POINT(hooks, has_hooks) && !options->block_signals;
    scheduler->has_chosen_workers = placement_has_chosen_workers(scheduler->placement);
    scheduler->prober.placement = scheduler->placement;
    scheduler->prober.pool_name = options->name;
    threads->run_thread = run_thread;
    threads->run_on_fiber = run_on_fiber;
    threads->creators_priority = os_thread_priority();
    atomic_set(&threads->bound,
               scheduler_shares_all(scheduler) ? scheduler->spare_threads : FIRST_SPARE_BOUND,
               RELAXED);
    atomic_set(&threads->reached_ceiling, CEILING_COUNT, RELAXED);
}

static void scheduler_configure(struct scheduler *scheduler)
{
    static ATOMIC(uint64_t) schedulers_made;
    int cpus = scheduler->cpus = placement_cpus(scheduler->placement);
    int workers = scheduler->worker_count = placement_workers(scheduler->placement);
    scheduler->most_spinners = cpus == 1 ? 0 : (unsigned)MAXIMUM(MINIMUM(workers, cpus) / 2, 1);
    scheduler->float_mode = float_mode_get();
    scheduler_configure_threads(scheduler);
    atomic_set(&scheduler->idle.line_priority, NOT_IN_LINE, RELAXED);
    atomic_set(&scheduler->active, workers, RELAXED);
    scheduler->identity = atomic_add(&schedulers_made, 1, RELAXED) + 1;
    scheduler->registry.urgent = &scheduler->urgent;
}

static bool scheduler_allocate(struct scheduler *scheduler)
{
    size_t count = (size_t)scheduler->worker_count;
    size_t entries = count * sizeof(ATOMIC(struct pool_thread *)), lines = entries / CACHE_SPAN + 1;
    scheduler->workers = allocate_lines(count * sizeof *scheduler->workers);
    scheduler->sharing = allocate_lines(sizeof *scheduler->sharing + lines * CACHE_SPAN);
    scheduler->boards = allocate_lines(BOARD_COUNT * sizeof *scheduler->boards);
    scheduler->roll = allocate_lines(sizeof *scheduler->roll);
    bool has_all = scheduler->workers && scheduler->sharing && scheduler->boards && scheduler->roll;
    for (size_t index = 0; has_all && index < count; index++)
        scheduler->workers[index].index = (int)index;
    for (unsigned number = FIRST_INJECTOR_NUMBER; has_all && number < queues_end(scheduler);
         number++) {
        bool is_main = number == FIRST_INJECTOR_NUMBER + INJECTOR_NORMAL;
        has_all = deque_init(queues_at(scheduler, number), is_main ? INJECTOR_CELLS : DEQUE_CELLS,
                             number);
    }
    return has_all && threads_prepare(scheduler);
}

COLD int scheduler_start(struct scheduler *scheduler)
{
    scheduler_configure(scheduler);
    if (!scheduler_allocate(scheduler))
        return -ENOMEM;
    barrier_prepare();
    trace_prepare();
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct worker *worker = &scheduler->workers[index];
        worker->steal_order = placement_steal_order(scheduler->placement, index);
        counters_start(&worker->counters);
        trace_worker_starts(scheduler->options->name, index, &worker->counters);
    }
    int status = monitor_start(scheduler);
    return status ? status : threads_start_first(scheduler);
}

void scheduler_stop(struct scheduler *scheduler)
{
    atomic_set(&scheduler->is_stopping, true, SEQ_CST);
    monitor_join(scheduler);
    threads_join_all(scheduler);
}

void scheduler_destroy(struct scheduler *scheduler, void (*end)(struct activity *activity))
{
    for (int index = 0; scheduler->workers && index < scheduler->worker_count; index++)
        trace_worker_stops(&scheduler->workers[index].counters);
    threads_destroy(scheduler);
    monitor_destroy(scheduler);
    externals_destroy(&scheduler->externals, end);
    for (unsigned number = FIRST_INJECTOR_NUMBER;
         scheduler->workers && number < queues_end(scheduler); number++)
        free(queues_at(scheduler, number)->cells);
    boards_destroy(scheduler->boards);
    if (scheduler->roll)
        board_destroy(&scheduler->roll->board);
    free(scheduler->boards);
    free(scheduler->roll);
    free(scheduler->sharing);
    free(scheduler->workers);
}
