/* properties.c: random graphs, run again and again on different pools, with nodes added and with
 * failures and cancellations between. Each run is compared with the serial order. */
#include "graphs.h"
#include "simulation/program/random.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 5000, MOST_LINKS = 3, CELLS = 12 };

enum act { NOTHING, COMPUTE, SLEEP, FORK, FAIL, CANCEL };

/* All is plain, so that TSan checks the order. */
struct state {
    uint64_t cells[CELLS], outputs[MOST_NODES];
    int runs[MOST_NODES];
};

static struct model_node {
    int after[MOST_LINKS], after_count, use_count;
    weir_use uses[MOST_LINKS];
    bool on_caller;
    enum act act; /* in this run */
} nodes[MOST_NODES];

static struct state actual, expected;
static struct random dice;
static int node_count;
static weir_token *token;
static pid_t caller;
static gauge level;

static int cell_of(const weir_use *use)
{
    return (int)((const uint64_t *)use->address - actual.cells);
}

static void apply(struct state *state, int number)
{
    const struct model_node *node = &nodes[number];
    uint64_t value = (uint64_t)number + 1;
    for (int i = 0; i < node->after_count; i++)
        value = value * 31 + state->outputs[node->after[i]];
    for (int i = 0; i < node->use_count; i++)
        value = value * 37 + state->cells[cell_of(&node->uses[i])];
    for (int i = 0; i < node->use_count; i++) {
        if (node->uses[i].writes)
            state->cells[cell_of(&node->uses[i])] = value;
    }
    state->outputs[number] = value;
    state->runs[number]++;
}

static int run_model_node(void *arg)
{
    int number = *(int *)arg;
    const struct model_node *node = &nodes[number];
    CHECK(!node->on_caller || gettid() == caller);
    gauge_enter(&level);
    if (node->act == COMPUTE)
        stagger(number);
    else if (node->act == SLEEP)
        await_briefly();
    else if (node->act == FORK)
        CHECK_EQ(weir_both(succeed, NULL, yield_once, NULL) & ~-ECANCELED, 0);
    else if (node->act == CANCEL)
        weir_token_cancel(token);
    apply(&actual, number);
    gauge_leave(&level);
    return node->act == FAIL ? number + 1 : 0;
}

static void add_random_nodes(weir_graph *graph, int count)
{
    int reach = random_between(&dice, 1, 200), use_odds = random_between(&dice, 1, 30);
    for (; count > 0; count--, node_count++) {
        struct model_node *node = &nodes[node_count];
        node->after_count = node_count ? random_between(&dice, 0, MOST_LINKS) : 0;
        for (int i = 0; i < node->after_count; i++)
            node->after[i] =
                random_between(&dice, node_count > reach ? node_count - reach : 0, node_count - 1);
        node->use_count = random_one_in(&dice, use_odds) ? random_between(&dice, 1, MOST_LINKS) : 0;
        for (int i = 0; i < node->use_count; i++) {
            node->uses[i].address = &actual.cells[random_between(&dice, 0, CELLS - 1)];
            node->uses[i].writes = random_one_in(&dice, 3);
        }
        node->on_caller = random_one_in(&dice, 16);
        weir_node_spec spec = {run_model_node, &node_count,     sizeof node_count,
                               NULL,           node->after,     node->after_count,
                               node->uses,     node->use_count, .on_caller = node->on_caller};
        CHECK_EQ(weir_graph_add(graph, &spec), node_count);
    }
}

/* Which earlier users of each cell have failed or been left out. */
struct losses {
    bool of_writer[CELLS], of_any[CELLS], of_node[MOST_NODES];
};

static bool is_blocked(const struct losses *lost, const struct model_node *node)
{
    bool blocked = false;
    for (int i = 0; i < node->after_count; i++)
        blocked |= lost->of_node[node->after[i]];
    for (int i = 0; i < node->use_count; i++)
        blocked |= (node->uses[i].writes ? lost->of_any : lost->of_writer)[cell_of(&node->uses[i])];
    return blocked;
}

