/* find.c: a thread prefers what is urgent, then what is warm. Every so often it takes a job from
 * one source after another, whatever else is waiting, so that none starves. */
#include "search/find.h"

#include "helpers/roll.h"
#include "queue/urgency.h"
#include "search/dispatch.h"
#include "search/steal.h"
#include "workers/carry.h"
#include "workers/crowding.h"
#include "workers/queues.h"

static bool take_from_injector(struct pool_thread *self, enum injector_kind kind, struct find *find)
{
    return (find->work = scheduler_take_injected(self->scheduler, kind)) != NULL;
}

static NOINLINE struct work *take_batch(struct pool_thread *self)
{
    struct deque *injector = &self->scheduler->injectors[INJECTOR_NORMAL];
    struct work *batch[BATCH_MOST];
    size_t count = injector_take(injector, batch, BATCH_MOST);
    if (count == 0)
        return NULL;
    for (size_t i = 1; i < count; i++) {
        PREFETCH_TO_WRITE(batch[i]);
        PREFETCH((char *)batch[i] + BLOCK_SIZE / 2);
        if (!deque_push(&self->worker->intake, batch[i]))
            injector_push(injector, batch[i]);
    }
    /* They were out of sight for a moment. */
    if (count > 1)
        worker_announce_tasks(self->worker, self->scheduler);
    return batch[0];
}

static bool take_submitted(struct pool_thread *self, struct find *find)
{
    find->work = deque_shift(&self->worker->intake);
    if (!find->work && !deque_is_empty(&self->scheduler->injectors[INJECTOR_NORMAL]))
        find->work = take_batch(self);
    return find->work != NULL;
}

static bool take_ordered(struct pool_thread *self, struct find *find)
{
    return UNLIKELY(deque_has_ordered(&self->scheduler->injectors[INJECTOR_NORMAL])) &&
           (find->work = crowding_take(self->scheduler, INJECTOR_NORMAL));
}

static bool take_spawned(struct pool_thread *self, struct find *find)
{
    return (find->work = worker_pop(self->worker, self->scheduler)) != NULL;
}

/* A task may wait for those on its deque in ways that weir cannot tell, as at a channel. So they go
 * before the depth order if they are deeper. */
static bool take_spawned_or_ordered(struct pool_thread *self, struct find *find)
{
    struct deque *injector = &self->scheduler->injectors[INJECTOR_NORMAL];
    if (take_spawned(self, find)) {
        if (LIKELY(!deque_has_ordered(injector)) ||
            find->work->depth > atomic_get(&injector->deepest, RELAXED))
            return true;
        crowding_push(injector, find->work);
        find->work = NULL;
    }
    return take_ordered(self, find);
}

static bool take_waiter(struct waiter_queue *queue, struct find *find)
{
    return (find->ready = waiter_queue_take(queue)) != NULL;
}

static bool take_mail(struct pool_thread *self, struct find *find)
{
    return find->must_stay = self->may_start && (find->work = mail_take(self));
}

static bool fairness_is_due(struct pool_thread *self, weir_time *last, weir_time period)
{
    weir_time now = clock_rough(), buried = deque_has_overflow(&self->worker->tasks)
                                                ? DEQUE_CELLS
                                                : deque_size(&self->worker->tasks) - 1;
    bool is_due =
        rough_elapsed(*last, now, period + MAXIMUM(buried, 0) * FAIRNESS_PERIOD_FOR_EACH_TASK);
    if (is_due)
        *last = now;
    return is_due;
}

static bool take_fairness_submitted(struct pool_thread *self, struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    if (!fairness_is_due(self, &self->worker->last_fairness_intake,
                         crowding_early_period(scheduler)))
        return false;
    if (!take_ordered(self, find) && take_submitted(self, find))
        crowding_mark_early(scheduler, find->work);
    return find->work != NULL;
}

static bool take_fairness_steal(struct pool_thread *self, struct find *find)
{
    struct worker *worker = self->worker;
    if (!fairness_is_due(self, &worker->last_fairness_steal,
                         MAXIMUM(crowding_period(self->scheduler), TIME_SLICE)))
        return false;
    switch (worker->fairness_steals++ % 3) {
    case 0:
        steal_move_on(self);
        return (find->work = worker_take_spilled(worker)) ||
               (find->work = deque_shift(&worker->tasks));
    case 1:
        return steal_job(self, STEAL_TASK, find);
    default:
        return steal_job(self, STEAL_FORK, find);
    }
}

static ALWAYS_INLINE bool may_take_new_work(struct pool_thread *self)
{
    /* A thread that was chosen for being free stays so until its job has come. */
    return LIKELY(self->worker && self->may_start && carry_worker_is_active(self)) &&
           (LIKELY(!pool_thread_expects_mail(self)) || pool_thread_suspended(self) > 0);
}

enum source { READY, YIELDED, MAIL, OWN, SUBMITTED, JOINED, LOW, FAIRNESS_STEAL, SOURCE_COUNT };

static bool take_from(struct pool_thread *self, enum source source, struct find *find)
{
    if (source == READY || source == YIELDED)
        return take_waiter(
            source == READY ? &self->executor.thread->ready : &self->executor.yielded, find);
    if (source == MAIL)
        return take_mail(self, find);
    if (!may_take_new_work(self))
        return false;
    if (source == OWN)
        return take_spawned(self, find);
    if (source == SUBMITTED)
        return take_fairness_submitted(self, find);
    if (source == JOINED || source == LOW)
        return take_from_injector(self, source == LOW ? INJECTOR_LOW : INJECTOR_JOINED, find);
    return take_fairness_steal(self, find);
}

