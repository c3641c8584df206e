/* steal_order.h: the order in which each worker tries the others when it looks for work. */
#ifndef HARDWARE_STEAL_ORDER_H
#define HARDWARE_STEAL_ORDER_H

#include "hardware/topology.h"

#include <stdint.h>

/* A worker's row starts at victims + worker * stride, and lists all the other workers. */
struct steal_order {
    uint16_t *victims;
    int stride;
};

/* Both return 0 or -ENOMEM. Free `victims` afterwards. */

/* For workers with no fixed place: each starts at the next. Rows overlap, so size is linear. */
int steal_order_ring(struct steal_order *order, int workers);
/* Nearest first, where homes[worker] is a CPU of that worker's. */
int steal_order_by_distance(struct steal_order *order, int workers,
                            const struct topology_cpu *homes);

static inline const uint16_t *steal_order_of(const struct steal_order *order, int worker)
{
    return order->victims + worker * order->stride;
}

#endif