/* Runs the same nodes in turn. Only a cancelled run may leave out one that nothing blocks. */
static void check_against_serial(int status, bool may_be_cancelled)
{
    static struct losses lost;
    memset(&lost, 0, sizeof lost);
    bool has_failure = false, is_whole = true;
    for (int number = 0; number < node_count; number++) {
        const struct model_node *node = &nodes[number];
        bool runs = !is_blocked(&lost, node) && (!may_be_cancelled || actual.runs[number]);
        if (runs)
            apply(&expected, number);
        has_failure |= runs && node->act == FAIL;
        is_whole &= runs;
        lost.of_node[number] = !runs || node->act == FAIL;
        for (int i = 0; lost.of_node[number] && i < node->use_count; i++) {
            lost.of_any[cell_of(&node->uses[i])] = true;
            lost.of_writer[cell_of(&node->uses[i])] |= node->uses[i].writes;
        }
    }
    CHECK_EQ(memcmp(&actual, &expected, sizeof actual), 0);
    if (has_failure)
        CHECK(status > 0 && nodes[status - 1].act == FAIL && actual.runs[status - 1]);
    else
        CHECK_EQ(status, is_whole ? 0 : -ECANCELED);
}

static int run_once(void *graph)
{
    weir_graph_options options = {.token = token = make_token()};
    options.keep_going = random_one_in(&dice, 2);
    options.limit = random_one_in(&dice, 3) ? random_between(&dice, 1, 5) : 0;
    for (int number = 0; number < node_count; number++)
        nodes[number].act = random_one_in(&dice, node_count / 8 + 2)
                                ? random_between(&dice, COMPUTE, FORK)
                                : NOTHING;
    bool may_be_cancelled = false;
    while (random_one_in(&dice, 3)) {
        enum act act = random_between(&dice, FAIL, CANCEL);
        nodes[random_between(&dice, 0, node_count - 1)].act = act;
        may_be_cancelled |= act == CANCEL || !options.keep_going;
    }
    memset(actual.runs, 0, sizeof actual.runs);
    expected = actual;
    level = (gauge){0};
    caller = gettid();
    check_against_serial(weir_graph_run(graph, &options), may_be_cancelled);
    CHECK(count_of(&level.inside) == 0 &&
          (!options.limit || count_of(&level.peak) <= options.limit));
    weir_token_destroy(token);
    return 0;
}

POOL_TEST(properties, every_run_matches_the_serial_order)
{
    weir_pool *pools[] = {make_pool(workers), make_pool_without_spares(workers), make_pool(3)};
    for (int seed = 1; seed <= TEST_SCALE(60, 20); seed++) {
        dice = (struct random){(uint64_t)(seed * 16 + workers)};
        node_count = 0;
        weir_graph *graph = make_graph();
        /* The largest need a third level in their ready sets. */
        add_random_nodes(graph, seed % 20 ? random_between(&dice, 1, 150) : MOST_NODES - 500);
        for (int run = 0; run < 8; run++) {
            weir_pool *pool = pools[random_between(&dice, 0, LENGTH_OF(pools) - 1)];
            CHECK_EQ((random_one_in(&dice, 2) ? weir_run : run_as_task)(pool, run_once, graph), 0);
            add_random_nodes(graph, random_one_in(&dice, 6) ? random_between(&dice, 1, 50) : 0);
        }
        weir_graph_destroy(graph);
    }
    for (int i = 0; i < LENGTH_OF(pools); i++)
        destroy_pool(pools[i]);
}

static int count_plainly(void *count)
{
    ++*(int *)count;
    return 0;
}

POOL_TEST(properties, a_huge_fan_runs_each_node_once)
{
    enum { WIDTH = TEST_SCALE(300000, 10000) };
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    int *counts = calloc(WIDTH + 1, sizeof *counts), *all = calloc(WIDTH, sizeof *all);
    CHECK(counts && all);
    for (int i = 0; i < WIDTH; i++)
        all[i] = add_node(graph, (weir_node_spec){.fn = count_plainly, .arg = &counts[i]});
    add_node(graph,
             (weir_node_spec){count_plainly, &counts[WIDTH], .after = all, .after_count = WIDTH});
    for (int run = 0; run < RUNS; run++)
        CHECK_EQ(weir_run(pool, run_graph_here, graph), 0);
    for (int i = 0; i <= WIDTH; i++)
        CHECK_EQ(counts[i], RUNS);
    free(counts);
    free(all);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}
