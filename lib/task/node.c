/* node.c: holds a task until its predecessors have ended, and then passes it on. */
#include "task/node.h"

#include "task/limiter.h"
#include "workers/carry.h"

#include <stdalign.h>
#include <string.h>

/* More predecessors than a task can have. */
#define SUBMITTER_SHARE (UINT64_C(1) << 48)

/* What `successors` points at once the task has ended. */
static struct edge mark_of_success, mark_of_failure;

static enum node_outcome outcome_of_successors(const struct edge *successors)
{
    return successors == &mark_of_success   ? NODE_SUCCEEDED
           : successors == &mark_of_failure ? NODE_FAILED
                                            : NODE_UNFINISHED;
}

enum node_outcome node_outcome(struct task_node *node)
{
    /* Acquire: pairs with node_finish(), so that whatever follows sees what the task did. */
    return outcome_of_successors(atomic_get(&node->successors, ACQUIRE));
}

void node_release(struct task_node *node)
{
    /* Release and acquire: the last holder sees all that the others did. */
    if (atomic_get(&node->references, ACQUIRE) == 1 ||
        atomic_sub(&node->references, 1, ACQ_REL) == 1)
        block_free_in_class(node, node->size_class);
}

static weir_pool *task_pool(const weir_task *task)
{
    return task->has_handle ? task->pool : task_group(task)->options.pool;
}

/* ---- The lists of outside waits, both under the pool's lock for them ---- */

static void outside_wait_unlist(struct outside_wait *wait, weir_pool *pool, weir_group *group)
{
    list_remove(&pool->outside_waits, &wait->in_pool);
    if (group)
        list_remove(&group->outside_waits, &wait->in_group);
}

static void group_expect_evictions(weir_group *group)
{
    if (atomic_get(&group->has_had_outside_waits, SEQ_CST))
        return;
    struct waiter *claimed = NULL;
    lock_acquire(&group->wait_group.lock);
    atomic_set(&group->has_had_outside_waits, true, SEQ_CST);
    /* Those that already wait for the group are not watching for its cancellation. */
    waiters_claim_all(&group->wait_group.waiters, -EAGAIN, &claimed);
    lock_release(&group->wait_group.lock);
    waiters_resume(claimed);
}

/* False, with nothing done, if the task is cancelled: whoever evicts may have looked already. */
static bool outside_wait_begin(struct outside_wait *wait)
{
    weir_task *task = wait->node->task;
    weir_pool *pool = task_pool(task);
    weir_group *group = task_group(task);
    if (group)
        group_expect_evictions(group);
    lock_acquire(&pool->outside_waits_lock);
    bool is_listed = !scope_verdict(task->scope);
    if (is_listed)
        list_append(&pool->outside_waits, &wait->in_pool);
    if (is_listed && group)
        list_append(&group->outside_waits, &wait->in_group);
    lock_release(&pool->outside_waits_lock);
    return is_listed;
}

static void node_end_outside_wait(struct task_node *node)
{
    if (LIKELY(!node->outside_wait))
        return;
    weir_pool *pool = task_pool(node->task);
    lock_acquire(&pool->outside_waits_lock);
    outside_wait_unlist(node->outside_wait, pool, task_group(node->task));
    lock_release(&pool->outside_waits_lock);
}

/* ---- Leaving the held state ---- */

/* Queues a task that has its permit, from a thread that may have nothing to do with its pool. */
static void task_enqueue_held(weir_task *task, weir_priority priority)
{
    weir_pool *pool = task_pool(task);
    bool is_outside = !pool_current_thread(pool);
    /* The permit keeps the pool alive only until the task is queued. */
    if (is_outside)
        pool_call_begin(pool);
    work_enqueue(pool, &task->work, priority);
    if (is_outside)
        pool_call_end(pool);
}

static bool task_goes_to_limiter(const weir_task *task)
{
    const weir_group *group = task_group(task);
    return group && group->has_limiter && !task->is_doomed;
}

static void task_make_ready(weir_task *task)
{
    if (task_goes_to_limiter(task))
        limiter_enter_unreserved(task_group(task), task);
    else
        task_enqueue_held(task, (weir_priority)task->work.priority);
}

