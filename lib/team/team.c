/* team.c: weir_team and weir_team_barrier. The caller gathers the other members by a roll call, and
 * joins them as it would join stolen jobs. */
#include "base/trace.h"
#include "forkjoin/fork.h"
#include "pool/entry.h"
#include "team/barrier.h"
#include "wait/waiter.h"
#include "workers/roll.h"

/* How often the caller asks who else is free. The first period also lets in a worker that is just
 * leaving the work that the caller waited for. */
#define ROLL_SPIN_PERIOD WEIR_US(5)
#define ROLL_NAP WEIR_US(100)

typedef int member_fn(int rank, int size, void *arg);

struct team {
    /* Each member takes a step as it starts, and the caller takes those of the empty places. */
    struct event_count present;
    struct barrier barrier;

    OWN_CACHE_LINE member_fn *fn;
    void *arg;
    int places; /* for members other than the caller */

    OWN_CACHE_LINE weir_job join;
    ATOMIC(int) running, failure;
};

struct team_member {
    struct team *team;
    int rank;
    uint64_t barriers;
    /* What descends from the member differs from it in one of these. */
    const struct thread *thread;
    const struct theft *theft;
    const struct loop *loop;
    int lane;
};

static bool team_has_gathered(struct team *team)
{
    return event_count_has_reached(&team->present, (uint64_t)team->places);
}

/* Keeps the thread, and tells no wait hook, because the caller holds the roll. */
static void team_block(struct team *team, weir_time deadline)
{
    struct context *context = context_switch_to(NULL);
    struct waiter waiter;
    waiter_init(&waiter, WAIT_BARRIER, &team->barrier);
    waiter.fiber = NULL;
    if (event_count_prepare_to_park(&team->present, (uint64_t)team->places))
        (void)waiter_park_in(&waiter, &team->present.waiters, &team->present.lock, deadline);
    context_switch_to(context);
}

static void team_await_members(struct team *team, bool may_spin)
{
    if (team_has_gathered(team))
        return;
    if (may_spin && current_thread) {
        struct spin spin = spin_begin(&current_thread->spinner);
        while (!team_has_gathered(team) && spin_continues(&spin))
            continue;
        (void)spin_end(&spin, team_has_gathered(team));
    }
    while (!team_has_gathered(team))
        team_block(team, WEIR_FOREVER);
}

static int team_member_call(void *arg)
{
    struct team_member *member = arg;
    struct team *team = member->team;
    int status = team->fn(member->rank, team->barrier.size, team->arg);
    FORBID_UNWINDING();
    return status;
}

static void team_fail(struct team *team, int status)
{
    int none = 0;
    /* Relaxed: the cancellation, or the broken barrier, publishes it. */
    if (atomic_cas(&team->failure, &none, status, RELAXED))
        scope_cancel(team->barrier.scope);
}

static void team_run_member(struct team *team, int rank)
{
    struct context context = context_inherit(context_current());
    struct team_member member = {team,          rank,         0,           current_thread,
                                 context.theft, context.loop, context.lane};
    context.team_member = &member;
    struct context *outer = context_switch_to(&context);
    int status = trace_is_on() ? span_call(EVENT_MEMBER, NULL, team_member_call, &member)
                               : team_member_call(&member);
    context_switch_to(outer);
    if (UNLIKELY(status))
        team_fail(team, status);
    barrier_break_after(&team->barrier, member.barriers);
}

/* Returns whether it was the last to end. */
static int team_run_answer(void *arg)
{
    const struct answer *answer = arg;
    struct team *team = answer->arg;
    struct pool_thread *self = current_pool_thread();
    PREFETCH(&team->barrier.nodes);
    (void)event_count_add(&team->present, 1, (uint64_t)team->places);
    team_await_members(team, pool_thread_may_spin(self));
    team_run_member(team, answer->place + 1);
    roll_stand_by(self);
    /* Release and acquire: all that the members did comes before the end of the join. */
    return atomic_sub(&team->running, 1, ACQ_REL) == 1;
}

