/* fixtures.h: what tests of the public interface share: pools, counters that
 * force an ordering, peak gauges, threads and stock task bodies.
 *
 * There are three ways to wait for a counter. await_* waits through weir. hold_* blocks the calling
 * thread, so its worker is lent out after a while, if the pool has spare threads. compute_* keeps
 * the worker too. None notices cancellation, and the harness's timeout ends one that never returns.
 */
#ifndef TESTS_SUPPORT_FIXTURES_H
#define TESTS_SUPPORT_FIXTURES_H

#include "test.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>
#include <weir.h>

#if defined(__GLIBC__) && __GLIBC_MINOR__ < 30
#include <sys/syscall.h>
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif

#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Longer than any test may run: only cancellation ends such a wait. */
#define AN_HOUR WEIR_SECONDS(3600)

/* How often a race is run, under the sanitizers too. */
enum { RACE_ROUNDS = 2000 };

/* Statuses that weir itself never gives. */
enum { FAILURE = 41, OTHER_FAILURE = 42 };

/* ---- Pools ---- */

static inline weir_pool *make_pool_with(weir_pool_options options)
{
    weir_pool *pool = NULL;
    CHECK_EQ(weir_pool_create(&pool, &options), 0);
    return pool;
}

static inline weir_pool *make_pool(int workers)
{
    return make_pool_with((weir_pool_options){.workers = workers});
}

/* Its workers never change thread, so waiting tasks share threads, and blocked ones keep workers.
 */
static inline weir_pool *make_pool_without_spares(int workers)
{
    return make_pool_with((weir_pool_options){.workers = workers, .spare_threads = WEIR_NONE});
}

static inline void destroy_pool(weir_pool *pool)
{
    CHECK_EQ(weir_pool_destroy(pool), 0);
}

static inline weir_stats stats_of(weir_pool *pool)
{
    weir_stats stats;
    weir_pool_stats(pool, &stats);
    return stats;
}

/* ---- A pthread mutex that refuses a thread which already holds it ---- */

static pthread_mutex_t the_checked_mutex;

static inline void make_checked_mutex(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    CHECK_EQ(pthread_mutex_init(&the_checked_mutex, &attributes), 0);
}

static inline pthread_mutex_t *checked_mutex(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_checked_mutex);
    return &the_checked_mutex;
}

/* ---- Counters, and latches: a latch is a counter that is open from 1 ---- */

typedef atomic_int counter;
typedef counter latch;

/* Returns the new count. */
static inline int count_up(counter *count)
{
    return atomic_fetch_add(count, 1) + 1;
}

static inline int count_of(const counter *count)
{
    return atomic_load(count);
}

/* Keeps this thread from weir for a moment, and leaves the CPU to others. */
static inline void hold_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = WEIR_US(20)}, NULL);
}

/* For giving a wrong event the time to happen; never for forcing an order. */
static inline void hold_for(weir_time duration)
{
    for (weir_time end = weir_now() + duration; weir_now() < end;)
        hold_briefly();
}

/* Computes for up to 30 us, so that the rounds of a race meet in different orders. */
static inline void stagger(int round)
{
    for (weir_time end = weir_now() + (weir_time)round * 7919 % WEIR_US(30); weir_now() < end;) {
    }
}

static inline int sleep_briefly(void *unused)
{
    (void)unused;
    return weir_sleep(WEIR_US(100));
}

static inline void await_briefly(void)
{
    CHECK_EQ(weir_shield(sleep_briefly, NULL), 0);
}

static inline void hold_until_count(const counter *count, int target)
{
    while (count_of(count) < target)
        hold_briefly();
}

static inline void await_count(const counter *count, int target)
{
    while (count_of(count) < target)
        await_briefly();
}

static inline void open_latch(latch *gate)
{
    count_up(gate);
}

static inline bool is_open(const latch *gate)
{
    return count_of(gate) > 0;
}

static inline void hold_until_open(const latch *gate)
{
    hold_until_count(gate, 1);
}

/* Sees the latch open sooner than a sleep would, for a race that must start at once. */
static inline void spin_until_open(const latch *gate)
{
    for (weir_time end = weir_now() + WEIR_US(50); !is_open(gate) && weir_now() < end;) {
    }
    hold_until_open(gate);
}

/* Stays runnable, so that the thread keeps its worker too. */
static inline void compute_until_count(const counter *count, int target)
{
    while (count_of(count) < target)
        sched_yield();
}

static inline void compute_until_open(const latch *gate)
{
    compute_until_count(gate, 1);
}

static inline void await_open(const latch *gate)
{
    await_count(gate, 1);
}

static inline void hold_until_cancelled(void)
{
    while (!weir_cancelled())
        hold_briefly();
}

