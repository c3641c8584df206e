/* run_timeliness.c: the promises about time, in a pool of its own with the default spare threads.
 * Every worker is put to long code that never calls weir, and something else must still be prompt.
 */
#include "program/run.h"

#include <inttypes.h>

#define LONG_TIME WEIR_MS(60)
#define SOON WEIR_MS(10)

struct trial {
    const struct timeliness *plan;
    weir_time excused, due;
    atomic_int busy;
};

static void expect_prompt(const struct trial *trial, weir_time due, const char *promise)
{
    weir_time late = weir_now() - due - (host_excused_time() - trial->excused);
    EXPECT(late <= SOON, "%s, but one was %" PRId64 " ns late", promise, late);
}

static int compute_long(void *arg)
{
    struct trial *trial = arg;
    host_raise(&trial->busy);
    if (trial->plan->promise == BLOCKED_CODE_YIELDS)
        host_sleep(LONG_TIME);
    else
        host_compute(LONG_TIME);
    return 0;
}

static int compute_long_as_body(int64_t index, void *trial)
{
    (void)index;
    return compute_long(trial);
}

static int loop_long(void *arg)
{
    const struct trial *trial = arg;
    return weir_for(0, trial->plan->workers, compute_long_as_body, arg, NULL);
}

static void submit(weir_group *group, weir_fn *fn, struct trial *trial, weir_priority priority)
{
    EXPECT_SUCCESS(weir_submit(
        &(weir_task_spec){.fn = fn, .arg = trial, .group = group, .priority = priority}, NULL));
}

static void occupy_workers(weir_group *group, struct trial *trial)
{
    enum promise promise = trial->plan->promise;
    weir_priority priority =
        promise == URGENT_TASK_STARTS || promise == URGENCY_FLOWS ? WEIR_LOW : WEIR_NORMAL;
    for (int i = trial->plan->as_loop ? 1 : trial->plan->workers; i > 0; i--)
        submit(group, trial->plan->as_loop ? loop_long : compute_long, trial, priority);
}

static int sleep_then_look(void *arg)
{
    struct trial *trial = arg;
    weir_time due = weir_now() + trial->plan->delay;
    EXPECT_SUCCESS(weir_sleep(trial->plan->delay));
    expect_prompt(trial, due, "a task whose wait has ended runs soon");
    return 0;
}

static int watch_child(void *arg)
{
    struct trial *trial = arg;
    weir_task *child;
    EXPECT_SUCCESS(weir_spawn(NULL, compute_long, trial, &child));
    weir_time due = weir_now() + trial->plan->delay;
    (void)weir_task_wait(child, trial->plan->delay);
    expect_prompt(trial, due, "a timed wait for a child ends on time");
    return weir_join(child);
}

static int sleep_then_compute(void *arg)
{
    struct trial *trial = arg;
    EXPECT_SUCCESS(weir_sleep(trial->plan->delay));
    expect_prompt(trial, trial->due, "tasks that wait and then compute use all the workers");
    return compute_long(trial);
}

static int start_promptly(void *arg)
{
    static const char *const promises[] = {
        [BLOCKED_CODE_YIELDS] = "blocked code does not keep queued work from the CPU",
        [URGENT_TASK_STARTS] = "a task of higher priority starts soon",
        [URGENCY_FLOWS] = "a task that an urgent one waits for starts soon",
        [CANCELLED_TASK_LEAVES] = "a cancelled task is discarded soon"};
    const struct trial *trial = arg;
    expect_prompt(trial, trial->due, promises[trial->plan->promise]);
    return 0;
}

static int wait_for_lowly_child(void *arg)
{
    struct trial *trial = arg;
    weir_task *child;
    trial->due = weir_now();
    EXPECT_SUCCESS(weir_submit(
        &(weir_task_spec){.fn = start_promptly, .arg = arg, .priority = WEIR_LOW}, &child));
    /* A wait with no end may run the child in place, and one with an end may not. */
    EXPECT_SUCCESS(
        weir_task_wait(child, trial->plan->waiters % 2 ? WEIR_FOREVER : WEIR_SECONDS(600)));
    return weir_join(child);
}

static void discard_promptly(void *trial)
{
    (void)start_promptly(trial);
}

/* Nobody waits for the member, and no worker is free to find it. */
static void time_out_queued_task(weir_pool *pool, struct trial *trial)
{
    weir_group *group;
    weir_group_options options = {
        .pool = pool, .timeout = WEIR_MS(1), .limit = trial->plan->waiters - 1};
    EXPECT_SUCCESS(weir_group_create(&group, &options));
    trial->due = weir_now() + options.timeout;
    (void)weir_submit(
        &(weir_task_spec){
            .fn = start_promptly, .arg = trial, .group = group, .discard = discard_promptly},
        NULL);
    host_sleep(LONG_TIME);
    (void)weir_group_destroy(group);
}

static int expect_whole_team(int rank, int size, void *arg)
{
    (void)rank;
    const struct trial *trial = arg;
    EXPECT(size == trial->plan->workers, "a team got %d of %d free workers", size,
           trial->plan->workers);
    return weir_team_barrier();
}

static void start_behind_busy_workers(weir_pool *pool, weir_group *group, struct trial *trial)
{
    const struct timeliness *plan = trial->plan;
    occupy_workers(group, trial);
    host_await(&trial->busy, plan->workers);
    host_sleep(plan->delay);
    /* Or else the worker that the urgent task leaves, as it waits, would go to its child. */
    if (plan->promise == URGENCY_FLOWS)
        occupy_workers(group, trial);
    trial->due = weir_now();
    if (plan->promise == CANCELLED_TASK_LEAVES)
        time_out_queued_task(pool, trial);
    else
        submit(group, plan->promise == URGENCY_FLOWS ? wait_for_lowly_child : start_promptly, trial,
               plan->promise == BLOCKED_CODE_YIELDS ? WEIR_NORMAL : WEIR_HIGH);
}

static void run_trial(weir_pool *pool, weir_group *group, struct trial *trial)
{
    const struct timeliness *plan = trial->plan;
    if (plan->promise == ENDED_WAIT_RUNS) {
        for (int i = 0; i < plan->waiters; i++)
            submit(group, i % 2 ? watch_child : sleep_then_look, trial, WEIR_NORMAL);
        occupy_workers(group, trial);
    } else if (plan->promise == WAKERS_SPREAD) {
        trial->due = weir_now() + plan->delay;
        for (int i = 0; i < plan->workers; i++)
            submit(group, sleep_then_compute, trial, WEIR_NORMAL);
    } else if (plan->promise == FREE_WORKERS_JOIN) {
        for (int i = 0; i < plan->waiters; i++) {
            EXPECT_SUCCESS(weir_team(pool, 0, expect_whole_team, trial));
            host_compute(i % 2 ? 0 : plan->delay);
        }
    } else {
        start_behind_busy_workers(pool, group, trial);
    }
}

void run_timeliness(const struct timeliness *plan)
{
    if (plan->promise == NO_PROMISE || !host_keeps_time())
        return;
    struct trial trial = {.plan = plan, .excused = host_excused_time()};
    weir_pool *pool;
    weir_group *group;
    weir_pool_options options = {.workers = plan->workers, .stack_size = 128 << 10};
    EXPECT_SUCCESS(weir_pool_create(&pool, &options));
    EXPECT_SUCCESS(weir_group_create(&group, &(weir_group_options){.pool = pool}));

    run_trial(pool, group, &trial);
    EXPECT_SUCCESS(weir_group_destroy(group));
    EXPECT_SUCCESS(weir_pool_destroy(pool));
}
