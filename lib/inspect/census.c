/* census.c: copies the tasks out of a frozen pool. None can start or end meanwhile, but running
 * code can still spawn, so the queues may grow as they are read. */
#include "inspect/census.h"

#include "base/trace.h"
#include "graph/graph_run.h"
#include "loop/loop.h"

#include "monitor/freeze.h"
#include "pending/limiter.h"
#include "pending/node.h"
#include "pool/pool.h"
#include "task/task_run.h"
#include "workers/sharing.h"

#include <stdlib.h>
#include <string.h>

struct survey {
    struct census *census;
    weir_group **limited; /* groups that may have a backlog, with repeats */
    size_t limited_count, limited_room;
    bool lacks_memory;
};

/* Returns the array, with room for one more, or NULL. */
static void *survey_grow(struct survey *survey, void *array, size_t count, size_t *room,
                         size_t size)
{
    if (count < *room)
        return array;
    array = realloc(array, (2 * count + 16) * size);
    if (array)
        *room = 2 * count + 16;
    survey->lacks_memory |= !array;
    return array;
}

static char *survey_copy_name(struct survey *survey, const char *name)
{
    char *copy = name ? strndup(name, NAME_MOST_BYTES) : NULL;
    survey->lacks_memory |= name && !copy;
    return copy;
}

static struct entry *survey_add(struct survey *survey, enum entry_state state)
{
    struct census *census = survey->census;
    struct entry *entries =
        survey_grow(survey, census->entries, census->count, &census->room, sizeof *entries);
    if (!entries)
        return NULL;
    census->entries = entries;
    entries[census->count] = (struct entry){.state = state, .thread = -1};
    return &entries[census->count++];
}

/* A group with a backlog always has its starter or a member in the pool, which leads here. */
static void survey_note_group(struct survey *survey, weir_group *group)
{
    weir_group **limited = survey_grow(survey, survey->limited, survey->limited_count,
                                       &survey->limited_room, sizeof(weir_group *));
    if (limited) {
        survey->limited = limited;
        limited[survey->limited_count++] = group;
    }
}

/* NULL for a group's starter, which is no task. */
static struct entry *survey_work(struct survey *survey, struct work *work, enum entry_state state)
{
    weir_group *group =
        work->wait_group ? CONTAINER_OF(work->wait_group, weir_group, wait_group) : NULL;
    if (group && group->has_limiter && state != ENTRY_IN_BACKLOG && state != ENTRY_HELD)
        survey_note_group(survey, group);
    struct entry *entry = work->run == task_run ? survey_add(survey, state) : NULL;
    if (entry) {
        const weir_task *task = task_of_work(work);
        entry->task = task;
        entry->group = group;
        entry->function = (uintptr_t)task->work.fn;
        entry->name = survey_copy_name(survey, task->name);
        entry->has_handle = task->has_handle;
    }
    return entry;
}

static void survey_wait(struct survey *survey, struct entry *entry, struct waiter *waiter,
                        const struct context *context)
{
    /* A blocking call is claimed as it starts. */
    bool is_over = atomic_get(&waiter->outcome, RELAXED) != WAITER_UNCLAIMED &&
                   waiter->reason != WAIT_BLOCKING_CALL;
    entry->state = is_over || waiter->reason == WAIT_YIELD ? ENTRY_READY : ENTRY_SUSPENDED;
    entry->reason = waiter->reason;
    entry->object = waiter->object;
    entry->since = waiter->since;
    entry->deadline = waiter->timer.place == TIMER_UNSET ? WEIR_FOREVER : waiter->timer.deadline;
    const struct pollfd *polled = waiter->reason == WAIT_DESCRIPTOR ? waiter->object : NULL;
    entry->descriptor = polled ? polled->fd : -1;
    if (context && context->loop)
        entry->loop_name = survey_copy_name(survey, context->loop->options->name);
    if (context)
        entry->node_name = survey_copy_name(survey, graph_node_name_in(context));
    if (!entry->task && context && context->activity && context->activity->work)
        entry->origin = task_of_work(context->activity->work);
}

/* For a fiber that is not in a task: whether it runs a stolen job beside suspended fibers. */
static bool fiber_holds_up_others(const struct fiber *fiber, struct pool_thread *thread)
{
    return fiber == thread->executor.fibers.current && pool_thread_suspended(thread) > 0 &&
           atomic_get(&thread->executor.turn.function, RELAXED);
}