static inline void hold_until_suspended(weir_pool *pool, int tasks)
{
    while (stats_of(pool).suspended < (uint64_t)tasks)
        hold_briefly();
}

/* An owner may wake a moment before its task leaves the counts. */
static inline weir_stats settled_stats(weir_pool *pool)
{
    while (stats_of(pool).outstanding > 0)
        hold_briefly();
    return stats_of(pool);
}

/* ---- Gauges: how many are inside now, and the most there ever were ---- */

typedef struct {
    counter inside, peak;
} gauge;

static inline void gauge_enter(gauge *level)
{
    int inside = count_up(&level->inside);
    int peak = count_of(&level->peak);
    while (peak < inside && !atomic_compare_exchange_weak(&level->peak, &peak, inside)) {
    }
}

static inline void gauge_leave(gauge *level)
{
    atomic_fetch_sub(&level->inside, 1);
}

/* ---- Ordinary threads that run a weir_fn ---- */

typedef struct {
    pthread_t id;
    weir_fn *fn;
    void *arg;
    int status;
    counter kernel_id; /* 0 until the thread runs */
    latch ended;
} outside_thread;

static inline void *outside_thread_main(void *arg)
{
    outside_thread *thread = arg;
    atomic_store(&thread->kernel_id, gettid());
    thread->status = thread->fn(thread->arg);
    open_latch(&thread->ended);
    return NULL;
}

static inline void start_thread_with_stack(outside_thread *thread, size_t stack_size, weir_fn *fn,
                                           void *arg)
{
    pthread_attr_t attributes;
    *thread = (outside_thread){.fn = fn, .arg = arg};
    CHECK_EQ(pthread_attr_init(&attributes) | pthread_attr_setstacksize(&attributes, stack_size),
             0);
    CHECK_EQ(pthread_create(&thread->id, &attributes, outside_thread_main, thread), 0);
    CHECK_EQ(pthread_attr_destroy(&attributes), 0);
}

static inline void start_thread(outside_thread *thread, weir_fn *fn, void *arg)
{
    start_thread_with_stack(thread, test_stack_size(), fn, arg);
}

/* Returns the status of the thread's function. */
static inline int join_thread(outside_thread *thread)
{
    CHECK_EQ(pthread_join(thread->id, NULL), 0);
    return thread->status;
}

/* ---- Calls that the test expects to succeed ---- */

static inline weir_task *spawn(weir_pool *pool, weir_fn *fn, void *arg)
{
    weir_task *task = NULL;
    CHECK_EQ(weir_spawn(pool, fn, arg, &task), 0);
    return task;
}

static inline int run_as_task(weir_pool *pool, weir_fn *fn, void *arg)
{
    return weir_join(spawn(pool, fn, arg));
}

/* A timed wait never runs the task, so one of the pool's threads has to. */
static inline int join_without_helping(weir_task *task)
{
    CHECK_EQ(weir_task_wait(task, AN_HOUR), 0);
    return weir_join(task);
}

/* The same, but the caller cannot be the one to run it. */
static inline int run_on_pools_thread(weir_pool *pool, weir_fn *fn, void *arg)
{
    weir_task *task = spawn(pool, fn, arg);
    CHECK_EQ(weir_task_wait(task, WEIR_FOREVER), 0);
    return weir_join(task);
}

static inline weir_task *submit(weir_task_spec spec)
{
    weir_task *task = NULL;
    CHECK_EQ(weir_submit(&spec, &task), 0);
    return task;
}

/* The spec names the group, and there is no handle. */
static inline void submit_member(weir_task_spec spec)
{
    CHECK_EQ(weir_submit(&spec, NULL), 0);
}

static inline weir_group *make_group(weir_group_options options)
{
    weir_group *group = NULL;
    CHECK_EQ(weir_group_create(&group, &options), 0);
    return group;
}

static inline weir_group *make_sharing_group(weir_pool *pool)
{
    return make_group((weir_group_options){.pool = pool, .share_threads = true});
}

static inline void spawn_members(weir_group *group, int count, weir_fn *fn, void *arg)
{
    for (int i = 0; i < count; i++)
        CHECK_EQ(weir_group_spawn(group, fn, arg), 0);
}

static inline weir_token *make_token(void)
{
    weir_token *token = NULL;
    CHECK_EQ(weir_token_create(&token), 0);
    return token;
}

static inline weir_semaphore *make_semaphore(int permits)
{
    weir_semaphore *semaphore = NULL;
    CHECK_EQ(weir_semaphore_create(&semaphore, permits), 0);
    return semaphore;
}

static inline weir_channel *make_channel(size_t item_size, size_t capacity)
{
    weir_channel *channel = NULL;
    CHECK_EQ(weir_channel_create(&channel, item_size, capacity), 0);
    return channel;
}

