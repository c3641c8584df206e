/* external.c: entering and leaving a pool. */
#include "forkjoin/external.h"

#include "base/thread.h"
#include "forkjoin/fork.h"
#include "platform/memory.h"

static NOINLINE void external_begin_computing(struct external *external)
{
    struct thread *thread = external->fork_queue.owner;
    atomic_set(&external->fork_queue.computing_id, thread ? thread_os_id(thread) : 0, RELAXED);
    forks_add_external(external->fork_queue.scheduler);
}

static NOINLINE void external_end_computing(struct external *external)
{
    atomic_set(&external->fork_queue.computing_id, 0, RELAXED);
    forks_remove_externals(external->fork_queue.scheduler, 1);
}

static bool external_is_transient(struct external *external)
{
    return atomic_get(&external->fork_queue.is_transient, RELAXED);
}

static bool external_try_claim(struct external *external)
{
    /* Acquire: pairs with external_release(). */
    return !atomic_get(&external->in_use, RELAXED) &&
           !atomic_swap(&external->in_use, true, SEQ_CST);
}

/* Needs the lock. */
static struct external *external_create(struct scheduler *scheduler)
{
    struct externals *externals = &scheduler->externals;
    struct external *external = allocate_lines(sizeof *external);
    if (!external)
        return NULL;
    external->fork_queue.scheduler = scheduler;
    external->fork_queue.registry = &scheduler->registry;
    external->fork_queue.external = external;
    external->older = atomic_get(&externals->newest, RELAXED);
    /* Release: pairs with externals_newest(). */
    atomic_set(&externals->newest, external, RELEASE);
    if (externals->count++ < LISTED_EXTERNALS) {
        externals->newest_listed = external;
        registry_set_listed(&scheduler->registry, &external->fork_queue, true);
    } else {
        atomic_set(&external->fork_queue.is_transient, true, RELAXED);
    }
    return external;
}

static struct external *external_claim_any(struct scheduler *scheduler)
{
    struct externals *externals = &scheduler->externals;
    lock_acquire(&externals->lock);
    struct external *external = externals->newest_listed;
    while (external && !external_try_claim(external))
        external = external->older;
    if (!external && (external = externals->vacant))
        externals->vacant = external->next_vacant;
    if (external || (external = external_create(scheduler)))
        atomic_set(&external->in_use, true, RELAXED);
    lock_release(&externals->lock);
    return external;
}

static void external_release(struct external *external)
{
    struct externals *externals = &external->fork_queue.scheduler->externals;
    bool is_transient = external_is_transient(external);
    if (UNLIKELY(is_transient)) {
        lock_acquire(&externals->lock);
        external->next_vacant = externals->vacant;
        externals->vacant = external;
    }
    /* Release: pairs with external_try_claim() and externals_are_idle(). */
    atomic_set(&external->in_use, false, RELEASE);
    if (UNLIKELY(is_transient))
        lock_release(&externals->lock);
}

static struct external *external_claim(struct scheduler *scheduler)
{
    struct thread *thread = thread_self();
    struct external *external =
        thread && thread->last_external_pool == scheduler->identity ? thread->last_external : NULL;
    if (UNLIKELY(!external || !external_try_claim(external))) {
        external = external_claim_any(scheduler);
        if (!external)
            return NULL;
        if (thread && !external_is_transient(external)) {
            thread->last_external = external;
            thread->last_external_pool = scheduler->identity;
        }
    }
    /* Idle workers watch that cache line. */
    if (external->fork_queue.owner != thread)
        external->fork_queue.owner = thread;
    external->first_job = NULL;
    return external;
}

void context_leave_pool(const struct context *context)
{
    forks_flush();
    if (context->fork_queue)
        fork_publish_deferred(context->fork_queue);
    if (context->fork_queue && context->fork_queue->external)
        external_end_computing(context->fork_queue->external);
}

void context_return_to_pool(const struct context *context)
{
    if (context->fork_queue && context->fork_queue->external)
        external_begin_computing(context->fork_queue->external);
}

/* `external` is NULL if the context's fork queue serves. */
static void visit_start(struct visit *visit, struct scheduler *scheduler, struct external *external)
{
    struct context *context = &visit->context;
    context_inherit(context, context_read());
    context->pool = scheduler->hook_context.pool;
    if (!context->wait_hooks)
        context->wait_hooks = scheduler->hook_context.wait_hooks;
    context_read_float_mode(context, visit);
    visit->external = external;
    if (external) {
        context_leave_pool(context_read());
        external->call = (struct call){context->pool, context->calls};
        context->calls = &external->call;
        context->fork_queue = &external->fork_queue;
        if (!context->activity)
            context->activity = &external->activity;
        external_begin_computing(external);
    }
    visit->outer = context_enter(context);
}

int visit_begin_in(struct visit *visit, struct scheduler *scheduler)
{
    const struct fork_queue *fork_queue = context_read()->fork_queue;
    struct external *external = NULL;
    if ((!fork_queue || fork_queue->scheduler != scheduler) &&
        !(external = external_claim(scheduler)))
        return -ENOMEM;
    visit_start(visit, scheduler, external);
    return 0;
}

bool visit_begin_for_job(struct scheduler *scheduler, weir_job *job)
{
    struct external *external = external_claim(scheduler);
    if (!external)
        return false;
    external->first_job = job;
    visit_start(&external->fork_visit, scheduler, external);
    return true;
}

void visit_end(struct visit *visit)
{
    struct external *external = visit->external;
    context_enter(visit->outer);
    if (!external)
        return;
    context_return_to_pool(context_read());
    external_end_computing(external);
    external_release(external);
}

bool externals_are_idle(struct externals *externals)
{
    lock_acquire(&externals->lock);
    struct external *external = externals_newest(externals);
    /* Acquire: pairs with external_release(). */
    while (external && !atomic_get(&external->in_use, SEQ_CST))
        external = external->older;
    lock_release(&externals->lock);
    return !external;
}

int externals_count_blocked(struct externals *externals, struct prober *prober)
{
    int count = 0;
    for (struct external *external = externals_newest(externals); external;
         external = external->older) {
        int os_id = atomic_get(&external->fork_queue.computing_id, RELAXED);
        count += os_id && sample_shows_blocked(&external->sample, prober, os_id);
    }
    return count;
}

void externals_destroy(struct externals *externals, void (*end)(struct activity *activity))
{
    for (struct external *external = atomic_get(&externals->newest, RELAXED), *older; external;
         external = older) {
        older = external->older;
        end(&external->activity);
        free(external);
    }
}
