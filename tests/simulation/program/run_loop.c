/* run_loop.c: runs a loop, with a node's children as the bodies of evenly spaced indices. */
#include "program/run.h"

enum { MOST_LANES = 64, TILE_SIDE = 3 };

struct sweep {
    struct lanes lanes;
    weir_time since;
    atomic_int running, starts;
    atomic_int failures, breaks, stops;
    int reports;
    uint64_t progress;
    atomic_int lane_users[MOST_LANES];
    int visits[MOST_INDICES], statuses[MOST_INDICES];
};

static int run_range(int64_t begin, int64_t end, void *arg)
{
    struct sweep *sweep = arg;
    const struct node *node = sweep->lanes.node;
    EXPECT_AT(node, count_add(&sweep->running, 1) <= sweep->lanes.limit, "a loop holds its limit");
    EXPECT_AT(node, begin < end && (!node->max_grain || end - begin <= node->max_grain),
              "a range keeps to max_grain");
    expect_rate_kept(node, count_add(&sweep->starts, 1), sweep->since);
    int status = 0, lane = weir_lane();
    EXPECT_AT(node, 0 <= lane && lane < sweep->lanes.limit, "a lane is below the limit");
    EXPECT_AT(node, count_add(&sweep->lane_users[lane], 1) == 1, "a lane has one body at a time");
    for (int64_t index = begin; index < end; index++) {
        int own = run_child_at(node, index);
        EXPECT_AT(node, !weir_cancelled() || weir_for_should_exit(index),
                  "a cancelled body may exit");
        EXPECT_AT(node, sweep->visits[index]++ == 0, "no index runs twice");
        status = status ? status : own;
    }
    sweep->statuses[begin] = status;
    count_add(&sweep->failures, status > 0);
    count_add(&sweep->breaks, status == WEIR_BREAK);
    count_add(&sweep->stops, status == WEIR_STOP);
    EXPECT_AT(node, weir_lane() == lane, "a body keeps its lane");
    count_add(&sweep->lane_users[lane], -1);
    count_add(&sweep->running, -1);
    return status;
}

static int run_index(int64_t index, void *arg)
{
    return run_range(index, index + 1, arg);
}

/* The space has a row of tiles for each child, and the last of each row is narrower. */
static int run_tile(const weir_box *box, void *arg)
{
    const struct node *node = ((struct sweep *)arg)->lanes.node;
    int64_t columns = node->indices / node->count, column = box->begin[1] / TILE_SIDE;
    EXPECT_AT(node, box->end[1] - box->begin[1] == TILE_SIDE - (column == columns - 1),
              "a tile stays inside its space");
    return run_index(box->begin[0] * columns + column, arg);
}

static int call_loop(struct sweep *sweep, const weir_for_options *options)
{
    const struct node *node = sweep->lanes.node;
    if (node->is_box && node->count > 0) {
        weir_box space = {.end = {node->count, node->indices / node->count * TILE_SIDE - 1}};
        return weir_for_box(2, &space, (int64_t[]){1, TILE_SIDE}, run_tile, sweep, options);
    }
    return node->variant ? weir_for_range(0, node->indices, run_range, sweep, options)
                         : weir_for(0, node->indices, run_index, sweep, options);
}

static void report_failure(int64_t index, int status, void *arg)
{
    struct sweep *sweep = arg;
    EXPECT_AT(sweep->lanes.node, status == sweep->statuses[index],
              "on_failure gets the body's status");
    take_turn(sweep->lanes.node, &sweep->lanes.in_callback);
    sweep->reports++;
}

static void report_progress(uint64_t done, uint64_t total, void *arg)
{
    struct sweep *sweep = arg;
    take_turn(sweep->lanes.node, &sweep->lanes.in_callback);
    EXPECT_AT(sweep->lanes.node, done >= sweep->progress && done <= total,
              "progress never goes back");
    sweep->progress = done;
}

static void expect_indices_ran(const struct sweep *sweep, const weir_for_result *result)
{
    const struct node *node = sweep->lanes.node;
    EXPECT_AT(node, result->completed == (!sweep->breaks && !sweep->stops), "completed is true");
    EXPECT_AT(node, result->broke == (sweep->breaks && !sweep->stops), "broke is true");
    if (result->completed && node->reports_progress)
        EXPECT_AT(node, sweep->progress == (uint64_t)node->indices, "progress ends at the total");
    for (int index = 0; index < node->indices && !sweep->stops; index++) {
        EXPECT_AT(node, sweep->visits[index] == 1, "each index up to the lowest break runs");
        EXPECT_AT(node, sweep->statuses[index] != -ECANCELED, "a loop says that it was cut short");
        if (sweep->statuses[index] == WEIR_BREAK) {
            EXPECT_AT(node, result->lowest_break == index, "lowest_break is the lowest");
            break;
        }
    }
}

static void expect_outcome(const struct sweep *sweep, int status, const weir_for_result *result)
{
    const struct node *node = sweep->lanes.node;
    EXPECT_AT(node, sweep->running == 0, "a loop outlasts its bodies");
    expect_locals_finished(&sweep->lanes);
    EXPECT_AT(node, result->failures == sweep->failures, "each failure is counted");
    EXPECT_AT(node, !node->has_callbacks || sweep->reports == sweep->failures, "and reported");
    if (sweep->failures)
        EXPECT_AT(node, status > 0 && status == sweep->statuses[result->failed_index],
                  "a loop gives a body's failure");
    else if (status == -ETIMEDOUT)
        EXPECT_AT(node, node->time && weir_now() - sweep->since >= node->time, "it timed out");
    else if (status)
        EXPECT_AT(node, status == -ECANCELED && (token_of(node) || weir_cancelled()),
                  "only cancellation cuts it short");
    else
        expect_indices_ran(sweep, result);
}

void run_loop(const struct node *node)
{
    struct sweep sweep = {.lanes = lanes_of(node), .since = weir_now()};
    weir_for_result result;
    weir_for_options options = {.pool = world.pools[node->pool],
                                .limit = node->limit,
                                .share_threads = node->share_threads,
                                .rate = rate_of(node),
                                .grain = node->grain,
                                .max_grain = node->max_grain,
                                .keep_going = node->keep_going,
                                .timeout = node->time,
                                .token = token_of(node),
                                .result = &result,
                                .from_front = node->from_front};
    if (node->has_callbacks) {
        options.local_init = init_local;
        options.local_finish = finish_local;
        options.on_failure = report_failure;
        options.on_progress = node->reports_progress ? report_progress : NULL;
    }
    int status = call_loop(&sweep, &options);
    expect_outcome(&sweep, status, &result);
}
