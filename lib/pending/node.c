/* node.c: holds a task until its predecessors have ended, and then passes it on. */
#include "pending/node.h"

#include "pending/limiter.h"
#include "pool/triage_due.h"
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

static void node_set_listed(struct task_node *node, bool is_listed)
{
    if (LIKELY(!node->outside_wait))
        return;
    weir_pool *pool = task_pool(node->task);
    lock_acquire(&pool->outside_waits_lock);
    (is_listed ? list_append : list_remove)(&pool->outside_waits, &node->outside_wait->link);
    lock_release(&pool->outside_waits_lock);
}

/* ---- Leaving the held state ---- */

/* Queues a task that has its permit, from a thread that may have nothing to do with its pool. */
static void task_enqueue_held(weir_task *task)
{
    weir_pool *pool = task_pool(task);
    bool is_outside = !pool_current_thread(pool);
    /* The permit keeps the pool alive only until the task is queued. */
    if (is_outside)
        pool_call_begin(pool);
    (UNLIKELY(scope_verdict(task->scope)) ? work_discard : work_enqueue)(pool, &task->work);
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
        task_enqueue_held(task);
}

/* Returns the task if the caller must now make it ready. */
static ALWAYS_INLINE weir_task *node_count_down(struct task_node *node, uint64_t amount,
                                                bool has_failed)
{
    if (UNLIKELY(has_failed))
        (void)atomic_or(&node->state, NODE_IS_DOOMED, RELAXED);
    PREFETCH(node->task);
    PREFETCH((const char *)node->task + CACHE_LINE);
    /* Release and acquire: pairs with itself, so the task sees what all its predecessors did. */
    uint64_t state = atomic_sub(&node->state, amount, FAULT_POINT(node_count, ACQ_REL));
    if (UNLIKELY(state & NODE_IS_DUE) && state >= NODE_ONE_USER && state - amount < NODE_ONE_USER) {
        node_evict(node);
        node_release(node);
    }
    if (UNLIKELY(FAULT_POINT(evicted, state & NODE_IS_EVICTED))) {
        if (state - amount < NODE_ONE_HANDLE)
            node_release(node);
        return NULL;
    }
    if (state - amount >= NODE_ONE_HANDLE)
        return NULL;
    node_set_listed(node, false);
    if (UNLIKELY(state & NODE_IS_DOOMED))
        node->task->is_doomed = FAULT_POINT(doom, true);
    return node->task;
}

/* The edges come newest first, and a worker takes the newest task of its deque first, so they start
 * in the order of their submits. A limiter starts whichever is first once it has a place, so those
 * for one are turned round. */
static void edges_count_down(struct edge *edges, uint64_t unit, bool has_failed)
{
    struct pool_thread *self = current_pool_thread();
    struct link *for_limiters = NULL;
    for (struct edge *next; edges; edges = next) {
        next = edges->next;
        weir_task *task = node_count_down(edges->node, unit, has_failed);
        if (task && task_goes_to_limiter(task)) {
            task->work.link.next = for_limiters;
            for_limiters = &task->work.link;
        } else if (task && work_priority(&task->work) == WEIR_NORMAL &&
                   task_pool(task) == pool_of_thread(self) && !scope_verdict(task->scope)) {
            scheduler_enqueue_successor(self, &task->work);
        } else if (task) {
            task_make_ready(task);
        }
    }
    for (struct link *next; for_limiters; for_limiters = next) {
        next = for_limiters->next;
        task_make_ready(task_of_link(for_limiters));
    }
}

void edges_satisfy(struct edge *edges, bool has_failed)
{
    edges_count_down(edges, NODE_ONE_HANDLE, has_failed);
}

