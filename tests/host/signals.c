/* signals.c: signals belong to the program. */
#include "child.h"
#include "contexts.h"
#include "workload.h"

#include <signal.h>
#include <spawn.h>

TEST(signals, weir_installs_no_handler_and_leaves_the_callers_mask_alone)
{
    struct sigaction before[NSIG] = {0};
    sigset_t mask_before;
    sigset_t mask_after;
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, NULL, &mask_before), 0);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    CHECK_EQ(use_the_default_pool(NULL), 0);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, NULL, &mask_after), 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        CHECK(after.sa_handler == before[number].sa_handler);
        CHECK_EQ(sigismember(&mask_after, number), sigismember(&mask_before, number));
    }
}

static bool is_blocked(int number)
{
    sigset_t mask;
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
    return sigismember(&mask, number) == 1;
}

static void block(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &one, NULL), 0);
}

static int expect_a_workers_mask(void *unused)
{
    static const int asynchronous[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGALRM,
                                       SIGCHLD, SIGUSR1, SIGUSR2, SIGWINCH};
    static const int needed[] = {SIGPROF, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    CHECK_EQ(sleep_briefly(unused), 0);
    FOR_EACH (int, number, asynchronous)
        CHECK(is_blocked(*number));
    FOR_EACH (int, number, needed)
        CHECK(!is_blocked(*number));
    return 0;
}

static weir_pool *make_blocking_pool(int workers)
{
    return make_pool_with((weir_pool_options){.workers = workers, .block_signals = true});
}

POOL_TEST(signals, block_signals_blocks_all_but_faults_and_the_profilers)
{
    weir_pool *pool = make_blocking_pool(workers);
    run_members(pool, 4 * workers, expect_a_workers_mask, NULL);
    destroy_pool(pool);
}

/* A worker that took the signal would end the process. */
POOL_TEST(signals, sigwait_gets_a_sigint_though_the_pool_was_made_first)
{
    weir_pool *pool = make_blocking_pool(workers);
    run_members(pool, 4 * workers, sleep_briefly, NULL);
    block(SIGINT);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    for (int round = 0; round < 10; round++) {
        CHECK_EQ(kill(getpid(), SIGINT), 0);
        run_members(pool, workers, sleep_briefly, NULL);
        int number = 0;
        CHECK_EQ(sigwait(&wanted, &number), 0);
        CHECK_EQ(number, SIGINT);
    }
    destroy_pool(pool);
}

static int expect_the_creators_mask(void *unused)
{
    CHECK(is_blocked(SIGUSR1));
    CHECK(!is_blocked(SIGUSR2));
    CHECK(!is_blocked(SIGINT));
    return succeed(unused);
}

static int block_and_look(void *unused)
{
    return weir_blocking(expect_the_creators_mask, unused);
}

POOL_TEST(signals, a_blocking_call_has_the_mask_of_the_pools_creator)
{
    block(SIGUSR1);
    weir_pool *pool = make_pool(workers);
    block(SIGUSR2);
    run_members(pool, 10, block_and_look, NULL);
    destroy_pool(pool);
}

POOL_TEST(signals, block_signals_does_not_reach_a_blocking_call)
{
    block(SIGUSR1);
    weir_pool *pool = make_blocking_pool(workers);
    run_members(pool, 10, block_and_look, NULL);
    destroy_pool(pool);
}

static int sleep_and_look(void *unused)
{
    return sleep_briefly(unused) | expect_the_creators_mask(unused);
}

POOL_TEST(signals, a_task_has_the_mask_of_the_pools_creator)
{
    block(SIGUSR1);
    weir_pool *pool = make_pool(workers);
    block(SIGUSR2);
    run_members(pool, 4 * workers, sleep_and_look, NULL);
    destroy_pool(pool);
}

static int start_and_terminate_a_child(void *unused)
{
    pid_t child;
    int status = 0;
    char *const arguments[] = {(char[]){"sleep"}, (char[]){"50"}, NULL};
    CHECK_EQ(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ), 0);
    CHECK_EQ(kill(child, SIGTERM), 0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    return succeed(unused);
}

POOL_TEST(signals, a_child_process_obeys_sigterm)
{
    run_everywhere(workers, start_and_terminate_a_child, NULL);
}

static int write_to_a_closed_pipe(void *unused)
{
    int ends[2];
    CHECK_EQ(pipe(ends) | close(ends[0]), 0);
    return write(ends[1], "x", 1) < 0 ? fail(unused) : 0;
}

static int write_from_a_task(void *unused)
{
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    return run_as_task(NULL, write_to_a_closed_pipe, unused);
}

TEST(signals, a_task_that_writes_to_a_closed_pipe_ends_the_program)
{
    CHECK_EQ(run_in_child(write_from_a_task, NULL), -SIGPIPE);
}

/* ---- Interrupted waits ---- */

static counter interruptions;

static void count_interruption(int number)
{
    (void)number;
    atomic_fetch_add(&interruptions, 1);
}

typedef struct {
    pthread_t target;
    latch over;
} barrage;

static int interrupt_repeatedly(void *arg)
{
    barrage *signals = arg;
    while (!is_open(&signals->over)) {
        CHECK_EQ(pthread_kill(signals->target, SIGPROF), 0);
        hold_for(WEIR_US(100));
    }
    return 0;
}

static int fail_after_a_sleep(void *unused)
{
    return weir_sleep(WEIR_MS(1)) | fail(unused);
}

static int wait_through_signals(void *unused)
{
    barrage signals = {.target = pthread_self()};
    outside_thread sender;
    start_thread(&sender, interrupt_repeatedly, &signals);
    weir_semaphore *semaphore = make_semaphore(0);
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    for (int target = count_of(&interruptions) + 10; count_of(&interruptions) < target;) {
        weir_time start = weir_now();
        CHECK_EQ(weir_sleep(WEIR_MS(1)), 0);
        CHECK_EQ(weir_semaphore_acquire(semaphore, WEIR_MS(1)), -ETIMEDOUT);
        CHECK_EQ(weir_wait_fd(ends[0], POLLIN, WEIR_MS(1)), -ETIMEDOUT);
        CHECK_EQ(run_as_task(NULL, fail_after_a_sleep, NULL), FAILURE);
        CHECK_LE(start + WEIR_MS(4), weir_now());
    }
    open_latch(&signals.over);
    weir_semaphore_destroy(semaphore);
    return join_thread(&sender) | close(ends[0]) | close(ends[1]) | succeed(unused);
}

POOL_TEST(signals, end_no_wait_early)
{
    CHECK_EQ(sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_interruption}, NULL), 0);
    run_everywhere(workers, wait_through_signals, NULL);
}

