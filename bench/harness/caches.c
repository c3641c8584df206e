/* caches.c: repeated loops that are fastest if each core gets the same data every time. */
#include "loops.h"
#include "measure.h"

#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RANGE_CELLS = 6400, /* about 8 us in all: the serial program gives the true figure */
    BLOCK_LINES = 256,
    USUAL_CACHE_BYTES = 1 << 20,
};

struct cells {
    for_range_fn *for_range;
    uint64_t *values;
};

/* Each cell also takes a step of one dependent chain. That sets the pace, which then hardly changes
 * with whatever else shares the core. */
static int advance_cells(int64_t begin, int64_t end, void *arg)
{
    uint64_t *values = arg, state = 0;
    for (int64_t i = begin; i < end; i++) {
        values[i]++;
        state = next_random(state);
        __asm__ volatile("" : "+r"(state)); /* keeps every step */
    }
    return 0;
}

static void advance_all(void *arg)
{
    const struct cells *cells = arg;
    cells->for_range(RANGE_CELLS, advance_cells, cells->values);
}

void offer_range(for_range_fn *for_range)
{
    if (!chosen("range_8us"))
        return;
    struct cells cells = {for_range, allocate(RANGE_CELLS, sizeof(uint64_t))};
    int64_t loops;
    report("time", time_repeated(advance_all, &cells, &loops) / 1e3, "us/loop");
    report_work(loops);
    for (int i = 0; i < RANGE_CELLS; i++)
        VERIFY(cells.values[i] == (uint64_t)loops);
    free(cells.values);
}

struct line {
    alignas(64) struct line *next;
    int64_t visits;
};

struct blocks {
    for_each_fn *for_each;
    int64_t count;
    struct line *lines;
};

/* Links the lines in one cycle, in a random order, by Sattolo's algorithm. No prefetcher can follow
 * that, so a walk's time shows which cache holds the lines. */
static void link_block(struct line *block, uint64_t *state)
{
    for (int i = 0; i < BLOCK_LINES; i++)
        block[i].next = &block[i];
    for (int i = BLOCK_LINES - 1; i > 0; i--) {
        *state = next_random(*state);
        struct line *other = &block[(*state >> 32) % (uint64_t)i], *next = other->next;
        other->next = block[i].next;
        block[i].next = next;
    }
}

static int walk_block(int64_t index, void *lines)
{
    struct line *line = (struct line *)lines + index * BLOCK_LINES;
    for (int i = 0; i < BLOCK_LINES; i++, line = line->next)
        line->visits++;
    return 0;
}

static void walk_all(void *arg)
{
    const struct blocks *blocks = arg;
    blocks->for_each(blocks->count, walk_block, blocks->lines);
}

/* The data is half as large again as one core's level 2 cache. */
void offer_cached_loop(for_each_fn *for_each)
{
    if (!chosen("loop_cached"))
        return;
    int64_t cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
    int64_t bytes = (cache > 0 ? cache : USUAL_CACHE_BYTES) * 3 / 2;
    int64_t count = bytes / BLOCK_LINES / (int64_t)sizeof(struct line);
    struct line *lines = allocate((size_t)count * BLOCK_LINES, sizeof *lines);
    uint64_t state = 1;
    for (int64_t i = 0; i < count; i++)
        link_block(lines + i * BLOCK_LINES, &state);
    int64_t loops;
    struct blocks blocks = {for_each, count, lines};
    report("time", time_repeated(walk_all, &blocks, &loops) / 1e3, "us/loop");
    report_work(loops);
    for (int64_t i = 0; i < count * BLOCK_LINES; i++)
        VERIFY(lines[i].visits == loops);
    free(lines);
}
