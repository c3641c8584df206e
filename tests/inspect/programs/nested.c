/* nested.c: computes in `innermost`, in a task that has been suspended, and then in a stolen fork,
 * for backtrace.sh to unwind. */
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

int main(void)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .name = "nested"});
    CHECK_EQ(run_as_task(pool, resumed_task, NULL), 0);
    destroy_pool(pool);
    return 0;
}
