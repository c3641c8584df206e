/* balance.c: spreads waiting tasks over the workers as they start, since none can move later. */
#include "pool/pool.h"

/* Each time a neighbour starts nothing for this long, the margin over its load grows fourfold. At
 * the third time no load can exceed it. To take everything at once would be quicker, but the tasks
 * may compute after their waits, and could then not be shared. */
#define BALANCE_PATIENCE WEIR_MS(1)
/* A widening is undone after this long. */
#define BALANCE_MEMORY WEIR_MS(20)
enum { BALANCE_LEAST_MARGIN = 4, BALANCE_MARGIN_DIVISOR = 32 };

static bool balance_carry_on(struct worker *worker)
{
    struct balance *balance = &worker->balance;
    worker->executor.load_has_grown = false;
    balance->abstaining_since = 0;
    if (++balance->next_neighbour >= worker->pool->worker_count - 1)
        balance->next_neighbour = 0;
    return false;
}

static uint64_t balance_widen(struct balance *balance, uint64_t margin, weir_time now)
{
    weir_time forgotten = (now - balance->widened_at) / BALANCE_MEMORY;
    if (forgotten > 0) {
        balance->widenings -= (int)MINIMUM(forgotten, balance->widenings);
        balance->widened_at = now;
    }
    return margin << 2 * balance->widenings;
}

bool worker_abstains(struct worker *worker)
{
    struct balance *balance = &worker->balance;
    uint64_t load = atomic_get(&worker->executor.load, RELAXED);
    if (load <= BALANCE_LEAST_MARGIN || worker->pool->worker_count == 1 ||
        worker->pool->most_spinners == 0)
        return balance_carry_on(worker);

    struct worker *other = &worker->pool->workers[worker->steal_order[balance->next_neighbour]];
    uint64_t margin = BALANCE_LEAST_MARGIN + load / BALANCE_MARGIN_DIVISOR;
    uint64_t other_load = atomic_get(&other->executor.load, RELAXED);
    if (load <= other_load + margin)
        return balance_carry_on(worker);
    weir_time now = clock_now();
    if (load <= other_load + balance_widen(balance, margin, now))
        return balance_carry_on(worker);

    uint64_t started = atomic_get(&other->counters.started, RELAXED);
    if (!balance->abstaining_since || started != balance->neighbour_started) {
        balance->abstaining_since = now;
        balance->neighbour_started = started;
    } else if (now - balance->abstaining_since > BALANCE_PATIENCE) {
        balance->widenings++;
        balance->widened_at = now;
        return balance_carry_on(worker);
    }
    return true;
}
