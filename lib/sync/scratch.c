/* scratch.c: reusable slots, each held by one user at a time.
 *
 * A slot's state alone says who has it: a taker swaps it, and the giver stores it. All else only
 * guides the search. Each worker has a hint, which leads to the few slots that it took last. If
 * those are held, it looks along the list of all slots, and only then makes another.
 *
 * The swap costs more than all the rest. So now and then a taker becomes the slot's keeper, and
 * from then on takes it with plain stores: it announces the slot in its thread's record, and then
 * reads the state. Any other taker swaps in a mark, passes the heavy barrier, and then reads that
 * announcement. So either the keeper sees the mark, or the other sees that it must back off. No
 * free slot is stranded with a thread that has gone to sleep. */
#include "base/room.h"
#include "platform/barrier.h"
#include "platform/exiting.h"
#include "platform/memory.h"
#include "platform/misuse.h"
#include "pool/pool.h"

enum { SLOT_IS_HELD = 1 };

struct scratch_slot {
    ATOMIC(uintptr_t) state; /* while it is free, its keeper */
    /* Only its holder uses these two. */
    struct thread *keeper; /* or NULL */
    unsigned swaps;
    ATOMIC(struct scratch_slot *) taken_before; /* by the same worker; this may form a circle */
    const weir_scratch *scratch;
    struct scratch_slot *newer; /* under the lock */
    OWN_CACHE_LINE char data[];
};

struct weir_scratch {
    weir_scratch_spec spec;
    uint64_t identity; /* no other scratch has had it */
    uint16_t generation;
    ATOMIC(struct scratch_slot *) hints[2 * MOST_WORKER_HOMES]; /* workers', then threads' */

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
    static ATOMIC(uint64_t) made;
    (*scratch)->spec = *spec;
    (*scratch)->identity = atomic_add(&made, 1, RELAXED) + 1;
    (*scratch)->generation = process_generation;
    return 0;
}

/* The worker may be gone a moment later, which does no harm. */
static size_t scratch_hint_index(void)
{
    struct pool_thread *thread = current_pool_thread();
    int worker = thread ? pool_thread_held(thread) : NO_WORKER;
    if (worker != NO_WORKER)
        return (size_t)worker % MOST_WORKER_HOMES;
    uint64_t hash = (uint64_t)(uintptr_t)&weir_forks_v1_ * UINT64_C(0x9E3779B97F4A7C15);
    return MOST_WORKER_HOMES + (size_t)(hash >> 48) % MOST_WORKER_HOMES;
}

/* False unless the slot is free, and this thread is its keeper. */
static ALWAYS_INLINE bool scratch_slot_take_kept(struct scratch_slot *slot, struct thread *self)
{
    atomic_set_unannounced(&self->slot_being_taken, slot, RELEASE);
    compiler_fence();
    /* Acquire: pairs with weir_scratch_give(). Under TSan there are no keepers. */
    bool is_ours = atomic_get_unannounced(&slot->state, ACQUIRE) == (uintptr_t)self;
    if (LIKELY(is_ours))
        atomic_set(&slot->state, SLOT_IS_HELD, RELAXED);
    /* Release, here and above: pairs with scratch_slot_take_from_keeper(). */
    atomic_set_unannounced(&self->slot_being_taken, NULL, RELEASE);
    return is_ours;
}

static COLD bool scratch_slot_take_from_keeper(struct scratch_slot *slot, uintptr_t state)
{
    struct thread *keeper = (struct thread *)state;
    /* No other taker has the same, and it looks held to them. */
    uintptr_t mark = (uintptr_t)&keeper | SLOT_IS_HELD;
    /* Acquire: pairs with weir_scratch_give(). */
    if (!atomic_cas(&slot->state, &state, mark, ACQUIRE))
        return false;
    bool is_ours =
        FAULT_POINT(keeper_barrier, barrier_heavy()) &&
        FAULT_POINT(keeper_is_away, atomic_get(&keeper->slot_being_taken, ACQUIRE) != slot);
    /* This fails if the keeper has written over the mark. */
    if (!atomic_cas(&slot->state, &mark, is_ours ? SLOT_IS_HELD : state, RELAXED) || !is_ours)
        return false;
    slot->keeper = NULL;
    return true;
}

