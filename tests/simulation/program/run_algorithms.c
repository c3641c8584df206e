/* run_algorithms.c: runs a node's children as a pipeline's transforms, or a reduction's leaves. */
#include "program/run.h"

/* Returns whether the algorithm ran to its end. */
static bool expect_fair_status(const struct node *node, int status, bool has_token)
{
    bool has_failure = false, is_a_failure = false;
    for (int i = 0; i < node->count; i++) {
        const struct record *record = record_of(node->children[i]);
        EXPECT_AT(node, record->starts == record->ends, "an algorithm outlasts its callbacks");
        EXPECT_AT(node, status || (record->ends && !record->result), "success means all succeeded");
        has_failure |= record->result > 0;
        is_a_failure |= record->result == status;
    }
    if (has_failure)
        EXPECT_AT(node, status > 0 && is_a_failure, "it gives a callback's failure");
    else if (status)
        EXPECT_AT(node, status == -ECANCELED && (has_token || weir_cancelled()),
                  "only cancellation cuts it short");
    return status == 0;
}

struct flow {
    struct lanes lanes;
    int window, read, written;
    atomic_int reading, transforming, writing, held;
};

static int read_item(void *item, void *arg)
{
    struct flow *flow = arg;
    const struct node *node = flow->lanes.node;
    take_turn(node, &flow->reading);
    EXPECT_AT(node, flow->read <= node->indices, "nothing is read after the end");
    *(int *)item = flow->read;
    if (flow->read++ == node->indices)
        return WEIR_STOP;
    EXPECT_AT(node, count_add(&flow->held, 1) <= flow->window, "a pipeline holds its window");
    return 0;
}

static int transform_item(void *item, void *arg)
{
    struct flow *flow = arg;
    EXPECT_AT(flow->lanes.node, count_add(&flow->transforming, 1) <= flow->lanes.limit,
              "it holds its limit");
    int status = run_child_at(flow->lanes.node, *(int *)item);
    count_add(&flow->transforming, -1);
    *(int *)item = ~*(int *)item;
    return status;
}

static int write_item(void *item, void *arg)
{
    struct flow *flow = arg;
    if (flow->lanes.node->variant)
        take_turn(flow->lanes.node, &flow->writing);
    EXPECT_AT(flow->lanes.node, ~*(int *)item == flow->written++, "items are written in order");
    count_add(&flow->held, -1);
    return 0;
}

void run_pipeline(const struct node *node)
{
    struct flow flow = {.lanes = lanes_of(node)};
    flow.window = node->backlog ? node->backlog : 4 * flow.lanes.limit;
    weir_pipeline_spec spec = {.item_size = sizeof(int),
                               .read = read_item,
                               .transform = transform_item,
                               .write = write_item,
                               .local_init = node->has_callbacks ? init_local : NULL,
                               .local_finish = node->has_callbacks ? finish_local : NULL,
                               .limit = node->limit,
                               .window = node->backlog,
                               .pool = world.pools[node->pool],
                               .token = token_of(node)};
    if (expect_fair_status(node, weir_pipeline(&spec, &flow), spec.token != NULL))
        EXPECT_AT(node, flow.written == node->indices, "every item is written");
    expect_locals_finished(&flow.lanes);
}

/* Spans join only if they are neighbours, in the right order. */
struct span {
    int64_t begin, end;
};

static void join_spans(void *left, const void *right, void *arg)
{
    struct span *first = left;
    const struct span *second = right;
    if (first->end == 0)
        first->begin = first->end = second->begin;
    EXPECT_AT((const struct node *)arg, first->end == second->begin, "neighbours are combined");
    first->end = second->end;
}

static int fold_span(int64_t begin, int64_t end, void *span, void *arg)
{
    join_spans(span, &(struct span){begin, end}, arg);
    return run_child_at(arg, begin);
}

static int check_before(int64_t begin, int64_t end, const void *before, void *arg)
{
    const struct span *span = before;
    EXPECT_AT((const struct node *)arg, span->begin == 0 && span->end == begin && end == begin + 1,
              "a scan gives each leaf all that comes before");
    return 0;
}

void run_reduction(const struct node *node)
{
    struct span identity = {0}, total = {0};
    weir_reducer reducer = {.size = sizeof total,
                            .identity = &identity,
                            .fold = fold_span,
                            .combine = join_spans,
                            .grain = 1,
                            .pool = world.pools[node->pool]};
    void *arg = (void *)node;
    int status = node->variant ? weir_scan(0, node->indices, &reducer, check_before, arg, &total)
                               : weir_reduce(0, node->indices, &reducer, arg, &total);
    if (expect_fair_status(node, status, false))
        EXPECT_AT(node, total.begin == 0 && total.end == node->indices, "the total covers all");
}
