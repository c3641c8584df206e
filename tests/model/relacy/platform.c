/* platform.c: replaces os_thread.c, vitals.c, stack.c, prober.c, farewell.c and lib/hardware, which
 * the model leaves out. */
#include "base/farewell.h"
#include "base/prober.h"
#include "hardware/ceilings.h"
#include "hardware/placement.h"
#include "platform/os_thread.h"
#include "platform/stack.h"
#include "platform/vitals.h"
#include "standins.h"

int os_thread_start(struct os_thread *thread, size_t stack_size, void *(*run)(void *), void *arg)
{
    /* Only the monitor leaves its stack to the system. */
    bool starts = stack_size > 0 || kernel_runs_monitor();
    if (starts && !kernel_take_thread())
        return -EAGAIN;
    thread->handle = starts ? (pthread_t)model_start(run, arg) : 0;
    return 0;
}

void os_thread_join(struct os_thread *thread)
{
    if (thread->handle)
        model_join((struct model_thread *)thread->handle);
}

bool os_thread_try_join(struct os_thread *thread)
{
    os_thread_join(thread);
    return true;
}

int vitals_own_id(void)
{
    return model_thread_index() + 1;
}

long vitals_own_page_faults(void)
{
    return 0;
}

weir_time vitals_cpu_time(int id)
{
    (void)id;
    return 0;
}

long vitals_own_sleeps(void)
{
    return 0;
}

/* The answer is stale as soon as it is given, so the monitor must be safe whatever it hears. */
bool vitals_read(int id, struct vitals *vitals)
{
    (void)id;
    *vitals = (struct vitals){.is_asleep = true, .queued_time = -1};
    return true;
}

/* The model has no thread to spare for this. */
bool prober_call(struct prober *prober, void (*fn)(void *arg), void *arg)
{
    (void)prober;
    fn(arg);
    return true;
}

void prober_stop(struct prober *prober)
{
    (void)prober;
}

void prober_rest(struct prober *prober)
{
    (void)prober;
}

bool farewell_begin(bool must)
{
    (void)must;
    return true;
}

void farewell_end(void)
{
}

void farewells_after_fork_in_child(void)
{
}

struct ceilings ceilings_measure(const struct ceilings *own, bool may_read)
{
    (void)own, (void)may_read;
    return (struct ceilings){{INT64_MAX, INT64_MAX, INT64_MAX}};
}

struct os_priority os_thread_priority(void)
{
    return (struct os_priority){0};
}

/* With room to spare, a join may run its task in place. Without, it must wait. */
struct stack_bounds os_thread_stack(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return model_choose(2) ? (struct stack_bounds){here - (2 << 20), here + (64 << 10)}
                           : (struct stack_bounds){1, 1};
}

void os_thread_swap_signal_mask(const sigset_t *mask, sigset_t *earlier)
{
    (void)mask;
    (void)sigemptyset(earlier);
}

void os_thread_yield(void)
{
    model_step();
}

void os_thread_sleep(weir_time duration)
{
    (void)kernel_sleep(&duration, kernel_now() + duration);
}

bool os_thread_at_exit(void (*farewell)(void *), void *arg)
{
    (void)farewell, (void)arg;
    return true;
}

void os_thread_name(const char *prefix, const char *suffix)
{
    (void)prefix, (void)suffix;
}

void os_thread_get_signal_mask(sigset_t *mask)
{
    (void)sigemptyset(mask);
}

int standin_pthread_atfork(void (*before)(void), void (*parent)(void), void (*child)(void))
{
    (void)before, (void)parent, (void)child;
    return 0;
}

char *standin_secure_getenv(const char *name)
{
    (void)name;
    return NULL;
}

size_t stack_round_to_pages(size_t size)
{
    return (size + 4095) / 4096 * 4096;
}

void *stack_map(size_t size)
{
    return heap_allocate(size);
}

void stack_unmap(void *mapping, size_t size, size_t guards)
{
    (void)mapping, (void)size, (void)guards;
}

bool stack_guard(void *address)
{
    return address != NULL;
}

void stack_discard(void *address, size_t size)
{
    (void)address, (void)size;
}

struct placement {
    int workers, cpus;
    bool has_chosen_workers;
    uint16_t steal_orders[2 * MODEL_THREADS]; /* twice round, so that each worker has a window */
};

int placement_create(struct placement **placement, int workers, weir_pinning pinning)
{
    (void)pinning;
    REQUIRE(workers > 0 && workers < MODEL_THREADS);
    struct placement *made = *placement = heap_allocate(sizeof *made);
    made->workers = workers;
    made->has_chosen_workers = model_choose(2);
    made->cpus = model_choose(2) ? 1 : MODEL_THREADS; /* on one CPU, nothing spins */
    for (int index = 0; index < 2 * workers; index++)
        made->steal_orders[index] = (uint16_t)(index % workers);
    return 0;
}

int placement_create_default(struct placement **placement)
{
    return placement_create(placement, 0, WEIR_PIN_AUTO);
}

int placement_workers(const struct placement *placement)
{
    return placement->workers;
}

bool placement_has_chosen_workers(const struct placement *placement)
{
    return placement->has_chosen_workers;
}

void placement_set_active(struct placement *placement, int active)
{
    (void)placement, (void)active;
}

int placement_cpus(const struct placement *placement)
{
    return placement->cpus;
}

const uint16_t *placement_steal_order(const struct placement *placement, int worker)
{
    return &placement->steal_orders[worker + 1];
}

int placement_nearest_worker(const struct placement *placement)
{
    return (int)model_choose((unsigned)placement->workers + 1) - 1;
}

void placement_bind(const struct placement *placement, int worker)
{
    (void)placement, (void)worker;
}

void placement_move(const struct placement *placement, int os_id, int worker)
{
    (void)placement, (void)os_id, (void)worker;
}

void placement_watch_mask(struct placement *placement)
{
    (void)placement;
}

void placement_unwatch_mask(struct placement *placement)
{
    (void)placement;
}

bool placement_mask_has_changed(struct placement *placement)
{
    (void)placement;
    return false;
}

int placement_workers_allowed(struct placement *placement)
{
    return placement->workers;
}

void placement_destroy(struct placement *placement)
{
    (void)placement;
}

/* Only the handlers for fork() call the rest, and no scenario forks the process. */

void os_thread_set_signal_mask(const sigset_t *mask)
{
    (void)mask;
}

void placement_unbind(const struct placement *placement)
{
    (void)placement;
}

void placement_before_fork(void)
{
}

void placement_after_fork(void)
{
}
