/* search.c: a thread's side of the protocol in workers/idle.h. */
#include "search/search.h"

#include "helpers/board.h"
#include "search/find.h"
#include "search/steal.h"
#include "workers/aside.h"
#include "workers/carry.h"
#include "workers/forks.h"
#include "workers/queues.h"
#include "workers/sharing.h"

/* Counts a spinning worker if a producer would otherwise wake another in vain. */
static void search_review(struct pool_thread *self)
{
    unsigned word = idle_word(self->scheduler);
    if (!self->is_counted && idle_sleeping(word) > 0 &&
        idle_searching(word) <= (unsigned)self->scheduler->worker_count / LARGE_POOL) {
        (void)idle_start_searching(self->scheduler);
        self->is_counted = true;
    }
}

static bool search_has_company(struct pool_thread *self)
{
    return idle_searching(idle_word(self->scheduler)) > self->is_counted;
}

static bool search_everywhere(struct pool_thread *self, struct find *find)
{
    self->looks_everywhere = true;
    self->insists = !search_has_company(self);
    bool found = find_job(self, find);
    self->looks_everywhere = self->insists = false;
    return found;
}

/* Another round often follows. A worker that parked now would come late to that one, and make it so
 * long that others parked in their turn, for good. */
static bool search_outlasts_round(struct pool_thread *self, struct spin *spin)
{
    spin->budget *= 2;
    return spin->budget <= SLOW_WAKE_TIME && self->worker &&
           boards_include_worker(self->scheduler->boards, self->worker->index);
}

static bool search_spin(struct pool_thread *self, struct find *find)
{
    struct spin spin = spin_begin(&self->executor.thread->spinner);
    if (self->stands_by)
        spin.budget = SLOW_WAKE_TIME;
    self->stands_by = false;
    bool found = false, reviews = self->worker && self->is_searching && !self->worker->is_in_round;
    if (self->worker)
        self->worker->is_in_round = false;
    while (!found && (spin_continues(&spin) || search_outlasts_round(self, &spin))) {
        if (reviews && spin_period_has_passed(&spin, WAKE_TIME))
            search_review(self);
        if (self->worker)
            steal_move_on(self);
        found = find_job(self, find);
    }
    /* Its own timers would have woken it anyway. */
    (void)spin_end(&spin, found && !(find->ready && find->ready->reason == WAIT_SLEEP));
    return found;
}

/* When a thread that has been free since its last job should give up what it keeps for this long.
 */
static weir_time search_time_limit(struct pool_thread *self, weir_time duration)
{
    if (atomic_get(&self->scheduler->is_stopping, SEQ_CST))
        return 0;
    if (duration != WEIR_FOREVER && !self->free_since)
        self->free_since = clock_now();
    return time_add(self->free_since, duration);
}

/* Lets go of what a parked thread should not keep. Returns when it stops being shared, or may end.
 */
static weir_time search_prepare_to_park(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    bool has_spares = scheduler_has_spare_threads(scheduler);
    self->was_seen_blocked = false;
    if (pool_thread_suspended(self) > 0)
        return WEIR_FOREVER;
    executor_drop_local_scope(&self->executor);
    if (pool_thread_is_shared(self)) {
        weir_time limit = search_time_limit(self, has_spares ? SETTLING_TIME : WEIR_FOREVER);
        if (!deadline_has_passed(limit))
            return limit;
        if (!sharing_leave(self))
            return WEIR_FOREVER;
    }
    bool is_spare = self->number >= scheduler->worker_count;
    return pool_thread_expects_mail(self)
               ? WEIR_FOREVER
               : search_time_limit(self, is_spare ? BURST_TIME : WEIR_FOREVER);
}

