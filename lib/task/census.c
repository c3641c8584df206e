/* census.c: copies the tasks out of a frozen pool. None can start or end meanwhile, but running
 * code can still spawn, so the queues may grow as they are read. */
#include "task/census.h"

#include "pending/limiter.h"
#include "pending/node.h"
#include "pool/pool.h"
#include "task/task_run.h"
#include "workers/sharing.h"

#include <stdlib.h>
#include <string.h>

/* Returns the array, with room for one more, or NULL. */
static void *census_grow(struct census *census, void *array, size_t count, size_t *room,
                         size_t size)
{
    if (count < *room)
        return array;
    array = realloc(array, (2 * count + 16) * size);
    if (array)
        *room = 2 * count + 16;
    census->lacks_memory |= !array;
    return array;
}

static struct entry *census_add(struct census *census, enum entry_state state)
{
    struct entry *entries =
        census_grow(census, census->entries, census->count, &census->room, sizeof *entries);
    if (!entries)
        return NULL;
    census->entries = entries;
    entries[census->count] = (struct entry){.state = state, .thread = -1};
    return &entries[census->count++];
}

/* A group with a backlog always has a stand-in or a member in the pool, which leads here. */
static void census_note_group(struct census *census, weir_group *group)
{
    if (census->limited_count > 0 && census->limited[census->limited_count - 1] == group)
        return;
    weir_group **limited = census_grow(census, census->limited, census->limited_count,
                                       &census->limited_room, sizeof(weir_group *));
    if (limited) {
        census->limited = limited;
        limited[census->limited_count++] = group;
    }
}

/* NULL for a group's stand-in, which is no task. */
static struct entry *census_work(struct census *census, struct work *work, enum entry_state state)
{
    weir_group *group = work_group(work);
    if (group && group->has_limiter && state != ENTRY_IN_BACKLOG && state != ENTRY_HELD)
        census_note_group(census, group);
    weir_task *task = work->run == task_run ? task_of_work(work) : NULL;
    bool is_skipped = !task || (census->skips_plain_members && state >= ENTRY_QUEUED &&
                                !task->has_handle && !task->node);
    struct entry *entry = is_skipped ? NULL : census_add(census, state);
    if (entry) {
        entry->task = task;
        entry->group = group;
        entry->function = (uintptr_t)task->work.fn;
        entry->has_handle = task->has_handle;
    }
    return entry;
}

static void census_wait(struct entry *entry, struct waiter *waiter, const struct context *context)
{
    /* A blocking call is claimed as it starts, and so is a join as another pool's guest. */
    bool is_over = atomic_get(&waiter->outcome, RELAXED) != WAITER_UNCLAIMED &&
                   waiter->reason != WAIT_BLOCKING_CALL && !waiter->in_place;
    entry->state = is_over || waiter->reason == WAIT_YIELD ? ENTRY_READY : ENTRY_SUSPENDED;
    entry->reason = waiter->reason;
    entry->object = waiter->object;
    entry->since = waiter->since;
    entry->deadline = waiter->timer.place == TIMER_UNSET ? WEIR_FOREVER : waiter->timer.deadline;
    const struct pollfd *polled = waiter->reason == WAIT_DESCRIPTOR ? waiter->object : NULL;
    entry->descriptor = polled ? polled->fd : -1;
    entry->context = context;
    if (!entry->task && context && context->activity && context->activity->work)
        entry->origin = task_of_work(context->activity->work);
}

/* For a job that is no task. An outside thread's own code is not listed. */
static bool job_is_worth_listing(const struct job *job, struct pool_thread *thread)
{
    if (job->waiter)
        return job->joiner || !thread->is_guest;
    /* It is a stolen job that runs beside suspended ones. */
    return job == executor_job(&thread->executor) && pool_thread_suspended(thread) > 0 &&
           atomic_get(&thread->executor.turn.function, RELAXED);
}

static void census_job(struct census *census, struct job *job, struct pool_thread *thread)
{
    struct entry *entry = job->work ? census_work(census, job->work, ENTRY_RUNNING)
                          : job_is_worth_listing(job, thread) ? census_add(census, ENTRY_RUNNING)
                                                              : NULL;
    if (!entry)
        return;
    entry->thread = thread->number;
    entry->function = job->function;
    entry->joiner = job->joiner;
    if (!job->waiter)
        entry->held_up = pool_thread_suspended(thread);
    entry->held_count = atomic_get(&job->holdings.count, RELAXED);
    for (unsigned index = 0; index < entry->held_count; index++)
        entry->held[index] = atomic_get(&job->holdings.objects[index], RELAXED);
    if (job->waiter)
        census_wait(entry, job->waiter, job->context);
}

static enum injector_kind census_queued(struct work *work, enum injector_kind kind, void *census)
{
    (void)census_work(census, work, ENTRY_QUEUED);
    return kind;
}

static void census_list(struct census *census, const struct list *list, enum entry_state state)
{
    for (struct link *link = list->first; link; link = link->next)
        (void)census_work(census, CONTAINER_OF(link, struct work, link), state);
}

