/* harness.h: the workloads, as a benchmark program sees them.
 *
 * A program calls harness_begin, offers each workload that its runtime is meant for, and returns
 * harness_end. An offer does nothing unless the command line names its workload. The one that is
 * named is sized, timed, verified and reported here, so every runtime is measured the same way. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads `WORKLOAD WORKERS [VARIANT]` and returns the worker count. `variants` has the program's
 * variants, with a space between them. BENCH_SCALE in the environment multiplies each count. */
int harness_begin(int argc, char **argv, const char *variants);
bool harness_workload_is(const char *name);
bool harness_variant_is(const char *name);
/* After the workload: reports a runtime's own counter, for each thousand operations. */
void report_events(const char *name, uint64_t count);
int harness_end(void);

/* Unlike assert, this stays in a release build. */
#define VERIFY(condition) ((condition) ? (void)0 : harness_fail(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void harness_fail(const char *condition, const char *file, int line);

/* ---- Forks ---- */

struct uts_node;
typedef int job_fn(void *arg);
typedef void both_fn(job_fn *job, void *left, void *right);

void offer_fib(int64_t (*fib)(int n));
void offer_nqueens(int64_t (*count_solutions)(int size));
/* uts_t1, uts_t3 and uts_t3l. Counts the nodes under children first..end-1, which are not none. */
void offer_uts(int64_t (*count_nodes)(const struct uts_node *parent, int first, int end));
/* Sums the numbers of `leaves` leaves, a power of ten, through a tree of ten tasks to a node. */
void offer_skynet(int64_t (*sum_leaves)(int64_t first, int64_t leaves));
void offer_matmul(both_fn *both);

/* ---- Loops ---- */

typedef int item_fn(int64_t index, void *arg);
typedef void for_each_fn(int64_t count, item_fn *item, void *arg);

typedef int range_fn(int64_t begin, int64_t end, void *arg);
typedef void for_range_fn(int64_t count, range_fn *body, void *arg);

/* What a user who had tuned a peer for tiny loops would give it: never share fewer indices. */
enum { TUNED_GRAIN = 1024 };

/* For runtimes that hand out ranges. */
struct loop_body {
    item_fn *item;
    void *arg;
};

static inline void run_items(const struct loop_body *body, int64_t begin, int64_t end)
{
    const struct loop_body copy = *body; /* stays in registers across the calls */
    for (int64_t i = begin; i < end; i++)
        copy.item(i, copy.arg);
}

void for_each_serially(int64_t count, item_fn *item, void *arg);

/* loop_hot and loop_cold. Adds 1 to each cell, in a body that the compiler can vectorise. */
void offer_increments(void (*increment)(int32_t *cells, int count));
/* Every other flat loop. */
void offer_loops(for_each_fn *for_each);
void offer_nested(for_each_fn *for_each);
/* Calls churn_item for each index, in a body that the compiler can inline. */
typedef void inlined_loop_fn(uint32_t *visits, int64_t count);
void offer_inlined_loop(inlined_loop_fn *loop);
/* guarded_loop. Adds one array to another, in a body that the compiler can vectorise. */
void offer_guarded_loop(void (*add)(float *sums, const float *terms, int64_t count));
/* filter. Collects the multiples of 4 in their order, in a vector, and calls verify_filtered. */
void offer_filter(void (*filter)(const int32_t *values, int64_t count));
void verify_filtered(const int32_t *kept, size_t count);
/* range_8us, whose body takes a range. */
void offer_range(for_range_fn *for_range);
/* transpose and stencil_3d. Covers a box from 0 to `sides` with tiles no larger than `tile`. */
typedef void tile_fn(const int64_t *begin, const int64_t *end, void *arg);
typedef void for_box_fn(int dimensions, const int64_t *sides, const int64_t *tile, tile_fn *body,
                        void *arg);
void offer_boxes(for_box_fn *for_box);

/* team and barrier. `team` runs `member` on `size` threads at once, and returns when all have. */
typedef void member_fn(int rank, int size);
typedef void team_fn(member_fn *member);
void offer_teams(int size, team_fn *team, void (*barrier)(void));
/* team_crowd. Eight threads call `team` at once, which may give each any number of members. */
void offer_team_crowd(team_fn *team, void (*barrier)(void));

typedef int compare_fn(const void *a, const void *b, void *arg);
/* sort and sort_costly. */
void offer_sort(void (*sort)(uint64_t *keys, size_t count, compare_fn *compare), bool stable);
/* inlined_sort, sort_few_keys and sort_sorted. Sorts into rising order, with its own comparator. */
void offer_inlined_sort(void (*sort)(uint64_t *keys, size_t count));
/* sort_numbers. The same, in whatever way the runtime has for numbers. */
void offer_number_sort(void (*sort)(uint64_t *keys, size_t count));

/* ---- Tasks: each one calls count_task, and the callback returns when all have ended ---- */

enum { FLOOD_THREADS = 4, FLOOD_CAPACITY = 64, SLEEPER_SECONDS = 600 };

/* startup and idle. Whatever the workload, calls `start`, which must make the pool and wait for a
 * first result from it. */
void offer_startup(void (*start)(void));
void offer_submit(void (*submit)(int64_t count));
/* The same, where each task is a closure with a copy of a struct cargo, and calls unload_cargo. */
void offer_captures(void (*submit)(int64_t count));
/* Calls `submit` from FLOOD_THREADS threads at once. */
void offer_flood(void (*submit)(int64_t count));
/* producers_1, producers_8 and producers_64. That many threads call `produce` at once, which
 * spawns `count` calls of `task` into a group of its own, and waits for them. */
typedef void produce_fn(job_fn *task, int64_t count);
void offer_producers(produce_fn *produce);
/* Also offers lone_request. */
void offer_roundtrip(void (*spawn_and_join)(void));
/* Runs one task, which sleeps `count` times for `period` nanoseconds. */
void offer_tick(void (*tick)(int64_t count, int64_t period));

/* Runs `count` tasks, at most `limit` at once. In turn, each task: sleeps 1 ms; yields; does
 * nothing more; sleeps 1 ms and then calls burn_cpu for 1 ms. */
typedef void governed_fn(int64_t count, int limit);
void offer_governor(governed_fn *run);
void offer_yield(governed_fn *run);
void offer_limited(governed_fn *run);
void offer_wait_compute(governed_fn *run);
/* governor_warm calls `run` once to start its threads, and times a second call. Each task only
 * calls time_wait, with a function that sleeps for 1 ms. */
void offer_warm_governor(governed_fn *run);
void time_wait(void (*sleep_briefly)(void));

/* Returns at once, having started tasks that call count_task, sleep for SLEEPER_SECONDS and call
 * it again. The process ends while they sleep. */
void offer_sleepers(void (*start_sleepers)(int64_t count));
/* One task sends a number, and another sends it back with 1 added. Returns the last number. */
void offer_pingpong(int64_t (*play)(int64_t rounds));

#ifdef __cplusplus
}
#endif

#endif
