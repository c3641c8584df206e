/* flood_fill.c: visits each vertex of a random graph once, in a task that its first finder adds. */
#include "measure.h"
#include "worklists.h"

#include <stdlib.h>

enum { VERTICES = 1000000, EDGES = 4, VISIT_STEPS = STEPS_IN_MICROSECOND / 4 };
enum { UNSEEN, SEEN, VISITED };

static struct worklist worklist;
static unsigned char *marks;
static uint32_t vertices;

/* The first edge leads to the next vertex, so every one can be reached. */
static uintptr_t neighbour(uintptr_t vertex, unsigned edge)
{
    uint64_t mixed = next_random(vertex * EDGES + edge);
    mixed = next_random(mixed ^ mixed >> 29);
    return (uint32_t)(edge == 0 ? vertex + 1 : mixed >> 32) % vertices;
}

static bool is_first_to_see(uintptr_t vertex)
{
    unsigned char unseen = UNSEEN;
    return __atomic_load_n(&marks[vertex], __ATOMIC_RELAXED) == UNSEEN &&
           __atomic_compare_exchange_n(&marks[vertex], &unseen, SEEN, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

static int visit(void *item)
{
    uintptr_t vertex = (uintptr_t)item;
    VERIFY(__atomic_exchange_n(&marks[vertex], VISITED, __ATOMIC_RELAXED) == SEEN);
    compute_steps(VISIT_STEPS);
    for (unsigned edge = 0; edge < EDGES; edge++) {
        uintptr_t next = neighbour(vertex, edge);
        if (is_first_to_see(next))
            worklist.add(visit, (void *)next);
    }
    return 0;
}

void offer_flood_fill(const struct worklist *runtime)
{
    if (!chosen("flood_fill"))
        return;
    worklist = *runtime;
    vertices = (uint32_t)scaled(VERTICES);
    marks = allocate(vertices, sizeof *marks);
    marks[0] = SEEN;
    double start = wall_time();
    worklist.run(visit, NULL);
    double elapsed = wall_time() - start;
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        VERIFY(marks[vertex] == VISITED);
    report("time", elapsed / 1e6, "ms");
    report_work(vertices);
    free(marks);
}
