/* external.c: entering and leaving a pool. */
#include "forkjoin/external.h"

#include "base/thread.h"
#include "forkjoin/fork.h"
#include "platform/memory.h"

static bool external_is_transient(struct external *external)
{
    return atomic_get(&external->fork_queue.is_transient, RELAXED);
}

static NOINLINE void external_seize_slot(struct external *external)
{
    struct thread *thread = external->fork_queue.owner;
    atomic_set(&external->slot_holder, thread ? thread_os_id(thread) : 0, RELAXED);
    (void)concurrency_slot_seize(&external->fork_queue.domain->slots);
}

static NOINLINE void external_release_slot(struct external *external)
{
    atomic_set(&external->slot_holder, 0, RELAXED);
    domain_release_slot(external->fork_queue.domain);
}

static bool resident_try_claim(struct external *external)
{
    /* Acquire: pairs with external_release(). */
    return !atomic_get(&external->in_use, RELAXED) &&
           !atomic_swap(&external->in_use, true, SEQ_CST);
}

/* Needs the lock. */
static struct external *external_create(struct fork_domain *domain)
{
    struct externals *externals = &domain->externals;
    struct external *external = allocate_lines(sizeof *external);
    if (!external)
        return NULL;
    external->fork_queue.domain = domain;
    external->fork_queue.external = external;
    external->older = atomic_get(&externals->newest, RELAXED);
    /* Release: pairs with externals_newest(). */
    atomic_set(&externals->newest, external, RELEASE);
    if (externals->resident_count == RESIDENT_EXTERNALS) {
        atomic_set(&external->fork_queue.is_transient, true, RELAXED);
    } else {
        atomic_set(&external->in_use, true, RELAXED);
        externals->residents[externals->resident_count++] = external;
        registry_set_listed(&domain->registry, &external->fork_queue, true);
    }
    return external;
}

static struct external *external_claim_any(struct fork_domain *domain)
{
    struct externals *externals = &domain->externals;
    struct external *external = NULL;
    lock_acquire(&externals->lock);
    for (size_t i = 0; !external && i < externals->resident_count; i++)
        external = resident_try_claim(externals->residents[i]) ? externals->residents[i] : NULL;
    if (!external && (external = externals->vacant))
        externals->vacant = external->next_vacant;
    if (!external)
        external = external_create(domain);
    externals->transients_in_use += external && external_is_transient(external);
    lock_release(&externals->lock);
    return external;
}

static void external_release(struct external *external)
{
    if (LIKELY(!external_is_transient(external))) {
        /* Release: pairs with resident_try_claim() and externals_are_idle(). */
        atomic_set(&external->in_use, false, RELEASE);
        return;
    }
    struct externals *externals = &external->fork_queue.domain->externals;
    lock_acquire(&externals->lock);
    external->next_vacant = externals->vacant;
    externals->vacant = external;
    externals->transients_in_use--;
    lock_release(&externals->lock);
}

static struct external *external_claim(struct fork_domain *domain)
{
    struct thread *thread = thread_self();
    struct external *external =
        thread && thread->last_external_pool == domain->identity ? thread->last_external : NULL;
    if (UNLIKELY(!external || !resident_try_claim(external))) {
        external = external_claim_any(domain);
        if (!external)
            return NULL;
        if (thread && !external_is_transient(external)) {
            thread->last_external = external;
            thread->last_external_pool = domain->identity;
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
        external_release_slot(context->fork_queue->external);
}

void context_return_to_pool(const struct context *context)
{
    if (context->fork_queue && context->fork_queue->external)
        external_seize_slot(context->fork_queue->external);
}

/* `external` is NULL if the context's fork queue serves. */
static void visit_start(struct visit *visit, struct fork_domain *domain, struct external *external)
{
    struct context *context = &visit->context;
    context_inherit(context, context_read());
    context->pool = domain->pool;
    if (!context->wait_hooks)
        context->wait_hooks = domain->wait_hook;
    context_read_float_mode(context, visit);
    visit->external = external;
    if (external) {
        context_leave_pool(context_read());
        external->call = (struct call){domain->pool, context->calls};
        context->calls = &external->call;
        context->fork_queue = &external->fork_queue;
        if (!context->activity)
            context->activity = &external->activity;
        external_seize_slot(external);
    }
    visit->outer = context_enter(context);
}

int visit_begin_in(struct visit *visit, struct fork_domain *domain)
{
    const struct fork_queue *fork_queue = context_read()->fork_queue;
    struct external *external = NULL;
    if ((!fork_queue || fork_queue->domain != domain) && !(external = external_claim(domain)))
        return -ENOMEM;
    visit_start(visit, domain, external);
    return 0;
}

bool visit_begin_for_job(struct fork_domain *domain, weir_job *job)
{
    struct external *external = external_claim(domain);
    if (!external)
        return false;
    external->first_job = job;
    visit_start(&external->fork_visit, domain, external);
    return true;
}

void visit_end(struct visit *visit)
{
    struct external *external = visit->external;
    context_enter(visit->outer);
    if (!external)
        return;
    context_return_to_pool(context_read());
    external_release_slot(external);
    external_release(external);
}

bool externals_are_idle(struct externals *externals)
{
    lock_acquire(&externals->lock);
    bool is_idle = externals->transients_in_use == 0;
    /* Acquire: pairs with external_release(). */
    for (size_t i = 0; is_idle && i < externals->resident_count; i++)
        is_idle = !atomic_get(&externals->residents[i]->in_use, SEQ_CST);
    lock_release(&externals->lock);
    return is_idle;
}

int externals_count_blocked(struct externals *externals, struct prober *prober)
{
    int count = 0;
    for (struct external *external = externals_newest(externals); external;
         external = external->older) {
        int os_id = atomic_get(&external->slot_holder, RELAXED);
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
