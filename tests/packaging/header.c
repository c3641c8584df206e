/* header.c: uses the header's macros and inline functions, in code that is both C and C++. */
#include <weir.h>

static int mark(void *arg)
{
    *(bool *)arg = true;
    return 0;
}

static int end_loop(int64_t index, void *arg)
{
    (void)arg;
    return index == 0 ? WEIR_BREAK : WEIR_STOP;
}

int main(void)
{
    bool marked = false;
    weir_job job;

    weir_fork(&job, mark, &marked);
    if (weir_reclaim(&job))
        mark(&marked);

    bool units_agree = WEIR_SECONDS(1) == WEIR_MS(1000) && WEIR_MS(1) == WEIR_US(1000);
    return marked && units_agree && weir_for(0, 1, end_loop, NULL, NULL) == 0 ? 0 : 1;
}
