/* balance.c: spreads waiting tasks over the workers as they start, since none can move later. */
#include "scheduler/pool.h"

/* A neighbour that starts nothing for this long is busy, and is not waited for again soon. */
#define BALANCE_PATIENCE WEIR_MS(1)
#define BALANCE_HOLIDAY WEIR_MS(20)
enum { BALANCE_LEAST_MARGIN = 4, BALANCE_MARGIN_DIVISOR = 32 };

static bool balance_carry_on(struct worker *worker)
{
    struct balance *balance = &worker->balance;
    balance->is_due = false;
    balance->abstaining_since = 0;
    if (++balance->next_neighbour >= worker->pool->worker_count - 1)
        balance->next_neighbour = 0;
    return false;
}

bool worker_abstains(struct worker *worker)
{
    struct balance *balance = &worker->balance;
    uint64_t load = atomic_get(&worker->counters.load, RELAXED);
    if (load <= BALANCE_LEAST_MARGIN || worker->pool->worker_count == 1 ||
        worker->pool->most_spinners == 0)
        return balance_carry_on(worker);

    struct counters *other =
        &worker->pool->workers[worker->steal_order[balance->next_neighbour]].counters;
    uint64_t margin = BALANCE_LEAST_MARGIN + load / BALANCE_MARGIN_DIVISOR;
    if (load <= atomic_get(&other->load, RELAXED) + margin)
        return balance_carry_on(worker);
    weir_time now = clock_now();
    if (now < balance->holiday_until)
        return balance_carry_on(worker);

    uint64_t started = atomic_get(&other->started, RELAXED);
    if (!balance->abstaining_since || started != balance->neighbour_started) {
        balance->abstaining_since = now;
        balance->neighbour_started = started;
    } else if (now - balance->abstaining_since > BALANCE_PATIENCE) {
        balance->holiday_until = now + BALANCE_HOLIDAY;
        return balance_carry_on(worker);
    }
    return true;
}
