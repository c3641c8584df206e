/* scratch.c: a slot has one holder at a time, who sees what the last one wrote. Here every swap
 * makes its taker the keeper, and membarrier may be withdrawn at any call. */
#include "platform/barrier.h"

#include "scenario.h"

enum { USERS = 3, USES = 3 };

static weir_scratch *scratch;
static int total;

static void *use_slots(void *unused)
{
    for (int use = 0; use < USES; use++) {
        void *slot;
        REQUIRE(weir_scratch_take(scratch, &slot) == 0);
        ++*(int *)slot;
        weir_scratch_give(scratch, slot);
    }
    return unused;
}

static void add_up(void *slot, void *unused)
{
    (void)unused;
    total += *(int *)slot;
}

SCENARIO(scratch_slot_passes_from_keeper_to_keeper, 3000)
{
    if (model_choose(4))
        kernel_allow_membarrier();
    barrier_prepare();
    REQUIRE(weir_scratch_create(&scratch, &(weir_scratch_spec){sizeof(int), .finish = add_up}) ==
            0);
    (void)use_slots(NULL);
    IN_PARALLEL(use_slots, use_slots, use_slots);
    weir_scratch_destroy(scratch);
    REQUIRE(total == (USERS + 1) * USES);
}
