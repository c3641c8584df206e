/* leaves.c: a reducer's arguments, and its default grain. */
#include "algorithm/leaves.h"

/* Changing either changes users' floating-point results. */
enum { FEWEST_DEFAULT_LEAVES = 128, MOST_DEFAULT_LEAVES = 4096 };

static uint64_t pieces_to_cover(uint64_t total, uint64_t piece)
{
    return total / piece + (total % piece != 0);
}

/* An index's cost is unknown. Near the square root of the range, there are leaves enough to share
 * out dear indices, and each holds enough cheap ones to hide a fork. */
static uint64_t leaves_default_grain(uint64_t total)
{
    uint64_t count = FEWEST_DEFAULT_LEAVES;
    while (count < MOST_DEFAULT_LEAVES && count * count / 4 < total)
        count *= 2;
    return total ? pieces_to_cover(total, count) : 1;
}

bool leaves_init(struct leaves *leaves, int64_t begin, int64_t end, const weir_reducer *reducer,
                 void *arg)
{
    if (!reducer || reducer->size == 0 || reducer->size > PTRDIFF_MAX || !reducer->identity ||
        !reducer->fold || !reducer->combine || reducer->grain < 0)
        return false;
    uint64_t total = begin < end ? (uint64_t)end - (uint64_t)begin : 0;
    leaves->reducer = reducer;
    leaves->arg = arg;
    leaves->begin = begin;
    leaves->end = end;
    leaves->grain = reducer->grain ? (uint64_t)reducer->grain : leaves_default_grain(total);
    leaves->count = pieces_to_cover(total, leaves->grain);
    return true;
}
