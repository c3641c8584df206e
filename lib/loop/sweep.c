/* sweep.c: see sweep.h. */
#include "loop/sweep.h"

#include "loop/loop.h"
#include "loop/loop_history.h"

int sweep_run(const struct sweep *sweep)
{
    struct loop loop;
    loop.body = (struct loop_body){.sweep = sweep->body, .kind = sweep->kind};
    return loop_run(&loop, 0, (int64_t)sweep->count, sweep->arg,
                    &(weir_for_options){.limit = WEIR_UNBOUNDED, .name = sweep->name});
}

bool sweep_is_brief(const struct sweep *sweep)
{
    float time = loop_recall_cost(sweep->kind, sweep->count) * (float)sweep->count;
    return time > 0 && time < 2 * LEAST_SHARE_TIME;
}
