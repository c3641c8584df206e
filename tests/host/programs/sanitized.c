/* sanitized.c: a correct program, built with a sanitizer against a weir that has none. Its plain
 * variables are ordered by weir alone, so any hand-over that weir leaves unannounced is reported.
 * With an argument it commits a real fault, which must still be caught. */
#include "process.h"

#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weir.h>

enum { ROUNDS = 50, CELLS = 64 };

static int increment(void *cell)
{
    ++*(int *)cell;
    return 0;
}

static int increment_around_a_sleep(void *cell)
{
    char *volatile owned = malloc(16);
    int status = increment(cell) | weir_sleep(WEIR_US(20)) | increment(cell);
    free(owned);
    return status;
}

static int through_a_task(void *cell)
{
    weir_task *task = NULL;
    CHECK_EQ(weir_spawn(NULL, increment_around_a_sleep, cell, &task), 0);
    CHECK_EQ(weir_task_wait(task, WEIR_FOREVER), 0);
    return increment(cell) | weir_join(task);
}

static int through_a_group_of_limit_one(void *cell)
{
    weir_group *group = NULL;
    CHECK_EQ(weir_group_create(&group, &(weir_group_options){.limit = 1}), 0);
    for (int i = 0; i < 4; i++)
        CHECK_EQ(weir_group_spawn(group, increment_around_a_sleep, cell), 0);
    return weir_group_destroy(group);
}

static int through_a_blocking_call(void *cell)
{
    return weir_blocking(increment, cell);
}

static int dawdle(void *unused)
{
    (void)unused;
    for (weir_time end = weir_now() + WEIR_US(100); weir_now() < end;)
        sched_yield();
    return 0;
}

static int through_a_fork(void *cell)
{
    return weir_both(dawdle, NULL, increment, cell);
}

static int increment_at(int64_t index, void *cells)
{
    int *cell = (int *)cells + index;
    return index % 16 == 0 ? increment_around_a_sleep(cell) : increment(cell);
}

static int through_a_loop(void *cell)
{
    int cells[CELLS] = {0};
    CHECK_EQ(weir_for(0, CELLS, increment_at, cells, &(weir_for_options){.limit = 4}), 0);
    for (int i = 0; i < CELLS; i++)
        *(int *)cell += cells[i];
    return 0;
}

typedef struct {
    weir_semaphore *lock;
    int *cell;
} meeting;

static int increment_under_the_lock(int64_t index, void *arg)
{
    const meeting *shared = arg;
    CHECK_EQ(weir_semaphore_acquire(shared->lock, WEIR_FOREVER), 0);
    int status = index % 2 ? increment(shared->cell) : increment_around_a_sleep(shared->cell);
    weir_semaphore_release(shared->lock);
    return status;
}

static int through_a_semaphore(void *cell)
{
    meeting shared = {.cell = cell};
    CHECK_EQ(weir_semaphore_create(&shared.lock, 1), 0);
    int status = weir_for(0, 6, increment_under_the_lock, &shared, &(weir_for_options){.limit = 6});
    weir_semaphore_destroy(shared.lock);
    return status;
}

static int send_allocations(void *channel)
{
    for (int i = 0; i < 8; i++) {
        int *item = calloc(1, sizeof *item);
        CHECK(item != NULL);
        increment(item);
        CHECK_EQ(weir_channel_send(channel, (void *)&item, WEIR_FOREVER), 0);
    }
    weir_channel_close(channel);
    return 0;
}

static int through_a_channel(void *cell)
{
    weir_channel *channel = NULL;
    weir_task *sender = NULL;
    CHECK_EQ(weir_channel_create(&channel, sizeof(int *), 2), 0);
    CHECK_EQ(weir_spawn(NULL, send_allocations, channel, &sender), 0);
    for (int *item = NULL; weir_channel_receive(channel, (void *)&item, WEIR_FOREVER) == 0;) {
        *(int *)cell += *item;
        free(item);
    }
    CHECK_EQ(weir_join(sender), 0);
    weir_channel_destroy(channel);
    return 0;
}

/* ASan must know the bounds of the stack that a jump unwinds. */
static int through_a_long_jump(void *cell)
{
    jmp_buf landing;
    if (setjmp(landing) == 0) {
        CHECK_EQ(increment_around_a_sleep(cell), 0);
        longjmp(landing, 1);
    }
    return 0;
}

