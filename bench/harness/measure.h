/* measure.h: what the workloads share to pick, size, time and report themselves. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "harness.h"
#include "kernels.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Notes that the program has this workload, and says whether to run it. */
bool chosen(const char *workload);
/* The same for a name that ends in "N_M", which stand for any two numbers. */
bool chosen_with_numbers(const char *name, int *first, int *second);

/* A count, multiplied by BENCH_SCALE. At least 1. */
int64_t scaled(int64_t count);
/* BENCH_SCALE in whole steps, for a size whose work grows by `growth` at each step. */
int scale_steps(double growth);

/* Nanoseconds. */
double wall_time(void);
double cpu_time(void);
void pause_for(int64_t nanoseconds);

/* Calls `operation` once to warm up and then for a fixed time, so that a slow runtime takes no
 * longer than a fast one. Returns a call's mean nanoseconds, and sets `calls` to all the calls. */
double time_repeated(void (*operation)(void *arg), void *arg, int64_t *calls);
double median(double *values, size_t count);

/* A field of /proc/self/status: a count such as "Threads:", or a size such as "VmRSS:". */
double status_number(const char *field);
double status_bytes(const char *field);
void *allocate(size_t count, size_t size);
/* Calls `run` on `count` new threads, each with its index, and waits for them. */
void on_threads(int count, void *(*run)(void *index));

void report(const char *metric, double value, const char *unit);
/* How many operations the run did, such as forks, loops or tasks. */
void report_work(int64_t count);

#endif
