/* balance.c: a slow index holds back no other. Each slow body here lasts until the others have
 * run, so a loop that kept them behind it would never end. */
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