static void survey_fiber(struct survey *survey, struct fiber *fiber, struct pool_thread *thread)
{
    struct entry *entry = fiber->work     ? survey_work(survey, fiber->work, ENTRY_RUNNING)
                          : fiber->waiter ? survey_add(survey, ENTRY_SUSPENDED)
                          : fiber_holds_up_others(fiber, thread) ? survey_add(survey, ENTRY_RUNNING)
                                                                 : NULL;
    if (!entry)
        return;
    entry->thread = thread->number;
    entry->function = fiber->function;
    if (!fiber->waiter)
        entry->held_up = pool_thread_suspended(thread) - fiber->joiner_count;
    entry->held_count = atomic_get(&fiber->holdings.count, RELAXED);
    for (unsigned index = 0; index < entry->held_count; index++)
        entry->held[index] = atomic_get(&fiber->holdings.objects[index], RELAXED);
    if (fiber->waiter)
        survey_wait(survey, entry, fiber->waiter, fiber->context);
}

static void survey_deque(struct survey *survey, struct deque *deque)
{
    /* Acquire: pairs with deque_push(). */
    int64_t bottom = atomic_get(&deque->bottom, ACQUIRE);
    for (int64_t index = atomic_get(&deque->top, RELAXED); index < bottom; index++)
        (void)survey_work(survey, atomic_get(deque_slot(deque, index), RELAXED), ENTRY_QUEUED);
}

static void survey_list(struct survey *survey, const struct list *list, enum entry_state state)
{
    for (struct link *link = list->first; link; link = link->next)
        (void)survey_work(survey, CONTAINER_OF(link, struct work, link), state);
}

static void survey_injector(struct survey *survey, struct injector *injector)
{
    lock_acquire(&injector->lock);
    uint64_t tail = atomic_get(&injector->tail, RELAXED);
    for (uint64_t index = atomic_get(&injector->head, RELAXED); index != tail; index++)
        (void)survey_work(survey, atomic_get(&injector->slots[index & injector->mask], RELAXED),
                          ENTRY_QUEUED);
    survey_list(survey, &injector->overflow, ENTRY_QUEUED);
    lock_release(&injector->lock);
}

static int compare_groups(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (weir_group *const *)left;
    uintptr_t b = (uintptr_t) * (weir_group *const *)right;
    return (a > b) - (a < b);
}

static void survey_backlogs(struct survey *survey)
{
    if (survey->limited_count > 0)
        qsort(survey->limited, survey->limited_count, sizeof(weir_group *), compare_groups);
    for (size_t index = 0; index < survey->limited_count; index++) {
        if (index > 0 && survey->limited[index] == survey->limited[index - 1])
            continue;
        struct limiter *limiter = &survey->limited[index]->limiter;
        limiter_lock_whole(limiter);
        survey_list(survey, &limiter->pending, ENTRY_IN_BACKLOG);
        lock_release(&limiter->lock);
    }
}

/* Lists the node's task, unless it is no longer held, or has been listed. */
static void survey_node(struct survey *survey, struct task_node *node)
{
    uint64_t state = atomic_get(&node->state, RELAXED);
    if (!node_state_is_held(state) || (state & NODE_IS_SURVEYED))
        return;
    struct entry *entry = survey_work(survey, &node->task->work, ENTRY_HELD);
    if (entry) {
        (void)atomic_or(&node->state, NODE_IS_SURVEYED, RELAXED);
        entry->node = node;
        entry->reason = WAIT_TASK;
    }
}

static void survey_edges(struct survey *survey, const struct edge *edge, size_t predecessor)
{
    struct census *census = survey->census;
    for (; edge; edge = edge->next) {
        struct dependency *dependencies =
            survey_grow(survey, census->dependencies, census->dependency_count,
                        &census->dependency_room, sizeof *dependencies);
        if (!dependencies)
            return;
        census->dependencies = dependencies;
        dependencies[census->dependency_count++] =
            (struct dependency){edge->node, predecessor, false};
        /* Such a task may be in a pool that is not frozen. Its own pool has a list of them. */
        if (!(atomic_get(&edge->node->state, RELAXED) & NODE_CROSSES_POOLS))
            survey_node(survey, edge->node);
    }
}