static bool scratch_slot_try_take(struct scratch_slot *slot)
{
    uintptr_t state = atomic_get(&slot->state, RELAXED);
    if (state & SLOT_IS_HELD)
        return false;
    if (state)
        return state == (uintptr_t)current_thread ? scratch_slot_take_kept(slot, current_thread)
                                                  : scratch_slot_take_from_keeper(slot, state);
    /* Acquire: pairs with weir_scratch_give(). */
    if (!FAULT_POINT(scratch_won, atomic_cas(&slot->state, &state, SLOT_IS_HELD, ACQUIRE)))
        return false;
    if (++slot->swaps % SCRATCH_SWAPS_TO_KEEP == 0 && barrier_is_asymmetric())
        slot->keeper = thread_self();
    return true;
}

static struct scratch_slot *scratch_follow_hint(struct scratch_slot *slot)
{
    for (int depth = 0; slot && depth < SCRATCH_LOOKS; depth++) {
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
    for (size_t looks = is_short ? SCRATCH_LOOKS : scratch->count; looks && !found; looks--) {
        slot = slot && slot->newer ? slot->newer : scratch->oldest;
        found = slot && scratch_slot_try_take(slot);
    }
    scratch->last_seen = slot;
    if (found)
        scratch->short_searches = 0;
    else
        scratch->short_searches =
            is_short ? scratch->short_searches - 1 : scratch->count / SCRATCH_LOOKS;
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
    atomic_set(&slot->state, SLOT_IS_HELD, RELAXED);
    lock_acquire(&scratch->lock);
    *(scratch->newest ? &scratch->newest->newer : &scratch->oldest) = slot;
    scratch->newest = *made = slot;
    scratch->count++;
    lock_release(&scratch->lock);
    return 0;
}

static NOINLINE int scratch_take_slowly(weir_scratch *scratch, void **data)
{
    if (!data)
        return -EINVAL;
    *data = NULL;
    if (!scratch || scratch->generation != process_generation)
        return scratch ? -ESTALE : -EINVAL;
    size_t hint = scratch_hint_index();
    /* Acquire: pairs with the stores below. */
    struct scratch_slot *hinted = atomic_get(&scratch->hints[hint], ACQUIRE);
    struct scratch_slot *slot = scratch_follow_hint(hinted);
    if (!slot) {
        int status = (slot = scratch_search(scratch)) ? 0 : scratch_grow(scratch, &slot);
        if (status)
            return status;
        /* Release: whoever follows the hint may meet a slot that is new. */
        atomic_set(&slot->taken_before, hinted, RELEASE);
        atomic_set(&scratch->hints[hint], slot, RELEASE);
    }
    if (current_thread) {
        current_thread->last_slot = slot;
        current_thread->last_scratch = scratch->identity;
    }
    *data = slot->data;
    return 0;
}

int weir_scratch_take(weir_scratch *scratch, void **slot)
{
    struct thread *self = current_thread;
    if (LIKELY(self && slot && scratch && self->last_scratch == scratch->identity)) {
        struct scratch_slot *last = self->last_slot;
        *slot = last->data;
        if (LIKELY(scratch_slot_take_kept(last, self)))
            return 0;
    }
    return scratch_take_slowly(scratch, slot);
}

static COLD void scratch_refuse_give(const weir_scratch *scratch, const struct scratch_slot *given)
{
    if (scratch->generation == process_generation)
        misuse(given->scratch != scratch
                   ? "weir_scratch_give: the slot is not from this scratch"
                   : "weir_scratch_give: the slot has already been given back");
}

void weir_scratch_give(weir_scratch *scratch, void *slot)
{
    if (UNLIKELY(!scratch || !slot))
        return;
    struct scratch_slot *given = CONTAINER_OF(slot, struct scratch_slot, data);
    uintptr_t state = atomic_get(&given->state, RELAXED);
    if (UNLIKELY(given->scratch != scratch || !(state & SLOT_IS_HELD))) {
        scratch_refuse_give(scratch, given);
        return;
    }
    /* Release: pairs with each way to take it, and with weir_scratch_destroy(). */
    atomic_set(&given->state, (uintptr_t)given->keeper, FAULT_POINT(scratch_give, RELEASE));
}

void weir_scratch_destroy(weir_scratch *scratch)
{
    if (!scratch || scratch->generation != process_generation)
        return;
    for (struct scratch_slot *slot = scratch->oldest; slot; slot = slot->newer) {
        /* Acquire: pairs with weir_scratch_give(). */
        if (atomic_get(&slot->state, ACQUIRE) & SLOT_IS_HELD) {
            misuse_unless_exiting("weir_scratch_destroy: a slot is still held");
            return;
        }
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
