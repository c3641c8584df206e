/* forecast.c: a loop that is expected to be short wakes nobody, and must lose nothing by it. */
#include "contexts.h"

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
POOL_TEST(forecast, a_loop_that_was_quick_before_still_gets_every_worker)
{
    weir_pool *pool = make_pool(workers);
    for (int quick_runs = 0; quick_runs < TEST_SCALE(400, 40); quick_runs += 10) {
        CHECK_EQ(weir_run(pool, turn_slow_after_quick_runs, &quick_runs), 0);
        planned_call call = {.pool = pool, .fn = turn_slow_after_quick_runs, .arg = &quick_runs};
        CHECK_EQ(call_in_forked_job(&call), 0);
    }
    destroy_pool(pool);
}

enum { RANGE = 1000, QUICK_RANGES = 200 };

/* A range loop that has been quick so far. */
typedef struct {
    bool is_slow;
    int first_status; /* of the range that begins the loop */
    weir_token *cancelled_by_first;
    counter indices, later_ranges;
} surprise;

static int spring_surprise(int64_t begin, int64_t end, void *arg)
{
    surprise *self = arg;
    if (!self)
        return 0;
    atomic_fetch_add(&self->indices, (int)(end - begin));
    if (begin == 0 && self->cancelled_by_first)
        weir_token_cancel(self->cancelled_by_first);
    if (begin == 0 && self->is_slow) {
        hold_for(WEIR_MS(2));
    } else if (self->is_slow) {
        count_up(&self->later_ranges);
        hold_until_count(&self->later_ranges, weir_pool_workers(NULL) > 1 ? 2 : 1);
    }
    return begin == 0 ? self->first_status : 0;
}

static int run_surprise(surprise *self, weir_for_options options)
{
    for (int run = 0; run < QUICK_RANGES; run++)
        CHECK_EQ(weir_for_range(0, RANGE, spring_surprise, NULL, &options), 0);
    return weir_for_range(0, RANGE, spring_surprise, self, &options);
}

POOL_TEST(forecast, a_range_loop_that_starts_slowly_shares_the_rest)
{
    weir_pool *pool = make_pool(workers);
    surprise slow = {.is_slow = true};
    CHECK_EQ(run_surprise(&slow, (weir_for_options){.pool = pool}), 0);
    CHECK_EQ(count_of(&slow.indices), RANGE);
    destroy_pool(pool);
}

POOL_TEST(forecast, a_quick_range_loop_ends_early_like_any_other)
{
    weir_for_result result;
    weir_for_options options = {.pool = make_pool(workers), .limit = 1, .result = &result};
    surprise fails = {.first_status = FAILURE}, breaks = {.first_status = WEIR_BREAK};
    CHECK_EQ(run_surprise(&fails, options), FAILURE);
    CHECK(count_of(&fails.indices) < RANGE && result.failures == 1);
    CHECK_EQ(run_surprise(&breaks, options), 0);
    CHECK(count_of(&breaks.indices) < RANGE && result.broke && result.lowest_break == 0);

    surprise goes_on = {.first_status = FAILURE}, cancels = {.cancelled_by_first = make_token()};
    options.keep_going = true;
    CHECK_EQ(run_surprise(&goes_on, options), FAILURE);
    CHECK_EQ(count_of(&goes_on.indices), RANGE);
    options.token = cancels.cancelled_by_first;
    CHECK_EQ(run_surprise(&cancels, options), -ECANCELED);
    CHECK(count_of(&cancels.indices) < RANGE && !result.completed);
    weir_token_destroy(options.token);
    destroy_pool(options.pool);
}

/* A loop whose indices have been quick so far, and are now slow from `first_slow` on. */
typedef struct {
    int64_t count, first_slow;
    int parties; /* the slow ranges that must be in progress at once */
    weir_for_options options;
    counter slow_ranges, indices;
} turning;

static int meet_if_slow(int64_t begin, int64_t end, void *arg)
{
    turning *self = arg;
    if (!self)
        return 0;
    atomic_fetch_add(&self->indices, (int)(end - begin));
    if (end > self->first_slow) {
        count_up(&self->slow_ranges);
        (self->options.limit ? await_count : hold_until_count)(&self->slow_ranges, self->parties);
    }
    return 0;
}

static int run_turning(turning *self, int (*body)(int64_t, int64_t, void *))
{
    weir_for_options quick = {.pool = self->options.pool};
    for (int run = 0; run < QUICK_RANGES; run++)
        CHECK_EQ(weir_for_range(0, self->count, body, NULL, &quick), 0);
    return weir_for_range(0, self->count, body, self, &self->options);
}

