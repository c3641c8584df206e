/* lock.c: the lock excludes, wakes its sleepers, and may be freed by its next holder. */
#include "platform/lock.h"

#include "scenario.h"

#include <stdlib.h>

enum { HOLDS = 2, HOLDERS = 3 };

static struct guarded {
    struct lock lock;
    int holds_left;
} * guarded;
static bool is_freed;

static void *hold(void *unused)
{
    for (int round = 0; round < HOLDS; round++) {
        lock_acquire(&guarded->lock);
        bool is_last = --guarded->holds_left == 0;
        lock_release(&guarded->lock);
        if (is_last) {
            free(guarded);
            is_freed = true;
            break;
        }
    }
    return unused;
}

SCENARIO(lock_is_freed_by_its_last_holder, 10000)
{
    guarded = calloc(1, sizeof *guarded);
    guarded->holds_left = HOLDS * HOLDERS;
    IN_PARALLEL(hold, hold, hold);
    REQUIRE(is_freed);
}
