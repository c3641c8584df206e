/* full_size.c: the promises about size, at the sizes that the manual states. Each prints its
 * figure. These are a program of their own, which only the plain build runs. */
#include "process.h"

#include <sys/utsname.h>

enum { JOBS = 10000000, WARM_UP_JOBS = JOBS / 100, PRODUCERS = 4, SLEEPERS = 100000 };

/* A byte kept for each job would be three times this. */
enum { SLACK = 3 << 20 };

/* Touched before any weighing. */
static unsigned char runs[JOBS];

static int mark_run(void *mark)
{
    ++*(unsigned char *)mark;
    return 0;
}

typedef struct {
    weir_group *group;
    int first, end;
} batch;

static int submit_batch(void *arg)
{
    const batch *jobs = arg;
    for (int i = jobs->first; i < jobs->end; i++)
        spawn_members(jobs->group, 1, mark_run, &runs[i]);
    return 0;
}

static void submit_from_threads(weir_group *group, int jobs, int producers)
{
    outside_thread threads[PRODUCERS];
    batch batches[PRODUCERS];
    memset(runs, 0, sizeof runs);
    for (int i = 0; i < producers; i++) {
        batches[i] = (batch){group, jobs / producers * i, jobs / producers * (i + 1)};
        start_thread(&threads[i], submit_batch, &batches[i]);
    }
    for (int i = 0; i < producers; i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    CHECK_EQ(weir_group_wait(group), 0);
    for (int i = 0; i < jobs; i++)
        CHECK_EQ(runs[i], 1);
}

static int64_t peak_memory(void)
{
    return 1024 * thread_figure(gettid(), "VmHWM:");
}

/* Returns the most tasks that were ever outstanding. */
static int stream_jobs(const char *label, size_t capacity, int limit, int producers)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .capacity = capacity});
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = limit});
    submit_from_threads(group, WARM_UP_JOBS, producers);
    int64_t before = peak_memory();
    submit_from_threads(group, JOBS, producers);
    int64_t growth = peak_memory() - before;
    CHECK_LE(growth, SLACK);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_stats stats = settled_stats(pool);
    CHECK_EQ(stats.completed, JOBS + WARM_UP_JOBS);
    CHECK_EQ(stats.over_capacity, 0);
    destroy_pool(pool);
    printf("figure: %d jobs %s: at most %d outstanding, peak memory grew by %d KiB\n", JOBS, label,
           (int)stats.peak_outstanding, (int)(growth / 1024));
    return (int)stats.peak_outstanding;
}

TEST(full_size, ten_million_jobs_from_four_threads_at_capacity_64)
{
    CHECK_LE(stream_jobs("from 4 threads at capacity 64", 64, 0, PRODUCERS), 64);
}

TEST(full_size, ten_million_jobs_through_a_group_of_limit_10)
{
    /* The limit, the default backlog, and one on its way out of each worker. */
    CHECK_LE(stream_jobs("through a group of limit 10", 0, 10, 1), 10 + 1024 + 2);
}

TEST(full_size, a_graph_refuses_a_node_beyond_its_limit)
{
    weir_graph *graph = NULL;
    const weir_node_spec spec = {.fn = must_not_run};
    CHECK_EQ(weir_graph_create(&graph), 0);
    for (int number = 0; number < WEIR_MAX_NODES; number++)
        CHECK_EQ(weir_graph_add(graph, &spec), number);
    CHECK_EQ(weir_graph_add(graph, &spec), -E2BIG);
    weir_graph_destroy(graph);
}

/* Otherwise each guard takes a mapping, and they run out at about 24,000. */
static bool has_cheap_guards(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.13") >= 0;
}

enum { DEFAULT_SPARE_THREADS = 96 + 2 };

/* Returns the bytes that each one costs, page tables included. */
static int put_tasks_to_sleep(size_t stack_size)
{
    int sleepers = has_cheap_guards() ? SLEEPERS : SLEEPERS / 5;
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = 2, .capacity = SLEEPERS, .stack_size = stack_size});
    weir_group *group = make_sharing_group(pool);
    counter started = 0;
    int threads = count_threads();
    int64_t before = memory_in_use();
    spawn_members(group, sleepers, sleep_until_cancelled, &started);
    hold_until_suspended(pool, sleepers);
    int each = (int)((memory_in_use() - before) / sleepers);
    CHECK_EQ(count_of(&started), sleepers);
    CHECK_LE(count_threads(), threads + DEFAULT_SPARE_THREADS);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
    printf("figure: %d tasks asleep on %s stacks: %d bytes each\n", sleepers,
           stack_size ? "256 KiB" : "default", each);
    return each;
}

TEST(full_size, a_hundred_thousand_tasks_sleep_on_default_stacks)
{
    CHECK_LE(put_tasks_to_sleep(0), 4 * getpagesize());
}

TEST(full_size, on_256_kib_stacks_each_costs_under_5_kib)
{
    CHECK_LE(put_tasks_to_sleep(256 << 10), getpagesize() + 1023);
}
