/* prober.c: the caller and the prober's thread take turns, and sleep on one word in between. */
#include "base/prober.h"

#include "base/farewell.h"
#include "hardware/placement.h"

enum { PROBER_ANSWERED, PROBER_ASKED };

static void prober_announce(struct prober *prober, unsigned state)
{
    /* Release: pairs with prober_await(). */
    atomic_set(&prober->state, state, RELEASE);
    futex_wake(&prober->state);
}

static void prober_await(struct prober *prober, unsigned wanted)
{
    /* Acquire: pairs with prober_announce(). */
    for (unsigned state; (state = atomic_get(&prober->state, ACQUIRE)) != wanted;)
        futex_wait(&prober->state, state, WEIR_FOREVER);
}

static COLD void *prober_main(void *arg)
{
    struct prober *prober = arg;
    os_thread_name(prober->pool_name, "-probe");
    placement_unbind(prober->placement);
    bool has_own_table = os_thread_leave_descriptors();
    for (prober_await(prober, PROBER_ASKED); prober->fn; prober_await(prober, PROBER_ASKED)) {
        prober->shares_table = !has_own_table;
        if (has_own_table)
            prober->fn(prober->arg);
        prober_announce(prober, PROBER_ANSWERED);
    }
    return NULL;
}

COLD bool prober_call(struct prober *prober, void (*fn)(void *arg), void *arg)
{
    lock_acquire(&prober->lock);
    if (!prober->is_running && !prober->shares_table) {
        atomic_set(&prober->state, PROBER_ANSWERED, RELAXED);
        prober->is_running = os_thread_start(&prober->os_thread, 0, prober_main, prober) == 0;
    }
    if (prober->is_running && !prober->shares_table) {
        prober->fn = fn;
        prober->arg = arg;
        prober_announce(prober, PROBER_ASKED);
        prober_await(prober, PROBER_ANSWERED);
    }
    bool has_called = prober->is_running && !prober->shares_table;
    lock_release(&prober->lock);
    return has_called;
}

/* Needs the lock, and a running thread. */
static void prober_end_thread(struct prober *prober)
{
    prober->fn = NULL;
    prober_announce(prober, PROBER_ASKED);
    os_thread_join(&prober->os_thread);
    prober->is_running = false;
}

COLD void prober_stop(struct prober *prober)
{
    lock_acquire(&prober->lock);
    if (prober->is_running)
        prober_end_thread(prober);
    lock_release(&prober->lock);
}

void prober_rest(struct prober *prober)
{
    lock_acquire(&prober->lock);
    if (prober->is_running && farewell_begin(false)) {
        prober_end_thread(prober);
        farewell_end();
    }
    lock_release(&prober->lock);
}