POOL_TEST(forecast, a_slow_tail_of_a_range_loop_is_shared_even_if_it_is_only_a_hundredth)
{
    weir_pool *pool = make_pool(workers);
    for (int count = 200; count <= 2000000; count *= 10) {
        const int tails[] = {count, count / 10 * 9, count / 3, count / 100};
        for (int i = 0; i < LENGTH_OF(tails); i++) {
            turning loop = {count, count - tails[i], .parties = workers > 1 ? 2 : 1,
                            .options.pool = pool};
            CHECK_EQ(run_turning(&loop, meet_if_slow), 0);
            CHECK_EQ(count_of(&loop.indices), count);
        }
    }
    destroy_pool(pool);
}

POOL_TEST(forecast, a_range_loop_that_begins_to_wait_reaches_its_limit)
{
    turning loop = {RANGE, RANGE / 2, .parties = 20,
                    .options = {.pool = make_pool(workers), .limit = 20}};
    CHECK_EQ(run_turning(&loop, meet_if_slow), 0);
    CHECK_EQ(count_of(&loop.indices), RANGE);
    destroy_pool(loop.options.pool);
}

static int end_if_slow(int64_t begin, int64_t end, void *arg)
{
    turning *self = arg;
    if (!self || end <= self->first_slow)
        return 0;
    atomic_fetch_add(&self->indices, (int)(end - begin));
    weir_token_cancel(self->options.token);
    hold_until_cancelled();
    return 0;
}

POOL_TEST(forecast, a_range_loop_with_a_timeout_or_a_token_stakes_little_on_being_quick)
{
    weir_pool *pool = make_pool(workers);
    for (int first_slow = 0; first_slow <= 100; first_slow += 100) {
        turning timed = {RANGE, first_slow,
                         .options = {.pool = pool, .limit = 1, .timeout = WEIR_MS(5)}};
        turning cancelled = {RANGE, first_slow,
                             .options = {.pool = pool, .limit = 1, .token = make_token()}};
        CHECK_EQ(run_turning(&timed, end_if_slow), -ETIMEDOUT);
        CHECK_EQ(run_turning(&cancelled, end_if_slow), -ECANCELED);
        CHECK_LE(count_of(&timed.indices), first_slow ? RANGE / 16 : 1);
        CHECK_LE(count_of(&cancelled.indices), first_slow ? RANGE / 16 : 1);
        weir_token_destroy(cancelled.options.token);
    }
    destroy_pool(pool);
}

typedef struct {
    weir_pool *pool, *other_pool;
    weir_semaphore *baton;
    counter seated;
    latch has_ended;
} crowded_pool;

static int keep_computing(int64_t index, void *arg)
{
    (void)index;
    crowded_pool *crowd = arg;
    count_up(&crowd->seated);
    hold_until_open(&crowd->has_ended);
    return 0;
}

static int take_a_workers_place(void *arg)
{
    crowded_pool *crowd = arg;
    return weir_for(0, 1, keep_computing, crowd, &(weir_for_options){.pool = crowd->pool});
}

static int pass_baton(int64_t index, void *arg)
{
    crowded_pool *crowd = arg;
    if (!crowd)
        return 0;
    return index == 0 ? weir_run(crowd->other_pool, acquire_permit, crowd->baton)
                      : release_permit(crowd->baton);
}

static int wait_after_quick_runs(void *crowd)
{
    enum { QUICK_RUNS = 200 };
    weir_for_options options = {.limit = 2};
    for (int run = 0; run < QUICK_RUNS; run++)
        CHECK_EQ(weir_for(0, 2, pass_baton, NULL, &options), 0);
    /* Time for another worker to wake, and to go back to sleep as the watcher. */
    weir_task *errand = spawn(NULL, succeed, NULL);
    hold_for(WEIR_MS(2));
    CHECK_EQ(weir_join(errand), 0);
    return weir_for(0, 2, pass_baton, crowd, &options);
}

POOL_TEST(forecast,
          a_wait_in_another_pool_frees_the_next_index_though_externals_take_every_workers_place)
{
    enum { MOST_WORKERS = 8, ROUNDS = 10 };
    crowded_pool crowd = {
        .pool = make_pool(workers), .other_pool = make_pool(1), .baton = make_semaphore(0)};
    outside_thread externals[MOST_WORKERS];
    for (int external = 0; external < workers; external++)
        start_thread(&externals[external], take_a_workers_place, &crowd);
    hold_until_count(&crowd.seated, workers);
    for (int round = 0; round < ROUNDS; round++)
        CHECK_EQ(run_as_task(crowd.pool, wait_after_quick_runs, &crowd), 0);
    open_latch(&crowd.has_ended);
    for (int external = 0; external < workers; external++)
        CHECK_EQ(join_thread(&externals[external]), 0);
    weir_semaphore_destroy(crowd.baton);
    destroy_pool(crowd.other_pool);
    destroy_pool(crowd.pool);
}
