/* threads.c: a server with a thread for each connection, which leaves scheduling to the kernel.
 * A child task is one more thread, and a loop is shared by WORKERS threads. */
#include "harness.h"
#include "server.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static int workers;
static uint64_t (*job)(void) = job_serially;

struct slices {
    _Atomic int next;
    _Atomic uint64_t sum;
};

static void *add_slices(void *arg)
{
    struct slices *slices = arg;
    for (int index; (index = slices->next++) < JOB_SLICES;)
        slices->sum += job_slice(index);
    return NULL;
}

static uint64_t job_in_task(void)
{
    struct slices slices = {0, 0};
    pthread_t child;
    VERIFY(pthread_create(&child, NULL, add_slices, &slices) == 0);
    VERIFY(pthread_join(child, NULL) == 0);
    return slices.sum;
}

static uint64_t job_as_loop(void)
{
    struct slices slices = {0, 0};
    int count = workers;
    pthread_t helpers[count];
    for (int i = 1; i < count; i++)
        VERIFY(pthread_create(&helpers[i], NULL, add_slices, &slices) == 0);
    add_slices(&slices);
    for (int i = 1; i < count; i++)
        VERIFY(pthread_join(helpers[i], NULL) == 0);
    return slices.sum;
}

static void *converse(void *arg)
{
    int client = (int)(intptr_t)arg;
    while (answer_request(client, job))
        continue;
    close(client);
    return NULL;
}

static void serve(void)
{
    for (intptr_t client; (client = accept_client()) >= 0;) {
        pthread_t thread;
        VERIFY(pthread_create(&thread, NULL, converse, (void *)client) == 0);
        VERIFY(pthread_detach(thread) == 0);
    }
}

int main(int argc, char **argv)
{
    workers = harness_begin(argc, argv, "");
    if (harness_workload_is("server_task"))
        job = job_in_task;
    if (harness_workload_is("server_loop"))
        job = job_as_loop;
    offer_server(serve);
    return harness_end();
}
