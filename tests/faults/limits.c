/* limits.c: real shortages, under resource limits that rise from nothing to plenty.
 * Sanitizers, Valgrind and qemu need the same resources, so these run without them. */
#include "process.h"
#include "scenarios.h"
#include "trial.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

#if !TEST_IS_INSTRUMENTED

enum { ALL_GRANTED, SOME_DENIED };
enum { KIB = 1024, UNPRIVILEGED_USER = 65534 };

static int limited_resource;
static struct rlimit usual_limit;

/* Tasks that need each other, and lack a thread, stay queued until the system has one to spare. */
static void lift_limit(int signal_number)
{
    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is a plain system call */
    (void)setrlimit(limited_resource, &usual_limit);
}

static int play_under_limit(int resource, rlim_t most, int workers)
{
    struct rlimit before;
    CHECK_EQ(getrlimit(resource, &before), 0);
    limited_resource = resource;
    usual_limit = before;
    if (resource != RLIMIT_NOFILE) {
        CHECK(signal(SIGALRM, lift_limit) != SIG_ERR);
        alarm(1);
    }
    CHECK_EQ(setrlimit(resource, &(struct rlimit){MIN(most, before.rlim_cur), before.rlim_max}), 0);
    play_in_new_pool(workers, use_each_in_turn);
    alarm(0);
    CHECK_EQ(setrlimit(resource, &before), 0);
    int denials = count_denials();
    play_in_new_pool(workers, use_each_in_turn);
    CHECK_EQ(count_denials(), denials);
    return denials > 0 ? SOME_DENIED : ALL_GRANTED;
}

static void raise_limit_by_steps(trial_fn *trial, int steps, int workers)
{
    int outcomes[MOST_TRIALS_AT_ONCE];
    run_trials(trial, &workers, 0, steps, outcomes);
    CHECK_EQ(outcomes[0], SOME_DENIED);
    CHECK_EQ(outcomes[steps - 1], ALL_GRANTED);
}

/* The system kills a main thread whose stack cannot grow, whoever is calling. */
__attribute__((noinline)) static void grow_the_stack(void)
{
    volatile char frame[512 * KIB];
    for (size_t i = 0; i < sizeof frame; i += KIB)
        frame[i] = 0;
}

/* From no room, through 32 KiB, to 256 GiB. */
static int limit_address_space(int step, const void *workers)
{
    grow_the_stack();
    rlim_t used = (rlim_t)thread_figure(gettid(), "VmSize:") * KIB;
    rlim_t room = step == 0 ? 0 : (rlim_t)(2 + step % 2) * 16 * KIB << step / 2;
    return play_under_limit(RLIMIT_AS, used + room, *(const int *)workers);
}

POOL_TEST(limits, address_space)
{
    raise_limit_by_steps(limit_address_space, 48, workers);
}

/* The limit is on numbers, and poll() refuses more entries than it, so use up the low ones. */
static int allow_few_descriptors(int step, const void *workers)
{
    enum { TAKEN = 64 };
    while (dup(STDERR_FILENO) < TAKEN - 1) {
    }
    return play_under_limit(RLIMIT_NOFILE, TAKEN + (rlim_t)step, *(const int *)workers);
}

POOL_TEST(limits, descriptors)
{
    raise_limit_by_steps(allow_few_descriptors, 8 + 2 * workers, workers);
}

/* The count is of all the user's threads, so which request fails is left to chance. */
static int limit_threads(int step, const void *workers)
{
    enum { LAST_STEP = 11 };
    /* The limit does not bind root. */
    bool is_root = getuid() == 0;
    if (is_root)
        CHECK_EQ(setresuid(UNPRIVILEGED_USER, UNPRIVILEGED_USER, 0), 0);
    rlim_t most = step == LAST_STEP ? RLIM_INFINITY : (rlim_t)step * (2 + *(const int *)workers);
    int outcome = play_under_limit(RLIMIT_NPROC, most, *(const int *)workers);
    if (is_root)
        CHECK_EQ(setresuid(0, 0, 0), 0);
    return outcome;
}

POOL_TEST(limits, threads)
{
    raise_limit_by_steps(limit_threads, 12, workers);
}

#endif
