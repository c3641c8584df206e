/* shapes.c: the programs whose speed-up is measured. The model charges for their accesses to
 * memory, as it does for the library's. */
#include "scale/scale.h"

#include "platform/atomic.h"

enum { LEAF_INDICES = 20, TREE_WIDTH = 4, PHASES = 200 };

struct span {
    weir_pool *pool;
    int64_t begin, end;
};

static void check(int status)
{
    if (status != 0)
        fail("weir failed: %s", weir_strerror(status));
}

static int work_on_range(int64_t begin, int64_t end, void *arg)
{
    (void)arg;
    work_on(begin, end);
    return 0;
}

static int work_on_index(int64_t index, void *arg)
{
    return work_on_range(index, index + 1, arg);
}

static void run_range_loop(weir_pool *pool, int64_t indices)
{
    check(weir_for_range(0, indices, work_on_range, NULL, &(weir_for_options){.pool = pool}));
}

static void run_index_loop(weir_pool *pool, int64_t indices)
{
    check(weir_for(0, indices, work_on_index, NULL, &(weir_for_options){.pool = pool}));
}

static int loop_over_third(int64_t third, void *arg)
{
    const struct span *span = arg;
    return weir_for_range(span->end * third / 3, span->end * (third + 1) / 3, work_on_range, NULL,
                          NULL);
}

/* A loop of three, with a loop inside each index. */
static void run_nested_loops(weir_pool *pool, int64_t indices)
{
    check(weir_for(0, 3, loop_over_third, &(struct span){pool, 0, indices},
                   &(weir_for_options){.pool = pool}));
}

static int loop_over_uneven_part(int64_t part, void *arg)
{
    const struct span *span = arg;
    int64_t parts = measured_cpus(), half = span->end / 2;
    int64_t begin = part == 0 ? 0 : half + (span->end - half) * (part - 1) / (parts - 1);
    return weir_for_range(begin, half + (span->end - half) * part / (parts - 1), work_on_range,
                          NULL, NULL);
}

/* An inner loop for each CPU, of which the first has half of the work. */
static void run_uneven_nest(weir_pool *pool, int64_t indices)
{
    check(weir_for(0, measured_cpus(), loop_over_uneven_part, &(struct span){pool, 0, indices},
                   &(weir_for_options){.pool = pool}));
}

static int compute_for_good(void *arg)
{
    (void)arg;
    while (!weir_cancelled())
        host_compute(WEIR_US(100));
    return 0;
}

/* The best possible speed-up is one less than the CPUs. */
static void run_loop_beside_task(weir_pool *pool, int64_t indices)
{
    static weir_task *task;
    if (!task) {
        check(weir_spawn(pool, compute_for_good, NULL, &task));
        host_sleep(WEIR_MS(1));
    }
    run_range_loop(pool, indices);
}

/* Leaves the first half in `span`, and returns the second. */
static struct span halve(struct span *span)
{
    struct span second = *span;
    span->end = second.begin = (span->begin + span->end) / 2;
    return second;
}

static int fork_halves(void *arg)
{
    struct span first = *(struct span *)arg;
    if (first.end - first.begin <= LEAF_INDICES)
        return work_on_range(first.begin, first.end, NULL);
    struct span second = halve(&first);
    return weir_both(fork_halves, &first, fork_halves, &second);
}

static void run_fork_tree(weir_pool *pool, int64_t indices)
{
    check(weir_run(pool, fork_halves, &(struct span){pool, 0, indices}));
}

static struct {
    struct span whole;
    weir_semaphore *start, *end;
    int count;
    ATOMIC(int) calls;
} callers;

static void *call_for_good(void *unused)
{
    for (;;) {
        check(weir_semaphore_acquire(callers.start, WEIR_FOREVER));
        int part = atomic_add(&callers.calls, 1, RELAXED) % callers.count;
        struct span span = callers.whole;
        span.begin = span.end * part / callers.count;
        span.end = span.end * (part + 1) / callers.count;
        check(part % 2 ? weir_run(span.pool, fork_halves, &span)
                       : weir_for_range(span.begin, span.end, work_on_range, NULL,
                                        &(weir_for_options){.pool = span.pool}));
        weir_semaphore_release(callers.end);
    }
    return unused;
}

