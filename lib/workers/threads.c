/* threads.c: see threads.h. */
#include "workers/threads.h"

#include "base/farewell.h"
#include "base/ration.h"
#include "platform/memory.h"
#include "wait/waiter.h"
#include "workers/aside.h"
#include "workers/assignment.h"
#include "workers/handover.h"
#include "workers/pin.h"
#include "workers/sharing.h"

static void pool_thread_init(struct pool_thread *record, struct scheduler *scheduler)
{
    record->scheduler = scheduler;
    record->executor.urgent = &scheduler->urgent;
    record->executor.wait_alone = aside_wait;
    record->fork_queue.scheduler = scheduler;
    record->fork_queue.registry = &scheduler->registry;
    atomic_set(&record->fork_queue.is_transient, true, RELAXED);
    atomic_set(&record->held, NO_WORKER, RELAXED);
    atomic_set(&record->pin, NO_WORKER, RELAXED);
    atomic_set(&record->shared_index, NOT_SHARED, RELAXED);
    safepoint_enter(&record->executor.safepoint);
}

/* Needs the lock. NULL if memory is short. */
static struct pool_thread *threads_add_record(struct scheduler *scheduler, bool is_guest,
                                              bool has_number)
{
    struct threads *threads = &scheduler->threads;
    struct pool_thread *record = allocate_lines(sizeof *record);
    struct thread *thread = record && !is_guest ? thread_acquire() : NULL;
    if (!record || (!thread && !is_guest)) {
        free(record);
        return NULL;
    }
    pool_thread_init(record, scheduler);
    record->is_guest = is_guest;
    record->executor.shares_all = has_number && scheduler_shares_all(scheduler);
    record->number = has_number ? threads->records++ : NO_NUMBER;
    record->last_worker = MAXIMUM(record->number, 0) % scheduler->worker_count;
    record->next_neighbour = (unsigned)record->last_worker + 1;
    record->executor.thread = record->fork_queue.owner = thread;
    if (threads->is_frozen)
        safepoint_freeze(&record->executor.safepoint, ATTENTION_FROZEN);
    record->older = atomic_get(&threads->newest, RELAXED);
    /* Release: pairs with scheduler_newest_thread(). */
    atomic_set(&threads->newest, record, RELEASE);
    return record;
}

struct pool_thread *threads_take_guest_record(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    lock_acquire(&threads->guests_lock);
    struct pool_thread *record = threads->guests;
    if (record)
        threads->guests = record->next;
    lock_release(&threads->guests_lock);
    if (record)
        return record;
    lock_acquire(&threads->lock);
    record = threads_add_record(scheduler, true, false);
    lock_release(&threads->lock);
    return record;
}

void threads_return_guest_record(struct pool_thread *record)
{
    struct threads *threads = &record->scheduler->threads;
    lock_acquire(&threads->guests_lock);
    record->next = threads->guests;
    threads->guests = record;
    lock_release(&threads->guests_lock);
}

/* Where any job may have to share, a thread must be able to suspend it. */
static bool pool_thread_prepare_stacks(struct pool_thread *record)
{
    return !record->executor.shares_all || sharing_map_stacks(record);
}

/* Needs the lock. The thread has been counted in the ration. */
static int pool_thread_start(struct pool_thread *record)
{
    struct threads *threads = &record->scheduler->threads;
    size_t stack_size = record->scheduler->options->stack_size;
    int status = os_thread_start(&record->os_thread, stack_size, threads->run_thread, record);
    record->is_joinable = status == 0;
    if (status) {
        ration_count(-1, stack_size);
        return status;
    }
    (void)atomic_add(&threads->alive, pool_thread_has_number(record), RELAXED);
    int alive = atomic_get(&threads->alive, RELAXED);
    if (alive > atomic_get(&threads->peak, RELAXED))
        atomic_set(&threads->peak, alive, RELAXED);
    return 0;
}

static void pool_thread_note_joined(struct pool_thread *record)
{
    record->is_joinable = false;
    farewell_end();
    (void)atomic_sub(&record->scheduler->threads.alive, pool_thread_has_number(record), RELAXED);
    ration_count(-1, record->scheduler->options->stack_size);
}

