/* gthreadpool.c: GLib's GThreadPool, with threads of its own. */
#include "harness.h"
#include "kernels.h"

#include <glib.h>
#include <semaphore.h>

static GThreadPool *pool;
static int workers;
static sem_t done;

/* Each task carries the count at which its batch is complete. */
static void run_task(void *last, void *unused)
{
    (void)unused;
    if (count_task() == (intptr_t)last)
        sem_post(&done);
}

static void submit(int64_t count)
{
    intptr_t last = tasks_counted.value + count;
    for (int64_t i = 0; i < count; i++)
        VERIFY(g_thread_pool_push(pool, (void *)last, NULL));
    VERIFY(sem_wait(&done) == 0);
}

static void roundtrip(void)
{
    submit(1);
}

static void start(void)
{
    pool = g_thread_pool_new(run_task, NULL, workers, TRUE, NULL);
    VERIFY(pool);
    roundtrip();
}

int main(int argc, char **argv)
{
    workers = harness_begin(argc, argv, "");
    VERIFY(sem_init(&done, 0, 0) == 0);
    offer_startup(start);
    offer_submit(submit);
    offer_roundtrip(roundtrip);
    g_thread_pool_free(pool, FALSE, TRUE);
    return harness_end();
}
