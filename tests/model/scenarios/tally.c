/* tally.c: whoever sees a tally at zero sees all that its members did, and may free it. */
#include "scheduler/tally.h"

#include "scenario.h"
#include "scheduler/waiter.h"

#include <stdlib.h>

enum { MEMBERS = 3 };

static struct tally *tally;
static int results[MEMBERS + 1];

/* Ends one piece, and sometimes first spends its unit on another. */
static void *work(void *index)
{
    struct tally_float held = {0};
    for (unsigned more = model_choose(2); more > 0; more--) {
        tally_add(tally, &held);
        tally_defer(tally, &held);
    }
    results[(intptr_t)index] = 1;
    tally_defer(tally, &held);
    tally_settle(&held);
    return NULL;
}

static void *await_and_free(void *unused)
{
    lock_acquire(&tally->lock);
    while (atomic_get(&tally->count, RELAXED) > 0) {
        struct waiter waiter;
        waiter_init(&waiter, WAIT_GROUP, tally);
        REQUIRE(waiter_park_in(&waiter, &tally->waiters, &tally->lock, WEIR_FOREVER) == 0);
        lock_acquire(&tally->lock);
    }
    lock_release(&tally->lock);
    free(tally);
    REQUIRE(results[1] + results[2] + results[3] == MEMBERS);
    return unused;
}

SCENARIO(tally_is_freed_by_its_waiter, 10000)
{
    tally = calloc(1, sizeof *tally);
    for (int member = 0; member < MEMBERS; member++)
        tally_add(tally, NULL);
    IN_PARALLEL(await_and_free, work, work, work);
}

static weir_group *group;

static int add_the_next(void *result)
{
    ++*(int *)result;
    return result == &results[MEMBERS] ? 0
                                       : weir_group_spawn(group, add_the_next, (int *)result + 1);
}

SCENARIO(tally_of_a_group_that_grows, 1000)
{
    weir_group_options options = {.pool = pool_of(2, model_choose(3))};
    REQUIRE(weir_group_create(&group, &options) == 0);
    REQUIRE(weir_group_spawn(group, add_the_next, &results[0]) == 0);
    REQUIRE(weir_group_destroy(group) == 0);
    for (int index = 0; index <= MEMBERS; index++)
        REQUIRE(results[index] == 1);
    REQUIRE(weir_pool_destroy(options.pool) == 0);
}
