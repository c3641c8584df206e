/* monitor.c: the monitor's loop, and its duties but those of oversight.c. */
#include "monitor/monitor.h"

#include "forkjoin/external.h"
#include "hardware/placement.h"
#include "helpers/deferral.h"
#include "monitor/oversight.h"
#include "workers/pin.h"
#include "workers/queues.h"
#include "workers/threads.h"

#include <stdlib.h>

struct monitor {
    struct os_thread os_thread;
    bool is_running;
    uint64_t looks;
    weir_time pause;    /* short after it has taken a worker, since more will probably follow */
    int watchful_looks; /* how many are left */
    int excused;        /* the blocked external threads that it has taken out of the count */
    weir_time next_host_check;
    int probed; /* what the last reading of the host allowed */

    struct lock lock;
    int wanted, allowed; /* active workers: as the program, and as the host, would have it */
};

static void monitor_pin_all_again(struct scheduler *scheduler)
{
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older)
        pin_apply(thread, true);
}

/* Sets one of the two bounds on the active workers, and applies them. */
static void monitor_bound_active(struct scheduler *scheduler, int *bound, int value)
{
    struct monitor *monitor = scheduler->monitor;
    lock_acquire(&monitor->lock);
    *bound = value;
    int active = MINIMUM(monitor->wanted, monitor->allowed);
    if (idle_set_active(scheduler, active) != active) {
        placement_set_active(scheduler->placement, active);
        monitor_pin_all_again(scheduler);
    }
    lock_release(&monitor->lock);
    /* Fewer may leave work on the deque of a worker that has just stopped being idle. */
    scheduler_wake_for_work(scheduler);
}

void monitor_set_active(struct scheduler *scheduler, int active)
{
    monitor_bound_active(scheduler, &scheduler->monitor->wanted, active);
}

static void monitor_read_host(void *arg)
{
    struct scheduler *scheduler = arg;
    scheduler->monitor->probed = placement_workers_allowed(scheduler->placement);
}

static void monitor_follow_host(struct scheduler *scheduler, weir_time now)
{
    struct monitor *monitor = scheduler->monitor;
    if (now < monitor->next_host_check)
        return;
    monitor->next_host_check = now + HOST_PERIOD;
    if (placement_mask_has_changed(scheduler->placement))
        monitor_pin_all_again(scheduler);
    if (scheduler->follows_host && !scheduler->has_chosen_workers &&
        prober_call(&scheduler->prober, monitor_read_host, scheduler) &&
        monitor->probed != monitor->allowed)
        monitor_bound_active(scheduler, &monitor->allowed, monitor->probed);
}

/* A worker's pin goes to the thread that has had the worker at two looks in a row. */
static void monitor_move_pins(struct scheduler *scheduler)
{
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct worker *worker = &scheduler->workers[index];
        struct pool_thread *thread = worker_thread(worker);
        if (thread != worker->thread_at_last_look)
            worker->thread_at_last_look = thread;
        else if (thread && !thread->is_guest && atomic_get(&thread->pin, RELAXED) != index)
            pin_reset(thread, worker, true);
    }
}

static bool monitor_sees_worker_kept_idle(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->externals.keep_a_worker_idle, SEQ_CST) &&
           forks_externals(scheduler) > 0 && forks_are_visible(scheduler);
}

/* A blocked external thread leaves its CPU idle, so it should not take a worker's place. */
static void monitor_excuse_externals(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor;
    if (monitor->excused == 0 && !monitor_sees_worker_kept_idle(scheduler))
        return;
    int blocked = externals_count_blocked(&scheduler->externals, &scheduler->prober);
    if (blocked != monitor->excused)
        forks_remove_externals(scheduler, blocked - monitor->excused);
    monitor->excused = blocked;
}

/* A loop that expects to need no more helpers defers its offer, and may be wrong. */
static void monitor_watch_loops(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor;
    if (atomic_get(&scheduler->wants_watch, RELAXED)) {
        atomic_set(&scheduler->wants_watch, false, SEQ_CST);
        monitor->watchful_looks = QUIET_LOOKS;
    }
    if (monitor->watchful_looks == 0)
        return;
    bool sees_offer = false;
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older)
        sees_offer |= deferral_watch(&thread->fork_queue);
    for (struct external *external = externals_newest(&scheduler->externals); external;
         external = external->older)
        sees_offer |= deferral_watch(&external->fork_queue);
    monitor->watchful_looks = sees_offer ? QUIET_LOOKS : monitor->watchful_looks - 1;
}

static void monitor_look(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor;
    weir_time now = clock_now();
    monitor->pause = MINIMUM(2 * monitor->pause, MONITOR_PERIOD);
    threads_review(scheduler, now);
    /* Nothing may move while the dump reads the pool. */
    if (lock_try(&scheduler->freeze_lock)) {
        if (oversee_threads(scheduler, ++monitor->looks))
            monitor->pause = SLOW_WAKE_TIME;
        oversight_supply_threads(scheduler);
        lock_release(&scheduler->freeze_lock);
    }
    monitor_excuse_externals(scheduler);
    monitor_watch_loops(scheduler);
    monitor_move_pins(scheduler);
    monitor_follow_host(scheduler, now);
    (void)scheduler->on_look(scheduler);
}

