/* team.c: teams and their barrier. The caller gathers the other members by a roll call, and for
 * an exact size by a draft too, and joins them as it would join stolen jobs. */
#include "base/trace.h"
#include "forkjoin/fork.h"
#include "helpers/roll.h"
#include "loop/attempt.h"
#include "team/barrier.h"
#include "team/draft.h"
#include "wait/waiter.h"

typedef int member_fn(int rank, int size, void *arg);

struct team {
    /* A member needs only this line to start. */
    OWN_CACHE_LINE member_fn *fn;
    void *arg;
    int wanted; /* members besides the caller */
    int size;
    struct attempt attempt;
    bool is_exact;
    bool has_gaps; /* in the ranks of the roll, so members take theirs from `last_rank` */
    int refusal;   /* why it has too few members, so that none may start */

    struct event_count is_sized; /* takes its one step when the roll call is over */
    ATOMIC(int) last_rank;
    struct barrier barrier;
    weir_job join;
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

/* Keeps its thread and its worker, which would otherwise answer the same call again. */
static void team_await_size(struct team *team)
{
    if (team->barrier.may_spin && event_count_spin(&team->is_sized, 1))
        return;
    while (!event_count_has_reached(&team->is_sized, 1)) {
        struct waiter waiter;
        waiter_init(&waiter, WAIT_BARRIER, &team->barrier);
        waiter.fiber = NULL;
        if (event_count_prepare_to_park(&team->is_sized, 1))
            (void)waiter_park_in(&waiter, &team->is_sized.waiters, &team->is_sized.lock,
                                 WEIR_FOREVER);
    }
}

static int team_member_call(void *arg)
{
    struct team_member *member = arg;
    struct team *team = member->team;
    int status = team->fn(member->rank, team->size, team->arg);
    FORBID_UNWINDING();
    return status;
}

/* A member that gives up a barrier breaks it, so the others may return -ECANCELED before it has
 * failed. Such a status cancels the team, but is never its first failure. */
static void team_fail(struct team *team, int status)
{
    if (status == -ECANCELED)
        scope_cancel(team->attempt.scope);
    (void)attempt_note(&team->attempt, status);
}

/* Returns how many barriers it passed. */
static uint64_t team_run_member(struct team *team, int rank)
{
    struct context context;
    context_inherit(&context, context_current());
    struct team_member member = {team,          rank,         0,           current_thread,
                                 context.theft, context.loop, context.lane};
    context.team_member = &member;
    struct context *outer = context_enter(&context);
    int status = trace_is_on() ? span_call(EVENT_MEMBER, NULL, team_member_call, &member)
                               : team_member_call(&member);
    context_enter(outer);
    if (UNLIKELY(FAULT_POINT(member_failed, status)))
        team_fail(team, status);
    return member.barriers;
}

/* Returns whether it was the last to leave. */
static int team_run_answer(void *arg)
{
    struct answer *answer = arg;
    struct team *team = answer->arg;
    int rank = 1;
    /* The only member that was wanted knows that the team is full. */
    if (FAULT_POINT(await_size, team->wanted > 1)) {
        team_await_size(team);
        rank = team->has_gaps ? atomic_add(&team->last_rank, 1, RELAXED) + 1 : answer->rank;
    }
    uint64_t barriers =
        UNLIKELY(FAULT_POINT(refusal, team->refusal)) ? 0 : team_run_member(team, rank);
    roll_stand_by(answer);
    barrier_break_after(&team->barrier, barriers);
    return barrier_release(&team->barrier, barrier_leave(&team->barrier, rank));
}

/* For a roll call that has failed, or has brought too few. */
static COLD void team_settle_size(struct team *team, struct scheduler *scheduler,
                                  const struct roll_job *job, int taken)
{
    team->has_gaps = true;
    int refusal = MINIMUM(taken, 0);
    if (team->is_exact && !refusal &&
        !(refusal = draft_threads(scheduler, job, team->wanted - taken)))
        return;
    team->refusal = refusal;
    barrier_set_size(&team->barrier, team->size = MAXIMUM(taken, 0) + 1);
}

static void team_gather(struct team *team, struct scheduler *scheduler, struct context *context)
{
    struct thread *joiner = context->fork_queue->owner;
    struct roll_job job = {team_run_answer,
                           {team, context, &team->join, joiner, (uintptr_t)team->fn}};
    int asked = MINIMUM(team->wanted, scheduler_active(scheduler) - 1);
    int taken = asked > 0 ? roll_call(scheduler, &job, asked) : 0;
    if (UNLIKELY(taken < team->wanted))
        team_settle_size(team, scheduler, &job, taken);
    if (team->wanted > 1)
        (void)event_count_add(&team->is_sized, 1, 1);
}

static void team_join(struct team *team)
{
    struct barrier *barrier = &team->barrier;
    unsigned counts = barrier_leave(barrier, 0);
    for (struct spin spin = spin_begin_in_team(&current_thread->spinner);
         !barrier_has_only(barrier, counts);) {
        if (barrier->may_spin && spin_continues_in_team(&spin))
            continue;
        if (!barrier_release(barrier, counts))
            join_wait(&team->join);
        return;
    }
}

static int team_run(struct team *team, struct scheduler *scheduler, struct context *context)
{
    team->barrier.scope = context->scope;
    team->barrier.may_spin = scheduler->most_spinners > 0 && team->size <= scheduler->cpus;
    event_count_init(&team->is_sized);
    atomic_set(&team->join.state_, JOB_STOLEN, RELAXED);
    atomic_set(&team->join.links_[JOB_HINT], NULL, RELAXED);
    if (team->wanted > 0)
        team_gather(team, scheduler, context);
    if (LIKELY(!team->refusal))
        barrier_break_after(&team->barrier, team_run_member(team, 0));
    team_join(team);
    return team->refusal ? team->refusal : attempt_outcome(&team->attempt);
}

static int team_run_in(struct team *team, weir_pool *pool)
{
    struct visit visit;
    /* A member's spins need its thread's record. */
    int status = thread_self() ? attempt_begin(&team->attempt, &visit, pool, 0, NULL) : -ENOMEM;
    if (status)
        return status;
    status = attempt_check(&team->attempt);
    if (status == 0)
        status = team_run(team, &pool->scheduler, &visit.context);
    attempt_end(&team->attempt, &visit);
    return status;
}

static int team_start(weir_pool *pool, int size, bool is_exact, member_fn *member, void *arg)
{
    struct team team;
    team.fn = member;
    team.arg = arg;
    team.size = size;
    team.wanted = size - 1;
    team.has_gaps = false;
    atomic_set(&team.last_rank, 0, RELAXED);
    team.is_exact = is_exact;
    team.refusal = 0;
    if (!barrier_init(&team.barrier, size))
        return -ENOMEM;
    int status = team_run_in(&team, pool);
    barrier_destroy(&team.barrier);
    return status;
}

int weir_team(weir_pool *pool, int most, int (*member)(int rank, int size, void *arg), void *arg)
{
    int status = member && most >= 0 ? pool_resolve(&pool) : -EINVAL;
    if (status)
        return status;
    int active = scheduler_active(&pool->scheduler);
    return team_start(pool, most > 0 ? MINIMUM(most, active) : active, false, member, arg);
}

int weir_team_exactly(weir_pool *pool, int size, int (*member)(int rank, int size, void *arg),
                      void *arg)
{
    int status = member && size > 0 && size <= WEIR_MAX_WORKERS ? pool_resolve(&pool) : -EINVAL;
    return status ? status : team_start(pool, size, true, member, arg);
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