bool threads_prepare(struct scheduler *scheduler)
{
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct pool_thread *record = threads_add_record(scheduler, false, true);
        if (!record || !pool_thread_prepare_stacks(record))
            return false;
        struct worker *worker = &scheduler->workers[index];
        atomic_set(&worker->fork_queue, &record->fork_queue, RELAXED);
        assign_worker(record, worker);
        pin_give(record, worker);
    }
    return true;
}

int threads_start_first(struct scheduler *scheduler)
{
    int status = 0;
    /* Under the lock, so that the bound counts them all before any of them asks for a spare. */
    lock_acquire(&scheduler->threads.lock);
    struct pool_thread *record = scheduler_newest_thread(scheduler);
    for (; status == 0 && record; record = record->older) {
        ration_count(1, scheduler->options->stack_size);
        status = pool_thread_start(record);
        if (status == 0 && !scheduler_has_spare_threads(scheduler) && !scheduler->options->on_start)
            (void)sharing_enrol(record, record->number);
    }
    lock_release(&scheduler->threads.lock);
    return status;
}

static void threads_join_ended(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    if (!atomic_get(&threads->has_ended, RELAXED))
        return;
    lock_acquire(&threads->lock);
    /* From then on threads_join_all() joins them, without the lock. */
    bool is_stopping = atomic_get(&scheduler->is_stopping, RELAXED);
    for (struct pool_thread **place = &threads->ended, *record;
         !is_stopping && (record = *place);) {
        if (!os_thread_try_join(&record->os_thread)) {
            place = &record->next;
            continue;
        }
        *place = record->next;
        record->next = threads->vacant[pool_thread_has_number(record)];
        threads->vacant[pool_thread_has_number(record)] = record;
        pool_thread_note_joined(record);
    }
    int twice = MAXIMUM(2 * scheduler_spare_threads(scheduler), FIRST_SPARE_BOUND);
    if (!scheduler_shares_all(scheduler) && twice < atomic_get(&threads->bound, RELAXED))
        atomic_set(&threads->bound, twice, RELAXED);
    atomic_set(&threads->has_ended, threads->ended != NULL, RELAXED);
    lock_release(&threads->lock);
}

static bool threads_are_at_bound(struct scheduler *scheduler, enum purpose purpose)
{
    return (purpose != FOR_MEMBER || scheduler_shares_all(scheduler)) &&
           FAULT_POINT(thread_bound, scheduler_spare_threads(scheduler)) >=
               atomic_get(&scheduler->threads.bound, RELAXED);
}

static bool threads_may_be_started_here(struct scheduler *scheduler)
{
    if (current_thread == scheduler->monitor_thread || atomic_get(&scheduler->is_stopping, SEQ_CST))
        return true;
    struct os_priority own = os_thread_priority(), wanted = scheduler->threads.creators_priority;
    return own.policy == wanted.policy && own.level == wanted.level &&
           FAULT_POINT(same_nice, own.nice == wanted.nice);
}

/* Whether to try. If not, the monitor hears of the need. */
static bool threads_may_grow(struct scheduler *scheduler, enum purpose purpose)
{
    struct threads *threads = &scheduler->threads;
    if (!scheduler_has_spare_threads(scheduler) || atomic_get(&threads->is_refused, RELAXED))
        return false;
    /* A thread counts against the bound until it is joined, and the monitor may be late. */
    if (threads_are_at_bound(scheduler, purpose))
        threads_join_ended(scheduler);
    if (threads_are_at_bound(scheduler, purpose)) {
        if (!atomic_get(&threads->are_short, RELAXED))
            atomic_set(&threads->are_short, true, RELAXED);
        return false;
    }
    if (threads_may_be_started_here(scheduler))
        return true;
    idle_hurry_monitor(scheduler);
    return false;
}

/* Needs the lock. Returns a record for a thread that has been counted in the ration, or NULL. */
static struct pool_thread *threads_find_room(struct scheduler *scheduler, enum purpose purpose)
{
    bool has_number = purpose < FOR_SERVER;
    struct pool_thread **vacant = &scheduler->threads.vacant[has_number];
    if ((!*vacant && !(*vacant = threads_add_record(scheduler, false, has_number))) ||
        !pool_thread_prepare_stacks(*vacant))
        return NULL;
    if (purpose == FOR_VITAL_SERVER) {
        ration_count(1, scheduler->options->stack_size);
        return *vacant;
    }
    enum ceiling reached = ration_take(&scheduler->prober, scheduler->options->stack_size);
    atomic_set(&scheduler->threads.reached_ceiling, reached, RELAXED);
    return reached == CEILING_COUNT ? *vacant : NULL;
}