/* A server's own threads, one for every two CPUs. Half of them fork, and half loop. */
static void run_many_callers(weir_pool *pool, int64_t indices)
{
    if (!callers.start) {
        callers.whole = (struct span){pool, 0, indices};
        callers.count = (measured_cpus() + 1) / 2;
        check(weir_semaphore_create(&callers.start, 0));
        check(weir_semaphore_create(&callers.end, 0));
        for (int caller = 0; caller < callers.count; caller++)
            (void)host_start(call_for_good, NULL);
    }
    for (int caller = 0; caller < callers.count; caller++)
        weir_semaphore_release(callers.start);
    for (int caller = 0; caller < callers.count; caller++)
        check(weir_semaphore_acquire(callers.end, WEIR_FOREVER));
}

static int spawn_halves(void *arg)
{
    struct span first = *(struct span *)arg;
    if (first.end - first.begin <= LEAF_INDICES)
        return work_on_range(first.begin, first.end, NULL);
    struct span second = halve(&first);
    weir_task *task;
    check(weir_spawn(first.pool, spawn_halves, &second, &task));
    check(spawn_halves(&first));
    return weir_join(task);
}

static void run_as_task(weir_fn *fn, struct span span)
{
    weir_task *task;
    check(weir_spawn(span.pool, fn, &span, &task));
    check(weir_join(task));
}

static void run_spawn_tree(weir_pool *pool, int64_t indices)
{
    run_as_task(spawn_halves, (struct span){pool, 0, indices});
}

static int spawn_shared_halves(void *arg)
{
    struct span first = *(struct span *)arg;
    if (first.end - first.begin <= LEAF_INDICES)
        return work_on_range(first.begin, first.end, NULL);
    struct span second = halve(&first);
    weir_task *task;
    check(
        weir_submit(&(weir_task_spec){spawn_shared_halves, &second, .share_threads = true}, &task));
    check(spawn_shared_halves(&first));
    return weir_join(task);
}

static void run_shared_tree(weir_pool *pool, int64_t indices)
{
    struct span span = {pool, 0, indices};
    weir_task *task;
    check(weir_submit(
        &(weir_task_spec){spawn_shared_halves, &span, .pool = pool, .share_threads = true}, &task));
    check(weir_join(task));
}

static int spawn_both_halves(void *arg)
{
    struct span first = *(struct span *)arg;
    if (first.end - first.begin <= LEAF_INDICES)
        return work_on_range(first.begin, first.end, NULL);
    struct span second = halve(&first);
    weir_task *tasks[2];
    check(weir_spawn(first.pool, spawn_both_halves, &first, &tasks[0]));
    check(weir_spawn(first.pool, spawn_both_halves, &second, &tasks[1]));
    check(weir_join(tasks[0]));
    return weir_join(tasks[1]);
}

static void run_both_tree(weir_pool *pool, int64_t indices)
{
    run_as_task(spawn_both_halves, (struct span){pool, 0, indices});
}

static int group_halves(void *arg)
{
    struct span first = *(struct span *)arg;
    if (first.end - first.begin <= LEAF_INDICES)
        return work_on_range(first.begin, first.end, NULL);
    struct span second = halve(&first);
    weir_group *group;
    check(weir_group_create(&group, NULL));
    check(weir_group_spawn(group, group_halves, &first));
    check(weir_group_spawn(group, group_halves, &second));
    return weir_group_destroy(group);
}

static void run_group_tree(weir_pool *pool, int64_t indices)
{
    run_as_task(group_halves, (struct span){pool, 0, indices});
}

static int work_as_member(void *index)
{
    return work_on_index((intptr_t)index, NULL);
}

static int produce(void *arg)
{
    struct span span = *(struct span *)arg;
    weir_group *group;
    check(weir_group_create(&group, &(weir_group_options){.pool = span.pool}));
    for (intptr_t index = span.begin; index < span.end; index++)
        check(weir_group_spawn(group, work_as_member, (void *)index));
    return weir_group_destroy(group);
}

