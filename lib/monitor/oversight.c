/* oversight.c: a blocked thread loses its worker, and goes on without one. A running thread keeps its
 * worker, but work of a higher priority overtakes it, on a thread that has none. */
#include "monitor/oversight.h"

#include "workers/carry.h"
#include "workers/queues.h"
#include "workers/sharing.h"
#include "workers/threads.h"

/* Returns what it saw, or NULL if the thread is not running the program's code. */
static struct observation *lend_observe(struct pool_thread *thread, uint64_t look)
{
    struct observation *seen = &thread->observation;
    if (!atomic_get(&thread->executor.turn.function, RELAXED) ||
        !atomic_get(&thread->os_id, RELAXED))
        return NULL;
    if (seen->look == look)
        return seen;
    unsigned turn = atomic_get(&thread->executor.turn.number, RELAXED);
    if (seen->look + 1 != look)
        seen->sample = (struct sample){0};
    seen->is_in_same_turn = seen->look + 1 == look && seen->turn == turn;
    seen->look = look;
    seen->turn = turn;
    return seen;
}

static bool thread_has_unattended(struct pool_thread *thread)
{
    return thread &&
           (sleeper_expects_mail(&thread->sleeper) || atomic_get(&thread->has_batons, SEQ_CST));
}

/* Visits the threads that can be given anything while they run a job, until `visit` is true. */
static bool lend_visit_shared(struct scheduler *scheduler, uint64_t look,
                              bool (*visit)(struct pool_thread *thread, uint64_t look))
{
    bool is_done = false;
    if (scheduler_shares_all(scheduler)) {
        for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread && !is_done;
             thread = thread->older)
            is_done = thread_has_unattended(thread) && visit(thread, look);
        return is_done;
    }
    for (int index = 0; index < scheduler->worker_count && !is_done; index++) {
        struct pool_thread *thread = sharing_thread(scheduler->sharing, index);
        is_done = thread_has_unattended(thread) && visit(thread, look);
    }
    return is_done;
}

static bool lend_always(struct pool_thread *thread, uint64_t look)
{
    (void)thread, (void)look;
    return true;
}

bool lend_sees_unattended(struct scheduler *scheduler)
{
    return lend_visit_shared(scheduler, 0, lend_always);
}

/* What waits behind a long turn goes to others: jobs to the whole pool, and batons onward. */
static bool lend_relieve(struct pool_thread *thread, uint64_t look)
{
    struct observation *seen = lend_observe(thread, look);
    if (!seen || !seen->is_in_same_turn || !safepoint_is_entered(&thread->executor.safepoint))
        return false;
    atomic_set(&thread->long_turn, seen->turn, RELAXED);
    for (struct work *work; (work = sleeper_take_mail(&thread->sleeper));)
        scheduler_enqueue(thread->scheduler, work);
    batons_pass_on(thread);
    return false;
}

static void lend_requeue_threadless(struct scheduler *scheduler)
{
    if (injector_is_empty(&scheduler->injectors[INJECTOR_THREADLESS]))
        return;
    struct pool_thread *thread = threads_reserve_free(scheduler);
    if (!thread)
        return;
    sleeper_deliver(&thread->sleeper, NULL);
    struct work *work;
    for (int moved = 0; moved < MOST_MOVED_IN_A_LOOK &&
                        (work = scheduler_take_injected(scheduler, INJECTOR_THREADLESS));
         moved++)
        scheduler_inject(scheduler, work,
                         MAXIMUM(injector_above((int)work_priority(work) - 1), INJECTOR_JOINED));
}

void lend_supply_threads(struct scheduler *scheduler)
{
    lend_requeue_threadless(scheduler);
    if (FAULT_POINT(lacks_thread, atomic_get(&scheduler->idle.lacks_thread, RELAXED))) {
        atomic_set(&scheduler->idle.lacks_thread, false, SEQ_CST);
        scheduler_wake_for_work(scheduler);
    }
}

/* Freezes the thread, and returns whether its worker may now be taken. Thaw it either way. */
static bool lend_freeze(struct pool_thread *thread, int worker)
{
    struct executor *executor = &thread->executor;
    safepoint_freeze(&executor->safepoint, ATTENTION_LENDING);
    safepoint_barrier();
    return safepoint_is_entered(&executor->safepoint) &&
           !safepoint_is_holding(&executor->safepoint) &&
           atomic_get(&executor->turn.function, RELAXED) &&
           scheduler_holder(thread->scheduler, worker) == thread &&
           /* A thread in line may be halfway through being given it. */
           atomic_get(&thread->sleeper.worker, ACQUIRE) == worker;
}