static int hand_over_every_way(void *unused)
{
    static weir_fn *const ways[] = {
        through_a_task, through_a_group_of_limit_one, through_a_fork,      through_a_blocking_call,
        through_a_loop, through_a_semaphore,          through_a_long_jump, through_a_channel};
    (void)unused;
    int cell = 0;
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++)
        CHECK_EQ(ways[way](&cell) | increment(&cell), 0);
    CHECK_EQ(cell, 3 + 8 + 1 + 1 + CELLS + 4 + 9 + 2 + 8 + 8);
    return 0;
}

static atomic_bool child_has_run;

static int increment_and_tell(void *cell)
{
    int status = increment(cell);
    atomic_store_explicit(&child_has_run, true, memory_order_relaxed);
    return status;
}

/* The child runs once the monitor has given this task's worker, and its deque, to another thread.
 */
static int spawn_and_block(void *unused)
{
    (void)unused;
    int cell = 1;
    weir_task *child = NULL;
    CHECK_EQ(weir_spawn(NULL, increment_and_tell, &cell, &child), 0);
    while (!atomic_load_explicit(&child_has_run, memory_order_relaxed))
        nanosleep(&(struct timespec){.tv_nsec = WEIR_MS(20)}, NULL);
    return weir_join(child);
}

static void hand_over_a_worker(void)
{
    weir_pool *pool = NULL;
    weir_task *task = NULL;
    CHECK_EQ(weir_pool_create(&pool, &(weir_pool_options){.workers = 1}), 0);
    CHECK_EQ(weir_spawn(pool, spawn_and_block, NULL, &task), 0);
    CHECK_EQ(weir_join(task) | weir_pool_destroy(pool), 0);
}

/* Still asleep when the program exits, and the only holder of its memory. */
static int hold_memory_for_ever(void *unused)
{
    (void)unused;
    char *volatile owned = malloc(16);
    int status = weir_sleep(WEIR_FOREVER);
    free(owned);
    return status;
}

static void leave_tasks_asleep(void)
{
    enum { SLEEPERS = 8 };
    static weir_group *group;
    CHECK_EQ(weir_group_create(&group, NULL), 0);
    for (int i = 0; i < SLEEPERS; i++)
        CHECK_EQ(weir_group_spawn(group, hold_memory_for_ever, NULL), 0);
    for (weir_stats stats = {0}; stats.suspended < SLEEPERS; sched_yield())
        weir_pool_stats(NULL, &stats);
}

/* ---- Real faults ---- */

static atomic_int arrivals;

static void meet(int target)
{
    atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrivals, memory_order_relaxed) < target)
        sched_yield();
}

static int race(void *unused)
{
    static volatile int contested;
    (void)unused;
    meet(2);
    for (int i = 0; i < 1000; i++)
        contested++;
    meet(4);
    return 0;
}

static int overrun(void *unused)
{
    static volatile size_t past_the_end = 8;
    (void)unused;
    volatile char array[8] = {0};
    CHECK_EQ(weir_sleep(WEIR_US(100)), 0);
    return array[past_the_end] * 0; /* NOLINT(clang-analyzer-core.*): the fault to be caught */
}

static int note_thread(void *id)
{
    *(pid_t *)id = gettid();
    return 0;
}

int main(int argc, char **argv)
{
    weir_fn *body = hand_over_every_way;
    if (argc > 1)
        body = strcmp(argv[1], "thread") == 0 ? race : overrun;
    /* First, or one of them might take the blocking thread once that is free, and keep it. */
    leave_tasks_asleep();
    /* The default pool's blocking thread ends a little later, and must not be left unjoined. */
    pid_t blocking_thread;
    CHECK_EQ(weir_blocking(note_thread, &blocking_thread), 0);
    hand_over_a_worker();
    weir_pool *pool = NULL;
    weir_group *group = NULL;
    CHECK_EQ(weir_pool_create(&pool, &(weir_pool_options){.workers = 3}), 0);
    CHECK_EQ(weir_group_create(&group, &(weir_group_options){.pool = pool}), 0);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_EQ(weir_group_spawn(group, body, NULL), 0);
        CHECK_EQ(weir_run(pool, hand_over_every_way, NULL), 0);
    }
    CHECK_EQ(weir_group_destroy(group), 0);
    hold_until_others_sleep();
    CHECK_EQ(weir_pool_destroy(pool), 0);
    /* Exits at the worst moment, before the monitor's next look. */
    while (argc == 1 && tgkill(getpid(), blocking_thread, 0) == 0)
        hold_for(WEIR_US(100));
    return 0;
}
