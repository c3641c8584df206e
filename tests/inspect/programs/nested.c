/* nested.c: computes in `innermost`, in a task that has been suspended, and then in a stolen fork,
 * for backtrace.sh to unwind. Both are on stacks that weir has made. */
#include "fixtures.h"

#define OWN_FRAME __attribute__((noinline))

static weir_time thread_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return WEIR_SECONDS(time.tv_sec) + time.tv_nsec;
}

static OWN_FRAME void innermost(void)
{
    for (weir_time end = thread_time() + WEIR_MS(30); thread_time() < end;) {
        for (volatile int i = 0; i < 100000; i++) {
        }
    }
}

static OWN_FRAME int stolen_half(void *started)
{
    open_latch(started);
    innermost();
    return 0;
}

static int kept_half(void *started)
{
    hold_until_open(started);
    return 0;
}

static OWN_FRAME int resumed_task(void *unused)
{
    (void)unused;
    latch started = 0;
    CHECK_EQ(weir_sleep(WEIR_MS(1)), 0);
    innermost();
    CHECK_EQ(weir_both(kept_half, &started, stolen_half, &started), 0);
    return 0;
}

/* One on each thread keeps that thread's own stack, so that later jobs run on fibers. */
static int keep_a_threads_stack(void *started)
{
    count_up(started);
    compute_until_count(started, 2);
    return weir_sleep(AN_HOUR);
}

int main(void)
{
    counter started = 0;
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = 2, .spare_threads = WEIR_NONE, .name = "nested"});
    weir_group *keepers = make_group((weir_group_options){.pool = pool});
    spawn_members(keepers, 2, keep_a_threads_stack, &started);
    hold_until_suspended(pool, 2);
    weir_task *task = spawn(pool, resumed_task, NULL);
    while (weir_task_wait(task, 0) != 0)
        hold_briefly();
    CHECK_EQ(weir_join(task), 0);
    weir_group_cancel(keepers);
    CHECK_EQ(weir_group_destroy(keepers), -ECANCELED);
    destroy_pool(pool);
    return 0;
}