/* Runs fn as a task of a new pool, and expects 0. */
static inline void run_in_new_pool(int workers, weir_fn *fn, void *arg)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(run_as_task(pool, fn, arg), 0);
    destroy_pool(pool);
}

/* Runs that many members of a new group, and expects 0. */
static inline void run_members(weir_pool *pool, int count, weir_fn *fn, void *arg)
{
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, count, fn, arg);
    CHECK_EQ(weir_group_destroy(group), 0);
}

/* ---- Stock bodies ---- */

static inline int succeed(void *unused)
{
    (void)unused;
    return 0;
}

static inline int fail(void *unused)
{
    (void)unused;
    return FAILURE;
}

static inline int must_not_run(void *unused)
{
    (void)unused;
    CHECK(!"this body must not run");
    return FAILURE;
}

static inline int return_int_at(void *status)
{
    return *(const int *)status;
}

static inline int count_call(void *count)
{
    count_up(count);
    return 0;
}

/* For the `discard` of a task whose argument is a counter. */
static inline void count_discard(void *count)
{
    count_up(count);
}

static inline int note_kernel_id(void *kernel_id)
{
    atomic_store((counter *)kernel_id, gettid());
    return 0;
}

static inline int await_latch(void *gate)
{
    await_open(gate);
    return 0;
}

static inline int yield_once(void *unused)
{
    (void)unused;
    return weir_yield();
}

static inline int await_task(void *task)
{
    return weir_task_wait(task, WEIR_FOREVER);
}

static inline int acquire_permit(void *semaphore)
{
    return weir_semaphore_acquire(semaphore, WEIR_FOREVER);
}

static inline int release_permit(void *semaphore)
{
    weir_semaphore_release(semaphore);
    return 0;
}

static inline void release_permits(weir_semaphore *semaphore, int count)
{
    for (int i = 0; i < count; i++)
        weir_semaphore_release(semaphore);
}

/* Returns how many there were. */
static inline int take_all_permits(weir_semaphore *semaphore)
{
    int permits = 0;
    while (weir_semaphore_acquire(semaphore, 0) == 0)
        permits++;
    return permits;
}

/* Counts itself in *started, then waits to be cancelled. */
static inline int sleep_until_cancelled(void *started)
{
    count_up(started);
    CHECK_EQ(weir_sleep(AN_HOUR), -ECANCELED);
    return -ECANCELED;
}

/* The same, but it keeps its worker and asks. */
static inline int compute_until_cancelled(void *started)
{
    count_up(started);
    hold_until_cancelled();
    return -ECANCELED;
}

static inline int count_index(int64_t index, void *count)
{
    (void)index;
    return count_call(count);
}

typedef struct {
    int n;
    int64_t value;
} fibonacci_term;

static inline int fibonacci(void *arg)
{
    fibonacci_term *term = arg;
    if (term->n < 2) {
        term->value = term->n;
        return 0;
    }
    fibonacci_term left = {.n = term->n - 1};
    fibonacci_term right = {.n = term->n - 2};
    int status = weir_both(fibonacci, &left, fibonacci, &right);
    term->value = left.value + right.value;
    return status;
}

/* Some thousands of forks, with their result checked. */
static inline int fork_a_tree(void *unused)
{
    (void)unused;
    fibonacci_term term = {.n = 18};
    CHECK_EQ(fibonacci(&term), 0);
    CHECK_EQ(term.value, 2584);
    return 0;
}

/* ---- Keeping workers busy, so that new tasks stay queued ---- */

typedef struct {
    weir_group *group;
    counter holding;
    latch released;
} occupation;

static inline int hold_worker(void *arg)
{
    occupation *busy = arg;
    count_up(&busy->holding);
    compute_until_open(&busy->released);
    return 0;
}

/* Returns once that many workers are each held by a task. */
static inline void occupy_workers(occupation *busy, weir_pool *pool, int workers)
{
    *busy = (occupation){.group = make_group((weir_group_options){.pool = pool})};
    spawn_members(busy->group, workers, hold_worker, busy);
    hold_until_count(&busy->holding, workers);
}

static inline void release_workers(occupation *busy)
{
    open_latch(&busy->released);
    CHECK_EQ(weir_group_destroy(busy->group), 0);
}

/* Runs the task on the one worker that is left, so that what it spawns stays queued until it waits.
 * Expects 0. */
static inline void run_on_last_worker(weir_pool_options options, weir_task_spec spec)
{
    occupation busy;
    spec.pool = make_pool_with(options);
    occupy_workers(&busy, spec.pool, options.workers - 1);
    CHECK_EQ(join_without_helping(submit(spec)), 0);
    release_workers(&busy);
    destroy_pool(spec.pool);
}

#endif
