/* measure.c: clocks, memory readings and repetition. */
#include "measure.h"

#include "kernels.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SECOND = 1000000000, REPEAT_NANOSECONDS = 60000000 };

static double read_clock(clockid_t clock)
{
    struct timespec time;
    VERIFY(clock_gettime(clock, &time) == 0);
    return (double)time.tv_sec * SECOND + (double)time.tv_nsec;
}

double wall_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void pause_for(int64_t nanoseconds)
{
    struct timespec left = {nanoseconds / SECOND, nanoseconds % SECOND};
    while (nanosleep(&left, &left))
        VERIFY(errno == EINTR);
}

void burn_cpu(int64_t nanoseconds)
{
    double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + (double)nanoseconds;
    volatile uint64_t state = 0;
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 1000; i++)
            state = next_random(state);
}

void compute_steps(int steps)
{
    uint64_t state = 0;
    for (int step = 0; step < steps; step++) {
        state = next_random(state);
        __asm__ volatile("" : "+r"(state)); /* keeps every step */
    }
}

double time_repeated(void (*operation)(void *arg), void *arg, int64_t *calls)
{
    operation(arg);
    double start = wall_time(), budget = (double)scaled(REPEAT_NANOSECONDS), elapsed;
    int64_t timed = 0;
    do {
        /* Batches grow, so reading the clock adds nothing to a short operation. */
        int64_t batch = timed / 8 + 1;
        for (int64_t i = 0; i < batch; i++)
            operation(arg);
        timed += batch;
        elapsed = wall_time() - start;
    } while (elapsed < budget);
    *calls = timed + 1;
    return elapsed / (double)timed;
}

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

double status_number(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    VERIFY(status);
    char line[256];
    do
        VERIFY(fgets(line, sizeof line, status));
    while (strncmp(line, field, strlen(field)) != 0);
    fclose(status);
    return strtod(line + strlen(field), NULL);
}

double status_bytes(const char *field)
{
    return status_number(field) * 1024;
}

void *allocate(size_t count, size_t size)
{
    size_t bytes = (count * size / 128 + 1) * 128;
    void *memory = aligned_alloc(128, bytes);
    VERIFY(memory);
    /* Touches the pages, so that no fault is timed. The compiler could drop a memset. */
    explicit_bzero(memory, bytes);
    return memory;
}

void on_threads(int count, void *(*run)(void *index))
{
    pthread_t *threads = allocate((size_t)count, sizeof *threads);
    for (intptr_t i = 0; i < count; i++)
        VERIFY(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        VERIFY(pthread_join(threads[i], NULL) == 0);
    free(threads);
}
