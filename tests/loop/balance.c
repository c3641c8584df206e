/* balance.c: a slow index holds back no other. Each slow body here lasts until the others have
 * run, so a loop that kept them behind it would never end. */
#include "contexts.h"
#include "probe.h"

enum { INDICES = TEST_SCALE(100000, 5000), PLACES = 5 };

static const int64_t places[PLACES] = {0, 3, INDICES / 2, INDICES - 1000, INDICES - 10};

typedef struct {
    int64_t first_slow;
    int slow_count;
    void (*wait)(const counter *count, int target);
    counter started;
} skewed_loop;

static int outlast_the_rest(int64_t index, void *arg)
{
    skewed_loop *loop = arg;
    count_up(&loop->started);
    if (index >= loop->first_slow && index < loop->first_slow + loop->slow_count)
        loop->wait(&loop->started, INDICES);
    return 0;
}

static void run_skewed(int limit, int slow_count, void (*wait)(const counter *count, int target))
{
    for (int place = 0; place < PLACES; place++) {
        skewed_loop loop = {.first_slow = places[place], .slow_count = slow_count, .wait = wait};
        weir_for_options options = {.limit = limit};
        CHECK_EQ(weir_for(0, INDICES, outlast_the_rest, &loop, &options), 0);
        CHECK_EQ(count_of(&loop.started), INDICES);
    }
}

LOOP_TEST(balance, neighbours_of_waiting_indices_move_to_other_lanes)
{
    run_skewed(2, 1, await_count);
    run_skewed(11, 10, await_count);
}

static void keep_all_but_one_worker(void)
{
    run_skewed(0, weir_pool_workers(NULL) - 1, hold_until_count);
}

TEST(balance, neighbours_of_a_computing_index_move_to_the_other_worker)
{
    call_from_everywhere(2, keep_all_but_one_worker);
}

TEST(balance, seven_adjacent_computing_indices_get_a_worker_each)
{
    call_from_everywhere(8, keep_all_but_one_worker);
}

static int meet_the_rest(int64_t index, void *started)
{
    (void)index;
    if (started) {
        count_up(started);
        hold_until_count(started, weir_pool_workers(NULL));
    }
    return 0;
}

static int turn_slow_after_quick_runs(void *quick_runs)
{
    counter started = 0;
    int workers = weir_pool_workers(NULL);
    for (int run = 0; run < *(const int *)quick_runs; run++)
        CHECK_EQ(weir_for(0, workers, meet_the_rest, NULL, NULL), 0);
    CHECK_EQ(weir_for(0, workers, meet_the_rest, &started, NULL), 0);
    CHECK_EQ(count_of(&started), workers);
    return 0;
}

/* In a stolen job, the last lane can only go to its joiner, at any stage of going to sleep. */
POOL_TEST(balance, a_loop_that_was_quick_before_still_gets_every_worker)
{
    weir_pool *pool = make_pool(workers);
    for (int quick_runs = 0; quick_runs < TEST_SCALE(400, 40); quick_runs += 10) {
        CHECK_EQ(weir_run(pool, turn_slow_after_quick_runs, &quick_runs), 0);
        planned_call call = {.pool = pool, .fn = turn_slow_after_quick_runs, .arg = &quick_runs};
        CHECK_EQ(call_in_forked_job(&call), 0);
    }
    destroy_pool(pool);
}

static int outlast_other_ranges(probe *loop, int64_t begin, int64_t end)
{
    loop->count += (int)(end - begin);
    if (begin <= 300 && 300 < end)
        await_count(&loop->count, (int)loop->end);
    return 0;
}

LOOP_TEST(balance, a_slow_range_keeps_only_itself)
{
    check_completes(&(probe){.end = 2000, .range_body = outlast_other_ranges, .options.limit = 2});
}