static int compare_groups(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (weir_group *const *)left;
    uintptr_t b = (uintptr_t) * (weir_group *const *)right;
    return (a > b) - (a < b);
}

static void census_backlogs(struct census *census)
{
    if (census->limited_count > 0)
        qsort(census->limited, census->limited_count, sizeof(weir_group *), compare_groups);
    size_t count = census->limited_count;
    census->limited_count = 0;
    for (size_t index = 0; index < count; index++) {
        weir_group *group = census->limited[index];
        if (index > 0 && group == census->limited[census->limited_count - 1])
            continue;
        census->limited[census->limited_count++] = group;
        struct limiter *limiter = &group->limiter;
        limiter_lock_in_order(limiter);
        census_list(census, &limiter->pending, ENTRY_IN_BACKLOG);
        lock_release(&limiter->lock);
    }
}

/* Lists the node's task, unless it is no longer held, or has been listed. */
static void census_node(struct census *census, struct task_node *node)
{
    uint64_t state = atomic_get(&node->state, RELAXED);
    if (!node_state_is_held(state) || (state & NODE_IS_SURVEYED))
        return;
    struct entry *entry = census_work(census, &node->task->work, ENTRY_HELD);
    if (entry) {
        (void)atomic_or(&node->state, NODE_IS_SURVEYED, RELAXED);
        entry->node = node;
        entry->reason = WAIT_TASK;
    }
}

static void census_edges(struct census *census, const struct edge *edge, size_t predecessor)
{
    for (; edge; edge = edge->next) {
        struct dependency *dependencies =
            census_grow(census, census->dependencies, census->dependency_count,
                        &census->dependency_room, sizeof *dependencies);
        if (!dependencies)
            return;
        census->dependencies = dependencies;
        dependencies[census->dependency_count++] = (struct dependency){edge->node, predecessor};
        /* Such a task may be in a pool that is not frozen. Its own pool has a list of them. */
        if (!(atomic_get(&edge->node->state, RELAXED) & NODE_CROSSES_POOLS))
            census_node(census, edge->node);
    }
}

static void census_successors(struct census *census, size_t index)
{
    weir_task *task = census->entries[index].task;
    size_t first = census->dependency_count;
    /* Acquire: pairs with linking_follow_node(). */
    if (task->node)
        census_edges(census, atomic_get(&task->node->successors, ACQUIRE), index);
    if (task->has_handle) {
        lock_acquire(&task->lock);
        census_edges(census, task->successors, index);
        lock_release(&task->lock);
    }
    census->entries[index].first_dependency = first;
    census->entries[index].dependency_count = census->dependency_count - first;
}

/* A held task is in no queue, but the edges from its predecessors lead to it. */
static void census_held_tasks(struct census *census, weir_pool *pool)
{
    lock_acquire(&pool->outside_waits_lock);
    for (struct link *link = pool->outside_waits.first; link; link = link->next)
        census_node(census, CONTAINER_OF(link, struct outside_wait, link)->node);
    lock_release(&pool->outside_waits_lock);
    for (size_t index = 0; index < census->count; index++) {
        if (census->entries[index].task)
            census_successors(census, index);
    }
    for (size_t index = 0; index < census->count; index++) {
        if (census->entries[index].node)
            (void)atomic_and(&census->entries[index].node->state, ~(uint64_t)NODE_IS_SURVEYED,
                             RELAXED);
    }
}

static void census_thread(struct census *census, struct pool_thread *thread)
{
    if (thread->executor.fibers.all.first && pool_thread_has_number(thread)) {
        struct thread_entry *threads = census_grow(census, census->threads, census->thread_count,
                                                   &census->thread_room, sizeof *threads);
        if (!threads)
            return;
        census->threads = threads;
        threads[census->thread_count++] = (struct thread_entry){
            thread->number, pool_thread_held(thread), pool_thread_suspended(thread),
            pool_thread_is_shared(thread) && scheduler_has_spare_threads(thread->scheduler)};
    }
    for (struct link *link = thread->executor.fibers.all.first; link; link = link->next) {
        for (struct job *job = &CONTAINER_OF(link, struct fiber, link)->job; job; job = job->joiner)
            census_job(census, job, thread);
    }
    lock_acquire(&thread->mail_lock);
    census_list(census, &thread->mail, ENTRY_QUEUED);
    lock_release(&thread->mail_lock);
}

bool census_collect(struct census *census, weir_pool *pool)
{
    census->time = clock_now();
    for (struct pool_thread *thread = scheduler_newest_thread(&pool->scheduler); thread;
         thread = thread->older)
        census_thread(census, thread);
    scheduler_sort_queued(&pool->scheduler, census_queued, census);
    /* In this order, so that a task on its way to a queue cannot show twice. */
    census_backlogs(census);
    census_held_tasks(census, pool);
    return !census->lacks_memory;
}

void census_destroy(struct census *census)
{
    for (size_t index = 0; index < census->count; index++) {
        free(census->entries[index].name);
        free(census->entries[index].loop_name);
        free(census->entries[index].node_name);
    }
    free(census->limited);
    free(census->dependencies);
    free(census->entries);
    free(census->threads);
}
