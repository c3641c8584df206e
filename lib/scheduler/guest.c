/* guest.c: entering and leaving a pool. */
#include "scheduler/guest.h"

#include "platform/memory.h"
#include "scheduler/credit.h"
#include "scheduler/fork.h"
#include "scheduler/seats.h"

static bool guest_try_claim(struct guest *guest)
{
    /* Acquire: pairs with the release in visit_end(). */
    return !atomic_get(&guest->in_use, RELAXED) && !atomic_swap(&guest->in_use, true, SEQ_CST);
}

static struct guest *guest_create(weir_pool *pool)
{
    struct guest *guest = allocate_lines(sizeof *guest);
    if (!guest)
        return NULL;
    guest->shelf.pool = pool;
    guest->shelf.guest = guest;
    atomic_set(&guest->in_use, true, RELAXED);
    guest->next = first_guest(pool);
    /* Release: pairs with first_guest(). */
    while (!atomic_cas(&pool->guests, &guest->next, guest, SEQ_CST))
        continue;
    return guest;
}

static struct guest *guest_claim(weir_pool *pool)
{
    struct thread *thread = thread_self();
    struct guest *guest =
        thread && thread->last_guest_pool == pool->identity ? thread->last_guest : NULL;
    if (UNLIKELY(!guest || !guest_try_claim(guest))) {
        for (guest = first_guest(pool); guest && !guest_try_claim(guest);)
            guest = guest->next;
        if (!guest && !(guest = guest_create(pool)))
            return NULL;
        if (thread) {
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
    /* Release: pairs with guest_try_claim() and guests_have_left(). */
    atomic_set(&guest->in_use, false, RELEASE);
}

bool guests_have_left(weir_pool *pool)
{
    struct guest *guest = first_guest(pool);
    /* Acquire: pairs with the release in visit_end(). */
    while (guest && !atomic_get(&guest->in_use, SEQ_CST))
        guest = guest->next;
    return guest == NULL;
}

void guests_destroy(weir_pool *pool)
{
    for (struct guest *guest = first_guest(pool), *next; guest; guest = next) {
        next = guest->next;
        credit_end(activity_credit(&guest->activity), NULL);
        free(guest);
    }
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