static bool lend_from_blocked(struct pool_thread *thread, int worker)
{
    bool lends = lend_freeze(thread, worker);
    if (lends) {
        carry_give_up(thread);
        thread->was_seen_blocked = true;
        thread->awake_since = 0;
    }
    safepoint_barrier();
    safepoint_thaw(&thread->executor.safepoint, ATTENTION_LENDING);
    if (lends)
        scheduler_wake_for_work(thread->scheduler);
    return lends;
}

/* Each would be given a worker, and keep it from the queued work until it was seen blocked. */
static void lend_clear_line(struct scheduler *scheduler)
{
    struct pool_thread *first;
    for (int moved = 0;
         moved < MOST_MOVED_IN_A_LOOK &&
         (first = pool_thread_of_sleeper(idle_first_in_line(&scheduler->idle))) &&
         scheduler_has_work(scheduler) && atomic_get(&first->executor.turn.function, RELAXED) &&
         sample_shows_asleep(&scheduler->prober, atomic_get(&first->os_id, RELAXED));
         moved++)
        idle_leave_line(&scheduler->idle, &first->sleeper);
}

/* The first job of a thread that has been sent to overtake. */
static void lend_begin_overtaking(struct work *work, struct pool_thread *self, int refusal)
{
    (void)work, (void)refusal;
    struct scheduler *scheduler = self->scheduler;
    self->overtaken = scheduler->overtaking.priority;
    self->overtakes = !self->worker;
    idle_leave_line(&scheduler->idle, &self->sleeper);
    idle_take_worker(&scheduler->idle, &self->sleeper, self->overtaken + 1);
    /* Release: pairs with lend_overtake(), which may then send the same work again. */
    atomic_set(&scheduler->overtaking.is_sent, false, RELEASE);
}

/* `kept` counts the workers that one turn has kept since the last look, by its priority. One thread
 * may overtake each of them, and those that do are in line. */
static bool lend_overtake(struct scheduler *scheduler, const int kept[LINE_COUNT])
{
    struct overtaking *overtaking = &scheduler->overtaking;
    unsigned word = atomic_get(&scheduler->idle.word, RELAXED);
    /* Acquire: pairs with lend_begin_overtaking(). */
    if (idle_searching(word) > 0 || idle_sleeping(word) > 0 ||
        atomic_get(&overtaking->is_sent, ACQUIRE))
        return false;
    for (int priority = WEIR_LOW, lower = 0; priority <= WEIR_HIGH; priority++) {
        lower += kept[priority - WEIR_LOW];
        if (lower == 0 || !scheduler_has_work_above(scheduler, priority) ||
            idle_count_line_above(&scheduler->idle, priority, lower) == lower)
            continue;
        struct pool_thread *thread = threads_reserve_free(scheduler);
        if (!thread)
            return false;
        overtaking->work.run = lend_begin_overtaking;
        overtaking->priority = priority;
        atomic_set(&overtaking->is_sent, true, RELAXED);
        sleeper_deliver(&thread->sleeper, &overtaking->work);
        return true;
    }
    return false;
}

bool lend_workers(struct scheduler *scheduler, uint64_t look)
{
    (void)lend_visit_shared(scheduler, look, lend_relieve);
    if (!scheduler_has_spare_threads(scheduler))
        return false;
    lend_clear_line(scheduler);
    bool has_lent = false;
    int kept[LINE_COUNT] = {0};
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct pool_thread *holder = scheduler_holder(scheduler, index);
        struct observation *seen = holder ? lend_observe(holder, look) : NULL;
        if (!seen)
            continue;
        if (sample_shows_blocked(&seen->sample, &scheduler->prober,
                                 atomic_get(&holder->os_id, RELAXED)))
            has_lent |= FAULT_POINT(take_from_blocked, lend_from_blocked(holder, index));
        else if (seen->is_in_same_turn)
            kept[atomic_get(&holder->executor.turn.priority, RELAXED) - WEIR_LOW]++;
    }
    return FAULT_POINT(overtake, lend_overtake(scheduler, kept)) || has_lent;
}
