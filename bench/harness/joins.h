/* joins.h: the workloads whose tasks are joined as soon as they are spawned. harness.h says how an
 * offer works. */
#ifndef BENCH_JOINS_H
#define BENCH_JOINS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SMALL_GROUP = 16 };

/* Computes for about 2 us, and returns `number`. */
int64_t tree_leaf(int64_t number);

/* Sums tree_leaf over `leaves` numbers, a power of two, by halving them. In tree_one a node spawns
 * one half and calls the other. In tree_both it spawns both and joins each, and in tree_groups it
 * spawns both into a group of its own. */
typedef int64_t tree_fn(int64_t first, int64_t leaves);
void offer_trees(tree_fn *spawn_one, tree_fn *spawn_both, tree_fn *by_groups);

/* Spawns a task that calls `task` for each of SMALL_GROUP `args`, and waits for them. */
typedef void small_group_fn(job_fn *task, void *const *args);
void offer_small_group(small_group_fn *run);

#ifdef __cplusplus
}
#endif

#endif