void node_finish(struct task_node *node, bool has_failed)
{
    /* Release: pairs with node_outcome(). Acquire: pairs with linking_follow_node(). */
    struct edge *edges =
        atomic_swap(&node->successors, has_failed ? &mark_of_failure : &mark_of_success,
                    FAULT_POINT(node_end, ACQ_REL));
    edges_count_down(edges, NODE_ONE_USER, has_failed);
    node_release(node);
}

void node_evict(struct task_node *node)
{
    /* The edges to it stay where they are, so it must outlast its predecessors. */
    (void)atomic_add(&node->references, 1, RELAXED);
    uint64_t state = atomic_get(&node->state, RELAXED);
    for (;;) {
        uint64_t mark = state >= NODE_ONE_USER ? NODE_IS_DUE : NODE_IS_EVICTED;
        if (!node_state_is_held(state) || (state & mark)) {
            node_release(node);
            return;
        }
        /* Release and acquire: pairs with node_count_down(), which gives up that reference. */
        if (atomic_cas(&node->state, &state, state | mark, ACQ_REL))
            break;
    }
    if (state < NODE_ONE_USER) {
        node_set_listed(node, false);
        task_enqueue_held(node->task);
    }
}

/* ---- Entering it ---- */

bool linking_begin(struct linking *linking, weir_task *task, const weir_task_spec *spec,
                   weir_pool *pool)
{
    bool crosses_pools = false, has_rank = spec->group && spec->group->has_limiter;
    for (int index = 0; index < spec->after_count; index++)
        crosses_pools |= spec->after[index]->pool != pool;
    /* A read needs a second edge, for the next writer. */
    size_t edges = (size_t)spec->after_count;
    for (int index = 0; index < spec->use_count; index++)
        edges += spec->uses[index].writes ? 1 : 2;
    size_t rank_size = has_rank ? sizeof(struct node_rank) : 0;
    size_t size = sizeof(struct task_node) + rank_size + edges * sizeof(struct edge) +
                  (crosses_pools ? sizeof(struct outside_wait) : 0);
    size_t arg_offset = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    bool holds_arg = spec->arg_size && node_holds_arg(spec->arg_size);
    size = holds_arg ? arg_offset + spec->arg_size : size;
    struct task_node *node = block_allocate_sized(size);
    if (!node)
        return false;

    uint64_t flags = (crosses_pools ? NODE_CROSSES_POOLS : 0) |
                     (spec->priority == WEIR_HIGH ? NODE_IS_URGENT : 0);
    atomic_set(&node->state, SUBMITTERS_USERS + SUBMITTERS_HANDLES + flags, RELAXED);
    atomic_set(&node->successors, NULL, RELAXED);
    atomic_set(&node->references, 1, RELAXED);
    atomic_set(&node->start_lock.state, LOCK_FREE, RELAXED);
    atomic_set(&node->may_be_promoted, false, RELAXED);
    node->task = task;
    node->table_entries = node->early_successor_count = 0;
    for (int index = 0; index < EARLY_SUCCESSORS; index++)
        atomic_set(&node->early_successors[index], NULL, RELAXED);
    if (holds_arg)
        task->arg = memcpy((char *)node + arg_offset, spec->arg, spec->arg_size);
    node->size_class = (uint8_t)block_class_for(size);
    struct edge *first_edge = (void *)((char *)node->tail + rank_size);
    node->outside_wait = crosses_pools ? (void *)&first_edge[edges] : NULL;
    if (crosses_pools)
        node->outside_wait->node = node;
    if ((node->has_rank = has_rank))
        *node_rank(node) = (struct node_rank){.task = task};
    task->node = node;
    *linking = (struct linking){.node = node, .pool = pool, .unused_edges = first_edge};
    return true;
}

/* A task that another waits for goes before those that none does, so that a chain does not start
 * only after all that was submitted before it. Being a guess, it is done for one task for each
 * worker at a time. The task must be kept from ending, and may be anywhere. */
