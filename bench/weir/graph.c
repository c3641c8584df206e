/* graph.c: weir on the graphs, with `uses`. A task submits, as OpenMP's first thread does. In
 * variant "outside" the main thread does, beside the workers. */
#include "graphs.h"
#include "pool.h"

static weir_pool *pool;
static weir_group *group;

static int run_step(void *arg)
{
    const struct step *step = arg;
    step->run(step);
    return 0;
}

static void submit_step(const struct step *step)
{
    weir_use uses[1 + STEP_MOST_READS] = {{tile_at(step->written), true}};
    for (int i = 0; i < step->read_count; i++)
        uses[1 + i] = (weir_use){tile_at(step->read[i]), false};
    weir_task_spec spec = {.fn = run_step,
                           .arg = (void *)step,
                           .arg_size = sizeof *step,
                           .group = group,
                           .uses = uses,
                           .use_count = 1 + step->read_count};
    VERIFY(weir_submit(&spec, NULL) == 0);
}

static void run_graph(graph_fn *graph)
{
    VERIFY(weir_group_create(&group, &(weir_group_options){.pool = pool}) == 0);
    graph(submit_step);
    VERIFY(weir_group_destroy(group) == 0);
}

static int offer_workloads(void *runtime)
{
    offer_graphs(runtime);
    return 0;
}

int main(int argc, char **argv)
{
    struct graph_runtime runtime = {harness_begin(argc, argv, "outside"), run_graph, NULL};
    VERIFY(weir_pool_create(&pool, &(weir_pool_options){.workers = runtime.workers}) == 0);
    if (harness_variant_is("outside")) {
        offer_graphs(&runtime);
    } else {
        weir_task *task;
        VERIFY(weir_spawn(pool, offer_workloads, &runtime, &task) == 0);
        VERIFY(weir_join(task) == 0);
    }
    return end_with_pool(pool);
}
