/* loops.c: loops whose items all cost the same: by size, nested, and from several threads. */
#include "loops.h"

#include "measure.h"

#include <stdlib.h>

enum {
    ITEMS_A_MICROSECOND = 250, /* roughly: the serial program gives the true figure */
    INLINED_ITEMS = 25000,
    NESTED_ROWS = 30,
    NESTED_STEP = 200,
    SHARING_THREADS = 4,
    SHARED_ITEMS = 100 * ITEMS_A_MICROSECOND,
    SHARED_LOOPS = 200,
};

static const struct {
    const char *workload;
    int microseconds;
} sizes[] = {
    {"loop_1us", 1},    {"loop_3us", 3},     {"loop_10us", 10},
    {"loop_30us", 30},  {"loop_100us", 100}, {"loop_300us", 300},
    {"loop_1ms", 1000}, {"loop_3ms", 3000},  {"loop_10ms", 10000},
};

static for_each_fn *run_for_each;

/* Each item counts its own visits, so a lost or repeated index shows. */
struct items {
    int64_t count;
    uint32_t *visits;
};

static int churn(int64_t index, void *visits)
{
    churn_item(visits, index);
    return 0;
}

static struct items make_items(int64_t count)
{
    return (struct items){count, allocate((size_t)count, sizeof(uint32_t))};
}

static void churn_items(void *arg)
{
    const struct items *items = arg;
    run_for_each(items->count, churn, items->visits);
}

static void verify_and_free(struct items items, int64_t loops)
{
    for (int64_t i = 0; i < items.count; i++)
        VERIFY(items.visits[i] == loops);
    free(items.visits);
}

static void run_size(int microseconds)
{
    struct items items = make_items(microseconds * ITEMS_A_MICROSECOND);
    int64_t loops;
    report("time", time_repeated(churn_items, &items, &loops) / 1e3, "us/loop");
    report_work(loops);
    verify_and_free(items, loops);
}

static void *share_pool(void *unused)
{
    (void)unused;
    struct items items = make_items(SHARED_ITEMS);
    int64_t loops = scaled(SHARED_LOOPS);
    for (int64_t i = 0; i < loops; i++)
        churn_items(&items);
    verify_and_free(items, loops);
    return NULL;
}

static void run_shared_pool(void)
{
    int64_t loops = SHARING_THREADS * scaled(SHARED_LOOPS);
    double start = wall_time();
    on_threads(SHARING_THREADS, share_pool);
    report("time", (wall_time() - start) / (double)loops / 1e3, "us/loop");
    report_work(loops);
}

void for_each_serially(int64_t count, item_fn *item, void *arg)
{
    run_items(&(struct loop_body){item, arg}, 0, count);
}

void offer_loops(for_each_fn *for_each)
{
    run_for_each = for_each;
    for (size_t i = 0; i < LENGTH(sizes); i++)
        if (chosen(sizes[i].workload))
            run_size(sizes[i].microseconds);
    if (chosen("shared_pool"))
        run_shared_pool();
    offer_uneven_loops(for_each);
    offer_cached_loop(for_each);
    offer_stencil(for_each);
}

static int churn_row(int64_t row, void *rows)
{
    churn_items((struct items *)rows + row);
    return 0;
}

static void churn_rows(void *rows)
{
    run_for_each(NESTED_ROWS, churn_row, rows);
}

void offer_nested(for_each_fn *for_each)
{
    if (!chosen("nested"))
        return;
    run_for_each = for_each;
    struct items rows[NESTED_ROWS];
    for (int row = 0; row < NESTED_ROWS; row++)
        rows[row] = make_items((row + 1) * NESTED_STEP);
    int64_t loops;
    report("time", time_repeated(churn_rows, rows, &loops) / 1e3, "us/loop");
    report_work(loops);
    for (int row = 0; row < NESTED_ROWS; row++)
        verify_and_free(rows[row], loops);
}

static inlined_loop_fn *run_inlined;

static void churn_inlined(void *arg)
{
    const struct items *items = arg;
    run_inlined(items->visits, items->count);
}

void offer_inlined_loop(inlined_loop_fn *loop)
{
    if (!chosen("inlined_loop"))
        return;
    run_inlined = loop;
    struct items items = make_items(INLINED_ITEMS);
    int64_t loops;
    report("time", time_repeated(churn_inlined, &items, &loops) / 1e3, "us/loop");
    report_work(loops);
    verify_and_free(items, loops);
}
