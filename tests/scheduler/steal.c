/* steal.c: free workers take the work that a busy one made.
 *
 * Here one side of a fork does hold for the other, which a program may not do:
 * it stands for a leaf so long that only a thief can run the job in time. */
#include "contexts.h"

#include <stdlib.h>

/* Stealing needs a second worker. */
static void run_with_thieves(weir_fn *fn, void *arg)
{
    static const int counts[] = {2, 3, 8};
    for (int i = 0; i < LENGTH_OF(counts); i++) {
        weir_pool *pool = make_pool(counts[i]);
        CHECK_EQ(run_as_task(pool, fn, arg), 0);
        CHECK_EQ(weir_run(pool, fn, arg), 0);
        CHECK_LE(1, stats_of(pool).steals);
        destroy_pool(pool);
    }
}

static int count_and_fail(void *count)
{
    count_up(count);
    return FAILURE;
}

static void sit_in_a_leaf_behind(int outstanding)
{
    weir_job *jobs = calloc((size_t)outstanding, sizeof *jobs);
    CHECK(jobs != NULL);
    counter taken = 0;
    for (int i = 0; i < outstanding; i++)
        weir_fork(&jobs[i], count_and_fail, &taken);
    compute_until_count(&taken, outstanding);
    for (int i = outstanding - 1; i >= 0; i--) {
        CHECK(!weir_reclaim(&jobs[i]));
        CHECK_EQ(jobs[i].status, FAILURE);
    }
    CHECK_EQ(count_of(&taken), outstanding);
    free(jobs);
}

static int sit_behind_ever_more_forks(void *unused)
{
    (void)unused;
    for (int outstanding = 1; outstanding < 20000; outstanding += 1 + outstanding / 2)
        sit_in_a_leaf_behind(outstanding);
    return 0;
}

TEST(steal, every_job_is_taken_while_its_owner_sits_in_a_long_leaf)
{
    run_with_thieves(sit_behind_ever_more_forks, NULL);
}

static int fork_as_thieves_fall_asleep(void *unused)
{
    (void)unused;
    for (int round = 0; round < 300; round++) {
        stagger(round);
        sit_in_a_leaf_behind(1 + round % 12);
    }
    return 0;
}

TEST(steal, no_fork_is_missed_by_a_worker_on_its_way_to_sleep)
{
    run_with_thieves(fork_as_thieves_fall_asleep, NULL);
}

static int meet_all_workers(void *arrived)
{
    count_up(arrived);
    compute_until_count(arrived, weir_pool_workers(NULL));
    return 0;
}

static int fork_one_for_each_worker(void *unused)
{
    (void)unused;
    weir_job jobs[8];
    int others = weir_pool_workers(NULL) - 1;
    counter arrived = 0;
    for (int i = 0; i < others; i++)
        weir_fork(&jobs[i], meet_all_workers, &arrived);
    meet_all_workers(&arrived);
    for (int i = others - 1; i >= 0; i--)
        CHECK(!weir_reclaim(&jobs[i]));
    return 0;
}

TEST(steal, a_burst_of_forks_wakes_every_worker)
{
    run_with_thieves(fork_one_for_each_worker, NULL);
}

static int spawn_then_compute(void *unused)
{
    for (int round = 0; round < 100; round++) {
        latch taken = 0;
        weir_task *child = spawn(NULL, count_call, &taken);
        compute_until_open(&taken);
        CHECK_EQ(weir_join(child), 0);
    }
    return succeed(unused);
}

TEST(steal, a_child_is_taken_while_its_parent_computes)
{
    run_with_thieves(spawn_then_compute, NULL);
}

/* Each link is stolen from the one before, and the last waits for the gate. */
typedef struct {
    int links;
    latch *gate;
    latch *at_the_end;
} chain;

static int extend_chain(void *arg)
{
    const chain *link = arg;
    if (link->links == 0) {
        open_latch(link->at_the_end);
        await_open(link->gate);
        return FAILURE;
    }
    chain next = {link->links - 1, link->gate, link->at_the_end};
    planned_call call = {.fn = extend_chain, .arg = &next};
    return fork_call(&call);
}

POOL_TEST(steal, when_stolen_work_waits_every_owner_up_the_chain_gives_up_its_worker)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < 20; round++) {
        latch gate = 0;
        latch at_the_end = 0;
        chain first = {workers - 1, &gate, &at_the_end};
        weir_task *owner = spawn(pool, extend_chain, &first);
        compute_until_open(&at_the_end);
        occupation busy;
        occupy_workers(&busy, pool, workers);
        open_latch(&gate);
        release_workers(&busy);
        CHECK_EQ(weir_join(owner), FAILURE);
    }
    destroy_pool(pool);
}
