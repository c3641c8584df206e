/* connections.c: a thread for each connection, with too few descriptors to wake each through its
 * own. */
#include "platform/poller.h"
#include "process.h"

#include <sys/eventfd.h>

enum { CONNECTIONS = 48, READERS = 2 * CONNECTIONS, DESCRIPTORS = 112 };

typedef struct {
    int fd;
    counter thread;
    weir_task *task;
} reader;

static reader readers[READERS];

static int read_once(void *arg)
{
    reader *self = arg;
    atomic_store(&self->thread, gettid());
    return weir_wait_fd(self->fd, POLLIN, WEIR_FOREVER);
}

/* Two wait for each descriptor. */
static weir_pool *start_readers(int workers)
{
    weir_pool *pool = make_pool(workers);
    limit_descriptors(DESCRIPTORS);
    for (int i = 0; i < READERS; i++) {
        readers[i].fd = i % 2 ? readers[i - 1].fd : eventfd(0, 0);
        CHECK_LE(0, readers[i].fd);
        readers[i].task = spawn(pool, read_once, &readers[i]);
        hold_until_suspended(pool, i + 1);
    }
    return pool;
}

static int64_t count_sleeps(void)
{
    int64_t sleeps = 0;
    for (int i = 0; i < READERS; i++)
        sleeps += thread_figure(count_of(&readers[i].thread), "voluntary_ctxt_switches:");
    return sleeps;
}

/* Never returns if they wake now and then to look, as they must without epoll. */
static void hold_until_readers_are_still(void)
{
    int64_t before;
    do {
        before = count_sleeps();
        hold_for(WEIR_MS(120));
    } while (count_sleeps() != before);
}

/* From both ends, so that the oldest, which watches for the others, keeps leaving. */
POOL_TEST(connections, sleep_until_each_is_ready_or_cancelled)
{
    weir_pool *pool = start_readers(workers);
    if (POLLER_IS_DESCRIPTOR)
        hold_until_readers_are_still();
    for (int step = 0; step < CONNECTIONS; step++) {
        int connection = step % 2 ? CONNECTIONS - 1 - step / 2 : step / 2;
        reader *pair = &readers[2 * (size_t)connection];
        bool cancels = step % 3 == 0;
        if (cancels) {
            weir_task_cancel(pair[0].task);
            CHECK_EQ(weir_join(pair[0].task), -ECANCELED);
        }
        CHECK_EQ(eventfd_write(pair->fd, 1), 0);
        CHECK(cancels || weir_join(pair[0].task) == 0);
        CHECK_EQ(weir_join(pair[1].task), 0);
        CHECK_EQ(close(pair->fd), 0);
    }
    destroy_pool(pool);
}
