/* node.c: holds a task until its predecessors have ended, and then passes it on. */
#include "pending/node.h"

#include "pending/limiter.h"
#include "workers/carry.h"

#include <stdalign.h>
#include <string.h>

/* More predecessors of each kind than a task can have. */
#define SUBMITTERS_HANDLES ((uint64_t)NODE_ONE_USER / 2)
#define SUBMITTERS_USERS ((uint64_t)NODE_ONE_USER << 34)

_Static_assert(WEIR_MAX_DEPENDENCIES < SUBMITTERS_HANDLES / NODE_ONE_HANDLE, "the count fits");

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

/* ---- The lists of outside waits. The group's has its own lock, as it may outlive the pool. ----
 */

static void outside_wait_leave_pool(struct outside_wait *wait)
{
    weir_pool *pool = task_pool(wait->node->task);
    lock_acquire(&pool->outside_waits_lock);
    list_remove(&pool->outside_waits, &wait->in_pool);
    lock_release(&pool->outside_waits_lock);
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
    lock_acquire(&pool->outside_waits_lock);
    list_append(&pool->outside_waits, &wait->in_pool);
    lock_release(&pool->outside_waits_lock);
    if (!group)
        return true;
    group_expect_evictions(group);
    lock_acquire(&group->outside_waits_lock);
    bool is_listed = !scope_verdict(task->scope);
    if (is_listed)
        list_append(&group->outside_waits, &wait->in_group);
    lock_release(&group->outside_waits_lock);
    if (!is_listed)
        outside_wait_leave_pool(wait);
    return is_listed;
}

static void node_end_outside_wait(struct task_node *node)
{
    if (LIKELY(!node->outside_wait))
        return;
    weir_group *group = task_group(node->task);
    if (group) {
        lock_acquire(&group->outside_waits_lock);
        list_remove(&group->outside_waits, &node->outside_wait->in_group);
        lock_release(&group->outside_waits_lock);
    }
    outside_wait_leave_pool(node->outside_wait);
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

/* For an evicted node whose state has just fallen by `amount`. If it can now finish, it joins the
 * caller's list, so that a long chain needs no recursion. */
static COLD void node_count_down_evicted(struct task_node *node, uint64_t state, uint64_t amount,
                                         struct task_node **overdue)
{
    if ((state & NODE_HAS_ENDED) && amount >= NODE_ONE_USER && state - amount < NODE_ONE_USER) {
        node->next_overdue = *overdue;
        *overdue = node;
    }
    if (state - amount < NODE_ONE_HANDLE)
        node_release(node);
}

/* Returns the task if the caller must now make it ready. */
static ALWAYS_INLINE weir_task *node_count_down(struct task_node *node, uint64_t amount,
                                                bool has_failed, struct task_node **overdue)
{
    if (UNLIKELY(has_failed))
        (void)atomic_or(&node->state, NODE_IS_DOOMED, RELAXED);
    PREFETCH(node->task);
    PREFETCH((const char *)node->task + CACHE_LINE);
    /* Release and acquire: pairs with itself, so the task sees what all its predecessors did. */
    uint64_t state = atomic_sub(&node->state, amount, ACQ_REL);
    if (UNLIKELY(state & NODE_IS_DUE) && amount == NODE_ONE_USER && state < 2 * amount) {
        node_evict(node);
        node_release(node);
    }
    if (UNLIKELY(state & NODE_IS_EVICTED)) {
        node_count_down_evicted(node, state, amount, overdue);
        return NULL;
    }
    if (state - amount >= NODE_ONE_HANDLE)
        return NULL;
    node_end_outside_wait(node);
    if (UNLIKELY(state & NODE_IS_DOOMED))
        node->task->is_doomed = true;
    return node->task;
}

/* A worker takes the newest task of its deque first, and a limiter the oldest. The edges come
 * newest first, so those for a limiter are turned round, and both start in the order of submits. */
static void edges_count_down(struct edge *edges, uint64_t unit, bool has_failed,
                             struct task_node **overdue)
{
    struct pool_thread *self = current_pool_thread();
    struct link *for_limiters = NULL;
    for (struct edge *next; edges; edges = next) {
        next = edges->next;
        weir_task *task = node_count_down(edges->node, unit, has_failed, overdue);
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

void edges_satisfy(struct edge *edges, bool has_failed)
{
    struct task_node *none = NULL;
    edges_count_down(edges, NODE_ONE_HANDLE, has_failed, &none);
}

void node_finish(struct task_node *node, bool has_failed)
{
    /* Release and acquire: pairs with node_count_down(), which may finish it instead. */
    if (UNLIKELY(has_failed) && (atomic_get(&node->state, RELAXED) & NODE_IS_EVICTED) &&
        atomic_or(&node->state, NODE_HAS_ENDED, ACQ_REL) >= NODE_ONE_USER)
        return;
    for (struct task_node *overdue = NULL; node; has_failed = true) {
        /* Release: pairs with node_outcome(). Acquire: pairs with linking_follow_node(). */
        struct edge *edges = atomic_swap(&node->successors,
                                         has_failed ? &mark_of_failure : &mark_of_success, ACQ_REL);
        edges_count_down(edges, NODE_ONE_USER, has_failed, &overdue);
        node_release(node);
        if ((node = overdue))
            overdue = node->next_overdue;
    }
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

/* A group's cancellation keeps the order of uses. True if an earlier user has yet to end. */
static bool node_defer_eviction(struct task_node *node)
{
    (void)atomic_add(&node->references, 1, RELAXED);
    uint64_t state = atomic_get(&node->state, RELAXED);
    /* Release: pairs with node_count_down(), which gives up that reference. */
    while (state >= NODE_ONE_USER && !(state & NODE_IS_DUE)) {
        if (atomic_cas(&node->state, &state, state | NODE_IS_DUE, ACQ_REL))
            return true;
    }
    node_release(node);
    return state >= NODE_ONE_USER;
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
    struct list evicted = {0};
    lock_acquire(&group->outside_waits_lock);
    for (struct link *link = group->outside_waits.first, *next; link; link = next) {
        next = link->next;
        struct task_node *node = CONTAINER_OF(link, struct outside_wait, in_group)->node;
        if (!node_defer_eviction(node) && node_try_evict(node)) {
            list_remove(&group->outside_waits, link);
            list_append(&evicted, link);
        }
    }
    lock_release(&group->outside_waits_lock);
    for (struct link *link; (link = list_take(&evicted));) {
        struct outside_wait *wait = CONTAINER_OF(link, struct outside_wait, in_group);
        outside_wait_leave_pool(wait);
        task_enqueue_held(wait->node->task, WEIR_HIGH);
    }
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
    atomic_set(&node->state, SUBMITTERS_USERS + SUBMITTERS_HANDLES + flags, RELAXED);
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
            linking->predecessors += NODE_ONE_USER;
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
        linking->predecessors += NODE_ONE_HANDLE;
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
    struct task_node *none = NULL;
    uint64_t surplus = SUBMITTERS_USERS + SUBMITTERS_HANDLES - linking->predecessors;
    if (UNLIKELY(node->outside_wait)) {
        /* It may be evicted from now on, and must not be left for the submitter to finish. */
        (void)node_count_down(node, surplus - NODE_ONE_HANDLE, false, &none);
        surplus = NODE_ONE_HANDLE;
        if (!outside_wait_begin(node->outside_wait)) {
            node->outside_wait = NULL;
            if (!node_defer_eviction(node))
                node_evict(node);
        }
    }
    weir_task *task = node_count_down(node, surplus, linking->is_doomed, &none);
    if (task)
        task_make_ready(task);
}
