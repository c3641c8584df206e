/* in_turn.c: fails each request that a scenario makes, alone and then with all later ones of its
 * kind. Afterwards the same pool must work without an error, and give everything back. */
#include "base/slab.h"
#include "hardware/host.h"
#include "process.h"
#include "scenarios.h"
#include "shortage.h"
#include "trial.h"

enum { NOT_REACHED = RESOURCE_COUNT };

typedef struct {
    void (*play)(int nth, bool lasts, int workers, weir_fn *scenario);
    int workers;
    weir_fn *scenario;
} sweep;

static void expect_recovery(weir_pool *pool, weir_fn *scenario)
{
    shortage_end();
    int denials = count_denials();
    CHECK(denials == 0 || shortage_resource() != NO_RESOURCE);
    play_scenario(pool, scenario);
    CHECK_EQ(count_denials(), denials);
}

static void expect_nothing_held(int descriptors)
{
    CHECK_EQ(count_unjoined_threads(), 0);
    CHECK_EQ(count_mapped_bytes(), (int64_t)slabs_mapped_bytes());
    CHECK_EQ(count_descriptors(), descriptors);
}

static void play_in_a_pool(int nth, bool lasts, int workers, weir_fn *scenario)
{
    int descriptors = count_descriptors();
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 4});
    shortage_begin(nth, lasts);
    play_scenario(pool, scenario);
    expect_recovery(pool, scenario);
    destroy_pool(pool);
    expect_nothing_held(descriptors);
}

static void play_from_the_start(int nth, bool lasts, int workers, weir_fn *scenario)
{
    int descriptors = count_descriptors();
    shortage_begin(nth, lasts);
    play_in_new_pool(workers, scenario);
    shortage_end();
    expect_nothing_held(descriptors);
    run_in_new_pool(workers, succeed, NULL);
}

static void play_in_the_default_pool(int nth, bool lasts, int workers, weir_fn *scenario)
{
    CHECK_EQ(setenv("WEIR_WORKERS", (char[]){(char)('0' + workers), '\0'}, 1), 0);
    shortage_begin(nth, lasts);
    CHECK_EQ(weir_both(scenario, NULL, scenario, NULL), 0);
    expect_recovery(NULL, scenario);
}

/* Two trials for each request. */
static int fail_one_request(int number, const void *arg)
{
    const sweep *plan = arg;
    plan->play(number / 2 + 1, number % 2, plan->workers, plan->scenario);
    return shortage_resource() == NO_RESOURCE ? NOT_REACHED : shortage_resource();
}

static void fail_each_request(sweep plan)
{
    enum { BATCH = 16 };
    int totals[NOT_REACHED + 1] = {0}, outcomes[BATCH], first = 0;
    do {
        run_trials(fail_one_request, &plan, first, BATCH, outcomes);
        for (int i = 0; i < BATCH; i++)
            totals[outcomes[i]]++;
        first += BATCH;
    } while (outcomes[BATCH - 1] != NOT_REACHED || outcomes[BATCH - 2] != NOT_REACHED);
    CHECK_LE(1, totals[ALLOCATION]);
    printf("survived: %d allocations, %d mappings, %d threads, %d descriptors\n",
           totals[ALLOCATION], totals[MAPPING], totals[THREAD], totals[DESCRIPTOR]);
}

static void fail_each_request_of(weir_fn *scenario, int workers)
{
    /* Loaded once here, so that no trial spends its time on that. */
    const struct topology *machine = NULL;
    CHECK_EQ(host_topology(&machine), 0);
    fail_each_request((sweep){play_in_a_pool, workers, scenario});
}

POOL_TEST(in_turn, making_a_pool)
{
    fail_each_request((sweep){play_from_the_start, workers, succeed});
}

TEST(in_turn, making_the_default_pool)
{
    fail_each_request((sweep){play_in_the_default_pool, 2, fork_a_tree});
}

/* A process costs a sanitizer or an emulator so much that they get one worker count. */
#if TEST_IS_INSTRUMENTED
#define SWEEP_TEST(scenario)                                                                       \
    TEST(in_turn, scenario##_on_2)                                                                 \
    {                                                                                              \
        fail_each_request_of(use_##scenario, 2);                                                   \
    }
#else
#define SWEEP_TEST(scenario)                                                                       \
    POOL_TEST(in_turn, scenario)                                                                   \
    {                                                                                              \
        fail_each_request_of(use_##scenario, workers);                                             \
    }
#endif

SWEEP_TEST(tasks)
SWEEP_TEST(a_limited_group)
SWEEP_TEST(dependencies)
SWEEP_TEST(inside_spawns)
SWEEP_TEST(nested_spawns)
SWEEP_TEST(a_channel)
SWEEP_TEST(cancellation)
SWEEP_TEST(descriptors)
SWEEP_TEST(blocking_calls)
SWEEP_TEST(forks)
SWEEP_TEST(loops)
SWEEP_TEST(reductions)
SWEEP_TEST(sorts)
SWEEP_TEST(a_pipeline)
SWEEP_TEST(stages)
SWEEP_TEST(a_select)
SWEEP_TEST(locks)
SWEEP_TEST(values)
SWEEP_TEST(a_graph)
SWEEP_TEST(scratch)
SWEEP_TEST(an_exact_team)
SWEEP_TEST(a_dump)
