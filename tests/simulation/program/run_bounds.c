/* run_bounds.c: takes a pool of its own right up to one of its bounds, which random trees seldom
 * do.
 */
#include "program/run.h"

#include <inttypes.h>

enum { MORE_THAN_ENOUGH = 40, CROWD = 30, THREAD_LIMIT = 24 };

struct trial {
    const struct bounds *plan;
    weir_pool_options options;
    weir_pool *pool;
    weir_group *group;
    weir_channel *gate; /* opened by closing it */
    atomic_int count, arrived;
};

static void pass_gate(struct trial *trial)
{
    int item;
    EXPECT(weir_channel_receive(trial->gate, &item, WEIR_FOREVER) == -EPIPE, "the gate is shut");
}

static int await_gate(void *arg)
{
    struct trial *trial = arg;
    count_add(&trial->arrived, 1);
    pass_gate(trial);
    return 0;
}

static int produce(void *arg)
{
    struct trial *trial = arg;
    for (int i = 0; i < MORE_THAN_ENOUGH; i++) {
        weir_task_spec spec = {.fn = await_gate, .arg = arg, .group = trial->group};
        spec.share_threads = true;
        EXPECT_SUCCESS(weir_submit(&spec, NULL));
        count_add(&trial->count, 1);
    }
    return 0;
}

/* The producer's children wait for the gate, so only the valve lets more in. `room` is how many fit
 * beside it without an overdraft. */
static void watch_valve(struct trial *trial, int room)
{
    int overdraft = trial->options.overdraft, most = host_most_overdrafts();
    weir_time since = weir_now(), excused = host_excused_time();
    EXPECT_SUCCESS(weir_group_spawn(trial->group, produce, trial));
    for (int round = 0; round <= most; round++) {
        host_sleep(round ? WEIR_SECONDS(1) : WEIR_MS(500));
        weir_time passed = weir_now() - since, delay = host_excused_time() - excused;
        int count = count_add(&trial->count, 0);
        EXPECT(count <= room + overdraft * overdrafts_after(passed),
               "a producer has %d children after %" PRId64 " ns", count, passed);
        EXPECT(delay > WEIR_MS(100) || count >= room + overdraft * overdrafts_after(passed),
               "a producer has only %d children after %" PRId64 " ns", count, passed);
    }
    weir_channel_close(trial->gate);
}

static int succeed(void *unused)
{
    (void)unused;
    return 0;
}

static int flood_own_group(void *arg)
{
    struct trial *trial = arg;
    if (count_add(&trial->arrived, 1) == trial->plan->size)
        weir_channel_close(trial->gate);
    pass_gate(trial);
    for (int i = 0; i < MORE_THAN_ENOUGH / 2; i++)
        EXPECT_SUCCESS(weir_group_spawn(trial->group, succeed, NULL));
    return 0;
}

static void watch_crowd(struct trial *trial, weir_time since)
{
    for (int i = 0; i < CROWD; i++)
        EXPECT_SUCCESS(weir_group_spawn(trial->group, await_gate, trial));
    while (count_add(&trial->arrived, 0) < CROWD) {
        host_sleep(WEIR_MS(30));
        expect_threads_bounded(trial->pool, &trial->options, 0, since);
    }
    weir_channel_close(trial->gate);
}

static void watch_ration(struct trial *trial)
{
    for (int i = 0; i < CROWD; i++)
        EXPECT_SUCCESS(weir_group_spawn(trial->group, await_gate, trial));
    host_sleep(WEIR_SECONDS(1));
    weir_stats stats;
    weir_pool_stats(trial->pool, &stats);
    EXPECT(2 * stats.peak_threads <= THREAD_LIMIT, "weir took %" PRIu64 " of %d threads",
           stats.peak_threads, THREAD_LIMIT);
    weir_channel_close(trial->gate);
}

static int compute_counted(void *arg)
{
    struct trial *trial = arg;
    int computing = count_add(&trial->count, 1);
    EXPECT(!host_chooses_workers() || computing <= trial->options.workers,
           "%d tasks compute on %d workers", computing, trial->options.workers);
    host_compute(trial->plan->delay);
    count_add(&trial->count, -1);
    return 0;
}

static int note_thread(void *thread)
{
    *(void ***)thread = host_local();
    return 0;
}

/* There is one worker, so nobody else can have started the children. */
static int join_in_place(void *arg)
{
    struct trial *trial = arg;
    weir_task *task;
    weir_group *group;
    void **threads[2];
    EXPECT_SUCCESS(weir_spawn(trial->pool, note_thread, (void *)&threads[0], &task));
    EXPECT_SUCCESS(weir_join(task));
    EXPECT_SUCCESS(weir_group_create(&group, NULL));
    EXPECT_SUCCESS(weir_group_spawn(group, note_thread, (void *)&threads[1]));
    EXPECT_SUCCESS(weir_group_destroy(group));
    EXPECT(threads[0] == host_local() && threads[1] == host_local(), "a join is not a call");
    weir_channel_close(trial->gate);
    return 0;
}

static void run_trial(struct trial *trial, weir_time since)
{
    const struct bounds *plan = trial->plan;
    switch (plan->bound) {
    case CAPACITY_VALVE:
        watch_valve(trial, plan->size - 1);
        break;
    case BACKLOG_VALVE:
        watch_valve(trial, 1 + plan->size);
        break;
    case OWN_GROUP:
        for (int i = 0; i < plan->size; i++)
            EXPECT_SUCCESS(weir_group_spawn(trial->group, flood_own_group, trial));
        break;
    case THREAD_BOUND:
        watch_crowd(trial, since);
        break;
    case THREAD_RATION:
        watch_ration(trial);
        break;
    case CHOSEN_WORKERS:
        for (int i = 0; i < 2 * plan->workers + plan->size; i++)
            EXPECT_SUCCESS(weir_group_spawn(trial->group, compute_counted, trial));
        break;
    default:
        EXPECT_SUCCESS(weir_group_spawn(trial->group, join_in_place, trial));
        pass_gate(trial);
    }
}

void run_bounds(const struct bounds *plan)
{
    if (plan->bound == NO_BOUND || !host_keeps_time())
        return;
    struct trial trial = {.plan = plan};
    trial.options =
        (weir_pool_options){.workers = plan->bound == JOIN_IS_CALL ? 1 : plan->workers,
                            .capacity = plan->bound == CAPACITY_VALVE ? (size_t)plan->size : 0,
                            .overdraft = plan->overdraft,
                            .stack_size = 128 << 10};
    weir_time since = weir_now();
    host_limit_threads(plan->bound == THREAD_RATION ? THREAD_LIMIT : 0);
    EXPECT_SUCCESS(weir_pool_create(&trial.pool, &trial.options));
    EXPECT_SUCCESS(weir_channel_create(&trial.gate, sizeof(int), 0));
    weir_group_options options = {.pool = trial.pool, .backlog = plan->size};
    options.limit = plan->bound == BACKLOG_VALVE ? 2 : plan->bound == OWN_GROUP ? plan->size : 0;
    EXPECT_SUCCESS(weir_group_create(&trial.group, &options));

    run_trial(&trial, since);
    EXPECT_SUCCESS(weir_group_destroy(trial.group));
    weir_channel_destroy(trial.gate);
    EXPECT_SUCCESS(weir_pool_destroy(trial.pool));
    host_limit_threads(0);
}
