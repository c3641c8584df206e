/* float_mode.c: work runs in the floating-point mode of the code that began it. */
#include "contexts.h"

#include "platform/float_mode.h"

#include <fenv.h>

#if defined(__x86_64__) || defined(__aarch64__)

static void flush_tiny_numbers_to_zero(void)
{
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    float_mode_write(float_mode_get() | 1 << 24);
#endif
}

/* The C library reads the rounding of long double, so also ask the arithmetic itself. */
static int expect_rounding(void *direction)
{
    volatile double one = 1, tiny = 1e-30;
    CHECK_EQ(fegetround(), *(int *)direction);
    CHECK_EQ(one + tiny > 1, *(int *)direction == FE_UPWARD);
    CHECK_EQ(one - tiny < 1, *(int *)direction == FE_DOWNWARD);
    return 0;
}

static int wait_and_expect_rounding(void *direction)
{
    return expect_rounding(direction) | sleep_briefly(NULL) | expect_rounding(direction);
}

static const int directions[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};

POOL_TEST(float_mode, reaches_every_kind_of_work_and_stays_with_none_of_the_threads)
{
    weir_pool *pool = make_pool(workers);
    FOR_EACH (context, where, contexts) {
        FOR_EACH (int, direction, directions) {
            CHECK_EQ(fesetround(*direction), 0);
            CHECK_EQ(run_in(where, pool, wait_and_expect_rounding, (void *)direction), 0);
        }
    }
    destroy_pool(pool);
}

static int change_mode_between_forks(void *pool)
{
    FOR_EACH (int, direction, directions) {
        planned_call call = {.pool = pool, .fn = expect_rounding, .arg = (void *)direction};
        CHECK_EQ(fesetround(*direction), 0);
        CHECK_EQ(fork_call(&call), 0);
    }
    return 0;
}

POOL_TEST(float_mode, is_read_again_at_each_outermost_fork_of_a_task)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(run_as_task(pool, change_mode_between_forks, pool), 0);
    destroy_pool(pool);
}

static int fork_in_another_mode(int64_t index, void *unused)
{
    (void)index;
    CHECK_EQ(expect_rounding(&(int){FE_UPWARD}), 0);
    CHECK_EQ(fesetround(FE_DOWNWARD), 0);
    CHECK_EQ(weir_both(sleep_briefly, NULL, succeed, unused), 0);
    return fesetround(FE_UPWARD);
}

POOL_TEST(float_mode, one_bodys_change_does_not_reach_a_lane_that_starts_later)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    weir_for_options options = {.pool = pool, .limit = 16};
    CHECK_EQ(weir_for(0, 64, fork_in_another_mode, NULL, &options), 0);
    destroy_pool(pool);
}

static int add_tiny_products(int64_t begin, int64_t end, void *sum, void *unused)
{
    (void)unused;
    volatile float tiny = 1e-30F, scale = 1e-9F;
    hold_briefly(); /* so that other threads take leaves */
    for (int64_t i = begin; i < end; i++) {
        volatile float product = tiny * scale;
        *(double *)sum += product;
    }
    return 0;
}

static void add_sums(void *left, const void *right, void *unused)
{
    (void)unused;
    *(double *)left += *(const double *)right;
}

POOL_TEST(float_mode, a_reduction_flushes_to_zero_just_when_its_caller_does)
{
    weir_pool *pool = make_pool(workers);
    double zero = 0, sum;
    weir_reducer reducer = {sizeof sum, &zero, add_tiny_products, add_sums, 1, .pool = pool};
    CHECK_EQ(weir_reduce(0, 100, &reducer, NULL, &sum), 0);
    CHECK(sum > 99.5e-39 && sum < 100.5e-39);
    flush_tiny_numbers_to_zero();
    CHECK_EQ(weir_reduce(0, 100, &reducer, NULL, &sum), 0);
    CHECK_EQ(sum, 0);
    destroy_pool(pool);
}

static void round_downward(int worker, void *unused)
{
    (void)worker;
    (void)unused;
    CHECK_EQ(fesetround(FE_DOWNWARD), 0);
}

static void change_nothing(int worker, void *unused)
{
    (void)worker;
    (void)unused;
}

POOL_TEST(float_mode, one_that_on_start_sets_is_kept_for_tasks_but_not_for_loops)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .on_start = round_downward});
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    planned_call call = {.pool = pool, .fn = expect_rounding, .arg = &(int){FE_UPWARD}};
    CHECK_EQ(call_in_second_lane(&call), 0);
    run_members(pool, 4 * workers, wait_and_expect_rounding, &(int){FE_DOWNWARD});
    destroy_pool(pool);
}

POOL_TEST(float_mode, an_on_start_that_sets_none_leaves_the_spawners)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .on_start = change_nothing});
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    run_members(pool, 4 * workers, wait_and_expect_rounding, &(int){FE_UPWARD});
    destroy_pool(pool);
}

#endif