/* Needs the lock. The thread has its worker or its reservation before it starts, so that nobody
 * starts a second for the same need meanwhile. */
static struct pool_thread *threads_start_spare(struct scheduler *scheduler, enum purpose purpose)
{
    bool takes_worker = purpose == FOR_IDLE_WORKER;
    struct pool_thread *record = threads_find_room(scheduler, purpose);
    if (!record)
        return NULL;
    record->has_retired = false;
    if (takes_worker)
        handover_take_worker(record, NOT_IN_LINE);
    else
        mail_reserve(record);
    if (pool_thread_start(record) == 0) {
        scheduler->threads.vacant[pool_thread_has_number(record)] = record->next;
        return record;
    }
    if (!takes_worker)
        mail_deliver(record, NULL);
    else if (pool_thread_has_worker(record))
        handover_release(record);
    return NULL;
}

static COLD struct pool_thread *threads_grow(struct scheduler *scheduler, enum purpose purpose)
{
    struct threads *threads = &scheduler->threads;
    struct pool_thread *thread = NULL;
    if (!threads_may_grow(scheduler, purpose))
        return NULL;
    /* Producers do not queue behind one that starts a thread: that thread will wake the next. */
    if (purpose != FOR_IDLE_WORKER)
        lock_acquire(&threads->lock);
    else if (!idle_lock_if_needed(scheduler, &threads->lock))
        return NULL;
    bool is_needed =
        purpose != FOR_IDLE_WORKER || idle_needs_waking(atomic_get(&scheduler->idle.word, SEQ_CST));
    if (is_needed && !threads_are_at_bound(scheduler, purpose) &&
        !atomic_get(&scheduler->is_stopping, RELAXED) &&
        !(thread = threads_start_spare(scheduler, purpose)))
        atomic_set(&threads->is_refused, true, RELAXED);
    lock_release(&threads->lock);
    return thread;
}

struct pool_thread *threads_reserve_free(struct scheduler *scheduler)
{
    struct pool_thread *thread = handover_reserve_free(scheduler);
    return thread ? thread : threads_grow(scheduler, FOR_JOB);
}

/* A server may stay long, so it never takes one of the first threads, nor one of a number that the
 * program has fixed. */
static struct pool_thread *threads_reserve_for(struct scheduler *scheduler, enum purpose purpose)
{
    struct pool_thread *thread = NULL;
    if (purpose == FOR_MEMBER)
        return (thread = handover_reserve_free(scheduler)) ? thread
                                                           : threads_grow(scheduler, purpose);
    if (!scheduler_shares_all(scheduler) && !(thread = handover_reserve_spare(scheduler)))
        thread = threads_grow(scheduler, FOR_JOB);
    if (thread || !FAULT_POINT(may_start, threads_may_be_started_here(scheduler)))
        return thread;
    lock_acquire(&scheduler->threads.lock);
    thread = threads_start_spare(scheduler, purpose);
    lock_release(&scheduler->threads.lock);
    return thread;
}

struct pool_thread *threads_insist(struct scheduler *scheduler, enum purpose purpose)
{
    struct threads *threads = &scheduler->threads;
    bool asks_monitor = !threads_may_be_started_here(scheduler);
    atomic_set(&threads->is_refused, false, RELAXED);
    struct pool_thread *thread = threads_reserve_for(scheduler, purpose);
    if (thread || !asks_monitor)
        return thread;

    struct waiter waiter;
    waiter_init(&waiter, WAIT_SLEEP, scheduler);
    waiter.fiber = NULL; /* it keeps its thread and its worker */
    waiter.result = (int)purpose;
    lock_acquire(&threads->lock);
    /* Whoever stops the scheduler answers the requests that there are, once the monitor has gone.
     */
    if (atomic_get(&scheduler->is_stopping, RELAXED)) {
        lock_release(&threads->lock);
        return threads_reserve_for(scheduler, purpose);
    }
    atomic_set(&threads->has_requests, true, SEQ_CST);
    idle_hurry_monitor(scheduler);
    (void)waiter_park_in(&waiter, &threads->requests, &threads->lock, WEIR_FOREVER);
    return waiter.item;
}

