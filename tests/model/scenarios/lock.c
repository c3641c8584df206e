/* lock.c: the lock excludes, wakes its sleepers, and may be freed by its next holder. */
#include "platform/lock.h"

#include "scenario.h"

#include <stdlib.h>

enum { HOLDS = 2, HOLDERS = 3 };

static struct guarded {
    struct lock lock;
    int holds_left;
} * guarded;
static bool is_freed, mixes_ways;

static void *hold(void *unused)
{
    for (int round = 0; round < HOLDS; round++) {
        (mixes_ways && model_choose(4) ? lock_acquire_lightly : lock_acquire)(&guarded->lock);
        bool is_last = --guarded->holds_left == 0;
        (mixes_ways && model_choose(4) ? lock_release_lightly : lock_release)(&guarded->lock);
        if (is_last) {
            free(guarded);
            is_freed = true;
            break;
        }
    }
    return unused;
}

static void hold_in_parallel(void)
{
    guarded = calloc(1, sizeof *guarded);
    guarded->holds_left = HOLDS * HOLDERS;
    IN_PARALLEL(hold, hold, hold);
    REQUIRE(is_freed);
}

SCENARIO(lock_is_freed_by_its_last_holder, 10000)
{
    hold_in_parallel();
}

SCENARIO(lock_strands_no_sleeper_when_taken_lightly, 10000)
{
    mixes_ways = true;
    hold_in_parallel();
}
