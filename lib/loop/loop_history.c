/* loop_history.c: what each loop body cost last time. It guides speed alone, never a result. */
#include "loop/loop_history.h"

#include <string.h>

/* A tag for the body and the loop's rough length, above the bits of a float. */
static ATOMIC(uint64_t) loop_history[1 << HISTORY_BITS];

static uint64_t history_hash(uintptr_t body, uint64_t total)
{
    return (body + (uint64_t)__builtin_clzll(total) / 2) * UINT64_C(0x9E3779B97F4A7C15);
}

float loop_recall_cost(uintptr_t body, uint64_t total)
{
    uint64_t hash = history_hash(body, total);
    uint64_t entry = atomic_get(&loop_history[hash >> (64 - HISTORY_BITS)], RELAXED);
    uint32_t bits = (entry ^ hash) >> 32 ? 0 : (uint32_t)entry;
    float cost;
    memcpy(&cost, &bits, sizeof cost);
    return cost;
}

void loop_remember_cost(const struct loop *loop, float cost)
{
    float known = loop->recalled_cost;
    if (cost < known * HISTORY_STEP && cost * HISTORY_STEP > known)
        return;
    /* One short run may only have met an interrupt, or cold caches. */
    if (known > 0 && cost * (float)loop->total < HISTORY_NOISE_TIME)
        cost = MINIMUM(cost, known * HISTORY_STEP * HISTORY_STEP);
    uint64_t hash = history_hash(loop->body.kind, loop->total);
    uint32_t bits;
    memcpy(&bits, &cost, sizeof bits);
    atomic_set(&loop_history[hash >> (64 - HISTORY_BITS)], (hash >> 32 << 32) | bits, RELAXED);
}
