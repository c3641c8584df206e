/* monitor.c: the monitor's loop, and its duties other than lending. */
#include "monitor/monitor.h"

#include "forkjoin/external.h"
#include "hardware/placement.h"
#include "helpers/deferral.h"
#include "monitor/oversight.h"
#include "workers/queues.h"
#include "workers/threads.h"

#include <stdlib.h>

struct monitor {
    struct os_thread os_thread;
    bool is_running;
    uint64_t looks;
    int hurried_looks, watchful_looks; /* how many are left */
    int excused; /* concurrency slots that it has released for blocked external threads */
    weir_time next_host_check;
    int probed; /* what the last reading of the host allowed */

    struct lock lock;
    int wanted, allowed; /* active workers: as the program, and as the host, would have it */
};

static void monitor_pin_all_again(struct scheduler *scheduler)
{
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older)
        sleeper_follow_home(&thread->sleeper, scheduler->placement, true);
}

/* Sets one of the two bounds on the active workers, and applies them. */
static void monitor_bound_active(struct scheduler *scheduler, int *bound, int value)
{
    struct monitor *monitor = scheduler->monitor;
    lock_acquire(&monitor->lock);
    *bound = value;
    int active = MINIMUM(monitor->wanted, monitor->allowed);
    int added = active - idle_set_active(&scheduler->idle, active);
    (void)atomic_add(&scheduler->forks.slots.free, added, SEQ_CST);
    if (added != 0) {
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
        struct sleeper *keeper = idle_keeper(&scheduler->idle, index);
        struct worker *worker = &scheduler->workers[index];
        if (keeper && keeper == worker->seen_keeper && !keeper->is_guest &&
            atomic_get(&keeper->home, RELAXED) != index)
            idle_move_pin(&scheduler->idle, index, keeper);
        worker->seen_keeper = keeper;
    }
}

static bool monitor_sees_fork_without_slot(struct scheduler *scheduler)
{
    struct fork_domain *domain = &scheduler->forks;
    return atomic_get(&domain->slots.free, SEQ_CST) <= 0 &&
           domain_look_for_forks(domain) != FORKS_NONE;
}

/* A blocked external thread leaves its CPU idle, so its concurrency slot should not count. */
static void monitor_excuse_externals(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor;
    struct fork_domain *domain = &scheduler->forks;
    if (monitor->excused == 0 && !monitor_sees_fork_without_slot(scheduler))
        return;
    int blocked = externals_count_blocked(&domain->externals, &scheduler->prober);
    for (; monitor->excused < blocked; monitor->excused++)
        domain_release_slot(domain);
    for (; monitor->excused > blocked; monitor->excused--)
        (void)concurrency_slot_seize(&domain->slots);
}

/* A loop that expects to need no more helpers defers its offer, and may be wrong. */
static void monitor_watch_loops(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor;
    if (atomic_get(&scheduler->idle.wants_watch, RELAXED)) {
        atomic_set(&scheduler->idle.wants_watch, false, SEQ_CST);
        monitor->watchful_looks = QUIET_LOOKS;
    }
    if (monitor->watchful_looks == 0)
        return;
    bool sees_offer = false;
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older)
        sees_offer |= deferral_watch(&thread->fork_queue);
    for (struct external *external = externals_newest(&scheduler->forks.externals); external;
         external = external->older)
        sees_offer |= deferral_watch(&external->fork_queue);
    monitor->watchful_looks = sees_offer ? QUIET_LOOKS : monitor->watchful_looks - 1;
}

static void monitor_look(struct scheduler *scheduler)
{
    struct monitor *monitor = scheduler->monitor;
    weir_time now = clock_now();
    monitor->hurried_looks -= monitor->hurried_looks > 0;
    threads_review(scheduler, now);
    /* Nothing may move while the dump reads the pool. */
    if (lock_try(&scheduler->freeze_lock)) {
        if (lend_workers(scheduler, ++monitor->looks))
            monitor->hurried_looks = HURRIED_LOOKS;
        lend_supply_threads(scheduler);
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
    return lend_sees_unattended(scheduler) || atomic_get(&scheduler->idle.lacks_thread, SEQ_CST) ||
           !injector_is_empty(&scheduler->injectors[INJECTOR_THREADLESS]) ||
           monitor_sees_fork_without_slot(scheduler);
}

static bool monitor_has_duty(struct scheduler *scheduler)
{
    return monitor_sees_busy_thread(scheduler) || scheduler->monitor->watchful_looks > 0 ||
           atomic_get(&scheduler->idle.wants_watch, SEQ_CST) ||
           atomic_get(&scheduler->idle.needs_hurry, SEQ_CST) ||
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
        parker_park(&idle->monitor->parker, due);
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
        if (atomic_swap(&scheduler->idle.needs_hurry, false, SEQ_CST))
            monitor_start_threads(scheduler);
        parker_park(&scheduler->idle.monitor->parker, deadline);
    }
}

static void *monitor_main(void *arg)
{
    struct scheduler *scheduler = arg;
    struct monitor *monitor = scheduler->monitor;
    os_thread_name(scheduler->options->name, "-monitor");
    current_thread = scheduler->idle.monitor;
    placement_watch_mask(scheduler->placement);
    monitor->next_host_check = deadline_after(HOST_PERIOD);
    for (int quiet_looks = 1, looks_left = 0; !monitor_must_stop(scheduler);) {
        if (looks_left == 0)
            looks_left = quiet_looks = monitor_park_until_alerted(scheduler);
        monitor_look(scheduler);
        bool is_busy = monitor_sees_busy_thread(scheduler);
        looks_left = is_busy || monitor_has_duty(scheduler) ? quiet_looks : looks_left - 1;
        if (monitor->hurried_looks > 0)
            monitor_pause(scheduler, MONITOR_PERIOD / HURRY_FACTOR);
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
    if (!monitor || !(scheduler->idle.monitor = thread_acquire()))
        return -ENOMEM;
    monitor->wanted = monitor->allowed = scheduler->worker_count;
    int status = os_thread_start(&monitor->os_thread, 0, monitor_main, scheduler);
    monitor->is_running = status == 0;
    return status;
}

void monitor_join(struct scheduler *scheduler)
{
    if (scheduler->monitor && scheduler->monitor->is_running) {
        thread_unpark(scheduler->idle.monitor);
        os_thread_join(&scheduler->monitor->os_thread);
    }
}

void monitor_destroy(struct scheduler *scheduler)
{
    if (scheduler->idle.monitor)
        thread_release(scheduler->idle.monitor);
    free(scheduler->monitor);
}