static void run_producer(weir_pool *pool, int64_t indices)
{
    run_as_task(produce, (struct span){pool, 0, indices});
}

static void spawn_members(weir_group_options options, int64_t indices)
{
    weir_group *group;
    check(weir_group_create(&group, &options));
    for (intptr_t index = 0; index < indices; index++)
        check(weir_group_spawn(group, work_as_member, (void *)index));
    check(weir_group_destroy(group));
}

static void run_group(weir_pool *pool, int64_t indices)
{
    spawn_members((weir_group_options){.pool = pool}, indices);
}

static void run_limited_group(weir_pool *pool, int64_t indices)
{
    spawn_members((weir_group_options){.pool = pool, .limit = measured_cpus()}, indices);
}

enum { MOST_TILES = 96, KERNEL_TIME = 20000 };

static int run_kernel(void *arg)
{
    (void)arg;
    work_for(KERNEL_TIME);
    return 0;
}

static void submit_kernel(weir_group *group, char *written, char *first, char *second)
{
    weir_use uses[] = {{written, true}, {first, false}, {second, false}};
    check(weir_submit(
        &(weir_task_spec){
            .fn = run_kernel, .group = group, .uses = uses, .use_count = 1 + !!first + !!second},
        NULL));
}

/* There are enough tiles for the critical path to allow twice as many CPUs. */
static void run_cholesky_tasks(weir_pool *pool, int64_t indices)
{
    (void)indices;
    static char tiles[MOST_TILES][MOST_TILES];
    int side = 1;
    while (side * side < 36 * measured_cpus())
        side++;
    weir_group *group;
    check(weir_group_create(&group, &(weir_group_options){.pool = pool}));
    for (int k = 0; k < side; k++) {
        submit_kernel(group, &tiles[k][k], NULL, NULL);
        for (int i = k + 1; i < side; i++)
            submit_kernel(group, &tiles[i][k], &tiles[k][k], NULL);
        for (int i = k + 1; i < side; i++) {
            for (int j = k + 1; j <= i; j++)
                submit_kernel(group, &tiles[i][j], &tiles[i][k], j < i ? &tiles[j][k] : NULL);
        }
    }
    check(weir_group_destroy(group));
}

/* Each member has a fixed share, which it works through in phases with a barrier after each. */
struct phases {
    int64_t indices, count;
};

static int work_in_phases(int rank, int size, void *arg)
{
    const struct phases *phases = arg;
    if (size != measured_cpus())
        fail("a team got %d of %d workers", size, measured_cpus());
    int64_t step = phases->indices / size / phases->count, first = rank * step * phases->count;
    for (int64_t phase = 0; phase < phases->count; phase++) {
        if (phase > 0)
            check(weir_team_barrier());
        work_on(first + phase * step, first + (phase + 1) * step);
    }
    return 0;
}

static void run_team(weir_pool *pool, int64_t indices)
{
    check(weir_team(pool, 0, work_in_phases, &(struct phases){indices, 1}));
}

static void run_barriers(weir_pool *pool, int64_t indices)
{
    check(weir_team(pool, 0, work_in_phases, &(struct phases){indices, PHASES}));
}

static int fold_range(int64_t begin, int64_t end, void *total, void *arg)
{
    *(int64_t *)total += end - begin;
    return work_on_range(begin, end, arg);
}

static void add_totals(void *left, const void *right, void *arg)
{
    (void)arg;
    *(int64_t *)left += *(const int64_t *)right;
}

static void run_reduce(weir_pool *pool, int64_t indices)
{
    int64_t zero = 0, total;
    check(weir_reduce(0, indices,
                      &(weir_reducer){sizeof zero, &zero, fold_range, add_totals, 0, .pool = pool},
                      NULL, &total));
}

enum { KEYS_FOR_EACH_INDEX = 1024, MOST_SORT_INDICES = 16 * MOST_CPUS, COMPARISON_TIME = 20 };

static int compare_keys(const void *left, const void *right, void *arg)
{
    (void)arg;
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    work_for(COMPARISON_TIME);
    return (a > b) - (a < b);
}

