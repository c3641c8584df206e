/* permits.c: what happens under the lock. */
#include "pool/permits.h"

#include "wait/waiter.h"

static void permit_cache_empty(struct permits *permits, struct permit_cache *permit_cache)
{
    /* Acquire: pairs with permits_give(). */
    if (atomic_get(&permit_cache->count, SEQ_CST) > 0)
        permits->reserve += atomic_swap(&permit_cache->count, 0, SEQ_CST);
}

bool permits_take_from_neighbour(struct permits *permits, struct permit_cache *permit_cache)
{
    size_t count = permits->permit_cache_count,
           own = (size_t)(permit_cache - permits->permit_caches);
    for (size_t step = 1; step < count; step++) {
        if (permits_take_quickly(permits, &permits->permit_caches[(own + step) % count]))
            return true;
    }
    return false;
}

/* One, unless a crowd of spawners is asleep on the lock, each for one of its own. */
static void permits_mint(struct permits *permits)
{
    bool is_crowded =
        permits_are_many(permits) && atomic_get(&permits->lock.state, RELAXED) == LOCK_HAS_SLEEPERS;
    size_t count =
        MINIMUM(is_crowded ? permits->permit_cache_count : 1, permits->capacity - permits->minted);
    permits->reserve += count;
    permits->peak = permits->minted += count;
}

/* Empties permit caches, in rotation, until one yields something. */
static void permits_gather(struct permits *permits)
{
    for (size_t tried = 0; tried < permits->permit_cache_count && permits->reserve == 0; tried++) {
        if (++permits->next_permit_cache == permits->permit_cache_count)
            permits->next_permit_cache = 0;
        permit_cache_empty(permits, &permits->permit_caches[permits->next_permit_cache]);
    }
}

static void permits_distribute(struct permits *permits, struct waiter **served)
{
    size_t repaid = MINIMUM(permits->reserve, permits->debt);
    permits->reserve -= repaid;
    permits->debt -= repaid;
    if (permits->debt == 0)
        permits->stall_grants = 0;
    for (struct waiter *waiter;
         permits->reserve > 0 && (waiter = waiters_claim_first(&permits->waiters));) {
        permits->reserve--;
        waiter_chain(served, waiter);
    }
}

static void permits_tighten(struct permits *permits, struct waiter **served)
{
    if (atomic_get(&permits->strict, RELAXED))
        return;
    atomic_set(&permits->strict, true, SEQ_CST);
    for (size_t i = 0; i < permits->permit_cache_count; i++)
        permit_cache_empty(permits, &permits->permit_caches[i]);
    permits_distribute(permits, served);
}

void permits_relax(struct permits *permits)
{
    if (permits->debt == 0 && list_is_empty(&permits->waiters) && !permits->closing &&
        atomic_get(&permits->strict, RELAXED))
        atomic_set(&permits->strict, false, SEQ_CST);
}

NOINLINE void permits_give_strictly(struct permits *permits, struct permit_cache *permit_cache)
{
    struct waiter *served = NULL;
    lock_acquire(&permits->lock);
    permit_cache_empty(permits, permit_cache);
    permits_distribute(permits, &served);
    permits_relax(permits);
    lock_release(&permits->lock);
    waiters_resume(served);
}

bool permits_take(struct permits *permits, struct permit_cache *permit_cache,
                  struct waiter **served)
{
    if (!atomic_get(&permits->strict, RELAXED))
        permits_gather(permits);
    if (permits->reserve == 0 && permits->minted < permits->capacity)
        permits_mint(permits);
    if (permits->reserve == 0)
        permits_tighten(permits, served);
    /* Whatever is in reserve, no debt or waiter has a claim on. */
    if (permits->reserve == 0)
        return false;
    permits->reserve--;
    permits_relax(permits);
    if (permits->reserve > 0 && !atomic_get(&permits->strict, RELAXED)) {
        /* Half, so that two spawners do not keep taking everything from each other. */
        size_t share = (permits->reserve + 1) / 2;
        permits->reserve -= share;
        (void)atomic_add(&permit_cache->count, share, SEQ_CST);
    }
    return true;
}

void permits_borrow(struct permits *permits)
{
    permits->debt++;
    permits->overdrafts++;
    permits->peak = MAXIMUM(permits->peak, permits->minted + permits->debt);
}

void permits_close(struct permits *permits, struct waiter **served)
{
    permits->closing = true;
    permits_tighten(permits, served);
}

size_t permits_held(struct permits *permits)
{
    size_t issued = permits->minted + permits->debt, unused = permits->reserve;
    if (!atomic_get(&permits->strict, RELAXED)) {
        for (size_t i = 0; i < permits->permit_cache_count; i++)
            unused += atomic_get(&permits->permit_caches[i].count, RELAXED);
    }
    /* A permit that moves between permit caches meanwhile may be counted twice. */
    return issued - MINIMUM(unused, issued);
}