static void task_promote(weir_task *task, weir_pool *pool)
{
    struct scheduler *scheduler = &pool->scheduler;
    if (work_priority(&task->work) != WEIR_NORMAL || scope_verdict(task->scope) ||
        deque_size(&scheduler->injectors[INJECTOR_JOINED]) >= scheduler->worker_count ||
        !scheduler_claim(scheduler, &task->work))
        return;
    if (task->work.wait_group)
        atomic_set(&task->work.wait_group->has_chains, true, RELAXED);
    scheduler_inject(scheduler, &task->work, INJECTOR_JOINED);
    /* A triage may have missed it between the two queues. */
    if (UNLIKELY(scope_verdict(task->scope)))
        triage_by(pool, 0);
}

static NOINLINE void node_promote(struct task_node *node, weir_pool *pool)
{
    lock_acquire(&node->start_lock);
    if (FAULT_POINT(promotion_rechecks, atomic_get(&node->may_be_promoted, RELAXED)))
        task_promote(node->task, pool);
    lock_release(&node->start_lock);
}

bool linking_follow_node(struct linking *linking, struct task_node *predecessor, struct edge *edge)
{
    /* Acquire, here and on a failed swap: pairs with node_finish(). */
    struct edge *first = atomic_get(&predecessor->successors, ACQUIRE);
    enum node_outcome outcome;
    while ((outcome = outcome_of_successors(first)) == NODE_UNFINISHED) {
        *edge = (struct edge){first, linking->node};
        /* Release: pairs with node_finish(), and with a census. */
        if (atomic_cas(&predecessor->successors, &first, edge, FAULT_POINT(node_link, ACQ_REL))) {
            if (predecessor->early_successor_count < EARLY_SUCCESSORS) {
                int index = predecessor->early_successor_count++;
                /* Release: pairs with node_note_start(). */
                atomic_set(&predecessor->early_successors[index], linking->node, RELEASE);
            }
            linking->predecessors += NODE_ONE_USER;
            if (!first && atomic_get(&predecessor->may_be_promoted, RELAXED))
                node_promote(predecessor, linking->pool);
            return true;
        }
    }
    linking->is_doomed |= outcome == NODE_FAILED;
    return false;
}

void linking_follow_handle(struct linking *linking, weir_task *predecessor)
{
    lock_acquire(&predecessor->lock);
    if (atomic_get(&predecessor->has_ended, RELAXED)) {
        linking->is_doomed |= predecessor->status != 0;
    } else {
        struct edge *edge = linking->unused_edges++;
        *edge = (struct edge){predecessor->successors, linking->node};
        predecessor->successors = edge;
        if (!edge->next && predecessor->pool == linking->pool)
            task_promote(predecessor, linking->pool);
        linking->predecessors += NODE_ONE_HANDLE;
        if (node_is_urgent(linking->node))
            scheduler_note_urgent_need(&predecessor->pool->scheduler);
    }
    lock_release(&predecessor->lock);
}

bool linking_try_skip_hold(struct linking *linking)
{
    if (linking->predecessors > 0 || linking->is_doomed)
        return false;
    /* No edge leads to it, and it is in no list, so nobody else can be changing this. */
    atomic_set(&linking->node->state, atomic_get(&linking->node->state, RELAXED) & NODE_IS_URGENT,
               RELAXED);
    return true;
}

void linking_end(struct linking *linking)
{
    struct task_node *node = linking->node;
    if (linking_try_skip_hold(linking)) {
        /* One that was held is queued last, by its last predecessor's thread, and so runs first. */
        atomic_set(&node->may_be_promoted, true, RELAXED);
        task_make_ready(node->task);
        return;
    }
    if (node_is_urgent(node))
        scheduler_note_urgent_need(&task_pool(node->task)->scheduler);
    node_set_listed(node, true);
    weir_task *task = node_count_down(
        node, SUBMITTERS_USERS + SUBMITTERS_HANDLES - linking->predecessors, linking->is_doomed);
    if (task)
        task_make_ready(task);
}
