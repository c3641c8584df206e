/* ration.c: the process's count of weir's threads, and its last measurement. */
#include "base/ration.h"

#include "platform/clock.h"

enum { MAPPINGS_FOR_THREAD = 2 };

static struct ration {
    struct lock lock;
    struct ceilings held, free_when_measured, held_when_measured;
    weir_time stale_at;
} ration;

ATOMIC(bool) ration_half_is_spent;

static void ration_add(int threads, size_t stack_size)
{
    ration.held.amounts[CEILING_THREADS] += threads;
    ration.held.amounts[CEILING_MAPPINGS] += (int64_t)threads * MAPPINGS_FOR_THREAD;
    ration.held.amounts[CEILING_ADDRESS_SPACE] +=
        threads * (int64_t)(stack_size + THREAD_STACK_HEADROOM);
}

static void ration_read(void *unused)
{
    (void)unused;
    ration.free_when_measured = ceilings_measure(&ration.held, true);
}

static void ration_renew(struct prober *prober)
{
    int64_t measured = ration.held_when_measured.amounts[CEILING_THREADS];
    if (clock_now() < ration.stale_at &&
        ration.held.amounts[CEILING_THREADS] < 2 * measured + RATION_LEAST_PORTION)
        return;
    if (!prober_call(prober, ration_read, NULL))
        ration.free_when_measured = ceilings_measure(&ration.held, false);
    ration.held_when_measured = ration.held;
    ration.stale_at = deadline_after(SETTLING_TIME);
}

/* Whether weir would still be within its half if it held `times` as much. */
static bool ration_allows(enum ceiling ceiling, int times)
{
    int64_t held = times * ration.held.amounts[ceiling];
    int64_t taken_since = held - ration.held_when_measured.amounts[ceiling];
    return FAULT_POINT(ration_held, held) + taken_since <
           ration.free_when_measured.amounts[ceiling];
}

static enum ceiling ration_first_ceiling(int times)
{
    enum ceiling ceiling = 0;
    while (ceiling < CEILING_COUNT && ration_allows(ceiling, times))
        ceiling++;
    return ceiling;
}

static void ration_unlock(void)
{
    bool is_spent = ration.stale_at && ration_first_ceiling(2) != CEILING_COUNT;
    if (is_spent != atomic_get(&ration_half_is_spent, RELAXED))
        atomic_set(&ration_half_is_spent, is_spent, RELAXED);
    lock_release(&ration.lock);
}

COLD enum ceiling ration_take(struct prober *prober, size_t stack_size)
{
    lock_acquire(&ration.lock);
    ration_renew(prober);
    enum ceiling ceiling = ration_first_ceiling(1);
    ration_add(ceiling == CEILING_COUNT, stack_size);
    ration_unlock();
    return ceiling;
}

void ration_count(int threads, size_t stack_size)
{
    lock_acquire(&ration.lock);
    ration_add(threads, stack_size);
    ration_unlock();
}

void ration_after_fork_in_child(void)
{
    ration = (struct ration){0};
    atomic_set(&ration_half_is_spent, false, RELAXED);
}
