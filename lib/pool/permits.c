/* permits.c: what happens under the lock. */
#include "pool/permits.h"

#include "wait/waiter.h"

void permits_init(struct permits *permits, size_t capacity, size_t permit_cache_count)
{
    size_t batch = MINIMUM(capacity, (size_t)DEFAULT_CAPACITY) / BATCH_DIVISOR;
    permits->capacity = capacity;
    permits->permit_cache_count = permit_cache_count;
    permits->batch = batch / BATCH_DIVISOR > 1 ? batch : 0; /* a share of 1 means strict */
    atomic_set(&permits->hand_in_at, SIZE_MAX, RELAXED);
}

static void permit_cache_empty(struct permits *permits, struct permit_cache *permit_cache)
{
    /* Acquire: pairs with permits_give(). */
    if (atomic_get(&permit_cache->count, SEQ_CST) > 0)
        permits->reserve += atomic_swap(&permit_cache->count, 0, SEQ_CST);
}

static bool permits_are_many(const struct permits *permits)
{
    return permits->permit_cache_count > LARGE_POOL;
}

/* Refills an empty reserve. A large pool doubles its permits, and does so without a search if
 * spawners queue for the lock. With none to spare, they would search all the permit caches for
 * every few tasks, only to take each other's. */
static void permits_mint(struct permits *permits)
{
    size_t ahead = MINIMUM(permits->minted, MOST_MINTED_AHEAD * permits->permit_cache_count);
    size_t wanted = permits_are_many(permits) ? MAXIMUM(ahead, 1) : 1;
    if (permits->reserve > 0)
        return;
    permits->reserve =
        MINIMUM(wanted, FAULT_POINT(mint_limit, permits->capacity) - permits->minted);
    permits->minted += permits->reserve;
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

static bool permits_owe_waiter(const struct permits *permits)
{
    const struct link *first = permits->waiters.first;
    return first &&
           (!permits->batch || (intptr_t)((uintptr_t)waiter_of_link((struct link *)first)->item -
                                          permits->owed_below) < 0);
}

static bool permits_serve_first(struct permits *permits, struct waiter **served)
{
    struct waiter *waiter = waiters_claim_first(&permits->waiters);
    if (waiter) {
        permits->reserve--;
        waiter_chain(served, waiter);
    }
    return waiter != NULL;
}

static void permits_repay(struct permits *permits)
{
    size_t debt = atomic_get(&permits->debt, RELAXED);
    while (debt > 0 &&
           !atomic_cas(&permits->debt, &debt, debt - MINIMUM(permits->reserve, debt), RELAXED))
        continue;
    permits->reserve -= MINIMUM(permits->reserve, debt);
}

static void permits_distribute(struct permits *permits, struct waiter **served)
{
    permits_repay(permits);
    while (permits->reserve > 0 && permits_owe_waiter(permits) &&
           permits_serve_first(permits, served))
        continue;
    /* The rest of the batch goes where an outside submitter will look for it. */
    if (!permits_are_strict(permits) && permits->reserve >= MAXIMUM(permits->batch, 1) &&
        permits_serve_first(permits, served)) {
        (void)atomic_add(&permits->permit_caches[permits->permit_cache_count - 1].count,
                         permits->reserve, SEQ_CST);
        permits->reserve = 0;
    }
}

static void permits_tighten(struct permits *permits, struct waiter **served)
{
    if (!permits_are_strict(permits)) {
        atomic_set(&permits->hand_in_at, 1, SEQ_CST);
        for (size_t i = 0; i < permits->permit_cache_count; i++)
            permit_cache_empty(permits, &permits->permit_caches[i]);
    }
    permits_distribute(permits, served);
}

static void permits_loosen(struct permits *permits, bool has_waiters)
{
    if (atomic_get(&permits->debt, RELAXED) > 0 || atomic_get(&permits->is_closing, RELAXED) ||
        permits_owe_waiter(permits) || (has_waiters && !permits->batch))
        return;
    size_t hand_in_at = has_waiters ? permits->batch / BATCH_DIVISOR : SIZE_MAX;
    if (hand_in_at != atomic_get(&permits->hand_in_at, RELAXED))
        atomic_set(&permits->hand_in_at, hand_in_at, SEQ_CST);
}

void permits_relax(struct permits *permits)
{
    permits_loosen(permits, !list_is_empty(&permits->waiters));
}

void permits_note_waiter(struct permits *permits, struct waiter *waiter)
{
    waiter->item = (void *)permits->next_number++;
    /* A pool that is closing has no monitor's looks to count on for long. */
    if (atomic_get(&permits->is_closing, RELAXED))
        permits->owed_below = permits->next_number;
    permits_loosen(permits, true);
}

/* Releases the lock. */
static void permits_settle(struct permits *permits, struct waiter *served)
{
    permits_relax(permits);
    lock_release(&permits->lock);
    waiters_resume(served);
}

NOINLINE void permits_hand_in(struct permits *permits, struct permit_cache *permit_cache)
{
    struct waiter *served = NULL;
    lock_acquire(&permits->lock);
    permit_cache_empty(permits, permit_cache);
    permits_distribute(permits, &served);
    permits_settle(permits, served);
}

void permits_serve_waiters(struct permits *permits)
{
    size_t hand_in_at = atomic_get(&permits->hand_in_at, SEQ_CST);
    if (LIKELY(hand_in_at == 1 || hand_in_at == SIZE_MAX))
        return;
    struct waiter *served = NULL;
    lock_acquire(&permits->lock);
    permits->owed_below = permits->next_number;
    permits_tighten(permits, &served);
    permits_settle(permits, served);
}

bool permits_take(struct permits *permits, struct permit_cache *permit_cache, bool was_contended,
                  struct waiter **served)
{
    if (was_contended && permits_are_many(permits))
        permits_mint(permits);
    if (!permits_are_strict(permits))
        permits_gather(permits);
    if (permits->reserve == 0)
        permits->peak = MAXIMUM(permits->peak, MINIMUM(permits->minted + 1, permits->capacity));
    permits_mint(permits);
    if (permits->reserve == 0)
        permits_tighten(permits, served);
    /* Whatever is in reserve, neither the debt nor a waiter is owed. */
    if (permits->reserve == 0)
        return false;
    permits->reserve--;
    permits_relax(permits);
    if (permits->reserve > 0 && !permits_are_strict(permits)) {
        /* Half, so that two spawners do not keep taking everything from each other. */
        size_t share = (permits->reserve + 1) / 2;
        permits->reserve -= share;
        (void)atomic_add(&permit_cache->count, share, SEQ_CST);
    }
    return true;
}

static void permits_note_borrowing(struct permits *permits, size_t debt)
{
    (void)atomic_add(&permits->borrowings, 1, RELAXED);
    size_t peak = atomic_get(&permits->peak_debt, RELAXED);
    while (peak < debt && !atomic_cas(&permits->peak_debt, &peak, debt, RELAXED))
        continue;
}

void permits_borrow(struct permits *permits)
{
    permits_note_borrowing(permits, atomic_add(&permits->debt, 1, RELAXED) + 1);
}

bool permits_borrow_more(struct permits *permits)
{
    size_t debt = atomic_get(&permits->debt, RELAXED);
    while (debt > 0 && !atomic_cas(&permits->debt, &debt, debt + 1, RELAXED))
        continue;
    if (debt > 0)
        permits_note_borrowing(permits, debt + 1);
    return debt > 0;
}

NOINLINE bool permits_repay_some(struct permits *permits)
{
    size_t debt = atomic_get(&permits->debt, RELAXED);
    /* Release: pairs with permits_held(), so that whoever finds the pool empty sees all it did. */
    while (debt > 1 && !atomic_cas(&permits->debt, &debt, debt - 1, RELEASE))
        continue;
    return debt > 1;
}

void permits_close(struct permits *permits, struct waiter **served)
{
    atomic_set(&permits->is_closing, true, SEQ_CST);
    permits->owed_below = permits->next_number;
    permits_tighten(permits, served);
}

size_t permits_held(struct permits *permits)
{
    /* Acquire: pairs with permits_repay_some(). */
    size_t issued = permits->minted + atomic_get(&permits->debt, ACQUIRE),
           unused = permits->reserve;
    if (!permits_are_strict(permits)) {
        for (size_t i = 0; i < permits->permit_cache_count; i++)
            unused += atomic_get(&permits->permit_caches[i].count, RELAXED);
    }
    /* A permit that moves between permit caches meanwhile may be counted twice. */
    return issued - MINIMUM(unused, issued);
}

size_t permits_peak(struct permits *permits)
{
    size_t peak = permits->peak + atomic_get(&permits->peak_debt, RELAXED),
           held = permits_held(permits);
    /* A large pool may have used permits that it minted ahead. */
    if (held > peak)
        permits->peak = MINIMUM(held, permits->capacity);
    return MAXIMUM(peak, held);
}
