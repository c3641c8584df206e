/* barrier.c: see barrier.h. */
#include "team/barrier.h"

#include "base/context.h"
#include "platform/memory.h"
#include "wait/waiter.h"

static int barrier_node_count(int size)
{
    struct tree_path path = tree_step((struct tree_path){.count = size});
    while (path.count > 1)
        path = tree_step(path);
    return path.level;
}

bool barrier_init(struct barrier *barrier, int size)
{
    size_t count = (size_t)barrier_node_count(size);
    barrier->nodes =
        count == 1
            ? &barrier->only_node
            : allocate_lines(count * (sizeof *barrier->nodes + sizeof *barrier->leaving_nodes));
    barrier->leaving_nodes = barrier->nodes ? (void *)(barrier->nodes + count) : NULL;
    for (size_t i = 0; barrier->nodes && i < count; i++)
        event_count_init(&barrier->nodes[i]);
    barrier_set_size(barrier, size);
    atomic_set(&barrier->last_whole, UINT64_MAX, RELAXED);
    atomic_set(&barrier->has_had_waiters, false, RELAXED);
    return barrier->nodes != NULL;
}

void barrier_destroy(struct barrier *barrier)
{
    if (barrier->nodes != &barrier->only_node)
        free(barrier->nodes);
}

static bool barrier_is_broken(struct barrier *barrier, uint64_t number)
{
    /* Acquire: pairs with barrier_break_after(), so that the cause is recorded first. */
    return atomic_get(&barrier->last_whole, SEQ_CST) < number;
}

void barrier_break_after(struct barrier *barrier, uint64_t number)
{
    /* In a small team, guessing saves a load, which would fetch the line twice. */
    uint64_t whole =
        barrier->size > TREE_FAN_IN ? atomic_get(&barrier->last_whole, SEQ_CST) : UINT64_MAX;
    while (whole > number && !atomic_cas(&barrier->last_whole, &whole, number, SEQ_CST))
        continue;
    /* The break, then the flag: pairs with barrier_park(), which does the reverse. */
    if (whole > number && atomic_get(&barrier->has_had_waiters, SEQ_CST)) {
        for (int i = barrier_node_count(barrier->size); i-- > 0;)
            event_count_wake(&barrier->nodes[i]);
    }
}

/* One member's wait at one node. */
struct node_wait {
    struct barrier *barrier;
    struct event_count *node;
    uint64_t target, number;
};

/* Returns -ECANCELED, or 0 if the member should look again. */
static int barrier_park(const struct node_wait *wait)
{
    struct barrier *barrier = wait->barrier;
    if (!atomic_get(&barrier->has_had_waiters, SEQ_CST))
        FAULT_POINT(barrier_waiters, atomic_set(&barrier->has_had_waiters, true, SEQ_CST));
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_BARRIER, barrier);
    waiter.scopes[1] = waiter.scopes[0] == barrier->scope ? NULL : barrier->scope;
    if (!event_count_prepare_to_park(wait->node, wait->target))
        return 0;
    if (barrier_is_broken(barrier, wait->number)) {
        lock_release(&wait->node->lock);
        return -ECANCELED;
    }
    return waiter_park_in(&waiter, &wait->node->waiters, &wait->node->lock, WEIR_FOREVER);
}

static int barrier_wait(const struct node_wait *wait)
{
    if (wait->barrier->may_spin && event_count_spin(wait->node, wait->target))
        return 0;
    int status = 0;
    while (status == 0 && !event_count_has_reached(wait->node, wait->target))
        status = barrier_park(wait);
    return status;
}

static int barrier_climb(struct barrier *barrier, struct tree_path path, uint64_t number)
{
    path = tree_step(path);
    /* The last arrival releases the root. Any other node takes one more step, on the way back. */
    uint64_t releases = path.count > 1;
    struct node_wait wait = {barrier, &barrier->nodes[path.node], number * (TREE_FAN_IN + releases),
                             number};
    if (event_count_add(wait.node, path.weight, wait.target) != wait.target - releases)
        return barrier_wait(&wait);
    int status = releases ? FAULT_POINT(climb, barrier_climb(barrier, path, number)) : 0;
    if (releases && status == 0)
        (void)event_count_add(wait.node, 1, wait.target);
    return status;
}

int barrier_pass(struct barrier *barrier, int rank, uint64_t number)
{
    struct scope *scope = context_read()->scope;
    bool is_cancelled =
        scope_verdict(scope) || (scope != barrier->scope && scope_verdict(barrier->scope));
    if (!is_cancelled && !barrier_is_broken(barrier, number) &&
        barrier_climb(barrier, (struct tree_path){.count = barrier->size, .rank = rank}, number) ==
            0)
        return 0;
    barrier_break_after(barrier, number - 1);
    return -ECANCELED;
}
