/* crew.c: the steps of the protocol in crew.h. */
#include "graph/crew.h"

#include "base/spinner.h"
#include "workers/queues.h"

static int crew_count(uint64_t word, uint64_t unit)
{
    return (int)(word / unit % (1 << CREW_COUNT_BITS));
}

void crew_init(struct crew *crew, const struct graph_plan *plan, int limit,
               struct scheduler *scheduler)
{
    crew->plan = plan;
    crew->most_helpers = limit ? MINIMUM(limit - 1, CREW_MOST_HELPERS) : CREW_MOST_HELPERS;
    crew->scheduler = scheduler;
    atomic_set(&crew->may_spin, scheduler->most_spinners > 0, RELAXED);
    atomic_set(&crew->caller_sleeps, false, RELAXED);
    atomic_set(&crew->word, CREW_BUSY, RELAXED);
}

bool crew_enter(struct crew *crew)
{
    /* With a compare-and-swap, lanes that came together would each fail once for every other. */
    if (crew->most_helpers == CREW_MOST_HELPERS) {
        (void)atomic_add(&crew->word, CREW_HELPER + CREW_BUSY, SEQ_CST);
        return true;
    }
    uint64_t word = atomic_get(&crew->word, SEQ_CST);
    while (crew_count(word, CREW_HELPER) < FAULT_POINT(helper_limit, crew->most_helpers)) {
        if (atomic_cas(&crew->word, &word, word + CREW_HELPER + CREW_BUSY, SEQ_CST))
            return true;
    }
    return false;
}

static bool crew_home_has_step(const struct crew *crew, int home)
{
    return ready_may_have_any(plan_set(crew->plan, home));
}

/* A worker's home that has a step, or NO_HOME. */
static int crew_find_shared_step(const struct crew_lane *lane)
{
    int home = lane->home;
    do {
        if (crew_home_has_step(lane->crew, home))
            return home;
    } while ((home = plan_next_home(lane->crew->plan, home)) != lane->home);
    return NO_HOME;
}

/* The count comes first: only a busy lane adds to the caller's set. */
static bool crew_is_done(struct crew *crew)
{
    return crew_count(atomic_get(&crew->word, SEQ_CST), CREW_BUSY) == 0 &&
           !crew_home_has_step(crew, CALLERS_HOME);
}

/* Whoever ends the caller's sleep must rouse it, unless that is the caller itself. */
static bool crew_end_sleep(struct crew *crew)
{
    return atomic_get(&crew->caller_sleeps, SEQ_CST) &&
           atomic_swap(&crew->caller_sleeps, false, SEQ_CST);
}

static void crew_rouse_caller(struct crew *crew)
{
    if (crew_end_sleep(crew))
        helper_set_rouse(&crew->helper_set);
}

/* Each recruit would wake only the next, so for a burst of steps the workers are woken together. */
static void crew_recruit(struct crew_lane *lane, int helpers)
{
    struct worker_run audience = lane->crew->audience;
    audience.count = MINIMUM(audience.count, lane->posted);
    if (audience.count > 2 * (helpers + 1))
        idle_announce_to_run(lane->crew->scheduler, audience);
    lane->has_recruited = true;
    helper_set_recruit(lane->helper);
}

NOINLINE void crew_call_slowly(struct crew_lane *lane)
{
    struct crew *crew = lane->crew;
    if (crew_home_has_step(crew, CALLERS_HOME))
        crew_rouse_caller(crew);
    uint64_t word = atomic_get(&crew->word, SEQ_CST);
    if (crew_count(word, CREW_SEARCHER) > 0 || crew_find_shared_step(lane) == NO_HOME)
        return;
    /* Both, since the caller may be deep in a fork that it has helped with. */
    FAULT_POINT(rouse_caller, crew_rouse_caller(crew));
    if (crew_count(word, CREW_HELPER) < crew->most_helpers)
        crew_recruit(lane, crew_count(word, CREW_HELPER));
}

static bool crew_sees_other_work(const struct crew_lane *lane)
{
    struct scheduler *scheduler = lane->crew->scheduler;
    struct board *boards = scheduler->boards;
    for (struct board *board = boards; board < boards + BOARD_COUNT; board++) {
        if (board != lane->helper->board && atomic_get(&board->is_in_use, RELAXED) &&
            board_rank_of(board, board_round(board), lane->worker) >= 0)
            return true;
    }
    return forks_are_visible(scheduler) ||
           (!lane->is_caller && scheduler_has_task_above(scheduler, WEIR_LOW - 1));
}

