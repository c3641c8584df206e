/* find.c: the order in which a worker looks for its next job.
 *
 * It prefers what is urgent, then what is warm. Every so often it takes a turn from one source
 * after another, whatever else is waiting, so that none starves. */
#include "pool/pool.h"
#include "wait/token.h"

enum { FAIRNESS_INTERVAL = 61, BATCH_MOST = 64 };

/* A batch grows only while a whole one takes less than this, so none hoards slow tasks. */
#define BATCH_TIME WEIR_US(50)
#define STREAM_PERIOD WEIR_US(4)
/* Taking old work early costs the stacks and cache that depth-first order saves. */
#define FAIRNESS_STEAL_PERIOD WEIR_MS(1)

static bool take_from_injector(struct worker *worker, int priority, struct find *find)
{
    struct injector *injector = &worker->pool->injectors[priority];
    return !injector_is_empty(injector) && injector_take(injector, &find->work, 1) > 0;
}

/* Returns how many to take at most. */
static size_t worker_pace_batch(struct worker *worker)
{
    size_t last_size = worker->last_batch_size;
    /* Close behind a producer, each look takes the cache lines that it is about to write. */
    if (last_size > 1 && last_size < BATCH_MOST && worker_may_spin(worker))
        spin_out(worker->last_batch, STREAM_PERIOD);
    weir_time before = worker->last_batch;
    worker->last_batch = clock_rough();
    if (rough_elapsed(before, worker->last_batch, BATCH_TIME))
        return 1;
    return MINIMUM(4 * last_size + 1, (size_t)BATCH_MOST);
}

static NOINLINE struct work *take_batch(struct worker *worker)
{
    weir_pool *pool = worker->pool;
    struct work *batch[BATCH_MOST];
    size_t count =
        injector_take(&pool->injectors[INJECTOR_NORMAL], batch, worker_pace_batch(worker));
    worker->last_batch_size = count;
    if (count == 0)
        return NULL;
    for (size_t i = 1; i < count; i++) {
        PREFETCH(batch[i]);
        PREFETCH((char *)batch[i] + BLOCK_SIZE / 2);
        if (!deque_push(&worker->intake, batch[i]))
            injector_push(&pool->injectors[INJECTOR_NORMAL], batch[i]);
    }
    /* They were out of sight for a moment. */
    if (count > 1)
        pool_announce(pool);
    return batch[0];
}

static bool take_submitted(struct worker *worker, struct find *find)
{
    find->work = deque_shift(&worker->intake);
    if (!find->work && !injector_is_empty(&worker->pool->injectors[INJECTOR_NORMAL]))
        find->work = take_batch(worker);
    return find->work != NULL;
}

static bool take_waiter(struct waiter_queue *queue, struct find *find)
{
    return (find->ready = waiter_queue_take(queue)) != NULL;
}

static bool fairness_steal_is_due(struct worker *worker)
{
    weir_time now = clock_rough();
    if (!rough_elapsed(worker->last_fairness_steal, now, FAIRNESS_STEAL_PERIOD))
        return false;
    worker->last_fairness_steal = now;
    return true;
}

static bool take_fairness_steal(struct worker *worker, struct find *find)
{
    switch (worker->fairness_steals++ % 3) {
    case 0:
        return (find->work = deque_shift(&worker->tasks)) != NULL;
    case 1:
        return worker_steal_task(worker, find);
    default:
        return worker_steal_fork(worker, find);
    }
}

enum source { READY, YIELDED, OWN, SUBMITTED, LOW, FAIRNESS_STEAL, SOURCE_COUNT };

static bool take_from(struct worker *worker, enum source source, struct find *find)
{
    if (source == READY || source == YIELDED)
        return take_waiter(source == READY ? &worker->thread->ready : &worker->executor.yielded,
                           find);
    if (!worker->may_start)
        return false;
    if (source == OWN)
        return (find->work = deque_pop(&worker->tasks)) != NULL;
    if (source == SUBMITTED)
        return take_submitted(worker, find);
    if (source == LOW)
        return take_from_injector(worker, INJECTOR_LOW, find);
    return fairness_steal_is_due(worker) && take_fairness_steal(worker, find);
}

static bool take_new(struct worker *worker, struct find *find)
{
    return (find->work = deque_pop(&worker->tasks)) || take_submitted(worker, find) ||
           worker_steal_fork(worker, find) || worker_steal_task(worker, find) ||
           take_from_injector(worker, INJECTOR_LOW, find);
}

static bool take_preferred(struct worker *worker, struct find *find)
{
    if ((worker->may_start && take_from_injector(worker, INJECTOR_HIGH, find)) ||
        take_waiter(&worker->thread->ready, find))
        return true;
    /* Yielded fibers alternate with new work, or every queued task would soon hold a stack. */
    if (!(worker->executor.yielded_is_next && worker->executor.yielded.first) &&
        worker->may_start && take_new(worker, find))
        return worker->executor.yielded_is_next = true;
    worker->executor.yielded_is_next = false;
    return take_waiter(&worker->executor.yielded, find);
}

bool worker_find(struct worker *worker, struct find *find)
{
    executor_attend(&worker->executor);
    if (UNLIKELY(worker->executor.picks_to_fairness == 0)) {
        worker->executor.picks_to_fairness = FAIRNESS_INTERVAL;
        if (take_from(worker, worker->fairness_picks++ % SOURCE_COUNT, find))
            return true;
    }
    bool found = take_preferred(worker, find);
    worker->executor.picks_to_fairness -= found;
    return found;
}

void work_enqueue(weir_pool *pool, struct work *work, weir_priority priority)
{
    struct worker *worker = priority == WEIR_NORMAL ? pool_current_worker(pool) : NULL;
    if (!worker || UNLIKELY(!deque_push(&worker->tasks, work)))
        injector_push(&pool->injectors[INJECTOR_NORMAL + priority], work);
    pool_announce(pool);
}