COLD void threads_answer_requests(struct scheduler *scheduler)
{
    struct threads *threads = &scheduler->threads;
    while (atomic_get(&threads->has_requests, SEQ_CST)) {
        lock_acquire(&threads->lock);
        struct waiter *waiter = waiters_claim_first(&threads->requests);
        atomic_set(&threads->has_requests, waiter != NULL, RELAXED);
        lock_release(&threads->lock);
        if (waiter)
            waiter->item = threads_reserve_for(scheduler, (enum purpose)waiter->result);
        waiters_resume(waiter);
    }
}

bool threads_start_for_idle_worker(struct scheduler *scheduler)
{
    return threads_grow(scheduler, FOR_IDLE_WORKER) != NULL;
}

void threads_raise_bound(struct scheduler *scheduler, int bound)
{
    lock_acquire(&scheduler->threads.lock);
    if (!scheduler_shares_all(scheduler) && bound > atomic_get(&scheduler->threads.bound, RELAXED))
        atomic_set(&scheduler->threads.bound, bound, RELAXED);
    lock_release(&scheduler->threads.lock);
}

void threads_note_end(struct pool_thread *self)
{
    struct threads *threads = &self->scheduler->threads;
    while (!farewell_begin(atomic_get(&self->scheduler->is_stopping, RELAXED)))
        os_thread_sleep(MONITOR_PERIOD);
    lock_acquire(&threads->lock);
    self->next = threads->ended;
    threads->ended = self;
    atomic_set(&threads->has_ended, true, SEQ_CST);
    lock_release(&threads->lock);
    idle_alert_monitor(self->scheduler);
}

/* Whatever lacks a thread asks again at each of the monitor's looks. */
static void threads_review_shortage(struct scheduler *scheduler, weir_time now)
{
    struct threads *threads = &scheduler->threads;
    bool are_short = atomic_swap(&threads->are_short, false, RELAXED);
    if (now < threads->period_ends)
        return;
    int bound = atomic_get(&threads->bound, RELAXED);
    if (are_short && threads->period_ends && bound <= INT_MAX / 2 &&
        SHORTAGE_TURNOVER * atomic_get(&threads->came_free, RELAXED) < bound)
        FAULT_POINT(double_bound, threads_raise_bound(scheduler, 2 * bound));
    threads->period_ends = are_short ? now + SETTLING_TIME : 0;
    if (are_short) {
        atomic_set(&threads->came_free, 0, RELAXED);
        counter_add(&threads->period, 1);
    }
}

COLD void threads_review(struct scheduler *scheduler, weir_time now)
{
    struct threads *threads = &scheduler->threads;
    if (atomic_get(&threads->is_refused, RELAXED))
        atomic_set(&threads->is_refused, false, RELAXED);
    threads_join_ended(scheduler);
    threads_review_shortage(scheduler, now);
}

static void threads_join_kind(struct scheduler *scheduler, bool has_number)
{
    /* Whoever takes the lock after this sees that the scheduler is stopping. */
    lock_acquire(&scheduler->threads.lock);
    struct pool_thread *newest = scheduler_newest_thread(scheduler);
    lock_release(&scheduler->threads.lock);
    threads_answer_requests(scheduler);

    for (struct pool_thread *record = newest; record; record = record->older) {
        if (pool_thread_has_number(record) == has_number && record->is_joinable)
            thread_unpark(record->executor.thread);
    }
    for (struct pool_thread *record = newest; record; record = record->older) {
        if (pool_thread_has_number(record) == has_number && record->is_joinable) {
            os_thread_join(&record->os_thread);
            pool_thread_note_joined(record);
        }
    }
}

/* An on_stop may yet start a thread with no number, for a blocking call. */
void threads_join_all(struct scheduler *scheduler)
{
    threads_join_kind(scheduler, true);
    threads_join_kind(scheduler, false);
}

void threads_destroy(struct scheduler *scheduler)
{
    for (struct pool_thread *record = scheduler_newest_thread(scheduler), *older; record;
         record = older) {
        older = record->older;
        fibers_destroy(&record->executor.fibers);
        if (!record->is_guest)
            thread_release(record->executor.thread);
        free(record);
    }
}
