/* lineage.c: deals out the bits. */
#include "task/lineage.h"

#include "platform/atomic.h"

enum { LINEAGE_BITS = 63 }; /* the last is LINEAGE_OF_BLOCKING_CALL */

static ATOMIC(unsigned) lineage_users[LINEAGE_BITS];
/* Starting after the last one dealt rests each bit, which a task may carry past its group's end. */
static ATOMIC(unsigned) lineage_cursor;

uint64_t lineage_acquire(uint64_t avoided)
{
    unsigned start = atomic_add(&lineage_cursor, 1, RELAXED);
    unsigned best = start % LINEAGE_BITS, fewest = UINT32_MAX;
    for (unsigned step = 0; step < LINEAGE_BITS && fewest > 0; step++) {
        unsigned index = (start + step) % LINEAGE_BITS;
        unsigned users = atomic_get(&lineage_users[index], RELAXED);
        if (users < fewest && !(avoided >> index & 1)) {
            best = index;
            fewest = users;
        }
    }
    (void)atomic_add(&lineage_users[best], 1, RELAXED);
    return UINT64_C(1) << best;
}

void lineage_release(uint64_t bit)
{
    ATOMIC(unsigned) *users = &lineage_users[__builtin_ctzll(bit)];
    (void)atomic_sub(users, 1, RELAXED);
}