/* Returns the task if the caller must now make it ready. */
static ALWAYS_INLINE weir_task *node_count_down(struct task_node *node, uint64_t predecessors,
                                                bool has_failed)
{
    if (UNLIKELY(has_failed))
        (void)atomic_or(&node->state, NODE_IS_DOOMED, RELAXED);
    PREFETCH(node->task);
    PREFETCH((const char *)node->task + CACHE_LINE);
    /* Release and acquire: pairs with itself, so the task sees what all its predecessors did. */
    uint64_t state = atomic_sub(&node->state, predecessors * NODE_ONE_PREDECESSOR, ACQ_REL);
    if (state / NODE_ONE_PREDECESSOR > predecessors)
        return NULL;
    if (UNLIKELY(state & NODE_IS_EVICTED)) {
        node_release(node);
        return NULL;
    }
    node_end_outside_wait(node);
    if (UNLIKELY(state & NODE_IS_DOOMED))
        node->task->is_doomed = true;
    return node->task;
}

/* A worker takes the newest task of its deque first, and a limiter the oldest. The edges come
 * newest first, so those for a limiter are turned round, and both start in the order of submits. */
void edges_satisfy(struct edge *edges, bool has_failed)
{
    struct pool_thread *self = current_pool_thread();
    struct link *for_limiters = NULL;
    for (struct edge *next; edges; edges = next) {
        next = edges->next;
        weir_task *task = node_count_down(edges->node, 1, has_failed);
        if (task && task_goes_to_limiter(task)) {
            task->work.link.next = for_limiters;
            for_limiters = &task->work.link;
        } else if (task && task->work.priority == WEIR_NORMAL &&
                   task_pool(task) == pool_of_thread(self)) {
            scheduler_enqueue_successor(self, &task->work);
        } else if (task) {
            task_make_ready(task);
        }
    }
    for (struct link *next; for_limiters; for_limiters = next) {
        next = for_limiters->next;
        task_make_ready(CONTAINER_OF(for_limiters, weir_task, work.link));
    }
}

void node_finish(struct task_node *node, bool has_failed)
{
    /* Release: pairs with node_outcome(). Acquire: pairs with linking_follow_node(). */
    edges_satisfy(
        atomic_swap(&node->successors, has_failed ? &mark_of_failure : &mark_of_success, ACQ_REL),
        has_failed);
    node_release(node);
}

/* The caller must know that the task has not ended. True if it must now queue the task. */
static bool node_try_evict(struct task_node *node)
{
    /* The edges to it stay where they are, so it must outlast its predecessors. */
    (void)atomic_add(&node->references, 1, RELAXED);
    uint64_t state = atomic_get(&node->state, RELAXED);
    /* Release: pairs with node_count_down(), which may then give up that reference. */
    while (node_state_is_held(state)) {
        if (atomic_cas(&node->state, &state, state | NODE_IS_EVICTED, ACQ_REL))
            return true;
    }
    node_release(node);
    return false;
}

void node_evict(struct task_node *node)
{
    if (!node_try_evict(node))
        return;
    node_end_outside_wait(node);
    task_enqueue_held(node->task, WEIR_HIGH);
}

void group_evict_outside_waits(weir_group *group)
{
    weir_pool *pool = group->options.pool;
    struct list evicted = {0};
    lock_acquire(&pool->outside_waits_lock);
    for (struct link *link = group->outside_waits.first, *next; link; link = next) {
        struct outside_wait *wait = CONTAINER_OF(link, struct outside_wait, in_group);
        next = link->next;
        if (node_try_evict(wait->node)) {
            outside_wait_unlist(wait, pool, group);
            list_append(&evicted, &wait->node->task->work.link);
        }
    }
    lock_release(&pool->outside_waits_lock);
    for (struct link *link; (link = list_take(&evicted));)
        task_enqueue_held(CONTAINER_OF(link, weir_task, work.link), WEIR_HIGH);
}

/* ---- Entering it ---- */