/* Returns once the roll is full, or nobody else is free. */
static void team_summon(struct team *team, struct scheduler *scheduler)
{
    struct spinner unrecorded = {0};
    struct spin spin = spin_begin(current_thread ? &current_thread->spinner : &unrecorded);
    bool spins = team->barrier.may_spin;
    while (!team_has_gathered(team)) {
        spins = spins && spin_continues(&spin);
        if (spins && !spin_period_has_passed(&spin, ROLL_SPIN_PERIOD))
            continue;
        if (!roll_summon(scheduler))
            break;
        if (!spins)
            team_block(team, deadline_after(ROLL_NAP));
    }
    (void)spin_end(&spin, spins);
}

static void team_gather(struct team *team, struct scheduler *scheduler, struct context *context)
{
    struct roll_call call = {
        team_run_answer,    team, context, &team->join, context->fork_queue->owner,
        (uintptr_t)team->fn};
    roll_begin(scheduler, &call, team->places);
    team_summon(team, scheduler);
    int vacancies = team_has_gathered(team) ? 0 : team->places - roll_close(scheduler);
    if (vacancies > 0) {
        team->barrier.size -= vacancies;
        (void)atomic_sub(&team->running, vacancies, RELAXED);
        (void)event_count_add(&team->present, (uint64_t)vacancies, (uint64_t)team->places);
    }
    team_await_members(team, scheduler->most_spinners > 0);
    roll_end(scheduler);
}

static int team_run(struct team *team, struct scheduler *scheduler, struct context *context)
{
    event_count_init(&team->present);
    team->barrier.scope = context->scope;
    team->barrier.may_spin = scheduler->most_spinners > 0 && team->places < scheduler->cpus;
    atomic_set(&team->join.state_, JOB_STOLEN, RELAXED);
    atomic_set(&team->join.links_[JOB_HINT], NULL, RELAXED);
    atomic_set(&team->running, team->places, RELAXED);
    atomic_set(&team->failure, 0, RELAXED);
    if (team->places > 0) {
        int saved_errno = errno;
        team_gather(team, scheduler, context);
        errno = saved_errno;
    }
    team_run_member(team, 0);
    if (team->barrier.size > 1)
        join_wait(&team->join);
    return atomic_get(&team->failure, RELAXED);
}

static int team_run_in(struct team *team, weir_pool *pool)
{
    struct visit visit;
    int status = visit_begin(&visit, pool);
    if (status)
        return status;
    struct scope *scope = visit.context.scope = scope_open(visit.context.scope, 0, NULL);
    status = !scope ? -ENOMEM : scope_verdict(scope) ? -ECANCELED : 0;
    if (status == 0)
        status = team_run(team, &pool->scheduler, &visit.context);
    if (scope)
        scope_close(scope);
    visit_end(&visit);
    return status;
}

int weir_team(weir_pool *pool, int most, int (*member)(int rank, int size, void *arg), void *arg)
{
    int status = member && most >= 0 ? pool_resolve(&pool) : -EINVAL;
    if (status)
        return status;
    int active = atomic_get(&pool->scheduler.idle.active, RELAXED);
    struct team team;
    team.fn = member;
    team.arg = arg;
    team.places = (most > 0 ? MINIMUM(most, active) : active) - 1;
    if (!barrier_init(&team.barrier, team.places + 1))
        return -ENOMEM;
    status = team_run_in(&team, pool);
    barrier_destroy(&team.barrier);
    return status;
}

int weir_team_barrier(void)
{
    const struct context *context = context_read();
    struct team_member *member = context->team_member;
    if (!member || member->thread != current_thread || member->theft != context->theft ||
        member->loop != context->loop || member->lane != context->lane)
        return -EINVAL;
    int status = barrier_pass(&member->team->barrier, member->rank, member->barriers + 1);
    member->barriers += status == 0;
    return status;
}
