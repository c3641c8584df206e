/* lineage.c: chains of ancestors. A chain is shared and never changes, so a shorter one is a copy.
 */
#include "pending/lineage.h"

#include "pending/group_state.h"
#include "wait/scope.h"

_Static_assert(sizeof(struct ancestor) <= BLOCK_SIZE, "an ancestor is one block");

static struct ancestor *ancestor_retain(struct ancestor *ancestor)
{
    if (ancestor)
        (void)atomic_add(&ancestor->references, 1, RELAXED);
    return ancestor;
}

static void ancestor_release(struct ancestor *ancestor)
{
    /* Release and acquire: the last holder sees all that the others did. */
    while (ancestor && atomic_sub(&ancestor->references, 1, ACQ_REL) == 1) {
        struct ancestor *outer = ancestor->outer;
        scope_release(ancestor->group_scope);
        block_free(ancestor);
        ancestor = outer;
    }
}

/* The caller must keep the scope alive meanwhile. NULL if memory is short. */
static struct ancestor *ancestor_create(struct scope *group_scope, uint64_t deepest, bool has_ended)
{
    struct ancestor *ancestor = block_allocate();
    if (!ancestor)
        return NULL;
    *ancestor =
        (struct ancestor){.group_scope = group_scope, .deepest = deepest, .chain_length = 1};
    atomic_set(&ancestor->references, 1, RELAXED);
    atomic_set(&ancestor->has_ended, has_ended, RELAXED);
    (void)scope_try_retain(group_scope);
    return ancestor;
}

/* The search ends where no group is nested as deeply as `depth`, so a new group costs none. */
static struct ancestor *chain_find(struct ancestor *chain, const struct scope *group_scope,
                                   uint64_t depth)
{
    for (; chain && chain->deepest >= depth; chain = chain->outer) {
        if (chain->group_scope == group_scope)
            return chain;
    }
    return NULL;
}

static uint64_t chain_deepest(const struct ancestor *chain, const weir_group *group)
{
    return MAXIMUM(chain ? chain->deepest : 0, group ? group->depth : 0);
}

/* Gives `head` a copy of the chain, less the groups that are gone or that it already names. */
static bool chain_copy_pruned(struct ancestor *head, struct ancestor *chain)
{
    for (struct ancestor *tail = head; chain; chain = chain->outer) {
        bool has_ended = atomic_get(&chain->has_ended, RELAXED);
        if (has_ended && (atomic_get(&chain->group_scope->is_retired, RELAXED) ||
                          chain_find(head, chain->group_scope, 0)))
            continue;
        tail = tail->outer = ancestor_create(chain->group_scope, chain->deepest, has_ended);
        if (!tail)
            return false;
        head->chain_length++;
    }
    head->prune_length = 2 * (head->chain_length + 1);
    return true;
}

/* A relay of members through groups would make the chain grow for ever. So it is pruned each time
 * that its length has doubled. */
static struct ancestor *chain_extend(struct ancestor *chain, const weir_group *group)
{
    struct ancestor *head = ancestor_create(group->scope, chain_deepest(chain, group), false);
    if (!head)
        return NULL;
    if (chain && chain->chain_length < chain->prune_length) {
        head->outer = ancestor_retain(chain);
        head->chain_length += chain->chain_length;
        head->prune_length = chain->prune_length;
    } else if (!chain_copy_pruned(head, chain)) {
        ancestor_release(head);
        return NULL;
    }
    return head;
}

/* The record of the limited member whose activity this is, made on first use. */
static struct ancestor *activity_as_ancestor(struct activity *activity)
{
    /* Acquire: pairs with the swap below, in a fork of the same task on another thread. */
    struct ancestor *earlier = atomic_get(&activity->as_ancestor, ACQUIRE);
    if (earlier)
        return earlier;
    const weir_task *member = task_of_work(activity->work);
    struct ancestor *fresh = chain_extend(member->ancestors, task_group(member));
    if (!fresh || atomic_cas(&activity->as_ancestor, &earlier, fresh, ACQ_REL))
        return fresh;
    ancestor_release(fresh);
    return earlier;
}

void lineage_begin_group(weir_group *group, const struct context *maker)
{
    group->lineage = LINEAGE_OF_LIMITED_MEMBER;
    if (maker->lineage & LINEAGE_OF_LIMITED_MEMBER) {
        const weir_task *task = task_of_work(maker->activity->work);
        group->depth = chain_deepest(task->ancestors, task_group(task)) + 1;
    }
}

int lineage_inherit(weir_task *task, const struct context *spawner)
{
    const weir_task *parent = task_of_work(spawner->activity->work);
    const weir_group *group = task_group(parent);
    struct ancestor *chain = parent->ancestors;
    /* A sibling is work of the group in its own right. */
    if (group && group->lineage && group != task_group(task) &&
        !(chain = activity_as_ancestor(spawner->activity)))
        return -ENOMEM;
    task->ancestors = ancestor_retain(chain);
    return 0;
}

int lineage_find(const struct context *context, const weir_group *group, struct ancestor **found)
{
    const weir_task *task = task_of_work(context->activity->work);
    bool is_member = task_group(task) == group;
    *found = is_member ? activity_as_ancestor(context->activity)
                       : chain_find(task->ancestors, group->scope, group->depth);
    return is_member && !*found ? -ENOMEM : 0;
}

void lineage_end(weir_task *task, struct activity *activity)
{
    /* Relaxed: the task's forks have all been joined. */
    struct ancestor *own = activity ? atomic_get(&activity->as_ancestor, RELAXED) : NULL;
    if (own)
        atomic_set(&own->has_ended, true, RELAXED);
    ancestor_release(own);
    FAULT_POINT(drop_ancestors, ancestor_release(task->ancestors));
}
