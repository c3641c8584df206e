/* planted.c: faults put here on purpose, to prove that the checks can see them. */
#include "test.h"

#include <limits.h>
#include <stdatomic.h>
#include <weir.h>

static atomic_int arrivals;

/* Relaxed, so that meeting orders nothing. */
static void meet(int total)
{
    atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrivals, memory_order_relaxed) < total)
        continue;
}

static int write_unguarded(void *shared)
{
    /* Suspend first: the race must stay visible through the fiber annotations. */
    CHECK_EQ(weir_sleep(WEIR_US(100)), 0);
    meet(2);
    for (int i = 0; i < 1000; i++)
        *(volatile int *)shared = i;
    meet(4);
    return 0;
}

TEST(planted, race)
{
    weir_pool *pools[2];
    weir_task *tasks[2];
    int shared = 0;

    /* A pool each, so that the two tasks cannot share a thread. */
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(weir_pool_create(&pools[i], &(weir_pool_options){.workers = 1}), 0);
        CHECK_EQ(weir_spawn(pools[i], write_unguarded, &shared, &tasks[i]), 0);
    }
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(weir_join(tasks[i]), 0);
        CHECK_EQ(weir_pool_destroy(pools[i]), 0);
    }
}

TEST(planted, leak)
{
    /* Several, since a stale register can hide one. */
    for (int i = 0; i < 8; i++) {
        weir_semaphore *never_destroyed;
        CHECK_EQ(weir_semaphore_create(&never_destroyed, 1), 0);
    }
}

TEST(planted, overflow)
{
    volatile int largest = INT_MAX;
    largest = largest + 1;
}

TEST(planted, false_check)
{
    CHECK_EQ(-1, UINT_MAX);
}
