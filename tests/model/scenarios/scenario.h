/* scenario.h: how to write a scenario. Each is run once for every schedule, with all static
 * variables reset. It fails on a REQUIRE, a data race, a use after free, a deadlock or a livelock.
 * So a lost wake-up needs no assertion, and an ordering is tested by sending plain data along it.
 */
#ifndef MODEL_SCENARIO_H
#define MODEL_SCENARIO_H

#include "../relacy/meter.h"
#include "../relacy/model.h"

#include <weir.h>

#define SCENARIO(name, schedules)                                                                  \
    static void name(void);                                                                        \
    __attribute__((used, section("model_scenarios"),                                               \
                   aligned(8))) static const struct model_scenario name##_entry = {#name, name,    \
                                                                                   schedules};     \
    static void name(void)

/* Runs each on a thread of its own, with its place in the list as the argument, and joins them. */
#define IN_PARALLEL(...) in_parallel((void *(*[MODEL_THREADS])(void *)){__VA_ARGS__})

static inline void in_parallel(void *(*roles[MODEL_THREADS])(void *))
{
    struct model_thread *threads[MODEL_THREADS];
    intptr_t count = 1;
    for (; count < MODEL_THREADS && roles[count]; count++)
        threads[count] = model_start(roles[count], (void *)count);
    (void)roles[0](NULL);
    while (--count > 0)
        model_join(threads[count]);
}

static inline weir_pool *pool_with_spares(int workers, size_t capacity, int spare_threads)
{
    weir_pool *pool;
    weir_pool_options options = {.workers = workers,
                                 .capacity = capacity,
                                 .stack_size = 64 << 10,
                                 .spare_threads = spare_threads};
    REQUIRE(weir_pool_create(&pool, &options) == 0);
    return pool;
}

static inline weir_pool *pool_of(int workers, size_t capacity)
{
    return pool_with_spares(workers, capacity, WEIR_NONE);
}

#endif
