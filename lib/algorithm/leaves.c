/* leaves.c: a reducer's arguments, and its default grain. */
#include "algorithm/leaves.h"

#include "base/room.h"

static uint64_t pieces_to_cover(uint64_t total, uint64_t piece)
{
    return total / piece + (total % piece != 0);
}

/* An index's cost is unknown, and may not be measured, since results must not depend on timing. So
 * even a short range gets enough leaves to share, in case its indices are slow. A long one gets
 * about the square root of its length, as a power of two, which most machines divide evenly. Each
 * leaf also costs a copy and a combine, so a wide accumulator gets fewer. */
static uint64_t leaves_default_grain(uint64_t total, size_t size)
{
    uint64_t count = FEWEST_LEAVES;
    while (count < MOST_DEFAULT_LEAVES && count * count / 4 < total &&
           total / (2 * count) >= USUAL_GRAIN)
        count *= 2;
    uint64_t affordable = MAXIMUM(total / INDICES_FOR_EACH_BYTE, (uint64_t)ALLOWED_BYTES) / size;
    count = MINIMUM(count, MAXIMUM(affordable, (uint64_t)FEWEST_LEAVES));
    return total ? pieces_to_cover(total, count) : 1;
}

bool leaves_init(struct leaves *leaves, int64_t begin, int64_t end, const weir_reducer *reducer,
                 void *arg)
{
    if (!reducer || reducer->size == 0 || reducer->size > PTRDIFF_MAX || !reducer->identity ||
        !reducer->fold || !reducer->combine || reducer->grain < 0 || !ROOM_IS_ZERO(reducer))
        return false;
    uint64_t total = begin < end ? (uint64_t)end - (uint64_t)begin : 0;
    leaves->reducer = reducer;
    leaves->arg = arg;
    leaves->begin = begin;
    leaves->end = end;
    leaves->grain =
        reducer->grain ? (uint64_t)reducer->grain : leaves_default_grain(total, reducer->size);
    leaves->count = pieces_to_cover(total, leaves->grain);
    return true;
}
