/* task.c: weir on the workloads of tasks that are submitted, governed or asleep.
 * Tasks that wait in crowds have share_threads, except in governor_warm. Variant "loop" governs
 * with weir_for in place of a group, and "default-stacks" leaves the sleepers their 7 MiB. */
#include "kernels.h"
#include "pool.h"

enum { SLEEPERS_CAPACITY = 1 << 21, SLEEPERS_STACK = 256 * 1024 };

static weir_pool_options options;
static weir_pool *pool;

static int brief(void *unused)
{
    (void)unused;
    count_task();
    return 0;
}

static int yielding(void *unused)
{
    VERIFY(weir_yield() == 0);
    return brief(unused);
}

static void sleep_briefly(void)
{
    VERIFY(weir_sleep(WEIR_MS(1)) == 0);
}

static int waiting(void *unused)
{
    sleep_briefly();
    return brief(unused);
}

static int waiting_then_computing(void *unused)
{
    waiting(unused);
    burn_cpu(WEIR_MS(1));
    return 0;
}

static int timed_waiting(void *unused)
{
    (void)unused;
    time_wait(sleep_briefly);
    return 0;
}

static int sleeping(void *unused)
{
    count_task();
    VERIFY(weir_sleep(WEIR_SECONDS(SLEEPER_SECONDS)) == 0);
    return brief(unused);
}

struct ticks {
    int64_t count, period;
};

static int ticking(void *arg)
{
    const struct ticks *ticks = arg;
    for (int64_t left = ticks->count; left > 0; left--)
        VERIFY(weir_sleep(ticks->period) == 0);
    return 0;
}

static void tick(int64_t count, int64_t period)
{
    weir_task *task;
    struct ticks ticks = {count, period};
    VERIFY(weir_spawn(pool, ticking, &ticks, &task) == 0 && weir_join(task) == 0);
}

static void roundtrip(void)
{
    weir_task *task;
    VERIFY(weir_spawn(pool, brief, NULL, &task) == 0);
    VERIFY(weir_join(task) == 0);
}

static void start(void)
{
    VERIFY(weir_pool_create(&pool, &options) == 0);
    roundtrip();
}

struct batch {
    weir_fn *fn;
    int64_t count;
    int limit;
    bool share_threads;
};

static weir_group *start_batch(const struct batch *batch)
{
    weir_group *group;
    weir_group_options group_options = {
        .pool = pool, .limit = batch->limit, .share_threads = batch->share_threads};
    VERIFY(weir_group_create(&group, &group_options) == 0);
    for (int64_t i = 0; i < batch->count; i++)
        VERIFY(weir_group_spawn(group, batch->fn, NULL) == 0);
    return group;
}

static int run_batch(void *batch)
{
    return weir_group_destroy(start_batch(batch));
}

static void produce(job_fn *task, int64_t count)
{
    VERIFY(run_batch(&(struct batch){.fn = task, .count = count}) == 0);
}

static void submit(int64_t count)
{
    produce(brief, count);
}

static void flood(int64_t count)
{
    submit(count);
    weir_stats stats;
    weir_pool_stats(pool, &stats);
    VERIFY(stats.peak_outstanding <= FLOOD_CAPACITY);
}

/* A task does the spawning, as it does in Go and in Tokio. */
static void govern(struct batch batch)
{
    weir_task_spec spec = {
        .fn = run_batch, .arg = &batch, .pool = pool, .share_threads = batch.share_threads};
    weir_task *task;
    VERIFY(weir_submit(&spec, &task) == 0);
    VERIFY(weir_join(task) == 0);
}

static void govern_waits_on_threads(int64_t count, int limit)
{
    govern((struct batch){timed_waiting, count, limit, .share_threads = false});
}

static void govern_waits(int64_t count, int limit)
{
    govern((struct batch){waiting, count, limit, .share_threads = true});
}

static void govern_yields(int64_t count, int limit)
{
    govern((struct batch){yielding, count, limit, .share_threads = true});
}

static void govern_brief(int64_t count, int limit)
{
    govern((struct batch){brief, count, limit, .share_threads = false});
}

static void govern_mixed(int64_t count, int limit)
{
    govern((struct batch){waiting_then_computing, count, limit, .share_threads = true});
}

static int waiting_body(int64_t index, void *unused)
{
    (void)index;
    return waiting(unused);
}

static void govern_waits_by_loop(int64_t count, int limit)
{
    weir_for_options loop = {.pool = pool, .limit = limit, .share_threads = true};
    VERIFY(weir_for(0, count, waiting_body, NULL, &loop) == 0);
}

static void start_sleepers(int64_t count)
{
    VERIFY(count <= SLEEPERS_CAPACITY);
    start_batch(&(struct batch){.fn = sleeping, .count = count, .share_threads = true});
}

int main(int argc, char **argv)
{
    options.workers = harness_begin(argc, argv, "loop default-stacks");
    if (harness_workload_is("flood"))
        options.capacity = FLOOD_CAPACITY;
    if (harness_workload_is("sleepers")) {
        options.capacity = SLEEPERS_CAPACITY;
        options.stack_size = harness_variant_is("default-stacks") ? 0 : SLEEPERS_STACK;
    }
    offer_startup(start);
    offer_submit(submit);
    offer_flood(flood);
    offer_producers(produce);
    offer_roundtrip(roundtrip);
    offer_tick(tick);
    offer_governor(harness_variant_is("loop") ? govern_waits_by_loop : govern_waits);
    offer_warm_governor(govern_waits_on_threads);
    offer_yield(govern_yields);
    offer_limited(govern_brief);
    offer_wait_compute(govern_mixed);
    offer_sleepers(start_sleepers);
    return end_with_pool(pool);
}
