/* replays.c: see replays.h. A node mixes its predecessors' cells into its own, so a run out of
 * order gives another result than a serial one. */
#include "replays.h"

#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAME_WIDTH = 20,
    FRAME_NODES = 200,
    FRAME_ROUNDS = 700, /* about 1 us */
    FRAMES = 3000,
    PAUSED_FRAMES = 400,
    FRAME_PAUSE = 1000000,
    WARMING_RUNS = 3,
    RANDOM_REACH = 1000,
    MOST_MEAN_EDGES = 3
};

static struct cell {
    __attribute__((aligned(64))) uint64_t value;
} * cells;
static int *firsts, *predecessors; /* node n follows those from firsts[n] up to firsts[n + 1] */
static int node_count;
static int rounds; /* of arithmetic in each node; with none, a node does nothing at all */
static uint64_t dice, run_number;

__attribute__((noinline)) void run_replay_node(int number)
{
    if (rounds == 0)
        return;
    uint64_t state = run_number + (uint64_t)number;
    for (int edge = firsts[number]; edge < firsts[number + 1]; edge++)
        state = next_random(state) ^ cells[predecessors[edge]].value;
    for (int round = 0; round < rounds; round++)
        state = next_random(state ^ state >> 32);
    cells[number].value = state;
}

static int draw_below(int bound)
{
    dice = next_random(dice);
    return (int)((dice >> 33) % (uint64_t)bound);
}

/* Each lists a node's predecessors, with no repeats, and returns their number. */
typedef int shape_fn(int number, int *after);

static int list_chain(int number, int *after)
{
    after[0] = number - 1;
    return number > 0;
}

/* The first node leads to all the others, and they all lead to the last. */
static int list_fan(int number, int *after)
{
    int count = number < node_count - 1 ? number > 0 : number - 1;
    for (int i = 0; i < count; i++)
        after[i] = number < node_count - 1 ? 0 : i + 1;
    return count;
}

static int draw_distinct(int *after, int draws, int first, int choices)
{
    int count = 0;
    for (; draws > 0 && choices > 0; draws--) {
        int drawn = after[count] = first + draw_below(choices), earlier = 0;
        while (after[earlier] != drawn)
            earlier++;
        count += earlier == count;
    }
    return count;
}

static int list_random(int number, int *after)
{
    int reach = number < RANDOM_REACH ? number : RANDOM_REACH;
    return draw_distinct(after, 1 + draw_below(MOST_MEAN_EDGES), number - reach, reach);
}

/* Layers, in which each node follows two of the layer before. */
static int list_frame(int number, int *after)
{
    int layer = number / FRAME_WIDTH;
    return draw_distinct(after, layer ? 2 : 0, (layer - 1) * FRAME_WIDTH, FRAME_WIDTH);
}

static void build(const struct replay_runtime *runtime, shape_fn *list, int count)
{
    node_count = count;
    cells = allocate((size_t)count, sizeof *cells);
    firsts = allocate((size_t)count + 1, sizeof *firsts);
    predecessors = allocate((size_t)count * MOST_MEAN_EDGES, sizeof *predecessors);
    for (int number = 0; number < count; number++) {
        int *after = &predecessors[firsts[number]], after_count = list(number, after);
        firsts[number + 1] = firsts[number] + after_count;
        runtime->add(number, after, after_count);
    }
    for (int run = 0; run < WARMING_RUNS; run++)
        runtime->run();
}

static uint64_t digest_cells(void)
{
    uint64_t digest = 0;
    for (int number = 0; number < node_count; number++)
        digest = next_random(digest ^ digest >> 32) ^ cells[number].value;
    return digest;
}

static void verify_last_run(void)
{
    uint64_t digest = digest_cells();
    for (int number = 0; number < node_count; number++)
        run_replay_node(number);
    VERIFY(digest == digest_cells());
}

static void run_once(void *runtime)
{
    ((const struct replay_runtime *)runtime)->run();
}

static void time_empty_nodes(const struct replay_runtime *runtime, shape_fn *list, int count)
{
    int64_t calls;
    build(runtime, list, count);
    report("time", time_repeated(run_once, (void *)runtime, &calls) / count, "ns/node");
    report_work(calls * count);
    rounds = 1;
    runtime->run();
    verify_last_run();
}

static void time_frames(const struct replay_runtime *runtime, int node_rounds, int64_t frames,
                        int64_t pause)
{
    rounds = node_rounds;
    build(runtime, list_frame, FRAME_NODES);
    double *times = allocate((size_t)frames, sizeof *times);
    for (int64_t frame = 0; frame < frames; frame++) {
        if (pause)
            pause_for(pause);
        run_number++;
        double start = wall_time();
        runtime->run();
        times[frame] = wall_time() - start;
    }
    verify_last_run();
    report("time", median(times, (size_t)frames) / 1e3, "us/frame");
    report("p99", times[frames * 99 / 100] / 1e3, "us/frame"); /* median() has sorted them */
    report_work(frames * FRAME_NODES);
    free(times);
}

void offer_replays(const struct replay_runtime *runtime)
{
    static const struct {
        const char *name;
        shape_fn *list;
    } shapes[] = {{"chain", list_chain}, {"fan", list_fan}, {"random", list_random}};
    const struct {
        const char *name;
        int count;
    } sizes[] = {{"10", 10}, {"1k", 1000}, {"1m", (int)scaled(1000000)}};
    if (chosen("frame"))
        time_frames(runtime, FRAME_ROUNDS, scaled(FRAMES), 0);
    if (chosen("frame_fine"))
        time_frames(runtime, FRAME_ROUNDS / 4, scaled(FRAMES), 0);
    if (chosen("frame_paused"))
        time_frames(runtime, FRAME_ROUNDS, scaled(PAUSED_FRAMES), FRAME_PAUSE);
    static char names[LENGTH(shapes)][LENGTH(sizes)][32];
    for (size_t shape = 0; shape < LENGTH(shapes); shape++) {
        for (size_t size = 0; size < LENGTH(sizes); size++) {
            char *name = names[shape][size];
            snprintf(name, sizeof **names, "replay_%s_%s", shapes[shape].name, sizes[size].name);
            if (chosen(name))
                time_empty_nodes(runtime, shapes[shape].list, sizes[size].count);
        }
    }
}

static struct {
    void (*use)(int64_t count);
    int64_t count;
} scratch_use;

static int use_scratch(int64_t index, void *arg)
{
    (void)index, (void)arg;
    scratch_use.use(scratch_use.count);
    return 0;
}

void offer_scratch(int workers, for_each_fn *for_each, void (*use)(int64_t count),
                   int64_t (*finish)(void))
{
    if (!chosen("scratch"))
        return;
    scratch_use.use = use;
    scratch_use.count = scaled(20000000);
    double start = wall_time();
    for_each(workers, use_scratch, NULL);
    report("time", (wall_time() - start) / (double)scratch_use.count, "ns/use");
    report_work(workers * scratch_use.count);
    VERIFY(finish() == workers * scratch_use.count);
}
