/* stencil.c: heat spreading over a grid, as many short loops that each need the one before. */
#include "loops.h"
#include "measure.h"

#include <stdlib.h>

enum { SIDE = 256, CELLS = SIDE * SIDE, STEPS = 2000 };

struct step {
    double *from, *to;
};

static int relax_row(int64_t index, void *arg)
{
    const struct step *step = arg;
    const double *from = step->from + (index + 1) * SIDE;
    double *restrict to = step->to + (index + 1) * SIDE;
    for (int i = 1; i < SIDE - 1; i++)
        to[i] = (from[i - SIDE] + from[i - 1] + from[i + 1] + from[i + SIDE]) / 4;
    return 0;
}

/* Returns the last grid, and the nanoseconds that the steps took. */
static double *relax(for_each_fn *for_each, int64_t steps, double *elapsed)
{
    struct step step = {allocate(CELLS, sizeof(double)), allocate(CELLS, sizeof(double))};
    uint64_t state = 1;
    for (int i = 0; i < CELLS; i++) {
        state = next_random(state);
        step.from[i] = step.to[i] = (double)(state >> 48);
    }
    double start = wall_time();
    for (int64_t i = 0; i < steps; i++) {
        for_each(SIDE - 2, relax_row, &step);
        step = (struct step){step.to, step.from};
    }
    *elapsed = wall_time() - start;
    free(step.to);
    return step.from;
}

void offer_stencil(for_each_fn *for_each)
{
    if (!chosen("stencil"))
        return;
    int64_t steps = scaled(STEPS);
    double elapsed, unused;
    free(relax(for_each, steps, &unused)); /* a CPU that was idle starts slowly */
    double *grid = relax(for_each, steps, &elapsed);
    double *expected = relax(for_each_serially, steps, &unused);
    for (int i = 0; i < CELLS; i++)
        VERIFY(grid[i] == expected[i]);
    report("time", elapsed / (double)steps / 1e3, "us/step");
    report_work(2 * steps);
    free(expected);
    free(grid);
}