/* Parks without a worker. Returns whether the thread has one again, and must search. */
static bool search_park(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    weir_time time_limit = search_prepare_to_park(self),
              next_trim = fibers_trim(&self->executor.fibers);
    if (self->worker) {
        (void)counters_switch(&self->worker->counters, MODE_ASLEEP);
        self->worker->is_in_round = false;
    }
    carry_put_down(self);
    if (!idle_begin_park(self, self->is_searching))
        return false;
    bool sees_work =
        (idle_needs_waking(idle_word(scheduler)) &&
         FAULT_POINT(recheck_for_work, scheduler_has_work(scheduler))) ||
        (self->is_searching && boards_call_worker(scheduler->boards, self->last_worker) &&
         forks_allow_theft(scheduler));
    /* A join may have used up the unpark that came with the mail, or with the order to stop. */
    bool has_news =
        atomic_get(&self->has_mail, RELAXED) || (time_limit != 0 && pool_thread_is_free(self) &&
                                                 atomic_get(&scheduler->is_stopping, SEQ_CST));
    if (!sees_work && !has_news && time_limit != 0)
        executor_park(&self->executor, MINIMUM(time_limit, next_trim));
    bool may_retire = !pool_thread_is_shared(self) && deadline_has_passed(time_limit);
    self->is_searching = idle_end_park(self, sees_work, may_retire);
    if (self->is_searching)
        carry_pick_up(self, MODE_STEALING);
    return self->is_searching;
}

/* Work that its owner always takes first would wake this worker over and over, at the owner's
 * cost. So once such wakes have cost more than a spin, it naps while still counted as searching,
 * which tells producers not to wake it. */
static void search_doze(struct pool_thread *self)
{
    struct worker *worker = self->worker;
    weir_time now = clock_rough();
    /* A nap after a rare wake would only add another. */
    if (rough_elapsed(worker->last_vain_wake, now, MONITOR_PERIOD))
        worker->nap = 0;
    worker->last_vain_wake = now;
    worker->nap = MINIMUM(2 * (worker->nap + WAKE_TIME), SLOW_WAKE_TIME);
    search_review(self);
    if (worker->nap >= SPIN_LONGEST && !self->executor.thread->ready.first)
        executor_park(&self->executor, deadline_after(worker->nap));
}

static bool search_can_take_work(struct pool_thread *self)
{
    return self->may_start && pool_thread_has_stack(self) && carry_worker_is_active(self) &&
           !pool_thread_expects_mail(self);
}

/* With one successor each, waking a large pool would take a wake-up's latency for every worker. */
static void search_wake_extras(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    if (!self->worker->is_in_round && idle_sleeping(idle_word(scheduler)) > EXTRA_WAKES &&
        scheduler_has_work(scheduler)) {
        for (int extra = 0; extra < EXTRA_WAKES; extra++)
            idle_wake_extra(scheduler, self->worker->index);
    }
}

static bool search_after_waking(struct pool_thread *self, struct find *find)
{
    bool found = search_everywhere(self, find);
    if (found && (find->work || find->stolen_job.job) && !find->must_stay)
        search_wake_extras(self);
    return found;
}

static bool search_as_searcher(struct pool_thread *self, struct find *find, bool spins,
                               bool was_called)
{
    for (;;) {
        if (was_called && search_after_waking(self, find))
            return true;
        if (was_called && !search_can_take_work(self))
            return false;
        if (spins && pool_thread_may_spin(self) && search_spin(self, find))
            return true;
        bool has_rescued = !search_has_company(self) && steal_rescue(self);
        if (has_rescued || was_called) {
            if (!has_rescued)
                search_doze(self);
            spins &= has_rescued;
            was_called = false;
            if (search_everywhere(self, find))
                return true;
            if (!search_can_take_work(self))
                return false;
        } else if (!(spins = was_called = search_park(self))) {
            return false;
        }
    }
}

/* A thief that is preempted stalls its joiner for a whole time slice. So in a run of short thefts
 * it offers its CPU between two of them, where a busy neighbour holds nobody up. */
static void search_give_way(struct worker *worker)
{
    weir_time now = clock_rough();
    if (rough_elapsed(worker->last_theft, now, TIME_SLICE)) {
        worker->theft_run_began = now;
    } else if (rough_elapsed(worker->theft_run_began, now, TIME_SLICE)) {
        os_thread_yield();
        worker->theft_run_began = now = clock_rough();
    }
    worker->last_theft = now;
}

