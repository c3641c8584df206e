/* exit.c: keeps a task that calls exit() from waiting for work that may be waiting for it. */
#include "platform/exiting.h"
#include "task/group.h"
#include "task/handle.h"

static bool group_has_members(weir_group *group)
{
    lock_acquire(&group->wait_group.lock);
    bool is_empty = wait_group_is_empty(&group->wait_group);
    lock_release(&group->wait_group.lock);
    return !is_empty;
}

bool weir_exit_leaves_work_(weir_group *group, weir_task *task)
{
    const struct context *context = context_read();
    if (!context->activity || !context->activity->work)
        return false;
    /* These tests spare nearly every destructor the walk of its stack. */
    if (group && (group->scope->parent == context->scope ||
                  group->generation != process_generation || !group_has_members(group)))
        return false;
    if (task &&
        (task->scope->parent == context->scope || handle_check(task) || handle_has_ended(task)))
        return false;
    return is_inside_exit();
}
