/* join.c: waits for a stolen job by leapfrogging. The joiner runs only jobs that descend from the
 * one it waits for, so nothing unrelated happens in the middle of its caller. */
#include "scheduler/fork.h"
#include "scheduler/guest.h"

struct joiner {
    weir_job *join;
    struct shelf *shelf;
    const struct theft *theft;
};

enum effort { LOOK, RESCUE_IF_SEEN, LAST_LOOK };

static unsigned join_state(weir_job *join)
{
    /* Acquire: pairs with join_complete(). */
    return atomic_get(&join->state_, ACQUIRE);
}

static bool join_needs_thread(unsigned state)
{
    return !(state & (JOB_DONE | JOB_SUSPENDED));
}

static struct shelf *join_hint(weir_job *join)
{
    /* Acquire: pairs with theft_run() and fork_wake_joiners(). */
    return atomic_get(&join->links_[JOB_HINT], ACQUIRE);
}

static void joiner_point_at(struct joiner *joiner, struct shelf *thief)
{
    /* Release: pairs with the load in join_look(), passing on what join_hint() acquired. */
    if (atomic_get(&joiner->shelf->waits_on, RELAXED) != thief)
        atomic_set(&joiner->shelf->waits_on, thief, RELEASE);
}

static bool join_try_shelf(struct joiner *joiner, struct shelf *shelf, enum effort effort,
                           struct loot *loot)
{
    /* Nothing would wake it when an offer ripens, so its last look takes an unripe one too. */
    bool has_loot =
        effort == LAST_LOOK ? shelf_state(shelf) & SHELF_STOCKED : shelf_has_loot(shelf);
    return has_loot && shelf_steal(shelf, joiner->join, theft_depth(joiner->theft), loot);
}

/* Tries the thief's shelf, then that of the thief it waits for, and so on. */
static bool join_look(struct joiner *joiner, enum effort effort, struct loot *loot)
{
    struct shelf *shelf = join_hint(joiner->join);
    joiner_point_at(joiner, shelf);
    if (!pool_allows_theft(joiner->shelf->pool))
        return false;
    for (int hops = 0; shelf && hops < LEAPFROG_REACH; hops++) {
        if (effort != LOOK && (shelf_state(shelf) & SHELF_REQUESTED) &&
            shelf_rescue(shelf, effort == LAST_LOOK))
            fork_announce(shelf, NULL);
        if (join_try_shelf(joiner, shelf, effort, loot))
            return true;
        /* Acquire: pairs with joiner_point_at(). */
        shelf = atomic_get(&shelf->waits_on, ACQUIRE);
    }
    return false;
}

/* What was announced before the joiner parked may lie with a thief that no hint leads to. */
static bool join_look_everywhere(struct joiner *joiner, struct loot *loot)
{
    weir_pool *pool = joiner->shelf->pool;
    if (!pool_allows_theft(pool))
        return false;
    for (int index = 0; index < pool->worker_count; index++) {
        if (join_try_shelf(joiner, &pool->workers[index].shelf, LAST_LOOK, loot))
            return true;
    }
    for (struct guest *guest = first_guest(pool); guest; guest = next_guest(guest)) {
        if (join_try_shelf(joiner, &guest->shelf, LAST_LOOK, loot))
            return true;
    }
    return false;
}

static bool join_spin(struct joiner *joiner, struct loot *loot)
{
    struct thread *thread = joiner->shelf->owner;
    if (!thread || joiner->shelf->pool->most_spinners == 0)
        return false;
    weir_time start = clock_rough(), last_rescue = start;
    weir_time budget = spinner_budget(&thread->spinner);
    bool found = join_look(joiner, LOOK, loot), gives_up = false;
    while (!found && !gives_up && join_needs_thread(join_state(joiner->join))) {
        weir_time now = spin_once();
        bool rescues = rough_elapsed(last_rescue, now, RESCUE_DELAY);
        if (rescues)
            last_rescue = now;
        found = join_look(joiner, rescues ? RESCUE_IF_SEEN : LOOK, loot);
        gives_up = !found && rough_elapsed(start, now, budget);
    }
    spinner_learn(&thread->spinner, !gives_up);
    return found;
}

static bool join_park(struct joiner *joiner, struct loot *loot)
{
    bool found = false;
    if (join_needs_thread(atomic_or(&joiner->join->state_, JOB_PARKED, SEQ_CST))) {
        atomic_fence(); /* pairs with fork_announce() */
        found = join_look(joiner, LAST_LOOK, loot) || join_look_everywhere(joiner, loot);
        if (!found)
            thread_sleep(joiner->shelf->owner, WEIR_FOREVER);
    }
    (void)atomic_and(&joiner->join->state_, (unsigned short)~JOB_PARKED, RELAXED);
    return found;
}

static NOINLINE void join_suspend(weir_job *join)
{
    struct waiter waiter;
    waiter_init(&waiter, WAIT_FORK, join);
    join->links_[JOB_WAITER] = &waiter;
    /* Release and acquire: pairs with join_complete(). */
    if (!(atomic_or(&join->state_, JOB_AWAITED, ACQ_REL) & JOB_DONE))
        (void)waiter_park(&waiter, WEIR_FOREVER);
}

static bool join_search(struct joiner *joiner, struct loot *loot)
{
    struct worker *worker = current_worker();
    if (worker)
        (void)counters_switch(&worker->counters, MODE_STEALING);
    bool found = join_spin(joiner, loot) ||
                 (join_needs_thread(join_state(joiner->join)) && join_park(joiner, loot));
    if (worker)
        (void)counters_switch(&worker->counters, MODE_BUSY);
    return found;
}

static void join_help(struct joiner *joiner, struct loot loot)
{
    struct worker *worker = pool_current_worker(joiner->shelf->pool);
    if (worker)
        counters_note_steal(&worker->counters);
    joiner_point_at(joiner, NULL);
    theft_run(joiner->shelf, loot);
    forks_flush();
}

void join_wait(weir_job *join)
{
    const struct context *context = context_current();
    struct joiner joiner = {join, context->shelf, context->theft};
    int saved_errno = errno;
    while (join_needs_thread(join_state(join))) {
        struct loot loot;
        if (join_search(&joiner, &loot))
            join_help(&joiner, loot);
    }
    joiner_point_at(&joiner, NULL);
    if (!(join_state(join) & JOB_DONE))
        join_suspend(join);
    errno = saved_errno;
}

void join_complete(weir_job *join, struct thread *joiner)
{
    /* Release: pairs with join_state(). Acquire: pairs with join_suspend(). */
    unsigned state = atomic_or(&join->state_, JOB_DONE, SEQ_CST);
    if (state & JOB_AWAITED) {
        struct waiter *waiter = join->links_[JOB_WAITER];
        (void)waiter_claim(waiter, 0);
        waiter_resume(waiter);
    } else if (state & JOB_PARKED) {
        thread_wake(joiner);
    }
}
