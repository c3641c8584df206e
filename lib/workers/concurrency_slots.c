/* concurrency_slots.c: the count of free slots, and the flag that keeps a fork from missing one. */
#include "workers/concurrency_slots.h"

bool concurrency_slot_is_free(struct concurrency_slots *slots)
{
    if (atomic_get(&slots->free, SEQ_CST) > 0)
        return true;
    /* The flag, then the count: pairs with concurrency_slot_release(), which does the reverse. */
    if (!atomic_get(&slots->are_wanted, SEQ_CST))
        FAULT_POINT(want_slot, atomic_set(&slots->are_wanted, true, SEQ_CST));
    return atomic_get(&slots->free, SEQ_CST) > 0;
}

bool concurrency_slot_release(struct concurrency_slots *slots)
{
    if (atomic_add(&slots->free, 1, SEQ_CST) < 0 ||
        !atomic_get(&slots->are_wanted, FAULT_POINT(slot_wanted, SEQ_CST)))
        return false;
    atomic_set(&slots->are_wanted, false, SEQ_CST);
    return true;
}
