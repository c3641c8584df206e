/* tasks.c: the workloads that start a pool, hand it tasks, and let those tasks wait. */
#include "kernels.h"
#include "measure.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { MILLISECOND = 1000000, MILLION = 1000000, TRIPS = 10000, SLEEPERS = 100000 };
enum { GOVERNED_WAITS = 100000, GOVERNOR_LIMIT = 1000 };

struct task_counter tasks_counted;

struct stopwatch {
    double wall, cpu;
};

static int64_t counted(void)
{
    return __atomic_load_n(&tasks_counted.value, __ATOMIC_RELAXED);
}

static struct stopwatch start_counting(void)
{
    __atomic_store_n(&tasks_counted.value, 0, __ATOMIC_RELAXED);
    double cpu = cpu_time();
    return (struct stopwatch){wall_time(), cpu};
}

/* Verifies that `count` tasks ran, and returns the time that they took. */
static struct stopwatch stop_counting(struct stopwatch start, int64_t count)
{
    double wall = wall_time() - start.wall, cpu = cpu_time() - start.cpu;
    VERIFY(counted() == count);
    report_work(count);
    return (struct stopwatch){wall, cpu};
}

static void report_each(struct stopwatch start, int64_t count)
{
    report("time", stop_counting(start, count).wall / (double)count, "ns/task");
}

void offer_startup(void (*start)(void))
{
    struct stopwatch watch = start_counting();
    start();
    double elapsed = wall_time() - watch.wall;
    VERIFY(counted() > 0);
    if (chosen("startup")) {
        report("time", elapsed / 1e3, "us");
        report_work(1);
    }
    if (chosen("idle")) {
        double cpu = cpu_time();
        pause_for(scaled(2000) * MILLISECOND);
        report("cpu", (cpu_time() - cpu) / MILLISECOND, "ms");
        report_work(1);
    }
}

static void time_submit(const char *workload, void (*submit)(int64_t count))
{
    if (!chosen(workload))
        return;
    int64_t count = scaled(MILLION);
    struct stopwatch start = start_counting();
    submit(count);
    report_each(start, count);
}

void offer_submit(void (*submit)(int64_t count))
{
    time_submit("submit", submit);
}

void offer_captures(void (*submit)(int64_t count))
{
    time_submit("captures", submit);
}

static void (*flood_submit)(int64_t count);

static void *flood(void *unused)
{
    (void)unused;
    flood_submit(scaled(MILLION / FLOOD_THREADS));
    return NULL;
}

void offer_flood(void (*submit)(int64_t count))
{
    if (!chosen("flood"))
        return;
    flood_submit = submit;
    struct stopwatch start = start_counting();
    on_threads(FLOOD_THREADS, flood);
    report_each(start, FLOOD_THREADS * scaled(MILLION / FLOOD_THREADS));
}

static produce_fn *producer;
static int64_t products_each;

static int consume(void *unused)
{
    (void)unused;
    compute_steps(STEPS_IN_MICROSECOND / 5);
    count_task();
    return 0;
}

static void *run_producer(void *unused)
{
    (void)unused;
    producer(consume, products_each);
    return NULL;
}

static void time_producers(int producers)
{
    products_each = scaled(MILLION / producers);
    struct stopwatch start = start_counting();
    on_threads(producers, run_producer);
    report_each(start, producers * products_each);
}

void offer_producers(produce_fn *produce)
{
    producer = produce;
    if (chosen("producers_1"))
        time_producers(1);
    if (chosen("producers_8"))
        time_producers(8);
    if (chosen("producers_64"))
        time_producers(64);
}

