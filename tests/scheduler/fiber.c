/* fiber.c: what a task keeps across a wait, and how many may wait at once. */
#include "contexts.h"
#include "process.h"

static _Thread_local int thread_marker;

static int wait_in_some_way(int way)
{
    switch (way % 5) {
    case 0:
        return sleep_briefly(NULL);
    case 1:
        return weir_yield();
    case 2:
        return run_as_task(NULL, sleep_briefly, NULL);
    case 3:
        return weir_blocking(succeed, NULL);
    default:
        return weir_poll(NULL, 0, WEIR_US(50)) == -ETIMEDOUT ? 0 : FAILURE;
    }
}

static int *address_of_marker(void)
{
    return &thread_marker;
}

static int keep_errno_and_thread(void *tickets)
{
    /* Through a pointer, or the compiler would reuse the first answer. */
    int *(*volatile find_marker)(void) = address_of_marker;
    int ticket = count_up(tickets);
    const int *marker = find_marker();
    pid_t thread = gettid();
    for (int way = ticket; way < ticket + 10; way++) {
        errno = 1000 + ticket;
        int status = wait_in_some_way(way);
        int after = errno;
        CHECK_EQ(status, 0);
        CHECK_EQ(after, 1000 + ticket);
        CHECK_EQ(gettid(), thread);
        CHECK(find_marker() == marker);
    }
    return 0;
}

static void interleave(int workers, weir_fn *fn)
{
    weir_pool *pool = make_pool(workers);
    counter tickets = 0;
    run_members(pool, 40, fn, &tickets);
    destroy_pool(pool);
}

POOL_TEST(fiber, a_task_keeps_its_errno_and_its_thread)
{
    interleave(workers, keep_errno_and_thread);
}

POOL_TEST(fiber, so_does_code_in_any_other_context)
{
    counter tickets = 0;
    run_everywhere(workers, keep_errno_and_thread, &tickets);
}

/* Enough live values to fill the registers that a call must preserve. */
static double mix(int ticket, int (*pause)(void))
{
    double reals[8] = {0};
    uint64_t whole = (uint64_t)ticket;
    for (int step = 0; step < 20; step++) {
        for (int i = 0; i < LENGTH_OF(reals); i++) {
            whole = whole * 6364136223846793005U + 1;
            reals[i] += (double)(whole >> 44);
        }
        CHECK_EQ(pause(), 0);
    }
    return reals[0] - reals[1] + reals[2] - reals[3] + reals[4] - reals[5] + reals[6] - reals[7];
}

static int do_not_pause(void)
{
    return 0;
}

static int keep_registers(void *tickets)
{
    int ticket = count_up(tickets);
    CHECK_EQ((int64_t)mix(ticket, weir_yield), (int64_t)mix(ticket, do_not_pause));
    return 0;
}

POOL_TEST(fiber, a_task_keeps_its_registers)
{
    interleave(workers, keep_registers);
}

POOL_TEST(fiber, thousands_of_tasks_that_share_may_sleep_at_once)
{
    int sleepers = TEST_SCALE(5000, 200);
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .capacity = (size_t)sleepers});
    weir_group *group = make_sharing_group(pool);
    counter started = 0;
    spawn_members(group, 1, sleep_until_cancelled, &started);
    spawn_members(group, sleepers - 1, sleep_until_cancelled, &started);
    hold_until_suspended(pool, sleepers);
    CHECK_EQ(count_of(&started), sleepers);
    /* A worker that a shared thread gives up may wake a spare one, which only passes tasks on. */
    CHECK_LE(stats_of(pool).peak_threads, 2 * workers + 1);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

POOL_TEST(fiber, a_worker_with_many_sleepers_still_takes_a_task_that_no_other_can)
{
    weir_pool *pool = make_pool(workers);
    occupation others;
    occupy_workers(&others, pool, workers - 1);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    spawn_members(group, 100, sleep_until_cancelled, &started);
    hold_until_count(&started, 100);
    CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    release_workers(&others);
    destroy_pool(pool);
}
