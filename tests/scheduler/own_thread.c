/* own_thread.c: a task has a thread as a program would make it, and shares it only if it asks. */
#include "process.h"

enum { CROWD = 200, LOWEST_NICE = 19 };

typedef struct {
    weir_pool *pool;
    weir_semaphore *semaphore;
    counter arrived;
    int threads[CROWD]; /* in the order of arrival */
    int nice;
} crowd;

static crowd make_crowd(weir_pool *pool)
{
    return (crowd){pool, make_semaphore(0), .nice = getpriority(PRIO_PROCESS, 0)};
}

/* Returns once they all wait, so that no joiner runs any. */
static weir_group *gather(crowd *all, int count, weir_fn *fn)
{
    weir_group *group = make_group((weir_group_options){.pool = all->pool});
    spawn_members(group, count, fn, all);
    hold_until_suspended(all->pool, count);
    return group;
}

static void dismiss(crowd *all, weir_group *group)
{
    release_permits(all->semaphore, CROWD);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_semaphore_destroy(all->semaphore);
}

static bool is_on_threads_stack(void)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    CHECK_EQ(pthread_getattr_np(pthread_self(), &attributes), 0);
    CHECK_EQ(pthread_attr_getstack(&attributes, &bottom, &size), 0);
    CHECK_EQ(pthread_attr_destroy(&attributes), 0);
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom < size;
}

static _Thread_local volatile int own_number;

static int keep_thread_state(void *arg)
{
    crowd *all = arg;
    int number = own_number = count_up(&all->arrived);
    CHECK(is_on_threads_stack());
    CHECK_EQ(acquire_permit(all->semaphore), 0);
    CHECK_EQ(own_number, number);
    return 0;
}

POOL_TEST(own_thread, each_of_a_crowd_keeps_its_stack_and_thread_locals_across_a_wait)
{
    crowd all = make_crowd(make_pool(workers));
    dismiss(&all, gather(&all, CROWD, keep_thread_state));
    destroy_pool(all.pool);
}

/* It refuses a thread that holds it already. */
static int wait_under_pthread_mutex(void *arrived)
{
    count_up(arrived);
    CHECK_EQ(pthread_mutex_lock(checked_mutex()), 0);
    await_count(arrived, CROWD);
    return pthread_mutex_unlock(checked_mutex());
}

POOL_TEST(own_thread, a_pthread_mutex_may_be_held_across_a_wait_while_a_crowd_blocks_on_it)
{
    weir_pool *pool = make_pool(workers);
    counter arrived = 0;
    run_members(pool, CROWD, wait_under_pthread_mutex, &arrived);
    destroy_pool(pool);
}

/* ---- A new thread inherits the nice value of the one that starts it ---- */

static int expect_creators_nice(void *arg)
{
    CHECK_EQ(getpriority(PRIO_PROCESS, 0), ((const crowd *)arg)->nice);
    return 0;
}

static int expect_nice_and_wait(void *arg)
{
    return expect_creators_nice(arg) | acquire_permit(((crowd *)arg)->semaphore);
}

/* One at a time, so that each spawn finds an idle worker that lacks a thread. */
static int spawn_while_niced(void *arg)
{
    crowd *all = arg;
    CHECK_EQ(setpriority(PRIO_PROCESS, 0, LOWEST_NICE), 0);
    weir_group *group = make_group((weir_group_options){.pool = all->pool});
    for (int count = 1; count <= 12; count++) {
        spawn_members(group, 1, expect_nice_and_wait, all);
        hold_until_suspended(all->pool, count);
    }
    dismiss(all, group);
    return 0;
}

static int block_while_niced(void *all)
{
    CHECK_EQ(setpriority(PRIO_PROCESS, 0, LOWEST_NICE), 0);
    return weir_blocking(expect_creators_nice, all);
}

static int block_in_pool_while_niced(void *all)
{
    return weir_run(((crowd *)all)->pool, block_while_niced, all);
}

static void run_on_new_thread(weir_fn *fn, void *arg)
{
    outside_thread thread;
    start_thread(&thread, fn, arg);
    CHECK_EQ(join_thread(&thread), 0);
}

POOL_TEST(own_thread, a_spare_for_a_niced_submitter_has_the_creators_nice_value)
{
    crowd all = make_crowd(make_pool(workers));
    run_on_new_thread(spawn_while_niced, &all);
    destroy_pool(all.pool);
}

TEST(own_thread, so_has_the_thread_of_a_niced_callers_blocking_call)
{
    crowd all = {make_pool(1), .nice = getpriority(PRIO_PROCESS, 0)};
    run_on_new_thread(block_in_pool_while_niced, &all);
    destroy_pool(all.pool);
}

/* ---- Sharing ---- */

static int sign_in_and_wait(void *arg)
{
    crowd *all = arg;
    all->threads[count_up(&all->arrived) - 1] = gettid();
    return acquire_permit(all->semaphore);
}