static uint64_t keys[MOST_SORT_INDICES * KEYS_FOR_EACH_INDEX];

static int scramble_keys(int64_t begin, int64_t end, void *arg)
{
    (void)arg;
    for (int64_t i = begin; i < end; i++) {
        uint64_t key = (uint64_t)(i + 1) * UINT64_C(0x9E3779B97F4A7C15);
        keys[i] = (key ^ key >> 29) * UINT64_C(0xBF58476D1CE4E5B9);
    }
    return 0;
}

static int sort_keys(void *arg)
{
    int64_t count = ((struct span *)arg)->end * KEYS_FOR_EACH_INDEX;
    check(weir_for_range(0, count, scramble_keys, arg, NULL));
    return weir_sort(keys, (size_t)count, sizeof *keys, compare_keys, arg);
}

static void run_sort(weir_pool *pool, int64_t indices)
{
    check(weir_run(pool, sort_keys, &(struct span){pool, 0, indices}));
}

static int read_index(void *item, void *arg)
{
    struct span *span = arg;
    *(int64_t *)item = span->begin;
    return span->begin++ < span->end ? 0 : WEIR_STOP;
}

static int transform_index(void *item, void *arg)
{
    return work_on_index(*(int64_t *)item, arg);
}

static int write_nothing(void *item, void *arg)
{
    (void)item;
    (void)arg;
    return 0;
}

static int pipe_indices(void *arg)
{
    struct span *span = arg;
    return weir_pipeline(&(weir_pipeline_spec){.item_size = sizeof(int64_t),
                                               .read = read_index,
                                               .transform = transform_index,
                                               .write = write_nothing,
                                               .pool = span->pool},
                         span);
}

static void run_pipeline(weir_pool *pool, int64_t indices)
{
    check(pipe_indices(&(struct span){pool, 0, indices}));
}

static void run_pipeline_in_task(weir_pool *pool, int64_t indices)
{
    run_as_task(pipe_indices, (struct span){pool, 0, indices});
}

/* The yardstick, which does not use weir: pinned threads that never sleep, each with a fixed share,
 * started and joined down a tree. */
static struct member {
    OWN_CACHE_LINE ATOMIC(long) started_round;
    OWN_CACHE_LINE ATOMIC(long) ended_round;
} members[MOST_CPUS];
static OWN_CACHE_LINE int64_t share_size;

static void spin_until(ATOMIC(long) * word, long round)
{
    /* Acquire: pairs with the stores in run_share(). */
    while (atomic_get(word, ACQUIRE) != round)
        cpu_relax();
}

static void run_share(int rank, long round)
{
    int first = TREE_WIDTH * rank + 1, end = MINIMUM(first + TREE_WIDTH, measured_cpus());
    /* Release, here and below: pairs with spin_until(). */
    for (int child = first; child < end; child++)
        atomic_set(&members[child].started_round, round, RELEASE);
    work_on(rank * share_size, (rank + 1) * share_size);
    for (int child = first; child < end; child++)
        spin_until(&members[child].ended_round, round);
    atomic_set(&members[rank].ended_round, round, RELEASE);
}

static void *member_main(void *member)
{
    int rank = (int)((struct member *)member - members);
    host_pin(rank);
    for (long round = 1; round < LONG_MAX; round++) {
        spin_until(&members[rank].started_round, round);
        run_share(rank, round);
    }
    return NULL;
}

static void run_fixed_shares(weir_pool *pool, int64_t indices)
{
    (void)pool;
    long round = atomic_get(&members[0].ended_round, RELAXED) + 1;
    if (round == 1) {
        share_size = indices / measured_cpus();
        for (int rank = 1; rank < measured_cpus(); rank++)
            (void)host_start(member_main, &members[rank]);
        host_pin(0);
    }
    run_share(0, round);
}

#define SHAPE(name_, run_, microseconds, ...)                                                      \
    {                                                                                              \
        .name = (name_), .run = (run_), .work = WEIR_US(microseconds), __VA_ARGS__                 \
    }