/* The loops and tasks of the nodes that are still running need the worker more. */
static bool crew_should_give_way(const struct crew_lane *lane)
{
    if (!crew_sees_other_work(lane))
        return false;
    /* It may have seen only the crew's own offer, which nobody needs while a lane searches. */
    if (lane->crew->most_helpers > 0 && helper_set_is_recruiting(&lane->crew->helper_set))
        helper_set_withdraw(lane->helper);
    return crew_sees_other_work(lane);
}

/* Returns a home that has a step, or NO_HOME. It watches its own set, and the others one at a time,
 * so that all the searchers do not rush at each step. It spins as long as a team's member, since
 * lanes that have left come back only one by one. */
static int crew_search(const struct crew_lane *lane)
{
    struct crew *crew = lane->crew;
    struct spin spin = spin_begin_fixed();
    spin.budget = SLOW_WAKE_TIME;
    int other = lane->home;
    do {
        if (lane->is_caller && crew_home_has_step(crew, CALLERS_HOME))
            return CALLERS_HOME;
        if (crew_home_has_step(crew, lane->home))
            return lane->home;
        if (crew_home_has_step(crew, other = plan_next_home(crew->plan, other)))
            return other;
        if (spin_period_has_passed(&spin, WAKE_TIME) &&
            (!atomic_get(&crew->may_spin, RELAXED) || crew_should_give_way(lane)))
            break;
    } while (!crew_is_done(crew) && spin_continues(&spin));
    return NO_HOME;
}

static int crew_find_callers_step(const struct crew_lane *lane)
{
    return crew_home_has_step(lane->crew, CALLERS_HOME) ? CALLERS_HOME
                                                        : crew_find_shared_step(lane);
}

/* For the caller, once it has searched in vain. Returns as crew_idle does. */
static int crew_sleep(const struct crew_lane *lane)
{
    struct crew *crew = lane->crew;
    int home = NO_HOME;
    if (crew_is_done(crew))
        return NO_HOME;
    (void)atomic_sub(&crew->word, CREW_SEARCHER, SEQ_CST);
    while (!crew_is_done(crew) && (home = crew_find_callers_step(lane)) == NO_HOME) {
        atomic_set(&crew->caller_sleeps, true, SEQ_CST);
        bool has_news = crew_is_done(crew) || crew_find_callers_step(lane) != NO_HOME;
        if (!FAULT_POINT(callers_news, has_news) || !crew_end_sleep(crew))
            helper_set_await(lane->helper);
    }
    if (home != NO_HOME)
        (void)atomic_add(&crew->word, CREW_BUSY, SEQ_CST);
    return home;
}

/* The same for a helper. If the limit keeps it out, the lane that took its place will see the step.
 */
static int crew_leave(const struct crew_lane *lane)
{
    struct crew *crew = lane->crew;
    /* An offer that is left out would bring the worker straight back, or is still deferred. */
    if (lane->has_recruited || !crew_is_done(crew))
        helper_set_withdraw(lane->helper);
    (void)atomic_sub(&crew->word, CREW_HELPER + CREW_SEARCHER, SEQ_CST);
    int home = crew_find_shared_step(lane);
    return FAULT_POINT(recheck_steps, home != NO_HOME) && crew_enter(crew) ? home : NO_HOME;
}

int crew_idle(const struct crew_lane *lane)
{
    struct crew *crew = lane->crew;
    uint64_t word = atomic_add(&crew->word, CREW_SEARCHER - CREW_BUSY, SEQ_CST);
    if (crew_count(word, CREW_BUSY) == 1 || crew_home_has_step(crew, CALLERS_HOME))
        crew_rouse_caller(crew);
    int home = crew_count(word, CREW_HELPER) < crew->scheduler->cpus ? crew_search(lane) : NO_HOME;
    if (home == NO_HOME)
        return lane->is_caller ? crew_sleep(lane) : crew_leave(lane);
    (void)atomic_add(&crew->word, CREW_BUSY - CREW_SEARCHER, SEQ_CST);
    return home;
}
