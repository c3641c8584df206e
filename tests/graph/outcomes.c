/* outcomes.c: failures, cancellation and timeouts. After each, the graph runs again in full. */
#include "contexts.h"
#include "graphs.h"

typedef struct {
    counter started, sleepers_woken, later;
    bool is_calm;
} scene;

static int sleep_unless_calm(void *arg)
{
    scene *all = arg;
    if (all->is_calm)
        return 0;
    int status = sleep_until_cancelled(&all->started);
    count_up(&all->sleepers_woken);
    return status;
}

static int fail_unless_calm(void *arg)
{
    scene *all = arg;
    if (!all->is_calm)
        await_count(&all->started, 2);
    return all->is_calm ? 0 : FAILURE;
}

/* Two sleepers and a third node, and a last one after all three. */
static weir_graph *make_scene(scene *all, weir_fn *third, void *arg)
{
    weir_graph *graph = make_graph();
    add_nodes(graph, 2, (weir_node_spec){.fn = sleep_unless_calm, .arg = all});
    add_node(graph, (weir_node_spec){.fn = third, .arg = arg});
    add_node(graph, (weir_node_spec){count_call, &all->later, AFTER(0, 1, 2)});
    return graph;
}

static void check_recovers(weir_graph *graph, weir_pool *pool, scene *all)
{
    CHECK_EQ(count_of(&all->sleepers_woken), count_of(&all->started));
    CHECK_EQ(count_of(&all->later), 0);
    all->is_calm = true;
    CHECK_EQ(weir_run(pool, run_graph_here, graph), 0);
    CHECK_EQ(count_of(&all->later), 1);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

POOL_TEST(outcomes, a_failure_cancels_the_others)
{
    weir_pool *pool = make_pool(workers);
    scene all = {0};
    weir_graph *graph = make_scene(&all, fail_unless_calm, &all);
    CHECK_EQ(weir_run(pool, run_graph_here, graph), FAILURE);
    check_recovers(graph, pool, &all);
}

POOL_TEST(outcomes, a_timeout_cancels_the_run)
{
    weir_pool *pool = make_pool(workers);
    scene all = {0};
    weir_graph *graph = make_scene(&all, succeed, NULL);
    CHECK_EQ(run_graph(graph, (weir_graph_options){pool, .timeout = -1}), -ETIMEDOUT);
    CHECK_EQ(count_of(&all.started), 0);
    CHECK_EQ(run_graph(graph, (weir_graph_options){pool, .timeout = WEIR_MS(2)}), -ETIMEDOUT);
    check_recovers(graph, pool, &all);
}

static int cancel_token(void *token)
{
    weir_token_cancel(token);
    return 0;
}

POOL_TEST(outcomes, a_token_cancels_the_run)
{
    weir_pool *pool = make_pool(workers);
    weir_token *token = make_token();
    scene all = {0};
    weir_graph *graph = make_scene(&all, cancel_token, token);
    CHECK_EQ(run_graph(graph, (weir_graph_options){pool, .token = token}), -ECANCELED);
    check_recovers(graph, pool, &all);
    weir_token_destroy(token);
}

POOL_TEST(outcomes, a_cancel_that_cuts_nothing_short_is_no_error)
{
    weir_pool *pool = make_pool(workers);
    weir_token *token = make_token();
    weir_graph *graph = make_graph();
    add_node(graph, (weir_node_spec){.fn = succeed});
    add_node(graph, (weir_node_spec){cancel_token, token, AFTER(0)});
    CHECK_EQ(run_graph(graph, (weir_graph_options){pool, .token = token}), 0);
    weir_graph_destroy(graph);
    weir_token_destroy(token);
    destroy_pool(pool);
}

POOL_TEST(outcomes, keep_going_skips_only_what_depends_on_a_failure)
{
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    counter spared = 0;
    /* Nothing has cancelled this node, so its status is a failure like any other. */
    int failed = add_node(graph, (weir_node_spec){.fn = return_int_at, .arg = &(int){-ECANCELED}});
    int fine = add_node(graph, (weir_node_spec){.fn = sleep_briefly});
    int skipped = add_node(graph, (weir_node_spec){must_not_run, AFTER(failed, fine)});
    add_node(graph, (weir_node_spec){must_not_run, AFTER(skipped), .on_caller = true});
    add_node(graph, (weir_node_spec){count_call, &spared, AFTER(fine)});
    for (int run = 1; run <= RUNS; run++) {
        CHECK_EQ(run_graph(graph, (weir_graph_options){pool, .keep_going = true}), -ECANCELED);
        CHECK_EQ(count_of(&spared), run);
    }
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

static int run_doomed_graph(void *ready)
{
    weir_graph *graph = make_graph();
    int sleeper = add_node(graph, (weir_node_spec){.fn = sleep_until_cancelled, .arg = ready});
    add_node(graph, (weir_node_spec){must_not_run, AFTER(sleeper)});
    CHECK_EQ(weir_graph_run(graph, NULL), -ECANCELED);
    weir_graph_destroy(graph);
    return -ECANCELED;
}

POOL_TEST(outcomes, cancellation_flows_down_to_the_nodes)
{
    cancel_everywhere(workers, run_doomed_graph);
}
