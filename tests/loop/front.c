/* front.c: with from_front, indices go out in rising order. */
#include "probe.h"

enum { LANES = 4, SLOW_INDEX = 700 };

static int meet_at_first_indices(probe *loop, int64_t index)
{
    meet(loop, LANES);
    return index >= LANES - 1 ? WEIR_BREAK : 0;
}

LOOP_TEST(front, the_first_lanes_get_the_first_indices)
{
    probe loop = {.end = INT64_MAX,
                  .body = meet_at_first_indices,
                  .options = {.limit = LANES, .max_grain = 1, .from_front = true}};
    CHECK_EQ(run_probe(&loop), 0);
    CHECK_EQ(loop.result.lowest_break, LANES - 1);
    for (int start = 0; start < LANES; start++)
        CHECK_LE(loop.order[start], LANES - 1);
}

static int outlast_other_indices(probe *loop, int64_t index)
{
    if (index == SLOW_INDEX)
        await_count(&loop->started, (int)loop->end);
    return 0;
}

LOOP_TEST(front, a_slow_index_holds_back_no_other)
{
    check_completes(&(probe){
        .end = 2000, .body = outlast_other_indices, .options = {.limit = 2, .from_front = true}});
}