bool linking_begin(struct linking *linking, weir_task *task, const weir_task_spec *spec,
                   weir_pool *pool)
{
    bool crosses_pools = false, crosses_groups = false;
    for (int index = 0; index < spec->after_count; index++) {
        crosses_pools |= spec->after[index]->pool != pool;
        crosses_groups |= spec->group && task_group(spec->after[index]) != spec->group;
    }
    /* A read needs a second edge, for the next writer. */
    size_t edges = (size_t)spec->after_count;
    for (int index = 0; index < spec->use_count; index++)
        edges += spec->uses[index].writes ? 1 : 2;
    bool waits_outside = crosses_pools || crosses_groups;
    size_t size = sizeof(struct task_node) + edges * sizeof(struct edge) +
                  (waits_outside ? sizeof(struct outside_wait) : 0);
    size_t arg_offset = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    bool holds_arg = spec->arg_size && node_holds_arg(spec->arg_size);
    size = holds_arg ? arg_offset + spec->arg_size : size;
    struct task_node *node = block_allocate_sized(size);
    if (!node)
        return false;

    uint64_t flags = crosses_pools ? NODE_CROSSES_POOLS : 0;
    atomic_set(&node->state, SUBMITTER_SHARE * NODE_ONE_PREDECESSOR + flags, RELAXED);
    atomic_set(&node->successors, NULL, RELAXED);
    atomic_set(&node->references, 1, RELAXED);
    node->task = task;
    node->table_entries = node->early_successor_count = 0;
    for (int index = 0; index < EARLY_SUCCESSORS; index++)
        atomic_set(&node->early_successors[index], NULL, RELAXED);
    if (holds_arg)
        task->arg = memcpy((char *)node + arg_offset, spec->arg, spec->arg_size);
    node->size_class = (uint8_t)block_class_for(size);
    node->outside_wait = waits_outside ? (void *)&node->edges[edges] : NULL;
    if (waits_outside)
        node->outside_wait->node = node;
    task->node = node;
    *linking = (struct linking){.node = node, .spare_edges = node->edges};
    return true;
}

bool linking_follow_node(struct linking *linking, struct task_node *predecessor, struct edge *edge)
{
    /* Acquire, here and on a failed swap: pairs with node_finish(). */
    struct edge *first = atomic_get(&predecessor->successors, ACQUIRE);
    enum node_outcome outcome;
    while ((outcome = outcome_of_successors(first)) == NODE_UNFINISHED) {
        *edge = (struct edge){first, linking->node};
        /* Release: pairs with node_finish(), and with a census. */
        if (atomic_cas(&predecessor->successors, &first, edge, ACQ_REL)) {
            if (predecessor->early_successor_count < EARLY_SUCCESSORS)
                atomic_set(&predecessor->early_successors[predecessor->early_successor_count],
                           linking->node, RELAXED);
            predecessor->early_successor_count +=
                predecessor->early_successor_count < EARLY_SUCCESSORS;
            linking->predecessors++;
            return true;
        }
    }
    linking->is_doomed |= outcome == NODE_FAILED;
    return false;
}

void linking_follow_handle(struct linking *linking, weir_task *predecessor)
{
    lock_acquire(&predecessor->lock);
    if (predecessor->has_ended) {
        linking->is_doomed |= predecessor->status != 0;
    } else {
        struct edge *edge = linking->spare_edges++;
        *edge = (struct edge){predecessor->successors, linking->node};
        predecessor->successors = edge;
        linking->predecessors++;
    }
    lock_release(&predecessor->lock);
}

bool linking_try_skip_hold(struct linking *linking)
{
    if (linking->predecessors > 0 || linking->is_doomed)
        return false;
    /* No edge leads to it, and it is in no list, so nobody else can be changing this. */
    atomic_set(&linking->node->state, 0, RELAXED);
    return true;
}

void linking_end(struct linking *linking)
{
    struct task_node *node = linking->node;
    if (linking_try_skip_hold(linking)) {
        task_make_ready(node->task);
        return;
    }
    if (UNLIKELY(node->outside_wait) && !outside_wait_begin(node->outside_wait)) {
        node->outside_wait = NULL;
        node_evict(node);
    }
    weir_task *task =
        node_count_down(node, SUBMITTER_SHARE - linking->predecessors, linking->is_doomed);
    if (task)
        task_make_ready(task);
}
