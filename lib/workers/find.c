/* find.c: a thread prefers what is urgent, then what is warm. Every so often it takes a job from
 * one source after another, whatever else is waiting, so that none starves. */
#include "workers/find.h"

#include "workers/carry.h"
#include "workers/roll.h"
#include "workers/steal.h"

enum { FAIRNESS_INTERVAL = 61, BATCH_MOST = 64 };

/* Taking old work early costs the stacks and cache that depth-first order saves. */
#define FAIRNESS_STEAL_PERIOD WEIR_MS(1)

static bool take_from_injector(struct pool_thread *self, int priority, struct find *find)
{
    struct injector *injector = &self->scheduler->injectors[priority];
    /* A take that loses a race has written to its batch all the same. */
    struct work *work;
    return !injector_is_empty(injector) && injector_take(injector, &work, 1) > 0 &&
           (find->work = work);
}

static NOINLINE struct work *take_batch(struct pool_thread *self)
{
    struct injector *injector = &self->scheduler->injectors[INJECTOR_NORMAL];
    struct work *batch[BATCH_MOST];
    size_t count = injector_take(injector, batch, BATCH_MOST);
    if (count == 0)
        return NULL;
    for (size_t i = 1; i < count; i++) {
        PREFETCH(batch[i]);
        PREFETCH((char *)batch[i] + BLOCK_SIZE / 2);
        if (!deque_push(&self->worker->intake, batch[i]))
            injector_push(injector, batch[i]);
    }
    /* They were out of sight for a moment. */
    if (count > 1)
        worker_announce_tasks(self->worker, &self->scheduler->idle);
    return batch[0];
}

static bool take_submitted(struct pool_thread *self, struct find *find)
{
    find->work = deque_shift(&self->worker->intake);
    if (!find->work && !injector_is_empty(&self->scheduler->injectors[INJECTOR_NORMAL]))
        find->work = take_batch(self);
    return find->work != NULL;
}

/* The task that a joiner waits for comes first, since only that one can run in its place. */
static bool take_spawned(struct pool_thread *self, struct find *find)
{
    struct deque *deque = &self->worker->tasks;
    struct fiber *joiner = find_sole_joiner(self);
    if (joiner && joiner->waiter->reason == WAIT_TASK) {
        bool has_hidden = false;
        if (deque_take(deque, joiner->waiter->awaited, &has_hidden))
            find->work = (struct work *)joiner->waiter->awaited;
        if (has_hidden)
            worker_announce_tasks(self->worker, &self->scheduler->idle);
    }
    return find->work || (find->work = deque_pop(deque));
}

static bool take_waiter(struct waiter_queue *queue, struct find *find)
{
    return (find->ready = waiter_queue_take(queue)) != NULL;
}

static bool take_mail(struct pool_thread *self, struct find *find)
{
    return find->must_stay = self->may_start && (find->work = sleeper_take_mail(&self->sleeper));
}

static bool take_fairness_steal(struct pool_thread *self, struct find *find)
{
    struct worker *worker = self->worker;
    weir_time now = clock_rough();
    if (!rough_elapsed(worker->last_fairness_steal, now, FAIRNESS_STEAL_PERIOD))
        return false;
    worker->last_fairness_steal = now;
    switch (worker->fairness_steals++ % 3) {
    case 0:
        steal_move_on(self);
        return (find->work = deque_shift(&worker->tasks)) != NULL;
    case 1:
        return steal_task(self, find);
    default:
        return steal_fork(self, find);
    }
}

/* The lowest priority of new work that the thread may take, which is above all if it may take none.
 */
static ALWAYS_INLINE int lowest_priority(struct pool_thread *self)
{
    struct worker *worker = self->worker;
    if (UNLIKELY(!worker || !self->may_start || !carry_worker_is_active(self)))
        return WEIR_HIGH + 1;
    /* A thread that was chosen for being free stays so until its job has come. */
    if (UNLIKELY(sleeper_expects_mail(&self->sleeper)) && pool_thread_suspended(self) == 0)
        return WEIR_HIGH + 1;
    return LIKELY(worker->loan_count == 0) ? WEIR_LOW
                                           : worker->loans[worker->loan_count - 1].priority + 1;
}

enum source { READY, YIELDED, MAIL, OWN, SUBMITTED, LOW, FAIRNESS_STEAL, SOURCE_COUNT };

static bool take_from(struct pool_thread *self, enum source source, struct find *find)
{
    if (source == READY || source == YIELDED)
        return take_waiter(
            source == READY ? &self->executor.thread->ready : &self->executor.yielded, find);
    if (source == MAIL)
        return take_mail(self, find);
    if (lowest_priority(self) > WEIR_LOW)
        return false;
    if (source == OWN)
        return take_spawned(self, find);
    if (source == SUBMITTED)
        return take_submitted(self, find);
    if (source == LOW)
        return take_from_injector(self, INJECTOR_LOW, find);
    return take_fairness_steal(self, find);
}

static bool take_new(struct pool_thread *self, int lowest, struct find *find)
{
    if (UNLIKELY(take_mail(self, find)))
        return true;
    return lowest <= WEIR_NORMAL &&
           (take_spawned(self, find) || take_submitted(self, find) ||
            (lowest == WEIR_LOW && steal_fork(self, find)) || steal_task(self, find) ||
            (lowest == WEIR_LOW && take_from_injector(self, INJECTOR_LOW, find)));
}

static bool take_preferred(struct pool_thread *self, struct find *find)
{
    struct executor *executor = &self->executor;
    int lowest = lowest_priority(self);
    if (lowest <= WEIR_HIGH && take_from_injector(self, INJECTOR_HIGH, find))
        return true;
    if (UNLIKELY(roll_has_places(&self->scheduler->roll)) && roll_answer(self, find))
        return true;
    if (take_waiter(&executor->thread->ready, find))
        return true;
    /* Yielded fibers alternate with new work, or every queued task would soon hold a stack. */
    if (!(executor->yielded_is_next && executor->yielded.first) && take_new(self, lowest, find))
        return executor->yielded_is_next = true;
    executor->yielded_is_next = false;
    return take_waiter(&executor->yielded, find);
}

/* A successor skips the deque if it is what the thread would take from there at once. */
static bool take_successor(struct pool_thread *self, struct find *find)
{
    struct executor *executor = &self->executor;
    struct work *work = self->successor;
    self->successor = NULL;
    if (executor->picks_to_fairness == 0 || lowest_priority(self) > WEIR_LOW ||
        executor->thread->ready.first || executor->yielded.first ||
        sleeper_expects_mail(&self->sleeper) ||
        !injector_is_empty(&self->scheduler->injectors[INJECTOR_HIGH])) {
        scheduler_enqueue(self->scheduler, work, WEIR_NORMAL);
        return false;
    }
    executor->picks_to_fairness--;
    find->work = work;
    return true;
}

bool find_job(struct pool_thread *self, struct find *find)
{
    struct executor *executor = &self->executor;
    executor_attend(executor);
    if (self->successor && take_successor(self, find))
        return true;
    if (UNLIKELY(executor->picks_to_fairness == 0)) {
        executor->picks_to_fairness = FAIRNESS_INTERVAL;
        if (take_from(self, self->fairness_picks++ % SOURCE_COUNT, find))
            return true;
    }
    bool found = take_preferred(self, find);
    executor->picks_to_fairness -= found;
    return found;
}
