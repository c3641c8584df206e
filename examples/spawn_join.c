/* spawn_join.c: joins each of ten jobs by its handle, on one pool and then on two. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <weir.h>

enum { JOBS = 10 };

struct job {
    int number;
    int square;
    weir_task *task;
};

static void check(int status)
{
    if (status != 0) {
        fprintf(stderr, "spawn_join: %s\n", weir_strerror(status));
        exit(1);
    }
}

/* Blocks its thread for up to 20 ms, as a call into a driver might. weir soon notices, and gives
 * the worker to a spare thread; weir_blocking or weir_sleep would free it at once. */
static int work(void *arg)
{
    struct job *job = arg;
    poll(NULL, 0, (int)(weir_now() / 1000 % 20));
    job->square = job->number * job->number;
    return 0;
}

static void spawn_all(weir_pool *pool, struct job *jobs)
{
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = (struct job){.number = i + 1};
        check(weir_spawn(pool, work, &jobs[i], &jobs[i].task));
    }
}

static void one_pool(void)
{
    /* Eight workers, unless the user has chosen. */
    weir_pool_options options = {.workers = getenv("WEIR_WORKERS") ? 0 : 8};
    weir_pool *pool;
    struct job jobs[JOBS];
    check(weir_pool_create(&pool, &options));
    printf("workers: %d\n", weir_pool_workers(pool));
    spawn_all(pool, jobs);
    for (int i = 0; i < JOBS; i++) {
        check(weir_join(jobs[i].task));
        printf("job %d gave %d\n", jobs[i].number, jobs[i].square);
    }
    check(weir_pool_destroy(pool));
}

static void two_pools(void)
{
    const char *names[2] = {"left", "right"};
    weir_pool *pools[2];
    struct job jobs[2][JOBS];
    for (int side = 0; side < 2; side++) {
        check(weir_pool_create(&pools[side], &(weir_pool_options){.name = names[side]}));
        spawn_all(pools[side], jobs[side]);
    }
    for (int side = 0; side < 2; side++) {
        check(weir_pool_destroy(pools[side])); /* waits for the jobs, queued or running */
        int total = 0;
        for (int i = 0; i < JOBS; i++) {
            total += jobs[side][i].square;
            check(weir_join(jobs[side][i].task)); /* only frees the handle, by now */
        }
        printf("%s pool destroyed, total %d\n", names[side], total);
    }
}

int main(void)
{
    one_pool();
    two_pools();
    return 0;
}
