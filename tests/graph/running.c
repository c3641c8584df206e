/* running.c: where nodes run, how many at once, and in what order. */
#include "contexts.h"
#include "graphs.h"
#include "inspect/dumps.h"

typedef struct {
    counter arrived;
    int size;
    void (*wait)(const counter *count, int target);
    gauge level;
} meeting;

/* No node may wait for another. These do, to prove that weir has started them together. */
static int attend(void *arg)
{
    meeting *all = arg;
    gauge_enter(&all->level);
    int arrived = count_up(&all->arrived);
    all->wait(&all->arrived, (arrived + all->size - 1) / all->size * all->size);
    gauge_leave(&all->level);
    return 0;
}

static int hold_a_while(void *unused)
{
    return compute_for(&(weir_time){WEIR_US(300)}) | succeed(unused);
}

POOL_TEST(running, workers_come_back_after_each_narrow_stretch)
{
    weir_pool *pool = make_pool_without_spares(workers);
    weir_graph *graph = make_graph();
    meeting all = {.size = workers, .wait = compute_until_count};
    int wide[8];
    for (int stretch = 0; stretch < 3; stretch++) {
        int narrow = add_node(graph, (weir_node_spec){hold_a_while, .after = wide,
                                                      .after_count = stretch ? workers : 0});
        for (int i = 0; i < workers; i++)
            wide[i] = add_node(graph, (weir_node_spec){attend, &all, AFTER(narrow)});
    }
    for (int run = 0; run < RUNS; run++)
        CHECK_EQ(run % 2 ? run_as_task(pool, run_graph_here, graph)
                         : weir_run(pool, run_graph_here, graph),
                 0);
    CHECK_EQ(count_of(&all.arrived), RUNS * 3 * workers);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

POOL_TEST(running, nodes_that_wait_overlap_up_to_the_limit)
{
    weir_pool *pool = make_pool(workers);
    static const int limits[] = {0, 1, 3, 12, WEIR_UNBOUNDED};
    enum { NODES = 24 };
    for (int i = 0; i < LENGTH_OF(limits); i++) {
        weir_graph *graph = make_graph();
        meeting all = {.size = limits[i] && limits[i] < NODES ? limits[i] : NODES,
                       .wait = await_count};
        add_nodes(graph, NODES, (weir_node_spec){.fn = attend, .arg = &all});
        for (int run = 0; run < RUNS; run++)
            CHECK_EQ(run_graph(graph, (weir_graph_options){pool, .limit = limits[i]}), 0);
        CHECK_EQ(count_of(&all.level.peak), all.size);
        weir_graph_destroy(graph);
    }
    destroy_pool(pool);
}

typedef struct {
    meeting all;
    bool is_slow;
} change;

static int attend_once_slow(void *arg)
{
    change *mood = arg;
    return mood->is_slow ? attend(&mood->all) : 0;
}

POOL_TEST(running, a_graph_that_was_tiny_still_gets_every_worker)
{
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    change mood = {.all = {.size = workers, .wait = compute_until_count}};
    add_nodes(graph, workers, (weir_node_spec){.fn = attend_once_slow, .arg = &mood});
    for (int run = 0; run <= RUNS; run++) {
        mood.is_slow = run == RUNS;
        CHECK_EQ(weir_run(pool, run_graph_here, graph), 0);
    }
    CHECK_EQ(count_of(&mood.all.arrived), workers);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

POOL_TEST(running, the_caller_needs_no_worker)
{
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    counter calls = 0;
    occupation busy;
    add_nodes(graph, 100, (weir_node_spec){.fn = count_call, .arg = &calls});
    occupy_workers(&busy, pool, workers);
    for (int run = 0; run < RUNS; run++)
        CHECK_EQ(weir_run(pool, run_graph_here, graph), 0);
    CHECK_EQ(count_of(&calls), RUNS * 100);
    release_workers(&busy);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

typedef struct {
    pid_t thread;
    int calls;
    latch has_run;
} errands;

static int check_thread(void *arg)
{
    errands *own = arg;
    CHECK_EQ(gettid(), own->thread);
    own->calls++;
    return own->calls % 4 ? 0 : sleep_briefly(NULL);
}

static int run_errands(void *unused)
{
    weir_graph *graph = make_graph();
    errands own = {.thread = gettid()};
    weir_fn *const others[] = {hold_a_while, sleep_briefly, fork_a_tree, succeed};
    for (int i = 0; i < 8; i++) {
        int other = add_node(graph, (weir_node_spec){.fn = others[i % LENGTH_OF(others)]});
        int errand =
            add_node(graph, (weir_node_spec){check_thread, &own, AFTER(other), .on_caller = true});
        add_node(graph, (weir_node_spec){succeed, AFTER(errand)});
    }
    for (int run = 0; run < RUNS; run++)
        CHECK_EQ(run_graph(graph, (weir_graph_options){.limit = run}), 0);
    CHECK_EQ(own.calls, RUNS * 8);
    weir_graph_destroy(graph);
    return succeed(unused);
}

POOL_TEST(running, on_caller_keeps_to_the_calling_thread)
{
    weir_pool *pools[] = {make_pool(workers), make_pool_without_spares(workers)};
    for (int i = 0; i < LENGTH_OF(pools); i++) {
        FOR_EACH (context, where, contexts)
            CHECK_EQ(run_in(where, pools[i], run_errands, NULL), 0);
        destroy_pool(pools[i]);
    }
}

typedef struct {
    latch other_has_begun, errand_has_run;
    pid_t caller;
} relay;

static int let_the_other_begin(void *race)
{
    compute_until_open(&((relay *)race)->other_has_begun);
    return 0;
}

static int outlast_the_callers_spin(void *race)
{
    open_latch(&((relay *)race)->other_has_begun);
    hold_for(WEIR_MS(1));
    return 0;
}

/* A caller that was late to fall asleep may take this node first, and cannot wait for itself. */
static int await_the_errand(void *arg)
{
    relay *race = arg;
    if (gettid() != race->caller)
        compute_until_open(&race->errand_has_run);
    return 0;
}

TEST(running, a_sleeping_caller_is_woken_for_its_node_while_others_run)
{
    weir_pool *pool = make_pool(2);
    weir_graph *graph = make_graph();
    relay race;
    add_node(graph, (weir_node_spec){let_the_other_begin, &race, .on_caller = true});
    int other = add_node(graph, (weir_node_spec){.fn = outlast_the_callers_spin, .arg = &race});
    add_node(graph,
             (weir_node_spec){count_call, &race.errand_has_run, AFTER(other), .on_caller = true});
    add_node(graph, (weir_node_spec){await_the_errand, &race, AFTER(other)});
    for (int run = 0; run < RUNS; run++) {
        race = (relay){.caller = gettid()};
        CHECK_EQ(weir_run(pool, run_graph_here, graph), 0);
        CHECK_EQ(count_of(&race.errand_has_run), 1);
    }
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

static int attend_at(int64_t index, void *all)
{
    (void)index;
    return attend(all);
}

static int meet_in_a_loop(void *all)
{
    return weir_for(0, ((meeting *)all)->size, attend_at, all, NULL);
}

POOL_TEST(running, idle_lanes_help_with_a_nodes_loop)
{
    weir_pool *pool = make_pool_without_spares(workers);
    weir_graph *graph = make_graph();
    meeting all = {.size = workers, .wait = compute_until_count};
    add_nodes(graph, workers, (weir_node_spec){.fn = hold_a_while});
    add_node(graph, (weir_node_spec){meet_in_a_loop, &all, AFTER(workers - 1)});
    for (int run = 0; run < RUNS; run++)
        CHECK_EQ(run_as_task(pool, run_graph_here, graph), 0);
    CHECK_EQ(count_of(&all.arrived), RUNS * workers);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

typedef struct {
    counter *clock;
    int started;
    weir_time cost;
} stamp;

static int take_stamp(void *arg)
{
    stamp *own = arg;
    own->started = count_up(own->clock);
    return compute_for(&own->cost);
}

TEST(running, the_longest_path_goes_first)
{
    weir_graph *graph = make_graph();
    counter clock = 0;
    stamp lone = {.clock = &clock, .cost = WEIR_MS(100)}, early = {.clock = &clock}, chain[3];
    add_node(graph, (weir_node_spec){.fn = take_stamp, .arg = &early});
    add_node(graph, (weir_node_spec){.fn = take_stamp, .arg = &lone});
    for (int i = 0; i < LENGTH_OF(chain); i++) {
        chain[i] = (stamp){.clock = &clock};
        add_node(graph, (weir_node_spec){take_stamp, &chain[i], .after = (int[]){i + 1},
                                         .after_count = i > 0});
    }
    /* With no times yet, a path is as long as its count of nodes. Equals go in the order of adding.
     */
    CHECK_EQ(run_graph(graph, (weir_graph_options){.limit = 1}), 0);
    CHECK_EQ(chain[0].started, 1);
    CHECK_EQ(chain[1].started, 2);
    CHECK_EQ(early.started, 3);
    CHECK_EQ(lone.started, 4);
    lone.cost = 0;
    CHECK_EQ(run_graph(graph, (weir_graph_options){.limit = 1}), 0);
    CHECK_EQ(lone.started, 6);
    weir_graph_destroy(graph);
}

static const char key;

static int check_surroundings(void *pool)
{
    CHECK_EQ(weir_lane(), -1);
    CHECK_EQ(weir_team_barrier(), -EINVAL);
    CHECK_EQ(weir_value(&key), pool);
    CHECK_EQ(weir_pool_destroy(pool), -EDEADLK);
    return hold_a_while(NULL) | run_as_task(NULL, fork_a_tree, NULL);
}

static int run_inner_graph(void *pool)
{
    weir_graph *graph = make_graph();
    add_nodes(graph, 3, (weir_node_spec){.fn = check_surroundings, .arg = pool});
    int status = weir_with(&key, pool, run_graph_here, graph);
    weir_graph_destroy(graph);
    return status;
}

static int run_outer_graph(int rank, int size, void *pool)
{
    (void)rank, (void)size;
    weir_graph *graph = make_graph();
    add_nodes(graph, 3, (weir_node_spec){.fn = run_inner_graph, .arg = pool});
    int status = weir_graph_run(graph, NULL);
    weir_graph_destroy(graph);
    return status;
}

static int run_team_at(int64_t index, void *pool)
{
    (void)index;
    return weir_team(NULL, 2, run_outer_graph, pool);
}

POOL_TEST(running, graphs_nest_and_inherit_values_but_no_lane_or_team)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_for(0, 2, run_team_at, pool, &(weir_for_options){.pool = pool}), 0);
    destroy_pool(pool);
}

POOL_TEST(running, the_dump_names_a_waiting_node)
{
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    weir_semaphore *gate = make_semaphore(0);
    add_node(graph,
             (weir_node_spec){acquire_permit, gate, .name = "load \"a\"", .on_caller = true});
    add_node(graph, (weir_node_spec){acquire_permit, gate, .name = "load b"});
    weir_task *task = spawn(pool, run_graph_here, graph);
    hold_until_suspended(pool, 2);
    char *text = dump_of(pool);
    check_matches(text, 1, "waits for semaphore .*, in node \"load \\\\\"a\\\\\"\", since");
    check_matches(text, 1, "waits for semaphore .*, in node \"load b\", since");
    free(text);
    weir_semaphore_release(gate);
    weir_semaphore_release(gate);
    CHECK_EQ(weir_join(task), 0);
    weir_semaphore_destroy(gate);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}
