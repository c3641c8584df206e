/* guest.c: entering and leaving a pool. */
#include "scheduler/guest.h"

#include "scheduler/fork.h"
#include "scheduler/seats.h"

static struct guest *guest_claim(weir_pool *pool)
{
    struct thread *thread = thread_self();
    struct guest *guest =
        thread && thread->last_guest_pool == pool->identity ? thread->last_guest : NULL;
    if (UNLIKELY(!guest || !resident_try_claim(guest))) {
        guest = roster_claim(pool);
        if (!guest)
            return NULL;
        if (thread && !guest->shelf.is_transient) {
            thread->last_guest = guest;
            thread->last_guest_pool = pool->identity;
        }
    }
    guest->shelf.owner = thread;
    guest->first_job = NULL;
    return guest;
}

/* A wait gives up only the seat of the pool it is in, so a guest has none in a pool it has left. */
static void context_leave_pool(const struct context *context)
{
    forks_flush();
    if (context->shelf && context->shelf->guest)
        seat_give_up(context->pool);
}

static void context_return_to_pool(const struct context *context)
{
    if (context->shelf && context->shelf->guest)
        seat_seize(context->pool);
}

/* `guest` is NULL if the context's shelf serves. */
static void visit_start(struct visit *visit, weir_pool *pool, struct guest *guest)
{
    struct context *context = &visit->context;
    *context = context_inherit(context_read());
    context->pool = pool;
    visit->guest = guest;
    if (guest) {
        context_leave_pool(context_read());
        guest->call = (struct call){pool, context->calls};
        context->calls = &guest->call;
        context->shelf = &guest->shelf;
        if (!context->activity)
            context->activity = &guest->activity;
        seat_seize(pool);
    }
    visit->outer = context_switch_to(context);
}

int visit_begin(struct visit *visit, weir_pool *pool)
{
    const struct shelf *shelf = context_read()->shelf;
    struct guest *guest = NULL;
    if ((!shelf || shelf->pool != pool) && !(guest = guest_claim(pool)))
        return -ENOMEM;
    visit_start(visit, pool, guest);
    return 0;
}

bool visit_begin_for_job(weir_pool *pool, weir_job *job)
{
    struct guest *guest = guest_claim(pool);
    if (!guest)
        return false;
    guest->first_job = job;
    visit_start(&guest->fork_visit, pool, guest);
    job->context_ = &guest->fork_visit.context;
    return true;
}

void visit_end(struct visit *visit)
{
    struct guest *guest = visit->guest;
    context_switch_to(visit->outer);
    if (!guest)
        return;
    context_return_to_pool(context_read());
    seat_give_up(guest->shelf.pool);
    roster_release(guest);
}

int weir_run(weir_pool *pool, weir_fn *fn, void *arg)
{
    int status = fn ? pool_resolve(&pool) : -EINVAL;
    if (status)
        return status;
    struct context context = context_inherit(context_read());
    if (context.pool == pool)
        return fn(arg);
    /* No shelf yet: fn becomes a guest, and takes a seat, only while it forks. */
    struct call call = {pool, context.calls};
    context_leave_pool(&context);
    context.pool = pool;
    context.shelf = NULL;
    context.calls = &call;
    pool_call_begin(pool);
    status = context_call(&context, fn, arg);
    pool_call_end(pool);
    context_return_to_pool(context_read());
    return status;
}
