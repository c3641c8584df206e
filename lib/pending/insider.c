/* insider.c: holds insiders back in at most half of a group's places. */
#include "pending/insider.h"

#include "pending/limiter.h"

/* The other members may need it, and could then make no progress. */
static bool caller_holds_lock(void)
{
    struct executor *executor = current_executor();
    return executor && holdings_have_any(&executor_job(executor)->holdings);
}

bool insider_begin_hold(weir_group *group, struct ancestor *member)
{
    struct limiter *limiter = &group->limiter;
    if (FAULT_POINT(holds_lock, caller_holds_lock()))
        return false;
    lock_acquire(&limiter->lock);
    bool is_held = member->held_spawners > 0
                       ? limiter->held_places <= limiter->limit / 2
                       : FAULT_POINT(may_hold, limiter->held_places < limiter->limit / 2);
    if (is_held && member->held_spawners++ == 0)
        limiter->held_places++;
    lock_release(&limiter->lock);
    return is_held;
}

void insider_end_hold(weir_group *group, struct ancestor *member)
{
    lock_acquire(&group->limiter.lock);
    if (--member->held_spawners == 0)
        group->limiter.held_places--;
    lock_release(&group->limiter.lock);
}
