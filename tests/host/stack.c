/* stack.c: a task has the stack that it was promised, and a guard below that. */
#include "overflow.h"
#include "process.h"

static int fill_a_large_array(void *tickets)
{
    volatile char array[4 * MIB];
    char mark = (char)count_up(tickets);
    for (size_t i = 0; i < sizeof array; i += 4 * KIB)
        array[i] = mark;
    await_count(tickets, 4);
    CHECK_EQ(sleep_briefly(NULL), 0);
    for (size_t i = 0; i < sizeof array; i += 4 * KIB)
        CHECK_EQ(array[i], mark);
    return 0;
}

POOL_TEST(stack, a_4_mib_array_survives_a_wait)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){workers, .stack_size = TEST_BY_WIDTH(0, 7 * MIB)});
    counter tickets = 0;
    run_members(pool, 4, fill_a_large_array, &tickets);
    destroy_pool(pool);
}

typedef struct {
    size_t size;
    int generations;
} descent;

static int use_the_whole_stack(void *arg);

/* The child must not be run on what is left of this stack. */
static int join_a_hungry_child(void *arg)
{
    const descent *parent = arg;
    descent child = {parent->size, parent->generations - 1};
    return child.generations == 0 ? 0 : run_as_task(NULL, use_the_whole_stack, &child);
}

static int use_the_whole_stack(void *arg)
{
    const descent *plan = arg;
    uintptr_t floor = (uintptr_t)__builtin_frame_address(0) - plan->size;
    return descend_to(floor, succeed, NULL) |
           descend_to(floor + 32 * KIB, join_a_hungry_child, arg);
}

POOL_TEST(stack, every_task_starts_with_stack_size_free)
{
    static const size_t sizes[] = {128 * KIB, MIB + 1, 0, 32 * MIB};
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        weir_pool *pool =
            make_pool_with((weir_pool_options){.workers = workers, .stack_size = sizes[i]});
        run_members(pool, 2, use_the_whole_stack,
                    &(descent){sizes[i] ? sizes[i] : TEST_BY_WIDTH(7 * MIB, 512 * KIB), 3});
        destroy_pool(pool);
    }
}

TEST(stack, an_overflow_faults_on_a_guard_whichever_stack_it_is)
{
    expect_overflows_to_hit_guards();
    use_up_the_first_guards();
    expect_overflows_to_hit_guards();
}

#if !TEST_IS_INSTRUMENTED
static int touch_a_megabyte_and_wait(void *semaphore)
{
    volatile char deep[1 << 20];
    for (size_t i = 0; i < sizeof deep; i += 1024)
        deep[i] = 1;
    return acquire_permit(semaphore) + deep[0] - 1;
}

static void expect_burst_to_be_given_back(int workers, bool shares, weir_time wait)
{
    enum { TASKS = 100 };
    weir_pool *pool =
        make_pool_with((weir_pool_options){workers, .stack_size = TEST_BY_WIDTH(0, 7 * MIB)});
    weir_semaphore *semaphore = make_semaphore(0);
    weir_group *group = make_group((weir_group_options){.pool = pool, .share_threads = shares});
    int64_t before = memory_in_use();
    spawn_members(group, TASKS, touch_a_megabyte_and_wait, semaphore);
    hold_until_suspended(pool, TASKS);
    CHECK(memory_in_use() - before > (TASKS - 5) << 20);
    hold_for(wait);
    for (int i = 0; i < TASKS; i++)
        weir_semaphore_release(semaphore);
    CHECK_EQ(weir_group_destroy(group), 0);
    while (memory_in_use() - before > 8 << 20)
        hold_for(WEIR_MS(20));
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

POOL_TEST(stack, the_memory_of_a_burst_goes_back_to_the_system)
{
    expect_burst_to_be_given_back(workers, false, 0);
    expect_burst_to_be_given_back(workers, true, 0);
}

POOL_TEST(stack, so_does_memory_that_was_in_use_when_its_thread_last_trimmed)
{
    expect_burst_to_be_given_back(workers, true, WEIR_MS(1300));
}
#endif