static bool take_urgent(struct pool_thread *self, unsigned kinds, enum injector_kind least,
                        struct find *find)
{
    for (enum injector_kind kind = INJECTOR_CANCELLED; kinds & URGENT_TASKS && kind >= least;
         kind--) {
        if (take_from_injector(self, kind, find))
            return true;
    }
    return kinds & URGENT_FORKS && steal_urgent_fork(self, find);
}

/* Clears the bits of the kinds that it has looked through in vain. */
static NOINLINE bool find_urgent(struct pool_thread *self, enum injector_kind least,
                                 struct find *find)
{
    ATOMIC(unsigned) *urgent = &self->scheduler->urgent;
    unsigned kinds = atomic_get(urgent, RELAXED);
    if (least > INJECTOR_HIGH)
        kinds &= ~(unsigned)URGENT_FORKS;
    if (take_urgent(self, kinds, least, find))
        return true;
    if (least > INJECTOR_JOINED)
        kinds &= URGENT_FORKS;
    /* A whole pool may come here at once. Whoever has cleared a bit looks again for the others. */
    if (!(kinds &= atomic_get(urgent, RELAXED)))
        return false;
    (void)atomic_and(urgent, ~kinds, SEQ_CST);
    atomic_fence(); /* pairs with urgency_note() */
    if (!take_urgent(self, kinds, least, find))
        return false;
    (void)atomic_or(urgent, kinds, SEQ_CST);
    return true;
}

static bool take_ordinary(struct pool_thread *self, struct find *find)
{
    return take_spawned_or_ordered(self, find) || take_submitted(self, find) ||
           steal_job(self, STEAL_FORK | STEAL_TASK, find) ||
           take_from_injector(self, INJECTOR_LOW, find);
}

/* For a thread that has no worker, and is in line for one. */
static COLD bool take_overtaking(struct pool_thread *self, struct find *find)
{
    enum injector_kind least = injector_above(self->overtaken);
    if (!atomic_get(&self->is_in_line, RELAXED) || !pool_thread_is_free(self))
        return self->overtakes = false;
    if (take_from_injector(self, INJECTOR_CANCELLED, find))
        return find->must_stay = true;
    self->overtakes = find_urgent(self, MAXIMUM(least, INJECTOR_JOINED), find) ||
                      (least == INJECTOR_NORMAL &&
                       (take_from_injector(self, least, find) || steal_any_task(self, find)));
    /* Urgency gives work that shares no more threads than it has otherwise. */
    find->must_stay = self->overtakes && (self->executor.shares_all ||
                                          !FAULT_POINT(overtaker, find_shares_thread(find)));
    return self->overtakes;
}

/* Yielded fibers alternate with new work, or every queued task would soon hold a stack. */
static ALWAYS_INLINE bool take_new_or_yielded(struct pool_thread *self, bool takes_new,
                                              struct find *find)
{
    struct executor *executor = &self->executor;
    if (!(executor->yielded_is_next && executor->yielded.first) &&
        (UNLIKELY(take_mail(self, find)) || (takes_new && take_ordinary(self, find))))
        return executor->yielded_is_next = true;
    executor->yielded_is_next = false;
    return take_waiter(&executor->yielded, find);
}

static bool take_preferred(struct pool_thread *self, struct find *find)
{
    bool is_for_line = carry_line_is_next(self),
         takes_new = !is_for_line && may_take_new_work(self);
    if (UNLIKELY(atomic_get(&self->scheduler->urgent, RELAXED)) && takes_new &&
        find_urgent(self, INJECTOR_JOINED, find))
        return true;
    if (UNLIKELY(roll_is_open(self->scheduler->roll)) && roll_answer(self, find))
        return true;
    /* Partners keep each other ready, so their mail goes first. */
    if ((UNLIKELY(executor_has_partners(&self->executor)) && take_mail(self, find)) ||
        take_waiter(&self->executor.thread->ready, find) ||
        take_new_or_yielded(self, takes_new, find))
        return true;
    if (UNLIKELY(self->overtakes))
        return take_overtaking(self, find);
    return find->is_for_line = is_for_line;
}

/* A successor skips the deque if it is what the thread would take from there at once. */
static bool take_successor(struct pool_thread *self, struct find *find)
{
    struct executor *executor = &self->executor;
    struct work *work = self->successor;
    if (UNLIKELY(!self->worker)) {
        scheduler_enqueue_successor(self, NULL);
        return false;
    }
    self->successor = NULL;
    if (executor->picks_to_fairness == 0 || !may_take_new_work(self) ||
        executor->thread->ready.first || executor->yielded.first ||
        pool_thread_expects_mail(self) || atomic_get(&self->scheduler->urgent, RELAXED) ||
        carry_line_is_next(self)) {
        scheduler_enqueue(self->scheduler, work);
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
        if (take_from(self, self->fairness_source++ % SOURCE_COUNT, find))
            return true;
    }
    bool found = take_preferred(self, find);
    executor->picks_to_fairness -= found;
    return found;
}
