/* traced.c: scenes for trace.sh to record. The argument chooses one. */
#include "child.h"
#include "fixtures.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static int nap_in_body(int64_t index, void *unused)
{
    (void)unused;
    return index == 0 ? weir_sleep(WEIR_MS(1)) : fork_a_tree(NULL);
}

static int run_a_loop(void *unused)
{
    return weir_for(0, 16, nap_in_body, unused, &(weir_for_options){.name = "sweep"});
}

static int run_a_wavefront(void *unused)
{
    weir_for_options options = {.name = "rows", .from_front = true};
    return weir_for(0, 16, nap_in_body, unused, &options);
}

static int free_own_name(void *name)
{
    free(name);
    return 0;
}

static int spawn_children(void *unused)
{
    (void)unused;
    counter done = 0;
    weir_group *group = make_group((weir_group_options){0});
    for (int i = 0; i < 50; i++)
        submit_member(
            (weir_task_spec){.group = group, .fn = count_call, .arg = &done, .name = "child"});
    /* So that they must be stolen, though one theft may take a batch. */
    if (weir_pool_workers(NULL) > 1)
        compute_until_count(&done, 50);
    return weir_group_destroy(group);
}

static int run_named(weir_pool *pool, const char *name, weir_fn *fn, void *arg)
{
    return weir_join(submit((weir_task_spec){.pool = pool, .name = name, .fn = fn, .arg = arg}));
}

/* Its later runs are not timed, and its names are gone before the trace is written. */
static int run_a_graph(void *unused)
{
    weir_graph *graph = NULL;
    CHECK_EQ(weir_graph_create(&graph), 0);
    CHECK_EQ(weir_graph_add(graph, &(weir_node_spec){sleep_briefly, unused, .name = "load"}), 0);
    CHECK_EQ(weir_graph_add(graph, &(weir_node_spec){succeed, unused, .name = "draw"}), 1);
    for (int run = 0; run < 5; run++)
        CHECK_EQ(weir_graph_run(graph, NULL), 0);
    weir_graph_destroy(graph);
    return 0;
}

static int meet_the_others(int rank, int size, void *unused)
{
    (void)rank, (void)size, (void)unused;
    return weir_team_barrier();
}

/* Prints each worker's count of tasks, from the public call, for comparison with the trace. */
static void play_everything(void)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.name = "po\"ol"});
    char *name = strdup("fleeting");
    CHECK_EQ(run_named(pool, "parent", spawn_children, NULL), 0);
    CHECK_EQ(run_named(pool, "looper", run_a_loop, NULL), 0);
    CHECK_EQ(run_named(pool, "yielder", yield_once, NULL), 0);
    CHECK_EQ(run_named(pool, name, free_own_name, name), 0);
    CHECK_EQ(weir_run(pool, run_a_loop, NULL), 0);
    CHECK_EQ(weir_run(pool, run_a_wavefront, NULL), 0);
    CHECK_EQ(run_named(pool, "looper", run_a_graph, NULL), 0);
    CHECK_EQ(weir_run(pool, run_a_graph, NULL), 0);
    CHECK_EQ(weir_team_exactly(pool, 10, meet_the_others, NULL), 0);
    for (int worker = 0; worker < weir_pool_workers(pool); worker++) {
        weir_worker_stats stats;
        do
            CHECK_EQ(weir_pool_worker_stats(pool, worker, &stats), 0);
        while (stats.parks == 0);
        printf("%d\n", (int)stats.completed);
    }
    destroy_pool(pool);
}

static void play_flood(void)
{
    char name[201] = {0};
    memset(name, 'x', sizeof name - 1);
    weir_group *group = make_group((weir_group_options){0});
    for (int i = 0; i < 6000; i++)
        submit_member((weir_task_spec){.group = group, .fn = succeed, .name = name});
    CHECK_EQ(weir_group_destroy(group), 0);
}

static int nap_for_ever(void *started)
{
    for (count_up(started);;)
        CHECK_EQ(weir_sleep(WEIR_US(100)), 0);
    return 0;
}

static int exit_now(void *unused)
{
    (void)unused;
    exit(0);
}

static void play_exit_from_a_task(void)
{
    static counter started;
    CHECK_EQ(run_named(NULL, "finished", succeed, NULL), 0);
    spawn_members(make_group((weir_group_options){0}), 4, nap_for_ever, &started);
    hold_until_count(&started, 4);
    CHECK_EQ(chdir("/"), 0);
    run_as_task(NULL, exit_now, NULL);
}

static void play_fork(void)
{
    run_in_new_pool(1, succeed, NULL);
    CHECK_EQ(run_in_child(exit_now, NULL), 0);
    _exit(0);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    if (strcmp(argv[1], "everything") == 0) {
        play_everything();
    } else if (strcmp(argv[1], "flood") == 0) {
        play_flood();
    } else if (strcmp(argv[1], "exit") == 0) {
        play_exit_from_a_task();
    } else if (strcmp(argv[1], "fork") == 0) {
        play_fork();
    } else {
        run_in_new_pool(1, succeed, NULL);
        printf("%s\n", getauxval(AT_SECURE) ? "privileged" : "ordinary");
    }
    return 0;
}
