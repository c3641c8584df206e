/* graphs.c: graphs of tiny tasks. Each mixes the numbers that it reads into the one that it writes,
 * so any step out of order changes the result, which is checked against a serial run's. */
#include "graphs.h"

#include "measure.h"

#include <math.h>
#include <stdlib.h>

enum {
    CELL_SIZE = 128, /* so that no two share a cache line, or a pair of them */
    WAVEFRONT_SIDE = 256,
    WAVEFRONT_ROUNDS = 200,
    STENCIL_STEPS = 1000,
    STENCIL_MOST_ROUNDS = 1 << 18,
    STREAM_CELLS = 64,
    STREAM_ROUNDS = 200,
    LATE_CHAIN_LENGTH = 50,
    LATE_CHAIN_ROUNDS = 80000,
    LONG_CHAIN_LENGTH = 6000,
    LONG_CHAIN_ROUNDS = 4000
};

struct tiles tiles;

static int rounds; /* of arithmetic in each step */
static int width;
static int64_t length;

void tiles_allocate(size_t count, size_t size)
{
    free(tiles.memory);
    tiles = (struct tiles){allocate(count, size), size, count};
}

double time_graph(const struct graph_runtime *runtime, graph_fn *graph)
{
    double start = wall_time();
    runtime->run(graph);
    double elapsed = wall_time() - start;
    if (runtime->destroy)
        runtime->destroy();
    return elapsed;
}

static uint64_t *cell_at(int number)
{
    return (uint64_t *)(void *)tile_at(number);
}

static void mix(const struct step *step)
{
    uint64_t state = step->updates ? *cell_at(step->written) : (uint64_t)step->written;
    for (int i = 0; i < step->read_count; i++)
        state = next_random(state) ^ *cell_at(step->read[i]);
    for (int round = 0; round < rounds; round++)
        state = next_random(state ^ state >> 32);
    *cell_at(step->written) = state;
}

/* Returns a digest of the cells, and zeroes them. */
static uint64_t take_digest(void)
{
    uint64_t digest = 0;
    for (int cell = 0; cell < (int)tiles.count; cell++) {
        digest = next_random(digest ^ digest >> 32) ^ *cell_at(cell);
        *cell_at(cell) = 0;
    }
    return digest;
}

void run_step_at_once(const struct step *step)
{
    step->run(step);
}

struct timings {
    double serial, parallel;
};

/* Gives the median of three runs, or the last of fewer. */
static struct timings time_both_ways(const struct graph_runtime *runtime, graph_fn *graph, int runs)
{
    double start = wall_time(), times[3];
    graph(run_step_at_once);
    double serial = wall_time() - start;
    uint64_t expected = take_digest();
    for (int run = 0; run < runs; run++) {
        times[run] = time_graph(runtime, graph);
        VERIFY(take_digest() == expected);
    }
    return (struct timings){serial, runs == 3 ? median(times, 3) : times[runs - 1]};
}

/* ---- Each cell of a square needs those above it and to its left ---- */

static void list_wavefront(step_sink *submit)
{
    for (int cell = 0; cell < width * width; cell++) {
        struct step step = {mix, .written = cell};
        if (cell >= width)
            step.read[step.read_count++] = cell - width;
        if (cell % width > 0)
            step.read[step.read_count++] = cell - 1;
        submit(&step);
    }
}

static void run_wavefront(const struct graph_runtime *runtime)
{
    width = (int)sqrt((double)scaled((int64_t)WAVEFRONT_SIDE * WAVEFRONT_SIDE));
    rounds = WAVEFRONT_ROUNDS;
    tiles_allocate((size_t)width * (size_t)width, CELL_SIZE);
    report("time", time_both_ways(runtime, list_wavefront, 2).parallel / 1e6, "ms");
    report_work((int64_t)width * width);
}

/* ---- Task Bench's stencil: a column for each worker, each step after three of the last row ----
 */

static void list_stencil(step_sink *submit)
{
    for (int64_t row = 0; row < length; row++) {
        int now = (int)(row % 2) * width, before = width - now;
        for (int column = 0; column < width; column++) {
            struct step step = {mix, .written = now + column};
            for (int other = column - 1; other <= column + 1; other++) {
                if (other >= 0 && other < width)
                    step.read[step.read_count++] = before + other;
            }
            submit(&step);
        }
    }
}

/* The minimum effective task granularity: the workers' time for each task, at the size where half
 * of that time is useful. It lies between the last size that falls short and the first that does
 * not. */
static void run_metg(const struct graph_runtime *runtime)
{
    width = runtime->workers;
    length = scaled(STENCIL_STEPS);
    tiles_allocate(2 * (size_t)width, CELL_SIZE);
    double last_efficiency = 0, last_granularity = 0, efficiency = 0, granularity = 0;
    for (rounds = 16; efficiency < 0.5 && rounds < STENCIL_MOST_ROUNDS; rounds += rounds / 3) {
        struct timings timings = time_both_ways(runtime, list_stencil, 3);
        last_efficiency = efficiency;
        last_granularity = granularity;
        efficiency = timings.serial / (timings.parallel * width);
        granularity = timings.parallel / (double)length;
    }
    if (efficiency >= 0.5 && last_efficiency > 0) {
        double share = (0.5 - last_efficiency) / (efficiency - last_efficiency);
        granularity = last_granularity + share * (granularity - last_granularity);
    }
    report("time", granularity / 1e3, "us/task");
    report_work(length * width);
}

/* ---- A long stream of updates to a few cells, which all read one that is never written ---- */

static void list_stream(step_sink *submit)
{
    for (int64_t index = 0; index < length; index++)
        submit(&(struct step){mix, (int)(index % STREAM_CELLS), {STREAM_CELLS}, 1, true});
}

static void run_stream(const struct graph_runtime *runtime)
{
    length = scaled(1000000);
    rounds = STREAM_ROUNDS;
    tiles_allocate(STREAM_CELLS + 1, CELL_SIZE);
    report("time", time_both_ways(runtime, list_stream, 1).parallel / (double)length, "ns/task");
    report_work(length);
}

/* ---- A chain that is listed after as much other work, with which it should overlap ---- */

static void list_chains(step_sink *submit)
{
    for (int64_t index = 0; index < 2 * length; index++) {
        int cell = index < length ? 1 + (int)(index % width) : 0;
        submit(&(struct step){mix, .written = cell, .updates = true});
    }
}

/* The earlier work is that many chains. */
static void run_chains(const struct graph_runtime *runtime, int64_t steps, int earlier, int cost)
{
    length = scaled(steps);
    width = earlier;
    rounds = cost;
    tiles_allocate(1 + (size_t)width, CELL_SIZE);
    report("time", time_both_ways(runtime, list_chains, 3).parallel / 1e6, "ms");
    report_work(2 * length);
}

void offer_graphs(const struct graph_runtime *runtime)
{
    offer_factorisations(runtime);
    if (chosen("wavefront"))
        run_wavefront(runtime);
    if (chosen("late_chain"))
        run_chains(runtime, LATE_CHAIN_LENGTH, LATE_CHAIN_LENGTH, LATE_CHAIN_ROUNDS);
    if (chosen("two_chains"))
        run_chains(runtime, LONG_CHAIN_LENGTH, 1, LONG_CHAIN_ROUNDS);
    if (chosen("metg"))
        run_metg(runtime);
    if (chosen("graph_stream"))
        run_stream(runtime);
}
