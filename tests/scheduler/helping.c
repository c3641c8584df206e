/* helping.c: a thread that is only waiting must not keep forked work from starting. */
#include "fixtures.h"
#include "pool/pool.h"

typedef struct {
    weir_pool *other;
    weir_fn *enter; /* calls meet_partner in the other pool */
    counter met;
} rendezvous;

static int meet_partner(void *arg)
{
    rendezvous *place = arg;
    count_up(&place->met);
    await_count(&place->met, 2);
    return 0;
}

static int meet_in_a_call(void *arg)
{
    rendezvous *place = arg;
    return weir_run(place->other, meet_partner, place);
}

static int meet_at_index(int64_t index, void *place)
{
    (void)index;
    return meet_partner(place);
}

static int meet_in_a_loop(void *arg)
{
    rendezvous *place = arg;
    return weir_for(0, 1, meet_at_index, place, &(weir_for_options){.pool = place->other});
}

static int enter_other_pool(int64_t index, void *arg)
{
    (void)index;
    rendezvous *place = arg;
    return place->enter(place);
}

/* On one worker, the second lane can start only in the place of the calling thread. */
POOL_TEST(helping, a_body_that_waits_in_another_pool_lets_the_next_lane_start)
{
    weir_fn *const ways[] = {meet_in_a_call, meet_in_a_loop};
    weir_for_options options = {.pool = make_pool(workers), .limit = 2};
    weir_pool *other = make_pool(1);
    for (int i = 0; i < LENGTH_OF(ways); i++) {
        rendezvous place = {.other = other, .enter = ways[i]};
        CHECK_EQ(weir_for(0, 2, enter_other_pool, &place, &options), 0);
    }
    destroy_pool(other);
    destroy_pool(options.pool);
}

enum { CROWD = 3 * LISTED_EXTERNALS };

typedef struct {
    weir_pool *host;
    weir_semaphore *exit;
    counter bodies;
} crowd;

static int stay_until_let_out(int64_t index, void *arg)
{
    (void)index;
    crowd *externals = arg;
    count_up(&externals->bodies);
    return acquire_permit(externals->exit);
}

static int visit_host(void *arg)
{
    crowd *externals = arg;
    weir_for_options options = {.pool = externals->host, .limit = 2};
    return weir_for(0, 2, stay_until_let_out, externals, &options) |
           weir_run(externals->host, fork_a_tree, NULL);
}

static int count_listed_externals(weir_pool *pool)
{
    int count = 0;
    for (struct fork_queue *queue = registry_first(&pool->scheduler.registry); queue;
         queue = registry_next(queue))
        count++;
    return count;
}

POOL_TEST(helping, a_crowd_of_externals_gets_its_lanes_and_leaves_thieves_no_longer_search)
{
    weir_pool *home = make_pool(workers);
    crowd externals = {.host = make_pool(workers), .exit = make_semaphore(0)};
    for (int round = 1; round <= 2; round++) {
        weir_group *group = make_group((weir_group_options){.pool = home});
        spawn_members(group, CROWD, visit_host, &externals);
        hold_until_count(&externals.bodies, round * 2 * CROWD);
        CHECK_EQ(count_listed_externals(externals.host), LISTED_EXTERNALS);
        for (int body = 0; body < 2 * CROWD; body++)
            weir_semaphore_release(externals.exit);
        CHECK_EQ(weir_group_destroy(group), 0);
        CHECK_EQ(count_listed_externals(externals.host), LISTED_EXTERNALS);
    }
    weir_semaphore_destroy(externals.exit);
    destroy_pool(externals.host);
    destroy_pool(home);
}

enum { THREADS = 3 };

static int hold_until_all_started(int64_t index, void *started)
{
    (void)index;
    count_up(started);
    hold_until_count(started, THREADS);
    return 0;
}

static int loop_on_every_thread(void *started)
{
    return weir_for(0, THREADS, hold_until_all_started, started, NULL);
}

static int hold_until_only_the_joiner_is_missing(void *started)
{
    hold_until_count(started, THREADS - 1);
    return 0;
}

static int fork_a_loop(void *unused)
{
    (void)unused;
    counter started = 0;
    return weir_both(hold_until_only_the_joiner_is_missing, &started, loop_on_every_thread,
                     &started);
}

/* The last lane is offered by the second, which the joiner's own thief is not waiting for. */
TEST(helping, a_joiner_finds_work_that_was_offered_before_it_came)
{
    weir_pool *pool = make_pool(THREADS);
    CHECK_EQ(weir_run(pool, fork_a_loop, NULL), 0);
    CHECK_EQ(run_as_task(pool, fork_a_loop, NULL), 0);
    destroy_pool(pool);
}
