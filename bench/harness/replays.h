/* replays.h: the workloads of graphs that are built once and run many times. Only runs are timed.
 */
#ifndef BENCH_REPLAYS_H
#define BENCH_REPLAYS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

struct replay_runtime {
    /* Adds the next node, which must call run_replay_node with its number, after those nodes. */
    void (*add)(int number, const int *after, int after_count);
    void (*run)(void);
};

void run_replay_node(int number);

/* frame, frame_fine, frame_paused, and replay_chain_10 to replay_random_1m. */
void offer_replays(const struct replay_runtime *runtime);

/* scratch. `use` gets a counter of its own that many times, and adds 1 to it each time. It is
 * called on all the workers at once. `finish` returns the sum of the counters. */
void offer_scratch(int workers, for_each_fn *for_each, void (*use)(int64_t count),
                   int64_t (*finish)(void));

#ifdef __cplusplus
}
#endif

#endif
