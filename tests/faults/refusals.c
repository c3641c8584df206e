/* refusals.c: a kernel that is old, or a sandbox, refuses a service. Nothing may fail for it. */
#include "overflow.h"
#include "platform/barrier.h"
#include "process.h"
#include "scenarios.h"
#include "shortage.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void expect_no_denial(int workers)
{
    play_in_new_pool(workers, use_each_in_turn);
    CHECK_EQ(count_denials(), 0);
}

POOL_TEST(refusal, of_pinning)
{
    refuse_service(PINNING, EPERM);
    expect_no_denial(workers);
    /* With other counts, a worker's share may be the mask that it already has. */
    cpu_set_t mask;
    CHECK_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
    if (workers == 2 && CPU_COUNT(&mask) > 1)
        CHECK_LE(workers, count_refusals(PINNING));
}

POOL_TEST(refusal, of_the_affinity_mask)
{
    refuse_service(READING_AFFINITY, ENOSYS);
    expect_no_denial(workers);
    CHECK_LE(1, count_refusals(READING_AFFINITY));
}

static int block_once(void *unused)
{
    return weir_blocking(must_not_run, unused);
}

static latch threads_are_refused;

static int block_in_vain_while_niced(void *pool)
{
    CHECK_EQ(setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + 1), 0);
    hold_until_open(&threads_are_refused);
    for (int round = 0; round < 200; round++)
        CHECK_EQ(weir_run(pool, block_once, NULL), -EAGAIN);
    return 0;
}

/* The monitor starts their threads, and so must pass the refusal on. */
POOL_TEST(refusal, of_threads_reaches_each_niced_caller)
{
    weir_pool *pool = make_pool(workers);
    outside_thread callers[4];
    for (int i = 0; i < LENGTH_OF(callers); i++)
        start_thread(&callers[i], block_in_vain_while_niced, pool);
    refuse_service(NEW_THREADS, EAGAIN);
    open_latch(&threads_are_refused);
    for (int i = 0; i < LENGTH_OF(callers); i++)
        CHECK_EQ(join_thread(&callers[i]), 0);
    destroy_pool(pool);
}

/* ---- membarrier ---- */

enum { FORKS = 6 };

typedef struct {
    counter forked, ended;
} fan;

static int end_once_all_are_forked(void *arg)
{
    fan *jobs = arg;
    hold_until_count(&jobs->forked, FORKS);
    return count_call(&jobs->ended);
}

/* Thieves must get every job, though the owner never calls weir again until they have. */
static int fork_then_hold(void *arg)
{
    fan *jobs = arg;
    if (count_up(&jobs->forked) > FORKS) {
        hold_until_count(&jobs->ended, FORKS);
        return 0;
    }
    return weir_both(fork_then_hold, jobs, end_once_all_are_forked, jobs);
}

POOL_TEST(refusal, of_membarrier)
{
    refuse_service(MEMBARRIER, ENOSYS);
    expect_no_denial(workers);
    CHECK(!barrier_is_asymmetric());
    run_in_new_pool(workers + 1, fork_then_hold, &(fan){0});
}

POOL_TEST(refusal, of_a_quick_membarrier)
{
    slow_down_membarrier();
    run_in_new_pool(workers + 1, fork_then_hold, &(fan){0});
    CHECK(!barrier_is_asymmetric());
}

/* Like fork_then_hold, but jobs that were private when the service went may be left to their owner.
 */
static int fork_then_meet_the_refusal(void *arg)
{
    fan *jobs = arg;
    if (count_up(&jobs->forked) <= FORKS)
        return weir_both(fork_then_meet_the_refusal, jobs, end_once_all_are_forked, jobs);
    while (barrier_is_asymmetric() && count_of(&jobs->ended) < FORKS)
        hold_briefly();
    return 0;
}

POOL_TEST(refusal, of_membarrier_once_the_pool_runs)
{
    weir_pool *pool = make_pool(workers + 1);
    refuse_service(MEMBARRIER, EPERM);
    fan jobs = {0};
    CHECK_EQ(run_as_task(pool, fork_then_meet_the_refusal, &jobs), 0);
    CHECK_EQ(count_of(&jobs.ended), FORKS);
    CHECK_EQ(run_as_task(pool, fork_then_hold, &(fan){0}), 0);
    play_scenario(pool, use_each_in_turn);
    CHECK_EQ(count_denials(), 0);
    destroy_pool(pool);
}

/* ---- Cheap guards ---- */

POOL_TEST(refusal, of_guard_advice)
{
    use_up_the_first_guards();
    refuse_service(GUARD_ADVICE, EINVAL);
    expect_no_denial(workers);
}

TEST(refusal, of_guard_advice_still_leaves_guards)
{
    use_up_the_first_guards();
    refuse_service(GUARD_ADVICE, EINVAL);
    expect_overflows_to_hit_guards();
}

TEST(refusal, by_ignoring_guard_advice_still_leaves_guards)
{
    use_up_the_first_guards();
    ignore_advice();
    expect_overflows_to_hit_guards();
}

TEST(refusal, of_guard_advice_that_once_worked_still_leaves_guards)
{
    use_up_the_first_guards();
    run_in_new_pool(1, succeed, NULL);
    refuse_service(GUARD_ADVICE, EINVAL);
    expect_overflows_to_hit_guards();
}

#if !TEST_IS_INSTRUMENTED

/* Each guard then costs two of the 65,530 mappings that a process gets by default. */
TEST(refusal, of_guard_advice_fails_the_excess_tasks_and_leaves_the_host_mappings)
{
    enum { SLEEPERS = 34000, HOST_PAGES = 8000 };
    refuse_service(GUARD_ADVICE, EINVAL);
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = 2, .capacity = SLEEPERS, .stack_size = 64 << 10});
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .keep_going = true, .share_threads = true});
    counter settled = 0;
    for (int i = 0; i < SLEEPERS; i++)
        submit_member((weir_task_spec){.fn = sleep_until_cancelled,
                                       .discard = count_discard,
                                       .arg = &settled,
                                       .group = group});
    hold_until_count(&settled, SLEEPERS);
    CHECK_LE(20000, stats_of(pool).suspended);
    /* Neighbours differ in access, so each page is a mapping. */
    for (int i = 0; i < HOST_PAGES; i++)
        CHECK(mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
              MAP_FAILED);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ENOMEM);
    run_members(pool, 100, sleep_briefly, NULL);
    destroy_pool(pool);
}

#endif
