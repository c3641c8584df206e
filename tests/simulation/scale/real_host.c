/* real_host.c: runs the shapes on this machine's first CPUs, to show how far off the model is. */
#include "scale/scale.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

enum { CALIBRATION_BEATS = 100000, CALIBRATIONS = 50 };

const char host_label[] = "MEASURED";
const int host_repeats = 21;

static double beats_per_nanosecond;
static int system_numbers[MOST_CPUS], ranks[CPU_SETSIZE];

/* A chain of multiplications, whose speed depends on nothing but the processor's clock. */
static void beat(int64_t count)
{
    for (uint64_t value = 3; count > 0; count--) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

static void calibrate(void)
{
    for (int i = 0; i < CALIBRATIONS; i++) {
        weir_time began = host_now();
        beat(CALIBRATION_BEATS);
        double rate = CALIBRATION_BEATS / (double)(host_now() - began);
        if (rate > beats_per_nanosecond)
            beats_per_nanosecond = rate;
    }
}

static void keep_to(int first, int count)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (int rank = first; rank < first + count; rank++)
        CPU_SET(system_numbers[rank], &mask);
    if (sched_setaffinity(0, sizeof mask, &mask) != 0)
        fail("the system refuses to pin a thread");
}

void host_boot(int cpus, void (*run)(void))
{
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) != 0 || CPU_COUNT(&mask) < cpus)
        fail("this machine does not have %d CPUs", cpus);
    for (int number = 0, rank = 0; rank < cpus; number++) {
        if (CPU_ISSET(number, &mask)) {
            ranks[number] = rank;
            system_numbers[rank++] = number;
        }
    }
    keep_to(0, cpus);
    calibrate();
    run();
}

weir_time host_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return WEIR_SECONDS(now.tv_sec) + now.tv_nsec;
}

int host_cpu(void)
{
    return ranks[sched_getcpu()];
}

void host_pin(int cpu)
{
    keep_to(cpu, 1);
}

struct host_thread *host_start(void *(*run)(void *), void *arg)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, arg) != 0)
        fail("the system refuses a thread");
    return NULL;
}

void host_compute(weir_time duration)
{
    beat((int64_t)((double)duration * beats_per_nanosecond));
}

void host_sleep(weir_time duration)
{
    nanosleep(&(struct timespec){.tv_nsec = duration}, NULL);
}

void host_clear_profile(void)
{
}

void host_print_profile(void)
{
}
