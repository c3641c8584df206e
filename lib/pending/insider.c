/* insider.c: holds insiders back in at most half of a group's places, while the group moves. */
#include "pending/insider.h"

#include "pending/limiter.h"

/* The other members may need it, and could then make no progress. */
static bool caller_holds_lock(void)
{
    struct executor *executor = current_executor();
    return executor && holdings_have_any(&executor->fibers.current->holdings);
}

static size_t insiders_queue_length(const struct limiter *limiter)
{
    return limiter->queued + limiter->insiders.held_members;
}

bool insider_begin_hold(weir_group *group, struct ancestor *member)
{
    struct limiter *limiter = &group->limiter;
    struct insiders *insiders = &limiter->insiders;
    if (caller_holds_lock())
        return false;
    lock_acquire(&limiter->lock);
    bool is_held = insiders_queue_length(limiter) >= insiders->ceiling &&
                   (member->held_spawners > 0 || insiders->held_places < limiter->limit / 2);
    if (is_held && member->held_spawners++ == 0)
        insiders->held_places++;
    lock_release(&limiter->lock);
    return is_held;
}

void insider_end_hold(weir_group *group, struct ancestor *member)
{
    lock_acquire(&group->limiter.lock);
    if (--member->held_spawners == 0)
        group->limiter.insiders.held_places--;
    lock_release(&group->limiter.lock);
}

void insider_note_held_member(weir_group *group)
{
    lock_acquire(&group->limiter.lock);
    group->limiter.insiders.held_members++;
    lock_release(&group->limiter.lock);
}

/* While anything in the pool can still wake, the members may be slow, or may be polling for what
 * the insider has yet to do. Growth with the square of the time is safe in both cases. */
static size_t insiders_allowance(const weir_pool *pool, struct stall stall, weir_time idle)
{
    size_t seconds = (size_t)MINIMUM(idle / WEIR_SECONDS(1), INT16_MAX);
    size_t quick =
        stall.degree == STALL_CERTAIN ? stall_allowance(pool, MINIMUM(stall.duration, idle)) : 0;
    return MAXIMUM(quick, seconds * seconds);
}

bool insider_must_enter(weir_group *group)
{
    struct limiter *limiter = &group->limiter;
    struct insiders *insiders = &limiter->insiders;
    struct stall stall = pool_stall(group->options.pool);
    weir_time now = clock_now();
    limiter_lock_whole(limiter);
    /* The next member is sure to start if it waits only for the rate. */
    if (!insiders->is_idle || limiter->pacer.first) {
        insiders->is_idle = true;
        insiders->idle_since = now;
        insiders->queued_when_idle = insiders_queue_length(limiter);
    }
    size_t allowance = insiders_allowance(group->options.pool, stall, now - insiders->idle_since);
    /* Counted from the backlog, so that what one stall lets in does not add to the next. */
    size_t base = MINIMUM(insiders->queued_when_idle, limiter->backlog);
    if (allowance > 0)
        insiders->ceiling = MAXIMUM(base + allowance, insiders->queued_when_idle + 1);
    bool must_enter = insiders_queue_length(limiter) < insiders->ceiling;
    limiter_unlock(group);
    return must_enter;
}
