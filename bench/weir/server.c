/* server.c: weir on the server workloads, with a task for each connection.
 * In variant "shared" those have share_threads. */
#include "server.h"

#include "pool.h"

#include <unistd.h>

static weir_pool *pool;
static uint64_t (*job)(void) = job_serially;

static int compute(void *sum)
{
    *(uint64_t *)sum = job_serially();
    return 0;
}

static uint64_t job_in_task(void)
{
    uint64_t sum = 0;
    weir_task *task;
    VERIFY(weir_spawn(pool, compute, &sum, &task) == 0);
    VERIFY(weir_join(task) == 0);
    return sum;
}

static int add_slice(int64_t index, void *sum)
{
    __atomic_add_fetch((uint64_t *)sum, job_slice(index), __ATOMIC_RELAXED);
    return 0;
}

static uint64_t job_as_loop(void)
{
    uint64_t sum = 0;
    VERIFY(weir_for(0, JOB_SLICES, add_slice, &sum, NULL) == 0);
    return sum;
}

static int converse(void *arg)
{
    int client = (int)(intptr_t)arg;
    do
        VERIFY(weir_wait_fd(client, POLLIN, WEIR_FOREVER) == 0);
    while (answer_request(client, job));
    return close(client);
}

static void serve(void)
{
    weir_group *connections = create_group_as_variant(pool);
    for (intptr_t client; (client = accept_client()) >= 0;)
        VERIFY(weir_group_spawn(connections, converse, (void *)client) == 0);
    VERIFY(weir_group_destroy(connections) == 0);
}

int main(int argc, char **argv)
{
    weir_pool_options options = {.workers = harness_begin(argc, argv, "shared")};
    VERIFY(weir_pool_create(&pool, &options) == 0);
    if (harness_workload_is("server_task"))
        job = job_in_task;
    if (harness_workload_is("server_loop"))
        job = job_as_loop;
    offer_server(serve);
    return end_with_pool(pool);
}
