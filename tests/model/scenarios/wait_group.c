/* wait_group.c: whoever sees a wait group at zero sees all that its members did, and may free it.
 */
#include "wait/wait_group.h"

#include "scenario.h"
#include "wait/waiter.h"

#include <stdlib.h>

enum { MEMBERS = 3 };

static struct wait_group *wait_group;
static int results[MEMBERS + 1];

/* Ends one piece, and sometimes first spends its unit on another. */
static void *work(void *index)
{
    struct wait_group_batch held = {0};
    for (unsigned more = model_choose(2); more > 0; more--) {
        wait_group_add(wait_group, &held);
        wait_group_defer(wait_group, &held);
    }
    results[(intptr_t)index] = 1;
    wait_group_defer(wait_group, &held);
    wait_group_flush(&held);
    return NULL;
}

static void *await_and_free(void *unused)
{
    lock_acquire(&wait_group->lock);
    while (!wait_group_is_empty(wait_group)) {
        struct waiter waiter;
        waiter_init(&waiter, WAIT_GROUP, wait_group);
        REQUIRE(waiter_park_in(&waiter, &wait_group->waiters, &wait_group->lock, WEIR_FOREVER) ==
                0);
        lock_acquire(&wait_group->lock);
    }
    lock_release(&wait_group->lock);
    free(wait_group);
    REQUIRE(results[1] + results[2] + results[3] == MEMBERS);
    return unused;
}

SCENARIO(wait_group_is_freed_by_its_waiter, 10000)
{
    wait_group = calloc(1, sizeof *wait_group);
    for (int member = 0; member < MEMBERS; member++)
        wait_group_add(wait_group, NULL);
    IN_PARALLEL(await_and_free, work, work, work);
}

static weir_group *group;

static int add_the_next(void *result)
{
    ++*(int *)result;
    return result == &results[MEMBERS] ? 0
                                       : weir_group_spawn(group, add_the_next, (int *)result + 1);
}

SCENARIO(wait_group_of_a_group_that_grows, 1000)
{
    weir_group_options options = {.pool = pool_of(2, model_choose(3))};
    REQUIRE(weir_group_create(&group, &options) == 0);
    REQUIRE(weir_group_spawn(group, add_the_next, &results[0]) == 0);
    REQUIRE(weir_group_destroy(group) == 0);
    for (int index = 0; index <= MEMBERS; index++)
        REQUIRE(results[index] == 1);
    REQUIRE(weir_pool_destroy(options.pool) == 0);
}