/* Whether there is a thread to watch: one with a worker, or one that other jobs are waiting for. */
static bool monitor_sees_busy_thread(struct scheduler *scheduler)
{
    for (int index = 0; index < scheduler->worker_count; index++) {
        if (scheduler_holder(scheduler, index))
            return true;
    }
    return oversight_sees_unattended(scheduler) || atomic_get(&scheduler->lacks_thread, SEQ_CST) ||
           !deque_is_empty(&scheduler->injectors[INJECTOR_THREADLESS]) ||
           monitor_sees_worker_kept_idle(scheduler);
}

static bool monitor_has_duty(struct scheduler *scheduler)
{
    return monitor_sees_busy_thread(scheduler) || scheduler->monitor->watchful_looks > 0 ||
           atomic_get(&scheduler->wants_watch, SEQ_CST) ||
           atomic_get(&scheduler->needs_hurry, SEQ_CST) ||
           atomic_get(&scheduler->threads.has_ended, SEQ_CST);
}

static bool monitor_must_stop(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->is_stopping, SEQ_CST);
}

/* Returns how many quiet looks to take before it parks again. They spare busy threads the alerts,
 * but where those are rare they would only add wake-ups. */
static int monitor_park_until_alerted(struct scheduler *scheduler)
{
    weir_time since = clock_now();
    struct idle *idle = &scheduler->idle;
    (void)atomic_and(&idle->word, ~(unsigned)IDLE_WATCHING, SEQ_CST);
    atomic_fence(); /* pairs with idle_alert_monitor() and idle_observe() */
    weir_time due = scheduler->on_look(scheduler);
    if (!monitor_has_duty(scheduler) && !monitor_must_stop(scheduler)) {
        prober_rest(&scheduler->prober);
        parker_park(&scheduler->monitor_thread->parker, due);
    }
    (void)atomic_or(&idle->word, IDLE_WATCHING, SEQ_CST);
    return clock_now() - since > MONITOR_PERIOD * QUIET_FACTOR ? 1 : QUIET_LOOKS;
}

/* For callers whose own nice value or policy a new thread must not inherit. */
static void monitor_start_threads(struct scheduler *scheduler)
{
    threads_answer_requests(scheduler);
    scheduler_wake_for_work(scheduler);
    (void)scheduler->on_look(scheduler);
}

static void monitor_pause(struct scheduler *scheduler, weir_time duration)
{
    weir_time deadline = deadline_after(duration);
    while (!monitor_must_stop(scheduler) && !deadline_has_passed(deadline)) {
        if (atomic_swap(&scheduler->needs_hurry, false, SEQ_CST))
            monitor_start_threads(scheduler);
        parker_park(&scheduler->monitor_thread->parker, deadline);
    }
}

static COLD void *monitor_main(void *arg)
{
    struct scheduler *scheduler = arg;
    struct monitor *monitor = scheduler->monitor;
    os_thread_name(scheduler->options->name, "-monitor");
    current_thread = scheduler->monitor_thread;
    placement_watch_mask(scheduler->placement);
    monitor->next_host_check = deadline_after(HOST_PERIOD);
    for (int quiet_looks = 1, looks_left = 0; !monitor_must_stop(scheduler);) {
        if (looks_left == 0)
            looks_left = quiet_looks = monitor_park_until_alerted(scheduler);
        monitor_look(scheduler);
        bool is_busy = monitor_sees_busy_thread(scheduler);
        looks_left = is_busy || monitor_has_duty(scheduler) ? quiet_looks : looks_left - 1;
        if (monitor->pause < MONITOR_PERIOD)
            monitor_pause(scheduler, monitor->pause);
        else if (looks_left > 0)
            monitor_pause(scheduler, is_busy ? MONITOR_PERIOD : MONITOR_PERIOD * QUIET_FACTOR);
    }
    placement_unwatch_mask(scheduler->placement);
    current_thread = NULL;
    return NULL;
}

int monitor_start(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor = calloc(1, sizeof *monitor);
    if (!monitor || !(scheduler->monitor_thread = thread_acquire()))
        return -ENOMEM;
    monitor->pause = MONITOR_PERIOD;
    monitor->wanted = monitor->allowed = scheduler->worker_count;
    int status = os_thread_start(&monitor->os_thread, 0, monitor_main, scheduler);
    monitor->is_running = status == 0;
    return status;
}

void monitor_join(struct scheduler *scheduler)
{
    if (scheduler->monitor && scheduler->monitor->is_running) {
        thread_unpark(scheduler->monitor_thread);
        os_thread_join(&scheduler->monitor->os_thread);
    }
}

void monitor_destroy(struct scheduler *scheduler)
{
    if (scheduler->monitor_thread)
        thread_release(scheduler->monitor_thread);
    free(scheduler->monitor);
}
