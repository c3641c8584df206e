/* registry.c: makes, lists and recycles external thread records. */
#include "forkjoin/registry.h"

#include "forkjoin/external.h"
#include "platform/memory.h"
#include "pool/credit.h"

/* Needs the lock. Every store is a release: they pair with first_external() and next_external(). */
static void registry_link(struct registry *registry, struct external *external)
{
    struct external *first = atomic_get(&registry->first, RELAXED);
    external->previous = NULL;
    if (first)
        first->previous = external;
    atomic_set(&external->next, first, RELEASE);
    atomic_set(&registry->first, external, RELEASE);
}

/* Likewise. */
static void registry_unlink(struct registry *registry, struct external *external)
{
    struct external *next = atomic_get(&external->next, RELAXED);
    if (next)
        next->previous = external->previous;
    atomic_set(external->previous ? &external->previous->next : &registry->first, next, RELEASE);
}

void registry_set_listed(struct external *external, bool is_listed)
{
    struct registry *registry = &external->fork_queue.pool->registry;
    if (external->is_listed == is_listed)
        return;
    external->is_listed = is_listed;
    lock_acquire(&registry->lock);
    (is_listed ? registry_link : registry_unlink)(registry, external);
    lock_release(&registry->lock);
}

/* Needs the lock. */
static struct external *registry_add(weir_pool *pool)
{
    struct registry *registry = &pool->registry;
    struct external *external = allocate_lines(sizeof *external);
    if (!external)
        return NULL;
    external->fork_queue.pool = pool;
    external->fork_queue.external = external;
    external->fork_queue.is_transient = registry->resident_count == REGISTRY_RESIDENTS;
    if (!external->fork_queue.is_transient) {
        atomic_set(&external->in_use, true, RELAXED);
        registry->residents[registry->resident_count++] = external;
        registry_link(registry, external);
    }
    return external;
}

struct external *registry_claim(weir_pool *pool)
{
    struct registry *registry = &pool->registry;
    struct external *external = NULL;
    lock_acquire(&registry->lock);
    for (size_t i = 0; !external && i < registry->resident_count; i++)
        external = resident_try_claim(registry->residents[i]) ? registry->residents[i] : NULL;
    if (!external && (external = registry->vacant))
        registry->vacant = external->next_vacant;
    if (!external)
        external = registry_add(pool);
    registry->transients_in_use += external && external->fork_queue.is_transient;
    lock_release(&registry->lock);
    return external;
}

void registry_release(struct external *external)
{
    if (LIKELY(!external->fork_queue.is_transient)) {
        /* Release: pairs with resident_try_claim() and registry_is_idle(). */
        atomic_set(&external->in_use, false, RELEASE);
        return;
    }
    struct registry *registry = &external->fork_queue.pool->registry;
    lock_acquire(&registry->lock);
    external->next_vacant = registry->vacant;
    registry->vacant = external;
    registry->transients_in_use--;
    lock_release(&registry->lock);
}

bool registry_is_idle(struct registry *registry)
{
    lock_acquire(&registry->lock);
    bool is_idle = registry->transients_in_use == 0;
    /* Acquire: pairs with registry_release(). */
    for (size_t i = 0; is_idle && i < registry->resident_count; i++)
        is_idle = !atomic_get(&registry->residents[i]->in_use, SEQ_CST);
    lock_release(&registry->lock);
    return is_idle;
}

static void external_free(struct external *external)
{
    credit_end(activity_credit(&external->activity), NULL);
    free(external);
}

void registry_destroy(struct registry *registry)
{
    for (size_t i = 0; i < registry->resident_count; i++)
        external_free(registry->residents[i]);
    for (struct external *external = registry->vacant, *next; external; external = next) {
        next = external->next_vacant;
        external_free(external);
    }
}