/* An evicted task that has ended has no entry, and those behind it wait for its predecessors. */
static void survey_users(struct survey *survey, struct task_node *node, size_t predecessor)
{
    struct census *census = survey->census;
    size_t next = census->dependency_count;
    /* Acquire: pairs with linking_follow_node(). */
    survey_edges(survey, atomic_get(&node->successors, ACQUIRE), predecessor);
    for (; next < census->dependency_count; next++) {
        node = census->dependencies[next].successor;
        if ((atomic_get(&node->state, RELAXED) & (NODE_HAS_ENDED | NODE_IS_SURVEYED)) !=
            NODE_HAS_ENDED)
            continue;
        (void)atomic_or(&node->state, NODE_IS_SURVEYED, RELAXED);
        census->dependencies[next].is_followed = true;
        survey_edges(survey, atomic_get(&node->successors, ACQUIRE), predecessor);
    }
}

/* A held task is in no queue, but the edges from its predecessors lead to it. */
static void survey_held_tasks(struct survey *survey, weir_pool *pool)
{
    struct census *census = survey->census;
    lock_acquire(&pool->outside_waits_lock);
    for (struct link *link = pool->outside_waits.first; link; link = link->next)
        survey_node(survey, CONTAINER_OF(link, struct outside_wait, in_pool)->node);
    lock_release(&pool->outside_waits_lock);
    for (size_t index = 0; index < census->count; index++) {
        weir_task *task = (weir_task *)census->entries[index].task;
        if (task && task->node)
            survey_users(survey, task->node, index);
        if (task && task->has_handle) {
            lock_acquire(&task->lock);
            survey_edges(survey, task->successors, index);
            lock_release(&task->lock);
        }
    }
    for (size_t index = 0; index < census->count; index++) {
        if (census->entries[index].node)
            (void)atomic_and(&census->entries[index].node->state, ~(uint64_t)NODE_IS_SURVEYED,
                             RELAXED);
    }
    for (size_t index = 0; index < census->dependency_count; index++) {
        struct task_node *node = census->dependencies[index].successor;
        if (census->dependencies[index].is_followed)
            (void)atomic_and(&node->state, ~(uint64_t)NODE_IS_SURVEYED, RELAXED);
    }
}

static void survey_thread(struct survey *survey, struct pool_thread *thread)
{
    struct census *census = survey->census;
    struct sleeper *sleeper = &thread->sleeper;
    if (thread->executor.fibers.all.first) {
        struct thread_entry *threads = survey_grow(survey, census->threads, census->thread_count,
                                                   &census->thread_room, sizeof *threads);
        if (!threads)
            return;
        census->threads = threads;
        threads[census->thread_count++] = (struct thread_entry){
            thread->number, atomic_get(&sleeper->worker, RELAXED), pool_thread_suspended(thread),
            sharing_includes(thread) && scheduler_has_spare_threads(thread->scheduler)};
    }
    for (struct link *link = thread->executor.fibers.all.first; link; link = link->next)
        survey_fiber(survey, CONTAINER_OF(link, struct fiber, link), thread);
    lock_acquire(&sleeper->mail_lock);
    survey_list(survey, &sleeper->mail, ENTRY_QUEUED);
    lock_release(&sleeper->mail_lock);
}

static void survey_pool(struct survey *survey, weir_pool *pool)
{
    for (struct pool_thread *thread = scheduler_newest_thread(&pool->scheduler); thread;
         thread = thread->older)
        survey_thread(survey, thread);
    for (int index = 0; index < pool->scheduler.worker_count; index++) {
        survey_deque(survey, &pool->scheduler.workers[index].tasks);
        survey_deque(survey, &pool->scheduler.workers[index].intake);
    }
    for (int priority = INJECTOR_COUNT; priority-- > 0;)
        survey_injector(survey, &pool->scheduler.injectors[priority]);
    /* In this order, so that a task on its way to a queue cannot show twice. */
    survey_backlogs(survey);
    survey_held_tasks(survey, pool);
}

int census_take(struct census *census, weir_pool *pool)
{
    struct survey survey = {.census = census};
    bool is_frozen = scheduler_freeze(&pool->scheduler);
    census->time = clock_now();
    if (is_frozen)
        survey_pool(&survey, pool);
    scheduler_thaw(&pool->scheduler);
    free(survey.limited);
    return !is_frozen ? -ETIMEDOUT : survey.lacks_memory ? -ENOMEM : 0;
}

void census_destroy(struct census *census)
{
    for (size_t index = 0; index < census->count; index++) {
        free(census->entries[index].name);
        free(census->entries[index].loop_name);
        free(census->entries[index].node_name);
    }
    free(census->dependencies);
    free(census->entries);
    free(census->threads);
}