/* A large pool has several searchers, and may never be left with none. So one that has found part
 * of a recursion, which will branch, also wakes a worker. */
static void search_leave_count(struct pool_thread *self, const struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    bool is_last = idle_stop_searching(scheduler);
    bool branches =
        find->work ? !find->work->wait_group : find->stolen_job.job && !self->worker->is_in_round;
    bool adds = branches && scheduler->worker_count >= LARGE_POOL &&
                idle_sleeping(idle_word(scheduler)) > EXTRA_WAKES;
    if (is_last && FAULT_POINT(last_search, scheduler_has_work(scheduler)))
        idle_wake_one(scheduler);
    else if (adds && scheduler_has_work(scheduler))
        idle_wake_extra(scheduler, self->worker->index);
}

static void search_stop(struct pool_thread *self, const struct find *find)
{
    self->is_searching = false;
    if (self->is_counted)
        search_leave_count(self, find);
    self->is_counted = false;
    (void)counters_switch(&self->worker->counters, MODE_BUSY);
}

/* Whether a thread with no worker should spin for its own wait to end. Just after a hand-over it
 * should not, because the next thread needs its CPU. */
static bool search_expects_brief_wait(struct pool_thread *self)
{
    const struct fiber *fiber = self->executor.newest;
    bool has_just_handed_over = self->has_just_handed_over;
    self->has_just_handed_over = false;
    return fiber && wait_has_trait(fiber->job.waiter->reason, WAIT_IS_OFTEN_BRIEF) &&
           !has_just_handed_over && pool_thread_may_spin(self);
}

/* For a thread that has ended a job without a worker. Where jobs mostly wait, one comes free in a
 * moment, and a thread that is awake starts the next job for a fraction of what a wake-up costs. */
static bool search_await_worker(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    bool has_just_run = self->has_just_run;
    self->has_just_run = false;
    if (!has_just_run || !pool_thread_is_free(self))
        return false;
    handover_leave_line(self);
    for (int tries = 0;
         tries < WORKER_TRIES && !pool_thread_has_worker(self) && scheduler_has_work(scheduler);
         tries++) {
        if (tries > 0)
            os_thread_yield();
        handover_take_worker(self, NOT_IN_LINE);
    }
    return pool_thread_has_worker(self);
}

/* Returns whether the worker should spin. */
static bool search_begin(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    struct worker *worker = self->worker;
    if (scheduler->worker_count > scheduler->cpus) {
        self->is_counted = true;
        return idle_start_searching(scheduler) < scheduler->most_spinners;
    }
    /* The workers of a round all come here at once, and another round often follows. */
    if (!worker->is_in_round)
        search_review(self);
    return true;
}

bool search_for_job(struct pool_thread *self, struct find *find)
{
    struct worker *worker = self->worker;
    self->executor.thread->before_wake = aside_pass_worker;
    wait_group_flush(&self->executor.batch);
    self->executor.thread->before_wake = NULL;
    self->scheduler->on_idle(self->scheduler);
    /* Those may have ended the wait of one of its own fibers, or have given its worker away. */
    if (self->executor.thread->ready.first || worker != self->worker)
        return false;
    self->unreviewed_starts = 0;
    bool found = false;
    if (!self->worker && search_await_worker(self))
        return false;
    if (self->worker) {
        self->has_just_run = false;
        (void)counters_switch(&self->worker->counters, MODE_STEALING);
        if (self->has_just_stolen)
            search_give_way(self->worker);
        self->has_just_stolen = false;
        self->is_searching = true;
        found = search_as_searcher(self, find, search_begin(self), false);
    } else if (!(search_expects_brief_wait(self) && (found = search_spin(self, find))) &&
               search_park(self)) {
        found = search_as_searcher(self, find, true, true);
    }
    if (self->is_searching)
        search_stop(self, find);
    return found;
}
