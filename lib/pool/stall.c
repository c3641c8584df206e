/* stall.c: judges a stall from the pool's counters, whenever someone who is held back asks. */
#include "pool/stall.h"

#include "pool/pool.h"
#include "workers/steal.h"

#define STALL_DOUBLING_TIME WEIR_MS(80)
enum { STALL_CAPACITIES_A_SECOND = 6, STALL_LEAST_CAPACITY = 1024, STALL_MOST_DOUBLINGS = 40 };

static uint64_t pool_completed(weir_pool *pool)
{
    uint64_t completed = 0;
    for (int index = 0; index < pool->scheduler.worker_count; index++)
        completed += counters_completed(&pool->scheduler.workers[index].counters);
    return completed;
}

/* A thread may be running the program's code with a worker, or without one. */
static bool pool_is_at_rest(weir_pool *pool)
{
    struct scheduler *scheduler = &pool->scheduler;
    const struct pool_thread *self = pool_current_thread(pool);
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older) {
        struct executor *executor = &thread->executor;
        if (thread != self && atomic_get(&executor->turn.function, RELAXED) &&
            safepoint_is_entered(&executor->safepoint))
            return false;
        /* It has been given something to run, and may be waiting for a CPU. */
        if (sleeper_expects_mail(&thread->sleeper) ||
            atomic_get(&thread->has_job_in_hand, RELAXED) ||
            atomic_get(&executor->thread->woken, RELAXED))
            return false;
    }
    return !scheduler_has_task_above(scheduler, WEIR_LOW - 1);
}

static ptrdiff_t pool_count_waits(weir_pool *pool, unsigned outlook)
{
    size_t count = atomic_get(&pool->stall_detector.outside_waits.by_outlook[outlook], RELAXED);
    for (struct pool_thread *thread = scheduler_newest_thread(&pool->scheduler); thread;
         thread = thread->older)
        count += atomic_get(&thread->executor.waits.by_outlook[outlook], RELAXED);
    return (ptrdiff_t)count;
}

/* For a pool at rest. */
static enum stall_degree pool_judge_waits(weir_pool *pool)
{
    /* A blocking call goes on by itself, unless it is waiting through weir. */
    ptrdiff_t calls =
        atomic_get(&pool->blocking.running, RELAXED) - atomic_get(&pool->blocking.waiting, RELAXED);
    calls -= calls > 0 && current_thread && current_thread->runs_blocking_calls;
    ptrdiff_t holding_timed = pool_count_waits(pool, OUTLOOK_TIMED | OUTLOOK_HOLDS_LOCK);
    ptrdiff_t timed = pool_count_waits(pool, OUTLOOK_TIMED) + holding_timed + calls;
    if (timed <= 0)
        return STALL_CERTAIN;
    /* Those that wait without end may be queuing for a lock whose holder is merely slow. */
    if (holding_timed > 0 || pool_count_waits(pool, OUTLOOK_FOLLOWS | OUTLOOK_HOLDS_LOCK) > 0)
        return STALL_POSSIBLE;
    ptrdiff_t endless = pool_count_waits(pool, OUTLOOK_ENDLESS) +
                        pool_count_waits(pool, OUTLOOK_ENDLESS | OUTLOOK_HOLDS_LOCK);
    return endless >= timed ? STALL_LIKELY : STALL_POSSIBLE;
}

static void stall_detector_look(struct stall_detector *detector, weir_pool *pool, weir_time now)
{
    uint64_t completed = pool_completed(pool);
    /* This moves whenever a task's end could let the others go on. */
    uint64_t progress = completed - atomic_get(&detector->passers_by, RELAXED);
    bool has_moved = progress != detector->progress || !detector->looked_at;
    struct stall *stall = &detector->last;
    stall->degree = has_moved || !pool_is_at_rest(pool) ? STALL_NONE : pool_judge_waits(pool);
    /* With no heartbeat to have started them, tasks that end are the pool's real work. */
    if (stall->degree == STALL_CERTAIN && completed != detector->completed)
        stall->degree = STALL_NONE;
    detector->completed = completed;
    if (has_moved) {
        stall->duration = 0;
        detector->counted_to = now;
    } else if (stall->degree >= STALL_LIKELY) {
        /* Starting the tasks that were let in keeps the pool busy, and that time counts too. But a
         * long computation must not turn a short stall into a long one. */
        weir_time most = MAXIMUM(stall->duration / 2, 2 * STALL_CHECK_PERIOD);
        stall->duration += MINIMUM(now - detector->counted_to, most);
        detector->counted_to = now;
    }
    detector->progress = progress;
    detector->looked_at = now;
}

struct stall pool_stall(weir_pool *pool)
{
    struct stall_detector *detector = &pool->stall_detector;
    lock_acquire(&detector->lock);
    weir_time now = clock_now();
    /* Thousands may ask at once. */
    if (now - detector->looked_at >= STALL_CHECK_PERIOD / 2)
        stall_detector_look(detector, pool, now);
    struct stall stall = detector->last;
    lock_release(&detector->lock);
    return stall;
}

/* It doubles at first, so that a short stall costs little and a real one soon ends. Later it grows
 * in step with time, so that a mistake cannot use up memory within seconds. */
size_t stall_allowance(const weir_pool *pool, weir_time duration)
{
    int64_t doublings = MINIMUM(duration / STALL_DOUBLING_TIME + 1, STALL_MOST_DOUBLINGS);
    double seconds = (double)duration / (double)WEIR_SECONDS(1);
    size_t capacity = MAXIMUM(pool->options.capacity, (size_t)STALL_LEAST_CAPACITY);
    double steady = STALL_CAPACITIES_A_SECOND * seconds * (double)capacity;
    double allowance = MINIMUM((double)(INT64_C(1) << doublings), steady);
    return (size_t)MINIMUM(allowance, (double)INT32_MAX);
}
