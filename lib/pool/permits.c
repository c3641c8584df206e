/* permits.c: what happens under the lock. */
#include "pool/permits.h"

#include "wait/waiter.h"

enum { MOST_EXACT_CACHES = 32, PLENTY_FOR_EACH_CACHE = 32, MOST_SPARE_FOR_EACH_CACHE = 4 };

static void permit_cache_empty(struct permits *permits, struct permit_cache *permit_cache)
{
    /* Acquire: pairs with permits_give(). */
    if (atomic_get(&permit_cache->count, SEQ_CST) > 0)
        permits->reserve += atomic_swap(&permit_cache->count, 0, SEQ_CST);
}

static void permits_mint(struct permits *permits, size_t wanted)
{
    size_t count = MINIMUM(wanted, permits->capacity - permits->minted);
    permits->reserve += count;
    permits->minted += count;
    permits->peak = MAXIMUM(permits->peak, permits->minted);
}

/* With few permits, many spawners would queue for the lock only to take each other's. */
static bool permits_are_scarce(const struct permits *permits)
{
    return permits->permit_cache_count > MOST_EXACT_CACHES &&
           permits->minted < PLENTY_FOR_EACH_CACHE * permits->permit_cache_count;
}

/* A large pool doubles its permits. With none to spare, a spawner would search all the permit
 * caches for every few tasks. */
static size_t permits_step(const struct permits *permits)
{
    size_t caches = permits->permit_cache_count;
    if (caches <= MOST_EXACT_CACHES || permits->minted == 0)
        return 1;
    return MINIMUM(permits->minted, MOST_SPARE_FOR_EACH_CACHE * caches);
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

bool permits_take(struct permits *permits, struct permit_cache *permit_cache, bool was_contended,
                  struct waiter **served)
{
    if (was_contended && permits->reserve == 0 && permits_are_scarce(permits))
        permits_mint(permits, PLENTY_FOR_EACH_CACHE);
    if (!atomic_get(&permits->strict, RELAXED))
        permits_gather(permits);
    if (permits->reserve == 0 && permits->minted < permits->capacity)
        permits_mint(permits, permits_step(permits));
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
