/* traffic.h: the workloads in which tasks pass items through bounded queues.
 *
 * Each is named KIND_TASKS_CAPACITY, and takes any two such numbers. The kinds are:
 *   ring      one item goes round a ring of tasks
 *   fan_in    all tasks but one send to that one
 *   fan_out   one task sends to all the others, through one queue
 *   requests  all tasks but one send requests to that one, and each waits for its answer
 *   stages    items pass along a chain of tasks; a stream is a chain of two
 *   work      the same, and each task computes for about 1 us on each item */
#ifndef BENCH_TRAFFIC_H
#define BENCH_TRAFFIC_H

#include "harness.h"

struct queue_runtime {
    void *(*create)(int capacity);
    void (*destroy)(void *queue);
    void (*send)(void *queue, int64_t item);
    int64_t (*receive)(void *queue);
    /* Runs `count` tasks at once, each with its index, and waits for them. */
    void (*run)(int count, job_fn *task);
};

/* A `run` that gives each task a plain thread. */
void run_on_threads(int count, job_fn *task);
void offer_traffic(const struct queue_runtime *runtime);

#endif