const struct shape shapes[] = {
    SHAPE("fixed-100us", run_fixed_shares, 100, .mean_cost = 100, .rounds = 3,
          .has_own_threads = true),
    SHAPE("fixed-10us", run_fixed_shares, 10, .mean_cost = 100, .rounds = 3,
          .has_own_threads = true),
    SHAPE("loop-100us", run_range_loop, 100, .mean_cost = 100, .rounds = 9),
    SHAPE("loop-10us", run_range_loop, 10, .mean_cost = 100, .rounds = 15),
    SHAPE("index-loop", run_index_loop, 100, .mean_cost = 100, .rounds = 5),
    SHAPE("paused-loop", run_range_loop, 100, .mean_cost = 100, .rounds = 5, .pause = WEIR_MS(2)),
    SHAPE("skewed-loop", run_range_loop, 1000, .mean_cost = 1000, .rounds = 3, .is_skewed = true),
    SHAPE("reduce-100us", run_reduce, 100, .mean_cost = 100, .rounds = 7),
    SHAPE("reduce-10us", run_reduce, 10, .mean_cost = 10, .rounds = 7),
    SHAPE("fork-tree", run_fork_tree, 100, .mean_cost = 100, .rounds = 11),
    SHAPE("spawn-tree", run_spawn_tree, 100, .mean_cost = 100, .rounds = 11),
    SHAPE("shared-tree", run_shared_tree, 100, .mean_cost = 100, .rounds = 11),
    SHAPE("spawn-1ms", run_spawn_tree, 1000, .mean_cost = 100, .rounds = 11),
    SHAPE("both-1ms", run_both_tree, 1000, .mean_cost = 100, .rounds = 11),
    SHAPE("group-1ms", run_group_tree, 1000, .mean_cost = 100, .rounds = 11),
    SHAPE("producer", run_producer, 25, .mean_cost = 1000, .rounds = 7),
    SHAPE("team-100us", run_team, 100, .mean_cost = 100, .rounds = 3),
    SHAPE("barrier-1us", run_barriers, PHASES, .mean_cost = 100, .rounds = 1),
    SHAPE("cholesky", run_built_graph, 0, .build = build_cholesky, .mean_cost = 5000, .rounds = 3),
    SHAPE("frame", run_built_graph, 0, .build = build_frame, .mean_cost = 5000, .rounds = 5),
    SHAPE("staged-frame", run_built_graph, 0, .build = build_staged_frame, .mean_cost = 5000,
          .rounds = 3),
    SHAPE("nested", run_nested_loops, 100, .mean_cost = 100, .rounds = 7, .is_long = true),
    SHAPE("uneven-nest", run_uneven_nest, 100, .mean_cost = 100, .rounds = 7, .is_long = true),
    SHAPE("beside-task", run_loop_beside_task, 100, .mean_cost = 100, .rounds = 9, .is_long = true),
    SHAPE("many-callers", run_many_callers, 1000, .mean_cost = 1000, .rounds = 7, .is_long = true),
    SHAPE("sort", run_sort, 1, .mean_cost = 1000, .rounds = 1, .counts_time = true,
          .is_long = true),
    SHAPE("sort-16k", run_sort, 16, .mean_cost = 1000, .rounds = 1, .counts_time = true,
          .is_long = true),
    SHAPE("pipeline", run_pipeline, 1000, .mean_cost = 50000, .rounds = 3, .is_long = true),
    SHAPE("pipeline-in", run_pipeline_in_task, 1000, .mean_cost = 50000, .rounds = 3,
          .is_long = true),
    SHAPE("one-each", run_group, 100, .mean_cost = 100000, .rounds = 7, .is_long = true),
    SHAPE("group-20us", run_group, 500, .mean_cost = 20000, .rounds = 3, .is_long = true),
    SHAPE("limited-20us", run_limited_group, 500, .mean_cost = 20000, .rounds = 3, .is_long = true),
    SHAPE("task-graph", run_cholesky_tasks, 1, .mean_cost = 1000, .rounds = 1, .counts_time = true,
          .is_long = true),
    {0}};
