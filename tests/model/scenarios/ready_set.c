/* ready_set.c: each rank that is added is taken once, and brings what its adder wrote. Every thread
 * looks until it sees the set empty, so none may be left. Words have two bits here. */
#include "graph/ready_set.h"

#include "scenario.h"

enum { RANKS = 8, THREADS = 3, ADDS = 2 };

static struct ready_shape shape;
static ready_word set[RANKS];
static int waiting[RANKS];
static uint32_t stride;

static void *add_and_take(void *number)
{
    for (uint32_t add = 0; add < ADDS; add++) {
        uint32_t rank = (add * THREADS + (uint32_t)(intptr_t)number) * stride % RANKS;
        waiting[rank]++;
        ready_add(&shape, set, rank / READY_FAN_OUT, ready_bit(rank));
        while ((rank = ready_take_first(&shape, set)) != NO_RANK)
            REQUIRE(waiting[rank]-- == 1);
    }
    return NULL;
}

SCENARIO(ready_set_gives_each_rank_to_one_thread, 10000)
{
    shape = ready_shape_for(RANKS);
    stride = 1 + 2 * model_choose(2);
    IN_PARALLEL(add_and_take, add_and_take, add_and_take);
    for (int rank = 0; rank < RANKS; rank++)
        REQUIRE(waiting[rank] == 0);
}
