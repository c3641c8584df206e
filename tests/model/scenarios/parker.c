/* parker.c: no wake is lost, and none writes to a descriptor that has been closed. */
#include "platform/parker.h"

#include "scenario.h"

static struct parker parker;
/* Relaxed, so only the parker can make a reason visible. */
static ATOMIC(bool) reasons[MODEL_THREADS];

static void *wake(void *index)
{
    atomic_set(&reasons[(intptr_t)index], true, RELAXED);
    parker_unpark(&parker);
    return NULL;
}

static bool has_both_reasons(void)
{
    return atomic_get(&reasons[1], RELAXED) && atomic_get(&reasons[2], RELAXED);
}

static void *sleep_on_futex(void *unused)
{
    while (!has_both_reasons())
        parker_park(&parker, WEIR_FOREVER);
    return unused;
}

static void *sleep_in_poll(void *unused)
{
    while (!has_both_reasons()) {
        struct pollfd own;
        REQUIRE(parker_open(&parker) == 0);
        REQUIRE(parker_poll(&parker, &own, 1, WEIR_FOREVER) == 0);
        parker_close(&parker);
    }
    return unused;
}

SCENARIO(parker_on_a_futex, 10000)
{
    parker_init(&parker);
    IN_PARALLEL(sleep_on_futex, wake, wake);
}

SCENARIO(parker_in_poll, 10000)
{
    parker_init(&parker);
    IN_PARALLEL(sleep_in_poll, wake, wake);
}