static long sleeps_so_far(void)
{
    struct rusage usage;
    VERIFY(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_nvcsw;
}

/* `own` is how often the caller itself sleeps for each, which is left out. */
static void count_wakeups(void (*run)(int64_t count, int64_t period), int own)
{
    enum { PERIOD = 20 * MILLISECOND };
    int64_t count = scaled(100);
    run(1, PERIOD);
    long sleeps = sleeps_so_far();
    double start = wall_time(), cpu = cpu_time();
    run(count, PERIOD);
    VERIFY(wall_time() - start >= (double)(count * PERIOD));
    report("wakeups", (double)(sleeps_so_far() - sleeps) / (double)count - own, "each");
    report("cpu", (cpu_time() - cpu) / 1e3 / (double)count, "us");
    report_work(count);
}

void offer_tick(void (*tick)(int64_t count, int64_t period))
{
    if (chosen("tick"))
        count_wakeups(tick, 0);
}

static void (*request)(void);

static void request_seldom(int64_t count, int64_t period)
{
    for (int64_t last = counted() + count; count > 0; count--) {
        request();
        VERIFY(counted() == last - count + 1);
        pause_for(period);
    }
}

void offer_roundtrip(void (*spawn_and_join)(void))
{
    request = spawn_and_join;
    if (chosen("lone_request"))
        count_wakeups(request_seldom, 1);
    if (!chosen("roundtrip"))
        return;
    int64_t trips = scaled(TRIPS);
    double *times = allocate((size_t)trips, sizeof *times);
    struct stopwatch watch = start_counting();
    for (int64_t i = 0; i < trips; i++) {
        double start = wall_time();
        spawn_and_join();
        times[i] = wall_time() - start;
        VERIFY(counted() == i + 1);
    }
    stop_counting(watch, trips);
    report("time", median(times, (size_t)trips) / 1e3, "us/trip");
    free(times);
}

/* Each task sleeps 1 ms, so a runtime that keeps the limit cannot beat count / limit ms. */
static void run_sleeping(governed_fn *run, int64_t count, int limit)
{
    struct stopwatch start = start_counting();
    run(count, limit);
    struct stopwatch taken = stop_counting(start, count);
    VERIFY(taken.wall * limit >= (double)count * MILLISECOND);
    report("time", taken.wall / MILLISECOND, "ms");
    report("cpu", taken.cpu / MILLISECOND, "ms");
}

static void run_brief(governed_fn *run, int limit)
{
    int64_t count = scaled(MILLION);
    struct stopwatch start = start_counting();
    run(count, limit);
    report_each(start, count);
}

void offer_governor(governed_fn *run)
{
    if (chosen("governor"))
        run_sleeping(run, scaled(GOVERNED_WAITS), GOVERNOR_LIMIT);
}

static double *wait_times;

void time_wait(void (*sleep_briefly)(void))
{
    double start = wall_time();
    sleep_briefly();
    double elapsed = wall_time() - start;
    VERIFY(elapsed >= MILLISECOND);
    wait_times[count_task() - 1] = elapsed;
}

void offer_warm_governor(governed_fn *run)
{
    if (!chosen("governor_warm"))
        return;
    int64_t count = scaled(GOVERNED_WAITS);
    wait_times = allocate((size_t)count, sizeof *wait_times);
    start_counting();
    run(count, GOVERNOR_LIMIT);
    run_sleeping(run, count, GOVERNOR_LIMIT);
    report("p50", median(wait_times, (size_t)count) / MILLISECOND, "ms"); /* sorts them */
    report("p99", wait_times[count * 99 / 100] / MILLISECOND, "ms");
    free(wait_times);
}

void offer_wait_compute(governed_fn *run)
{
    if (chosen("wait_compute"))
        run_sleeping(run, scaled(1000), 1000);
}

void offer_yield(governed_fn *run)
{
    if (chosen("yield"))
        run_brief(run, 100);
}

void offer_limited(governed_fn *run)
{
    if (chosen("limited"))
        run_brief(run, 10);
}

static double footprint(void)
{
    return status_bytes("VmRSS:") + status_bytes("VmPTE:");
}

void offer_sleepers(void (*start_sleepers)(int64_t count))
{
    if (!chosen("sleepers"))
        return;
    int64_t count = scaled(SLEEPERS);
    double before = footprint();
    struct stopwatch start = start_counting();
    start_sleepers(count);
    while (counted() < count)
        pause_for(MILLISECOND);
    pause_for(50 * MILLISECOND); /* lets the last ones fall asleep */
    stop_counting(start, count);
    report("footprint", (footprint() - before) / (double)count, "bytes/task");
    _Exit(harness_end());
}

void offer_pingpong(int64_t (*play)(int64_t rounds))
{
    if (!chosen("pingpong"))
        return;
    int64_t rounds = scaled(200000);
    double start = wall_time();
    int64_t last = play(rounds);
    double elapsed = wall_time() - start;
    VERIFY(last == rounds);
    report("time", elapsed / (double)rounds, "ns/round");
    report_work(rounds);
}
