/* graph_scenarios.c: graphs, scratch and exact teams, as scenarios.h describes. */
#include "fixtures.h"
#include "scenarios.h"
#include "shortage.h"

/* More than a graph has room for at first. */
enum { NODES = 12 };

static int count_and_sleep(void *arg)
{
    ++**(int **)arg;
    return sleep_briefly(NULL);
}

/* A node that is refused must leave no edge, and no use, behind. */
static int add_nodes(weir_graph *graph, int *counts)
{
    int added = 0;
    for (int i = 0; i < NODES; i++) {
        int *count = &counts[i % 2];
        weir_use use = {count, true};
        weir_node_spec spec = {count_and_sleep,    &count,    sizeof count, "node",
                               (int[]){0},         added > 0, &use,         1,
                               .on_caller = i == 3};
        int number = weir_graph_add(graph, &spec);
        if (granted(number < 0 ? number : 0))
            CHECK_EQ(number, added++);
    }
    return added;
}

int use_a_graph(void *unused)
{
    weir_graph *graph = NULL;
    if (!granted(weir_graph_create(&graph)))
        return 0;
    for (int counts[2], added = 0, run = 0; run < 2; run++) {
        added += run == 0 ? add_nodes(graph, counts) : 0;
        counts[0] = counts[1] = 0;
        bool has_run = granted(weir_graph_run(graph, NULL));
        CHECK_EQ(counts[0] + counts[1], has_run ? added : 0);
    }
    char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    if (granted(out ? 0 : -errno)) {
        (void)granted(weir_graph_write(graph, out));
        CHECK_EQ(fclose(out), 0);
    }
    weir_graph_destroy(graph);
    return succeed(unused);
}

static void count_slot(void *slot, void *count)
{
    *(int *)count += *(int *)slot;
}

int use_scratch(void *unused)
{
    weir_scratch *scratch = NULL;
    int taken = 0, finished = 0;
    void *slots[3];
    if (!granted(weir_scratch_create(
            &scratch, &(weir_scratch_spec){sizeof(int), NULL, count_slot, .arg = &finished})))
        return 0;
    for (int i = 0; i < LENGTH_OF(slots); i++) {
        if (granted(weir_scratch_take(scratch, &slots[taken])))
            ++*(int *)slots[taken++];
    }
    for (int i = 0; i < taken; i++)
        weir_scratch_give(scratch, slots[i]);
    weir_scratch_destroy(scratch);
    CHECK_EQ(finished, taken);
    return succeed(unused);
}

static int arrive_and_meet(int rank, int size, void *arrivals)
{
    (void)rank;
    count_up(arrivals);
    hold_until_count(arrivals, size);
    return weir_team_barrier();
}

int use_an_exact_team(void *unused)
{
    enum { SIZE = 5 };
    counter arrivals = 0;
    bool has_run = granted(weir_team_exactly(NULL, SIZE, arrive_and_meet, &arrivals));
    CHECK_EQ(count_of(&arrivals), has_run ? SIZE : 0);
    return succeed(unused);
}

/* A sanitizer makes weir take even its smallest blocks from malloc. */
#if !TEST_IS_INSTRUMENTED
TEST(graphs, a_later_run_allocates_nothing)
{
    weir_pool *pool = make_pool(2);
    weir_graph *graph = NULL;
    counter calls = 0;
    CHECK_EQ(weir_graph_create(&graph), 0);
    for (int i = 0; i < 300; i++) {
        weir_node_spec spec = {count_call, &calls, .after = (int[]){i / 2, i / 3},
                               .after_count = i ? 2 : 0};
        CHECK_EQ(weir_graph_add(graph, &spec), i);
    }
    /* With the workers held, only this thread makes requests. */
    occupation busy;
    occupy_workers(&busy, pool, 2);
    CHECK_EQ(weir_graph_run(graph, &(weir_graph_options){.pool = pool}), 0);
    shortage_begin(1, true);
    for (int run = 0; run < 100; run++)
        CHECK_EQ(weir_graph_run(graph, &(weir_graph_options){.pool = pool}), 0);
    CHECK(shortage_resource() != ALLOCATION);
    shortage_end();
    CHECK_EQ(count_of(&calls), 101 * 300);
    release_workers(&busy);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}
#endif
