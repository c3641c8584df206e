/* crew.c: the steps of the protocol in crew.h. */
#include "graph/crew.h"

#include "base/spinner.h"

/* A lane that has searched this long gives its worker back, for the loops and tasks of the nodes
 * that are still running. */
#define SEARCH_PATIENCE WEIR_US(10)

static int crew_count(uint64_t word, uint64_t unit)
{
    return (int)(word / unit % (1 << CREW_COUNT_BITS));
}

void crew_init(struct crew *crew, const struct graph_plan *plan, int limit, int most_spinners)
{
    crew->plan = plan;
    crew->most_helpers = limit ? MINIMUM(limit - 1, CREW_MOST_HELPERS) : CREW_MOST_HELPERS;
    crew->most_spinners = most_spinners;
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
    while (crew_count(word, CREW_HELPER) < crew->most_helpers) {
        if (atomic_cas(&crew->word, &word, word + CREW_HELPER + CREW_BUSY, SEQ_CST))
            return true;
    }
    return false;
}

static bool crew_home_has_step(const struct crew *crew, int home)
{
    return ready_may_have_any(plan_set(crew->plan, home));
}

static bool crew_sees_shared_step(const struct hand *hand)
{
    int home = hand->home;
    do {
        if (crew_home_has_step(hand->crew, home))
            return true;
    } while ((home = plan_next_home(hand->crew->plan, home)) != hand->home);
    return false;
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

NOINLINE void crew_call_slowly(struct hand *hand)
{
    struct crew *crew = hand->crew;
    if (crew_home_has_step(crew, CALLERS_HOME))
        crew_rouse_caller(crew);
    uint64_t word = atomic_get(&crew->word, SEQ_CST);
    if (crew_count(word, CREW_SEARCHER) > 0 || !crew_sees_shared_step(hand))
        return;
    /* Both, since the caller may be deep in a fork that it has helped with. */
    crew_rouse_caller(crew);
    if (crew_count(word, CREW_HELPER) < crew->most_helpers) {
        hand->has_recruited = true;
        helper_set_recruit(hand->helper);
    }
}

/* Returns whether it has seen a step. It watches its own set, and the others one at a time, so
 * that all the searchers do not rush at each step. */
static bool crew_search(const struct hand *hand)
{
    struct crew *crew = hand->crew;
    weir_time start = clock_rough();
    int other = hand->home;
    do {
        other = plan_next_home(crew->plan, other);
        if (crew_home_has_step(crew, hand->home) || crew_home_has_step(crew, other) ||
            (hand->is_caller && crew_home_has_step(crew, CALLERS_HOME)))
            return true;
    } while (!crew_is_done(crew) && !rough_elapsed(start, spin_once(), SEARCH_PATIENCE));
    return false;
}

static bool crew_needs_caller(const struct hand *hand)
{
    return crew_home_has_step(hand->crew, CALLERS_HOME) || crew_sees_shared_step(hand);
}

/* Returns whether the caller is busy again. */
static bool crew_sleep(const struct hand *hand)
{
    struct crew *crew = hand->crew;
    if (crew_is_done(crew))
        return false;
    (void)atomic_sub(&crew->word, CREW_SEARCHER, SEQ_CST);
    while (!crew_needs_caller(hand)) {
        if (crew_is_done(crew))
            return false;
        atomic_set(&crew->caller_sleeps, true, SEQ_CST);
        bool has_news = crew_is_done(crew) || crew_needs_caller(hand);
        if (!has_news || !crew_end_sleep(crew))
            helper_set_await(hand->helper);
    }
    (void)atomic_add(&crew->word, CREW_BUSY, SEQ_CST);
    return true;
}

/* Returns whether the helper is busy again. If the limit keeps it out, the lane that took its place
 * will see the step. */
static bool crew_leave(const struct hand *hand)
{
    struct crew *crew = hand->crew;
    /* An offer that is left out would bring the worker straight back, or is still deferred. */
    if (hand->has_recruited || !crew_is_done(crew))
        helper_set_withdraw(hand->helper);
    (void)atomic_sub(&crew->word, CREW_HELPER + CREW_SEARCHER, SEQ_CST);
    return crew_sees_shared_step(hand) && crew_enter(crew);
}

bool crew_idle(const struct hand *hand)
{
    struct crew *crew = hand->crew;
    uint64_t word = atomic_add(&crew->word, CREW_SEARCHER - CREW_BUSY, SEQ_CST);
    if (crew_count(word, CREW_BUSY) == 1 || crew_home_has_step(crew, CALLERS_HOME))
        crew_rouse_caller(crew);
    if (crew_count(word, CREW_HELPER) < crew->most_spinners && crew_search(hand)) {
        (void)atomic_add(&crew->word, CREW_BUSY - CREW_SEARCHER, SEQ_CST);
        return true;
    }
    return hand->is_caller ? crew_sleep(hand) : crew_leave(hand);
}
