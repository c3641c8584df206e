/* scratch.c: reusable slots, each held by one user at a time.
 *
 * A slot's flag alone says who has it: a taker swaps it, and the giver clears it. All else only
 * guides the search. Each worker has a hint, which leads to the few slots that it took last. If
 * those are held, it looks along the list of all slots, and only then makes another. A free slot is
 * in nobody's keeping, so none is stranded with a thread that has gone to sleep. */
#include "base/room.h"
#include "platform/memory.h"
#include "platform/misuse.h"
#include "pool/pool.h"

struct scratch_slot {
    ATOMIC(bool) is_held;
    ATOMIC(struct scratch_slot *) taken_before; /* by the same worker; this may form a circle */
    const weir_scratch *scratch;
    struct scratch_slot *newer; /* under the lock */
    OWN_CACHE_LINE char data[];
};

struct weir_scratch {
    weir_scratch_spec spec;
    uint16_t generation;
    ATOMIC(struct scratch_slot *) hints[SCRATCH_HINTS];

    OWN_CACHE_LINE struct lock lock;
    struct scratch_slot *oldest, *newest;
    struct scratch_slot *last_seen; /* the next search goes on from here */
    size_t count, short_searches;   /* how many more of those may come before a whole one */
};

int weir_scratch_create(weir_scratch **scratch, const weir_scratch_spec *spec)
{
    if (!scratch)
        return -EINVAL;
    bool is_valid =
        spec && spec->size > 0 && spec->size <= WEIR_MAX_SCRATCH_SIZE && ROOM_IS_ZERO(spec);
    int status = is_valid ? process_prepare() : -EINVAL;
    *scratch = status ? NULL : allocate_lines(sizeof **scratch);
    if (!*scratch)
        return status ? status : -ENOMEM;
    (*scratch)->spec = *spec;
    (*scratch)->generation = process_generation;
    return 0;
}

/* The worker may be gone a moment later, which does no harm. */
static ALWAYS_INLINE size_t scratch_hint_index(void)
{
    enum { HALF = SCRATCH_HINTS / 2 };
    struct pool_thread *thread = current_pool_thread();
    int worker = thread ? pool_thread_held(thread) : NO_WORKER;
    if (worker != NO_WORKER)
        return (size_t)worker % HALF;
    uint64_t hash = (uint64_t)(uintptr_t)&weir_forks_v1_ * UINT64_C(0x9E3779B97F4A7C15);
    return HALF + (size_t)(hash >> 48) % HALF;
}

static ALWAYS_INLINE bool scratch_slot_try_take(struct scratch_slot *slot)
{
    /* Acquire: pairs with weir_scratch_give(). */
    return !atomic_get(&slot->is_held, RELAXED) &&
           FAULT_POINT(scratch_won, !atomic_swap(&slot->is_held, true, ACQUIRE));
}

static struct scratch_slot *scratch_follow_hint(struct scratch_slot *slot)
{
    for (int depth = 0; slot && depth < SCRATCH_HINT_DEPTH; depth++) {
        if (scratch_slot_try_take(slot))
            return slot;
        /* Acquire: pairs with scratch_take_slowly(). */
        slot = atomic_get(&slot->taken_before, ACQUIRE);
    }
    return NULL;
}

static struct scratch_slot *scratch_search(weir_scratch *scratch)
{
    lock_acquire(&scratch->lock);
    bool is_short = scratch->short_searches > 0, found = false;
    struct scratch_slot *slot = scratch->last_seen;
    for (size_t looks = is_short ? SCRATCH_GROWTH_DIVISOR : scratch->count; looks && !found;
         looks--) {
        slot = slot && slot->newer ? slot->newer : scratch->oldest;
        found = scratch_slot_try_take(slot);
    }
    scratch->last_seen = slot;
    if (found)
        scratch->short_searches = 0;
    else
        scratch->short_searches =
            is_short ? scratch->short_searches - 1 : scratch->count / SCRATCH_GROWTH_DIVISOR;
    lock_release(&scratch->lock);
    return found ? slot : NULL;
}

/* Makes a slot that the caller holds. */
static int scratch_grow(weir_scratch *scratch, struct scratch_slot **made)
{
    const weir_scratch_spec *spec = &scratch->spec;
    struct scratch_slot *slot = allocate_lines(sizeof *slot + spec->size);
    if (!slot)
        return -ENOMEM;
    int status = spec->init ? spec->init(slot->data, spec->arg) : 0;
    FORBID_UNWINDING();
    if (status) {
        free(slot);
        return status;
    }
    slot->scratch = scratch;
    atomic_set(&slot->is_held, true, RELAXED);
    lock_acquire(&scratch->lock);
    *(scratch->newest ? &scratch->newest->newer : &scratch->oldest) = slot;
    scratch->newest = *made = slot;
    scratch->count++;
    lock_release(&scratch->lock);
    return 0;
}

static NOINLINE int scratch_take_slowly(weir_scratch *scratch, struct scratch_slot *hinted,
                                        void **data)
{
    *data = NULL;
    struct scratch_slot *slot = scratch_follow_hint(hinted);
    if (!slot) {
        int status = (slot = scratch_search(scratch)) ? 0 : scratch_grow(scratch, &slot);
        if (status)
            return status;
        /* Release: these pair with scratch_follow_hint() and weir_scratch_take(), which may meet a
         * slot that is new. */
        atomic_set(&slot->taken_before, hinted, RELEASE);
        atomic_set(&scratch->hints[scratch_hint_index()], slot, RELEASE);
    }
    *data = slot->data;
    return 0;
}

int weir_scratch_take(weir_scratch *scratch, void **slot)
{
    if (UNLIKELY(!slot))
        return -EINVAL;
    if (UNLIKELY(!scratch || scratch->generation != process_generation)) {
        *slot = NULL;
        return scratch ? -ESTALE : -EINVAL;
    }
    /* Acquire: pairs with scratch_take_slowly(). */
    struct scratch_slot *hinted = atomic_get(&scratch->hints[scratch_hint_index()], ACQUIRE);
    if (UNLIKELY(!hinted || !scratch_slot_try_take(hinted)))
        return scratch_take_slowly(scratch, hinted, slot);
    *slot = hinted->data;
    return 0;
}

void weir_scratch_give(weir_scratch *scratch, void *slot)
{
    if (UNLIKELY(!scratch || !slot || scratch->generation != process_generation))
        return;
    struct scratch_slot *given = CONTAINER_OF(slot, struct scratch_slot, data);
    if (UNLIKELY(given->scratch != scratch))
        misuse("weir_scratch_give: the slot is not from this scratch");
    if (UNLIKELY(!atomic_get(&given->is_held, RELAXED)))
        misuse("weir_scratch_give: the slot has already been given back");
    /* Release: pairs with scratch_slot_try_take() and weir_scratch_destroy(). */
    atomic_set(&given->is_held, false, RELEASE);
}

void weir_scratch_destroy(weir_scratch *scratch)
{
    if (!scratch || scratch->generation != process_generation)
        return;
    for (struct scratch_slot *slot = scratch->oldest; slot; slot = slot->newer) {
        /* Acquire: pairs with weir_scratch_give(). */
        if (atomic_get(&slot->is_held, ACQUIRE))
            misuse("weir_scratch_destroy: a slot is still held");
    }
    for (struct scratch_slot *slot = scratch->oldest, *newer; slot; slot = newer) {
        newer = slot->newer;
        if (scratch->spec.finish)
            scratch->spec.finish(slot->data, scratch->spec.arg);
        FORBID_UNWINDING();
        free(slot);
    }
    free(scratch);
}
