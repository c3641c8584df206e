/* external.c: entering and leaving a pool. */
#include "forkjoin/external.h"

#include "forkjoin/fork.h"
#include "sleep/concurrency_slots.h"

static struct external *external_claim(weir_pool *pool)
{
    struct thread *thread = thread_self();
    struct external *external =
        thread && thread->last_external_pool == pool->identity ? thread->last_external : NULL;
    if (UNLIKELY(!external || !resident_try_claim(external))) {
        external = registry_claim(pool);
        if (!external)
            return NULL;
        if (thread && !external->fork_queue.is_transient) {
            thread->last_external = external;
            thread->last_external_pool = pool->identity;
        }
    }
    external->fork_queue.owner = thread;
    external->first_job = NULL;
    return external;
}

/* A wait gives up only the concurrency slot of the pool it is in, so an external thread has none in
 * a pool it has left. */
static void context_leave_pool(const struct context *context)
{
    forks_flush();
    if (context->fork_queue && context->fork_queue->external)
        concurrency_slot_release(context->pool);
}

static void context_return_to_pool(const struct context *context)
{
    if (context->fork_queue && context->fork_queue->external)
        concurrency_slot_seize(context->pool);
}

/* `external` is NULL if the context's fork queue serves. */
static void visit_start(struct visit *visit, weir_pool *pool, struct external *external)
{
    struct context *context = &visit->context;
    *context = context_inherit(context_read());
    context->pool = pool;
    context_read_float_mode(context, visit);
    visit->external = external;
    if (external) {
        context_leave_pool(context_read());
        external->call = (struct call){pool, context->calls};
        context->calls = &external->call;
        context->fork_queue = &external->fork_queue;
        if (!context->activity)
            context->activity = &external->activity;
        concurrency_slot_seize(pool);
    }
    visit->outer = context_switch_to(context);
}

int visit_begin(struct visit *visit, weir_pool *pool)
{
    const struct fork_queue *fork_queue = context_read()->fork_queue;
    struct external *external = NULL;
    if ((!fork_queue || fork_queue->pool != pool) && !(external = external_claim(pool)))
        return -ENOMEM;
    visit_start(visit, pool, external);
    return 0;
}

bool visit_begin_for_job(weir_pool *pool, weir_job *job)
{
    struct external *external = external_claim(pool);
    if (!external)
        return false;
    external->first_job = job;
    visit_start(&external->fork_visit, pool, external);
    job->context_ = &external->fork_visit.context;
    return true;
}

void visit_end(struct visit *visit)
{
    struct external *external = visit->external;
    context_switch_to(visit->outer);
    if (!external)
        return;
    context_return_to_pool(context_read());
    concurrency_slot_release(external->fork_queue.pool);
    registry_release(external);
}

int weir_run(weir_pool *pool, weir_fn *fn, void *arg)
{
    int status = fn ? pool_resolve(&pool) : -EINVAL;
    if (status)
        return status;
    struct context context = context_inherit(context_read());
    if (context.pool == pool) {
        status = fn(arg);
        FORBID_UNWINDING();
        return status;
    }
    /* No fork queue yet: fn becomes an external thread, and takes a concurrency slot, only while it
     * forks. */
    struct call call = {pool, context.calls};
    context_leave_pool(&context);
    context.pool = pool;
    context.fork_queue = NULL;
    context.calls = &call;
    pool_call_begin(pool);
    status = context_call(&context, fn, arg);
    pool_call_end(pool);
    context_return_to_pool(context_read());
    return status;
}
