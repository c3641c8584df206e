/* oversight.c: a blocked thread loses its worker, and goes on without one. A running thread keeps
 * its worker, but work of a higher priority overtakes it, on a thread that has none.
 *
 * The lanes of a wavefront are the one kind of running code that may wait by spinning. They could
 * keep every worker from a task that their lowest index needs, so one that stands still while tasks
 * are queued counts as blocked. */
#include "monitor/oversight.h"

#include "joining/guest.h"
#include "workers/carry.h"
#include "workers/queues.h"
#include "workers/sharing.h"
#include "workers/threads.h"

/* Returns what it saw, or NULL if the thread is not running the program's code. */
static struct observation *oversight_observe(struct pool_thread *thread, uint64_t look)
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
           (pool_thread_expects_mail(thread) || atomic_get(&thread->has_movable_wakes, SEQ_CST));
}

/* Visits the threads that can be given anything while they run a job, until `visit` is true. */
static bool oversight_visit_shared(struct scheduler *scheduler, uint64_t look,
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

static bool oversight_always(struct pool_thread *thread, uint64_t look)
{
    (void)thread, (void)look;
    return true;
}

bool oversight_sees_unattended(struct scheduler *scheduler)
{
    return oversight_visit_shared(scheduler, 0, oversight_always);
}

/* What waits behind a long turn goes to others: jobs to the whole pool, and movable wakes onward.
 */
static bool oversight_redirect(struct pool_thread *thread, uint64_t look)
{
    struct observation *seen = oversight_observe(thread, look);
    if (!seen || !seen->is_in_same_turn || !safepoint_is_entered(&thread->executor.safepoint))
        return false;
    atomic_set(&thread->long_turn, seen->turn, RELAXED);
    for (struct work *work; (work = mail_take(thread));)
        scheduler_enqueue(thread->scheduler, work);
    movable_wakes_pass_on(thread);
    return false;
}

static void oversight_requeue_threadless(struct scheduler *scheduler)
{
    if (deque_is_empty(&scheduler->injectors[INJECTOR_THREADLESS]))
        return;
    struct pool_thread *thread = threads_reserve_free(scheduler);
    if (!thread)
        return;
    mail_deliver(thread, NULL);
    struct work *work;
    for (int moved = 0;
         moved < BATCH_MOST && (work = scheduler_take_injected(scheduler, INJECTOR_THREADLESS));
         moved++)
        scheduler_inject(scheduler, work,
                         MAXIMUM(injector_above((int)work_priority(work) - 1), INJECTOR_JOINED));
}

COLD void oversight_supply_threads(struct scheduler *scheduler)
{
    oversight_requeue_threadless(scheduler);
    if (FAULT_POINT(lacks_thread, atomic_get(&scheduler->lacks_thread, RELAXED))) {
        atomic_set(&scheduler->lacks_thread, false, SEQ_CST);
        scheduler_wake_for_work(scheduler);
        if (atomic_get(&scheduler->lacks_thread, RELAXED))
            guests_call_back(scheduler);
    }
}

/* Freezes the thread, and returns whether its worker may now be taken. Thaw it either way. */
static bool oversight_freeze(struct pool_thread *thread, int worker)
{
    struct executor *executor = &thread->executor;
    safepoint_freeze(&executor->safepoint, ATTENTION_TAKING);
    safepoint_barrier();
    return safepoint_is_entered(&executor->safepoint) &&
           !safepoint_is_holding(&executor->safepoint) &&
           atomic_get(&executor->turn.function, RELAXED) &&
           scheduler_holder(thread->scheduler, worker) == thread &&
           /* A thread in line may be halfway through being given it. */
           atomic_get(&thread->held, ACQUIRE) == worker;
}

static bool oversight_take_worker(struct pool_thread *thread, int worker)
{
    bool takes = oversight_freeze(thread, worker);
    if (takes) {
        carry_give_up(thread);
        thread->was_seen_blocked = true;
        thread->awake_since = 0;
    }
    safepoint_barrier();
    safepoint_thaw(&thread->executor.safepoint, ATTENTION_TAKING);
    if (takes)
        scheduler_wake_for_work(thread->scheduler);
    return takes;
}

static bool oversight_sees_free_worker(struct scheduler *scheduler)
{
    unsigned word = idle_word(scheduler);
    return idle_searching(word) > 0 || idle_sleeping(word) > 0;
}

static bool oversight_sees_stalled_wavefront(struct pool_thread *thread)
{
    weir_time moved = atomic_get(&thread->wavefront_moved, RELAXED);
    return atomic_get(&thread->wavefront_lanes, RELAXED) > 0 &&
           rough_elapsed(moved, clock_rough(), SETTLING_TIME) &&
           !oversight_sees_free_worker(thread->scheduler) &&
           scheduler_has_task_above(thread->scheduler, WEIR_LOW - 1);
}

/* Each would be given a worker, and keep it from the queued work until it was seen blocked. */
static void oversight_clear_line(struct scheduler *scheduler)
{
    struct pool_thread *first;
    for (int moved = 0;
         moved < BATCH_MOST && (first = handover_first_in_line(scheduler)) &&
         scheduler_has_work(scheduler) && atomic_get(&first->executor.turn.function, RELAXED) &&
         sample_shows_asleep(&scheduler->prober, atomic_get(&first->os_id, RELAXED));
         moved++)
        handover_leave_line(first);
}

/* The first job of a thread that has been sent to overtake. */
static void oversight_begin_overtaking(struct work *work, struct pool_thread *self, int refusal)
{
    (void)work, (void)refusal;
    struct scheduler *scheduler = self->scheduler;
    self->overtaken = scheduler->overtaking.priority;
    self->overtakes = !self->worker;
    handover_leave_line(self);
    handover_take_worker(self, self->overtaken + 1);
    /* Release: pairs with oversight_overtake(), which may then send the same work again. */
    atomic_set(&scheduler->overtaking.is_sent, false, RELEASE);
}

/* `kept` counts the workers that one turn has kept since the last look, by its priority. One thread
 * may overtake each of them, and those that do are in line. */
static bool oversight_overtake(struct scheduler *scheduler, const int kept[LINE_COUNT])
{
    struct overtaking *overtaking = &scheduler->overtaking;
    /* Acquire: pairs with oversight_begin_overtaking(). */
    if (oversight_sees_free_worker(scheduler) || atomic_get(&overtaking->is_sent, ACQUIRE))
        return false;
    for (int priority = WEIR_LOW, lower = 0; priority <= WEIR_HIGH; priority++) {
        lower += kept[priority - WEIR_LOW];
        if (lower == 0 || !scheduler_has_work_above(scheduler, priority) ||
            handover_count_line_above(scheduler, priority, lower) == lower)
            continue;
        struct pool_thread *thread = threads_reserve_free(scheduler);
        if (!thread)
            return false;
        overtaking->work.run = oversight_begin_overtaking;
        overtaking->priority = priority;
        atomic_set(&overtaking->is_sent, true, RELAXED);
        mail_deliver(thread, &overtaking->work);
        return true;
    }
    return false;
}

COLD bool oversee_threads(struct scheduler *scheduler, uint64_t look)
{
    (void)oversight_visit_shared(scheduler, look, oversight_redirect);
    if (!scheduler_has_spare_threads(scheduler))
        return false;
    oversight_clear_line(scheduler);
    bool has_taken = false;
    int kept[LINE_COUNT] = {0};
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct pool_thread *holder = scheduler_holder(scheduler, index);
        struct observation *seen = holder ? oversight_observe(holder, look) : NULL;
        if (!seen)
            continue;
        if (sample_shows_blocked(&seen->sample, &scheduler->prober,
                                 atomic_get(&holder->os_id, RELAXED)) ||
            FAULT_POINT(wavefront_stalls, oversight_sees_stalled_wavefront(holder)))
            has_taken |= FAULT_POINT(take_from_blocked, oversight_take_worker(holder, index));
        else if (seen->is_in_same_turn && executor_is_in_turn(&holder->executor, seen->turn))
            kept[atomic_get(&holder->executor.turn.priority, RELAXED) - WEIR_LOW]++;
    }
    return FAULT_POINT(overtake, oversight_overtake(scheduler, kept)) || has_taken;
}
