/* exit.c: a process may exit, from any thread, whatever its tasks are doing. */
#include "child.h"
#include "contexts.h"
#include "workload.h"

#include <stdlib.h>

enum { CHOSEN_STATUS = 23 };

static int block_for_ever(void *started)
{
    return weir_blocking(compute_until_cancelled, started);
}

static int fork_for_ever(void *started)
{
    count_up(started);
    while (fork_a_tree(NULL) == 0 && weir_yield() == 0) {
    }
    return FAILURE;
}

static int call_exit(void *unused)
{
    (void)unused;
    exit(CHOSEN_STATUS);
}

static int exit_among_tasks(void *where)
{
    /* Static, so that a leak checker can reach them. */
    static weir_pool *volatile pools[2];
    static weir_group *volatile groups[2];
    static counter started;
    pools[1] = make_pool(2);
    for (int i = 0; i < 2; i++) {
        groups[i] = make_group((weir_group_options){.pool = pools[i]});
        spawn_members(groups[i], 3, sleep_until_cancelled, &started);
        spawn_members(groups[i], 1, block_for_ever, &started);
        spawn_members(groups[i], 1, fork_for_ever, &started);
    }
    hold_until_count(&started, 10);
    return run_in(where, pools[1], call_exit, NULL);
}

TEST(exit, from_anywhere_keeps_its_status_while_tasks_run_sleep_and_block)
{
    FOR_EACH (context, where, contexts) {
        context chosen = *where;
        CHECK_EQ(run_in_child(exit_among_tasks, &chosen), CHOSEN_STATUS);
    }
}

static void use_weir_at_exit(void)
{
    _exit(use_the_default_pool(NULL) == 0 ? CHOSEN_STATUS : FAILURE);
}

static int exit_through_a_handler(void *unused)
{
    /* Registered first, so that it runs after any handler that weir might add. */
    CHECK_EQ(atexit(use_weir_at_exit), 0);
    exit(use_the_default_pool(unused));
}

TEST(exit, handlers_may_still_use_the_default_pool)
{
    CHECK_EQ(run_in_child(exit_through_a_handler, NULL), CHOSEN_STATUS);
}
