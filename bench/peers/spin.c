/* spin.c: two pinned threads that never sleep, each with a fixed half of every loop.
 * It does the least that sharing a loop can do: one cache line goes out, and one comes back. */
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { STOP = -1 };

static struct {
    alignas(128) _Atomic int64_t number; /* of the latest loop */
    int64_t count;
    range_fn *body;
    void *arg;
} loop;

static struct {
    alignas(128) _Atomic int64_t number;
} finished;

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

static void *run_upper_halves(void *unused)
{
    for (int64_t last = 0;; last++) {
        int64_t number;
        /* Acquire: pairs with the release in for_range. */
        while ((number = atomic_load_explicit(&loop.number, memory_order_acquire)) == last)
            relax();
        if (number == STOP)
            return unused;
        loop.body(loop.count / 2, loop.count, loop.arg);
        /* Release: pairs with the acquire in for_range. */
        atomic_store_explicit(&finished.number, number, memory_order_release);
    }
}

static void for_range(int64_t count, range_fn *body, void *arg)
{
    static int64_t number;
    loop.count = count;
    loop.body = body;
    loop.arg = arg;
    /* Release: pairs with the acquire in run_upper_halves. */
    atomic_store_explicit(&loop.number, ++number, memory_order_release);
    body(0, count / 2, arg);
    /* Acquire: pairs with the release in run_upper_halves. */
    while (atomic_load_explicit(&finished.number, memory_order_acquire) != number)
        relax();
}

/* Moves the first CPU of `unused` into the set that it returns. */
static cpu_set_t take_cpu(cpu_set_t *unused)
{
    VERIFY(CPU_COUNT(unused) > 0);
    int cpu = 0;
    while (!CPU_ISSET(cpu, unused))
        cpu++;
    CPU_CLR(cpu, unused);
    cpu_set_t taken;
    CPU_ZERO(&taken);
    CPU_SET(cpu, &taken);
    return taken;
}

int main(int argc, char **argv)
{
    VERIFY(harness_begin(argc, argv, "") == 2);
    cpu_set_t unused;
    VERIFY(sched_getaffinity(0, sizeof unused, &unused) == 0);
    cpu_set_t first = take_cpu(&unused), second = CPU_COUNT(&unused) ? take_cpu(&unused) : first;
    pthread_t partner;
    VERIFY(pthread_create(&partner, NULL, run_upper_halves, NULL) == 0);
    VERIFY(pthread_setaffinity_np(partner, sizeof second, &second) == 0);
    VERIFY(pthread_setaffinity_np(pthread_self(), sizeof first, &first) == 0);
    offer_range(for_range);
    loop.number = STOP;
    VERIFY(pthread_join(partner, NULL) == 0);
    return harness_end();
}