static weir_token *interrupt_token;

static void cancel_the_token(int number)
{
    (void)number;
    weir_token_cancel(interrupt_token);
}

static int sleep_for_ever(int64_t index, void *unused)
{
    (void)index;
    (void)unused;
    return weir_sleep(WEIR_FOREVER);
}

static int interrupt_the_sleeper(void *thread)
{
    weir_stats stats = {0};
    while (stats.suspended == 0)
        weir_pool_stats(NULL, &stats);
    hold_for(WEIR_MS(5)); /* it counts as suspended a moment before it is in the kernel */
    return pthread_kill(*(pthread_t *)thread, SIGUSR1);
}

TEST(signals, a_restarting_handler_runs_on_a_thread_that_waits_for_ever)
{
    struct sigaction action = {.sa_handler = cancel_the_token, .sa_flags = SA_RESTART};
    CHECK_EQ(weir_token_create(&interrupt_token), 0);
    CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
    pthread_t self = pthread_self();
    outside_thread sender;
    start_thread(&sender, interrupt_the_sleeper, &self);
    weir_for_options options = {.token = interrupt_token};
    CHECK_EQ(weir_for(0, 1, sleep_for_ever, NULL, &options), -ECANCELED);
    CHECK_EQ(join_thread(&sender), 0);
    weir_token_destroy(interrupt_token);
}
