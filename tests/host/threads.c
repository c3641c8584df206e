/* threads.c: a thread that cannot be made is an error, with nothing left behind.
 * The linker sends this program's calls of pthread_create through here. */
#include "process.h"
#include "workload.h"

typedef void *thread_main(void *arg);

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_main *run,
                          void *arg);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_main *run,
                          void *arg);

static counter threads_allowed = INT_MAX;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_main *run,
                          void *arg)
{
    if (atomic_fetch_sub(&threads_allowed, 1) <= 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, arg);
}

static void allow_threads(int count)
{
    atomic_store(&threads_allowed, count);
}

static void enter_worker(int worker, void *level)
{
    (void)worker;
    gauge_enter(level);
}

static void leave_worker(int worker, void *level)
{
    (void)worker;
    gauge_leave(level);
}

static void fail_the_third_thread(void)
{
    gauge level = {0};
    weir_pool_options options = {
        .workers = 4, .on_start = enter_worker, .on_stop = leave_worker, .arg = &level};
    weir_pool *pool = NULL;
    allow_threads(2);
    CHECK_EQ(weir_pool_create(&pool, &options), -EAGAIN);
    CHECK(pool == NULL);
    CHECK_EQ(count_of(&level.inside), 0);
}

TEST(threads, when_the_third_fails_the_pool_is_undone)
{
    /* The first attempt may set up what the whole process shares. */
    fail_the_third_thread();
    int threads = count_threads();
    int descriptors = count_descriptors();
    for (int attempt = 0; attempt < 20; attempt++)
        fail_the_third_thread();
    CHECK_EQ(count_descriptors(), descriptors);
    /* The kernel lists a joined thread for a moment longer. */
    while (count_threads() > threads)
        hold_briefly();
    allow_threads(INT_MAX);
    run_in_new_pool(4, use_everything, NULL);
}

TEST(threads, with_none_for_the_default_pool_forks_run_serially)
{
    weir_time start = weir_now();
    allow_threads(0);
    CHECK_EQ(fork_a_tree(NULL), 0);
    /* Thousands of forks, of which few may try to make the pool: at most 10 a second. */
    CHECK_LE(-count_of(&threads_allowed), 1 + (weir_now() - start) / WEIR_MS(50));
    weir_task *task = NULL;
    CHECK_EQ(weir_spawn(NULL, must_not_run, NULL, &task), -EAGAIN);
}

static int block_briefly(void *unused)
{
    return weir_blocking(sleep_briefly, unused);
}

static int block_from_members(void *unused)
{
    run_members(NULL, 10, block_briefly, unused);
    return 0;
}

static int block_from_a_shared_task(weir_pool *pool, int count)
{
    weir_group *group = make_sharing_group(pool);
    spawn_members(group, count, block_briefly, NULL);
    return weir_group_destroy(group);
}

POOL_TEST(threads, a_blocking_call_needs_none_unless_it_shares_and_then_makes_do_with_one)
{
    weir_pool *pool = make_pool(workers);
    allow_threads(0);
    CHECK_EQ(run_on_pools_thread(pool, block_briefly, NULL), 0);
    CHECK_EQ(run_on_pools_thread(pool, block_from_members, NULL), 0);
    destroy_pool(pool);
    allow_threads(INT_MAX);
    pool = make_pool_without_spares(workers);
    allow_threads(0);
    CHECK_EQ(block_from_a_shared_task(pool, 1), -EAGAIN);
    allow_threads(1);
    CHECK_EQ(block_from_a_shared_task(pool, 1), 0);
    CHECK_EQ(block_from_a_shared_task(pool, 10), 0);
    destroy_pool(pool);
}
