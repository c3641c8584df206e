/* plugin.c: a plugin with thread-locals of its own, which uses weir in its constructor and leaves a
 * task running. It is linked to weir in each way, and plugin_host.c loads it. */
#include "fixtures.h"

void plugin_main(counter *ticks);
void host_meet_constructor(void);

static _Thread_local volatile char scratch[64 << 10];

static int scribble(int64_t index, void *unused)
{
    scratch[index] = 1;
    return fork_a_tree(unused);
}

__attribute__((constructor)) static void make_tables(void)
{
    host_meet_constructor();
    CHECK_EQ(weir_for(0, 8, scribble, NULL, NULL), 0);
    destroy_pool(make_pool_with((weir_pool_options){.pinning = WEIR_PIN_CORES}));
}

static int tick_for_ever(void *ticks)
{
    while (weir_sleep(WEIR_US(100)) == 0)
        count_up(ticks);
    return FAILURE;
}

void plugin_main(counter *ticks)
{
    (void)spawn(NULL, tick_for_ever, ticks);
}