static int count_on_thread(const crowd *all, int first_arrivals, int thread)
{
    int count = 0;
    for (int i = 0; i < first_arrivals; i++)
        count += all->threads[i] == thread;
    return count;
}

POOL_TEST(sharing, takes_at_most_a_thread_for_each_worker_and_none_of_a_default_task)
{
    enum { EACH = 40 };
    weir_pool *pool = make_pool(workers);
    crowd sharers = make_crowd(pool), others = make_crowd(pool);
    weir_group *sharing = make_sharing_group(pool);
    weir_group *plain = make_group((weir_group_options){.pool = pool});
    for (int i = 0; i < EACH; i++) {
        spawn_members(sharing, 1, sign_in_and_wait, &sharers);
        spawn_members(plain, 1, sign_in_and_wait, &others);
    }
    hold_until_suspended(pool, 2 * EACH);
    dismiss(&sharers, sharing);
    dismiss(&others, plain);
    int shared_threads = 0;
    for (int i = 0; i < EACH; i++) {
        shared_threads += count_on_thread(&sharers, i, sharers.threads[i]) == 0;
        CHECK_EQ(count_on_thread(&others, EACH, others.threads[i]), 1);
        CHECK_EQ(count_on_thread(&sharers, EACH, others.threads[i]), 0);
    }
    CHECK_LE(shared_threads, workers);
    destroy_pool(pool);
}

static int lock_and_unlock(void *mutex)
{
    weir_mutex_lock(mutex);
    weir_mutex_unlock(mutex);
    return 0;
}

/* The first waiters cannot resume while another task computes on their thread. */
static void pass_frozen_waiters(weir_pool *pool, int frozen)
{
    weir_mutex mutex = {0};
    occupation busy = {.group = make_sharing_group(pool)};
    outside_thread last;
    weir_mutex_lock(&mutex);
    spawn_members(busy.group, frozen, lock_and_unlock, &mutex);
    hold_until_suspended(pool, frozen);
    spawn_members(busy.group, 1, hold_worker, &busy);
    hold_until_open(&busy.holding);
    start_blocked_thread(&last, lock_and_unlock, &mutex);
    weir_mutex_unlock(&mutex);
    CHECK_EQ(join_thread(&last), 0);
    release_workers(&busy);
}

TEST(sharing, a_frozen_fiber_does_not_keep_a_free_mutex_from_others)
{
    weir_pool *pools[] = {make_pool(1), make_pool_without_spares(1)};
    for (int i = 0; i < LENGTH_OF(pools); i++) {
        pass_frozen_waiters(pools[i], 1);
        pass_frozen_waiters(pools[i], 5);
        destroy_pool(pools[i]);
    }
}

/* ---- The monitor, and hooks ---- */

static int hold_for_latch(void *gate)
{
    hold_until_open(gate);
    return 0;
}

/* Takes every number that the table has room for, and returns the last one taken. */
static int fill_descriptor_table(int64_t size)
{
    int last = -1;
    for (int next; last < size - 1 && (next = dup(STDERR_FILENO)) >= 0;)
        last = next;
    return last;
}

/* A full table grows for one more descriptor, however brief, and never shrinks. The second task
 * starts only once the monitor has looked at the first one's thread. */
TEST(monitor, takes_no_descriptor_number_from_the_program)
{
    weir_pool *pool = make_pool(1);
    latch gate = 0;
    int64_t size = thread_figure(gettid(), "FDSize:");
    int last = fill_descriptor_table(size);
    weir_task *blocked = spawn(pool, hold_for_latch, &gate);
    CHECK_EQ(join_without_helping(spawn(pool, count_call, &gate)) | weir_join(blocked), 0);
    CHECK_EQ(close(last), 0);
    CHECK_EQ(thread_figure(gettid(), "FDSize:"), size);
    destroy_pool(pool);
}

typedef struct {
    weir_task *task;
    weir_group *group;
    latch has_work, released;
    counter refused;
} errand;

static void wait_in_hook(int number, void *arg)
{
    (void)number;
    errand *work = arg;
    hold_until_open(&work->has_work);
    CHECK_EQ(weir_task_wait(work->task, WEIR_FOREVER), -EDEADLK);
    CHECK_EQ(weir_join(work->task), -EDEADLK);
    CHECK_EQ(weir_group_wait(work->group), -EDEADLK);
    CHECK_EQ(weir_group_destroy(work->group), -EDEADLK);
    count_up(&work->refused);
}

POOL_TEST(hooks, a_wait_for_the_pools_work_is_refused_and_the_work_lives_on)
{
    errand work = {0};
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = workers, .on_start = wait_in_hook, .arg = &work});
    work.group = make_group((weir_group_options){.pool = pool});
    work.task = spawn(pool, await_latch, &work.released);
    spawn_members(work.group, 1, await_latch, &work.released);
    open_latch(&work.has_work);
    hold_until_count(&work.refused, workers);
    open_latch(&work.released);
    CHECK_EQ(weir_join(work.task) | weir_group_destroy(work.group), 0);
    destroy_pool(pool);
}
