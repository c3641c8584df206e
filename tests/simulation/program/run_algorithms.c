/* run_algorithms.c: runs a node's children as a pipeline's stage, or a reduction's leaves. */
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

enum { MOST_LANES = 64 };

struct flow {
    struct lanes lanes;
    int window, read, written, passed[MOST_STAGES];
    atomic_int reading, writing, held, in_stage[MOST_STAGES], lane_users[MOST_LANES];
};

struct parcel {
    int number, stages_passed;
};

static int read_item(void *item, void *arg)
{
    struct flow *flow = arg;
    const struct node *node = flow->lanes.node;
    take_turn(node, &flow->reading);
    EXPECT_AT(node, flow->read <= node->indices, "nothing is read after the end");
    *(struct parcel *)item = (struct parcel){flow->read, 0};
    if (flow->read++ == node->indices)
        return WEIR_STOP;
    EXPECT_AT(node, count_add(&flow->held, 1) <= flow->window, "a pipeline holds its window");
    return 0;
}

static int pass_stage(void *item, void *arg)
{
    struct flow *flow = arg;
    struct parcel *parcel = item;
    const struct node *node = flow->lanes.node;
    int stage = parcel->stages_passed++, lane = weir_lane();
    bool in_order = node->in_order >> stage & 1;
    EXPECT_AT(node, in_order ? lane == -1 : lane >= 0 && lane < flow->lanes.limit,
              "only a parallel stage has a lane, which is below the limit");
    atomic_int *users = in_order ? &flow->in_stage[stage] : &flow->lane_users[lane];
    EXPECT_AT(node, count_add(users, 1) == 1, "a lane or an in-order stage has one item at a time");
    EXPECT_AT(node, !in_order || parcel->number == flow->passed[stage]++, "items pass in order");
    int status = stage == node->busy_stage ? run_child_at(node, parcel->number) : 0;
    count_add(users, -1);
    return status;
}

static int write_item(void *item, void *arg)
{
    struct flow *flow = arg;
    const struct parcel *parcel = item;
    const struct node *node = flow->lanes.node;
    if (node->variant)
        take_turn(node, &flow->writing);
    EXPECT_AT(node, parcel->number == flow->written++, "items are written in order");
    EXPECT_AT(node, parcel->stages_passed == (node->stage_count ? node->stage_count : 1),
              "an item passes each stage once");
    count_add(&flow->held, -1);
    return 0;
}

void run_pipeline(const struct node *node)
{
    struct flow flow = {.lanes = lanes_of(node)};
    weir_stage stages[MOST_STAGES];
    for (int stage = 0; stage < MOST_STAGES; stage++)
        stages[stage] = (weir_stage){pass_stage, node->in_order >> stage & 1};
    int extra = node->stage_count ? 2 + __builtin_popcount(node->in_order) : 0;
    flow.window = node->backlog ? node->backlog : 4 * flow.lanes.limit + extra;
    weir_pipeline_spec spec = {.item_size = sizeof(struct parcel),
                               .read = read_item,
                               .transform = node->stage_count ? NULL : pass_stage,
                               .write = write_item,
                               .local_init = node->has_callbacks ? init_local : NULL,
                               .local_finish = node->has_callbacks ? finish_local : NULL,
                               .limit = node->limit,
                               .window = node->backlog,
                               .share_threads = node->share_threads,
                               .pool = world.pools[node->pool],
                               .token = token_of(node),
                               .stages = stages,
                               .stage_count = node->stage_count};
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
