/* steal_order.c: the order in which each worker tries the others when it looks for work. */
#include "hardware/steal_order.h"

#include "platform/compiler.h"

#include <stdlib.h>
#include <weir.h>

COLD int steal_order_ring(struct steal_order *order, int workers)
{
    *order = (struct steal_order){calloc(2 * (size_t)workers, sizeof(uint16_t)), 1};
    if (!order->victims)
        return -ENOMEM;
    for (int i = 0; i < 2 * workers; i++)
        order->victims[i] = (uint16_t)((i + 1) % workers);
    return 0;
}

/* The victims at one distance from a thief. */
struct steal_tier {
    int size;
    int below_thief; /* how many have a lower number than the thief */
    uint16_t *victims;
    int next;
};

/* A counting sort, with each tier in ring order from the thief. Workers that are near each other
 * see the same far tier, so each rotates it by its rank among them, and they start apart. */
static void steal_order_fill(uint16_t *row, int thief, int workers,
                             const struct topology_cpu *homes)
{
    struct steal_tier tiers[TOPOLOGY_LEVELS + 1] = {0};
    uint8_t distances[WEIR_MAX_WORKERS];

    for (int step = 1; step < workers; step++) {
        int victim = (thief + step) % workers;
        distances[step] = (uint8_t)topology_distance(&homes[thief], &homes[victim]);
        tiers[distances[step]].size++;
        tiers[distances[step]].below_thief += victim < thief;
    }
    for (int distance = 0, rank = 0; distance <= TOPOLOGY_LEVELS; distance++) {
        struct steal_tier *tier = &tiers[distance];
        tier->victims = row;
        tier->next = tier->size > 0 ? tier->size - rank % tier->size : 0;
        row += tier->size;
        rank += tier->below_thief;
    }
    for (int step = 1; step < workers; step++) {
        struct steal_tier *tier = &tiers[distances[step]];
        if (tier->next == tier->size)
            tier->next = 0;
        tier->victims[tier->next++] = (uint16_t)((thief + step) % workers);
    }
}

COLD int steal_order_by_distance(struct steal_order *order, int workers,
                                 const struct topology_cpu *homes)
{
    *order = (struct steal_order){calloc((size_t)workers * workers, sizeof(uint16_t)), workers};
    if (!order->victims)
        return -ENOMEM;
    for (int thief = 0; thief < workers; thief++)
        steal_order_fill(order->victims + thief * workers, thief, workers, homes);
    return 0;
}
